//! The values of `TF_VAR_*`. Any may be a secret, so no message quotes one.

use super::Value;

use crate::syntax::{Expr, ExprKind, File, Token, TokenKind, scan};

/// Reads text as the engines do for a type that is no primitive. Fails with the likely cause.
pub(crate) fn parse_input(text: &str) -> Result<Value, &'static str> {
    let file = File::of_expression(text).filter(|file| file.body.items.len() == 1);
    let Some((file, expr)) = file.as_ref().and_then(|file| Some((file, file.expression()?))) else {
        return Err(syntax_mistake(text.trim()));
    };
    let value = Value::read(expr, file);
    let has = |test: fn(&ExprKind) -> bool| expr.any(&|it: &Expr| test(&it.kind));
    match () {
        () if !value.any(&|it| matches!(it, Value::Of(_))) => Ok(value),
        () if has(|it| matches!(it, ExprKind::Call { .. })) => Err("it calls a function, which a value may not"),
        () if (has(|it| matches!(it, ExprKind::Variable)) || !text.contains(['"', '<']))
            && !has(|it| matches!(it, ExprKind::For(_))) =>
        {
            Err(if text.contains("${") { "it has a `${ }`, which must be written `$${ }`" } else { EATEN_QUOTES })
        }
        () => Err("it has an operator, a loop or a heredoc, and tf-mod reads only plain values"),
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
        let unquoted: Vec<_> = tokens.iter().copied().filter(|it| it.kind != TokenKind::Quote).collect();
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
        assert!(parse_input(text).is_err_and(|it| it.contains(cause)), "{text}: {:?}", parse_input(text));
    }
}
