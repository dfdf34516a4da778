//! The values that variables are given, as by `TF_VAR_*`. Any may be a secret, so no message quotes one.

use foldhash::HashMap;

use crate::eval::{Evaluator, Op, Type, Value};

use crate::syntax::{Expr, ExprKind, File, Token, TokenKind, scan};

/// Reads text as the engines do for a type that is no primitive. Fails with the likely cause.
pub(crate) fn parse_input<'a>(evaluator: &'a Evaluator<'a>, text: &str) -> Result<Value, &'static str> {
    let file = evaluator.model.keep(constant(text)?);
    let value = file.expression().map(|expr| evaluator.home().evaluate(file, expr));
    value.filter(Value::is_known).ok_or("it has a key or a number that the engines or tf-mod cannot read")
}

/// The type that a value shows by itself, with those of its elements left open.
pub(crate) fn outline(value: &Value) -> Type {
    match (value.op(), value.kind()) {
        (Op::Tuple | Op::List(_), _) => Type::list(Type::Any),
        (Op::Object(_) | Op::Map(..), _) => Type::map(Type::Any),
        // The length of a tuple says nothing of the next value's.
        (_, kind) if value.is_null() || kind.is_open() || kind.any(&|part| matches!(part, Type::Tuple(_))) => Type::Any,
        (_, kind) => kind,
    }
}

/// The order in which an author has written keys, which a value does not keep.
#[derive(Default)]
pub(crate) struct KeyOrder(HashMap<String, usize>);

impl KeyOrder {
    pub fn add(&mut self, file: &File, expr: &Expr) {
        if let ExprKind::Object(entries) = expr.kind {
            for key in entries.iter().filter_map(|(key, _)| key.as_key(file.text())) {
                let next = self.0.len();
                self.0.entry(key).or_insert(next);
            }
        }
        expr.for_each_child(&mut |child| self.add(file, child));
    }

    pub fn add_input(&mut self, text: &str) {
        File::of_expression(text)
            .iter()
            .for_each(|file| file.expression().into_iter().for_each(|expr| self.add(file, expr)));
    }

    pub fn rank(&self, key: &str) -> usize {
        self.0.get(key).copied().unwrap_or(usize::MAX)
    }
}

fn constant(text: &str) -> Result<File, &'static str> {
    let file = File::of_expression(text).filter(|file| file.body().items.len() == 1);
    let Some((file, expr)) = file.as_ref().and_then(|file| Some((file, file.expression()?))) else {
        return Err(syntax_mistake(text.trim()));
    };
    let has = |test: fn(&ExprKind) -> bool| expr.any(&|part| test(&part.kind));
    match () {
        () if expr.is_constant() => Ok(file.clone()),
        () if has(|kind| matches!(kind, ExprKind::Call { .. })) => Err("it calls a function, which a value may not"),
        () if (has(|kind| matches!(kind, ExprKind::Variable)) || !text.contains(['"', '<']))
            && !has(|kind| matches!(kind, ExprKind::For(_))) =>
        {
            Err(if text.contains("${") { "it has a `${ }`, which must be written `$${ }`" } else { EATEN_QUOTES })
        }
        () => Err("it has an operator or a loop, and tf-mod reads only plain values"),
    }
}

const EATEN_QUOTES: &str = "a string has no double quotes around it, perhaps because the shell ate them";

fn syntax_mistake(text: &str) -> &'static str {
    let tokens = scan(&format!("{text}\n"));
    let lacks_comma = |pair: &[Token]| {
        let written = text.get(pair[0].span.range()).unwrap_or_default();
        let ends_value = matches!(pair[0].kind, TokenKind::Number | TokenKind::Close | TokenKind::Text)
            || matches!(written, "true" | "false" | "null");
        let starts_value =
            matches!(pair[1].kind, TokenKind::Word | TokenKind::Number | TokenKind::Text | TokenKind::Open);
        ends_value && starts_value && (pair[0].span.end < pair[1].span.start || pair[0].kind == TokenKind::Close)
    };
    let is_missing_comma = |tokens: &[Token]| {
        let unquoted: Vec<_> = tokens.iter().copied().filter(|token| token.kind != TokenKind::Quote).collect();
        unquoted.windows(2).any(lacks_comma)
    };
    match tokens {
        _ if text.is_empty() => "it is empty",
        _ if text.starts_with('\'') => {
            "the single quotes around it are part of the value, as cmd.exe and env files leave them"
        }
        _ if text.contains(['“', '”']) && !text.contains('"') => {
            "it has typographic quotes in place of straight ones"
        }
        _ if text.contains("\\\"") && !text.replace("\\\"", "").contains('"') => {
            "its quotes have backslashes before them, which the shell did not remove"
        }
        _ if text.contains('\'') && !text.contains('"') => {
            "its strings are in single quotes, and only double ones count"
        }
        _ if !text.starts_with(['[', '{', '"']) => "it has no `[ ]` or `{ }` around it",
        Ok(tokens) if is_missing_comma(&tokens) => "a comma is missing between two entries",
        Err(_) if text.contains('"') || !text.ends_with([']', '}']) => "a quote or a bracket is not closed",
        _ if !text.contains('"') => EATEN_QUOTES,
        _ => "it is not valid HCL",
    }
}

#[test]
fn a_malformed_value_gets_its_cause() {
    let cases = [
        ("{Epic = OPS-56, Owner = platform}", "shell ate"),
        ("{Name = web server}", "shell ate"),
        ("[10.0.0.0/16]", "shell ate"),
        ("{Url = https://example.com}", "shell ate"),
        (r#"{Epic = "OPS-56" Owner = "platform"}"#, "comma"),
        (r#"["a" "b"]"#, "comma"),
        ("{a = 1 b = 2}", "comma"),
        ("[{a = 1}{a = 2}]", "comma"),
        (r#"'{a = "b"}'"#, "cmd.exe"),
        ("{a = 'b'}", "single quotes"),
        (r#"{a = \"b\"}"#, "backslashes"),
        ("{a = “b”}", "typographic"),
        (r#"{a = "b""#, "not closed"),
        ("a,b", "no `[ ]`"),
        ("1)\nother = (2", "no `[ ]`"),
        (r#"toset(["a"])"#, "function"),
        (r#"["${HOME}"]"#, "$${"),
        (r#"["a", 1 + 1]"#, "operator"),
        (" ", "empty"),
    ];
    for (text, cause) in cases {
        assert!(constant(text).is_err_and(|reason| reason.contains(cause)), "{text}: {:?}", constant(text).err());
    }
}
