//! Strings and heredocs, and the rendering of templates.

use foldhash::HashMap;

use super::expression::Scope;
use super::value::Gathering;
use super::{Op, Type, Value};
use crate::syntax::{Expr, File, Part, unescape};
use crate::text::Span;

/// The engines take a template apart into these before they strip and dedent it.
enum Token {
    /// At most one line, with the offset of the part that it is from.
    Text(usize, String),
    /// A `${ }` or a `%{ }`, with its `~` marks.
    Code([bool; 2]),
}

impl<'a> Scope<'a> {
    pub(super) fn template(&self, whole: &'a Expr<'a>, parts: &'a [Part<'a>]) -> Value {
        let (text, is_heredoc) = (self.text(), whole.is_heredoc(self.text()));
        // A JSON string or a template file is seen as a heredoc, whose last line break is not its own.
        let is_retold = is_heredoc && !self.file.is_native();
        match parts {
            [Part::Interpolation(only, _)] if !is_heredoc => return self.evaluate(only),
            [Part::Interpolation(only, _), Part::Text(end)] if is_retold && end.len() == 1 => {
                return self.evaluate(only);
            }
            [Part::Text(only)] if !is_heredoc => return Value::text(&unescape(&text[*only])),
            _ if !is_heredoc && whole.is_plain_template() => {
                return self.joined(parts, &|span| Value::text(&unescape(&text[span])));
            }
            _ => {}
        }
        let mut tokens = Vec::new();
        tokenize(parts, text, is_heredoc, &mut tokens);
        if let (true, Some(Token::Text(_, last))) = (is_retold, tokens.last_mut()) {
            last.pop();
        }
        strip(&mut tokens);
        if text[whole.span].starts_with("<<-") {
            dedent(&mut tokens);
        }
        let mut texts = HashMap::<_, String>::default();
        for token in tokens {
            if let Token::Text(part, line) = token {
                texts.entry(part).or_default().push_str(&line);
            }
        }
        self.joined(parts, &|span| Value::text(texts.get(&span.start).map_or("", String::as_str)))
    }

    /// `texts` gives the value of each part that is text.
    fn joined(&self, parts: &'a [Part<'a>], texts: &dyn Fn(Span) -> Value) -> Value {
        let value = |part: &'a Part<'a>| match part {
            Part::Text(span) => texts(*span),
            Part::Interpolation(expr, _) => self.evaluate(expr),
            Part::Directive(directive) => {
                let subject = self.evaluate(&directive.subject);
                let branch = |scope: Self, at: usize| {
                    scope.joined(directive.branches.get(at).copied().unwrap_or_default(), texts)
                };
                if directive.variables.is_empty() {
                    let (yes, no) =
                        (branch(self.only_if(&subject), 0), branch(self.only_if(&subject.unmarked().not()), 1));
                    let operands = vec![subject, yes, no];
                    return self.still_fallible(Value::operate("?", operands.clone()), Op::Operator("?"), &operands, 1);
                }
                let rounds = self.each_element(Gathering::Tuple, &subject, &|scope, key, value| {
                    [Value::bool(true), Value::null(), branch(scope.with_variables(directive.variables, key, value), 0)]
                });
                Value::call("join", vec![Value::text(""), rounds])
            }
        };
        let pieces: Vec<_> = parts.iter().map(value).collect();
        for (part, piece) in parts.iter().zip(&pieces) {
            if let Part::Interpolation(expr, _) = part {
                self.note_texts(std::slice::from_ref(piece), expr.span);
            }
        }
        self.still_fallible(Value::join(pieces.clone()), Op::Join, &pieces, pieces.len())
    }

    /// What `templatestring` gives.
    pub(super) fn render(&self, template: &Value, vars: &Value) -> Value {
        if template.is_sensitive() || vars.is_sensitive() {
            return self.render(&template.revealed(), &vars.revealed()).sensitive();
        }
        let rendered = template.as_text().and_then(|text| self.render_text(text, vars, Type::Any));
        rendered.unwrap_or_else(|| Value::call("templatestring", vec![template.clone(), vars.clone()]))
    }

    /// What the `template` provider renders, to which every var is a string. If it `is_lenient`, the
    /// parts of the template that are not known are taken to be plain text.
    pub(super) fn render_as_provider(&self, template: &Value, vars: &Value, is_lenient: bool) -> Value {
        let (template, vars) = (template.revealed(), vars.revealed());
        let pieces =
            if *template.op() == Op::Join && is_lenient { template.parts() } else { std::slice::from_ref(&template) };
        let name = |at: usize| format!("hole-{at}-of-the-template");
        let text: String = pieces
            .iter()
            .enumerate()
            .map(|(at, piece)| piece.as_text().map_or_else(|| format!("${{{}}}", name(at)), str::to_owned))
            .collect();
        let holes: Vec<_> = pieces
            .iter()
            .enumerate()
            .filter(|(_, piece)| piece.as_text().is_none())
            .map(|(at, hole)| (name(at), hole.clone()))
            .collect();
        // The provider's parser is older, and reads `$$` before a hole as plain text.
        if text.contains("$$${") || text.contains("%%%{") {
            return Value::call("template_file", vec![template.clone(), vars]).convert(&Type::String);
        }
        let is_readable = holes.len() < pieces.len();
        let all = if holes.is_empty() {
            vars.clone()
        } else {
            Value::call("merge", vec![vars.clone(), Value::object(holes)])
        };
        if let Some(rendered) = is_readable.then(|| self.render_text(&text, &all, Type::String)).flatten() {
            return rendered.convert(&Type::String);
        }
        let strings = self.each_element(Gathering::Object, &vars, &|_, key, value| {
            [Value::bool(true), key, value.convert(&Type::String)]
        });
        let rendered = Value::call("templatestring", vec![template.clone(), strings]);
        if is_lenient { rendered } else { rendered.convert(&Type::String) }
    }

    fn render_text(&self, text: &str, vars: &Value, kind: Type) -> Option<Value> {
        let is_nested = matches!(self.role, super::expression::Role::Template(..));
        if is_nested
            || vars.fails()
            || text.starts_with(crate::text::BOM)
            || !self.frame.evaluator.spend(text.len() / 8)
        {
            return None;
        }
        let file = self.frame.evaluator.model.keep(File::of_template(text)?);
        let (template, mut lacks_var) = (file.expression()?, false);
        // Even a name in a branch that is not taken must be among the vars.
        template.visit(file.text(), &mut Vec::new(), &mut |place| {
            lacks_var |=
                place.free_name(file.text()).is_some_and(|name| vars.names().is_some() && vars.get(name).is_none());
            true
        });
        Some(match lacks_var {
            true => Value::failure(Op::Call("templatestring".into()), vec![Value::text(text), vars.clone()]),
            false => self.in_template(file, vars.clone(), kind).evaluate(template),
        })
    }
}

fn tokenize(parts: &[Part], text: &str, is_heredoc: bool, tokens: &mut Vec<Token>) {
    for part in parts {
        match part {
            Part::Text(span) if is_heredoc => {
                let lines = text[*span].split_inclusive('\n');
                tokens
                    .extend(lines.map(|line| Token::Text(span.start, line.replace("$${", "${").replace("%%{", "%{"))));
            }
            Part::Text(span) => tokens.push(Token::Text(span.start, unescape(&text[*span]).into_owned())),
            Part::Interpolation(_, marks) => tokens.push(Token::Code(*marks)),
            Part::Directive(directive) => {
                for (at, marks) in directive.strips.iter().enumerate() {
                    tokens.push(Token::Code(*marks));
                    directive
                        .branches
                        .get(at)
                        .into_iter()
                        .for_each(|branch| tokenize(branch, text, is_heredoc, tokens));
                }
            }
        }
    }
}

/// A `~` takes the space off the one token beside it.
fn strip(tokens: &mut [Token]) {
    for at in 1..tokens.len() {
        match &mut tokens[at - 1..=at] {
            [Token::Text(_, text), Token::Code([true, _])] => text.truncate(text.trim_end().len()),
            [Token::Code([_, true]), Token::Text(_, text)] => *text = text.trim_start().to_owned(),
            _ => {}
        }
    }
}

/// Takes the smallest indentation off every line that is not blank.
fn dedent(tokens: &mut [Token]) {
    let (mut smallest, mut lines, mut starts_line) = (usize::MAX, Vec::new(), true);
    for token in tokens {
        let ends_line = matches!(token, Token::Text(_, text) if text.ends_with('\n'));
        match token {
            Token::Text(_, text) if starts_line && !(ends_line && text.trim().is_empty()) => {
                smallest = smallest.min(text.chars().take_while(|c| c.is_whitespace()).count());
                lines.push(text);
            }
            Token::Code(_) if starts_line => smallest = 0,
            _ => {}
        }
        starts_line = ends_line;
    }
    lines.into_iter().for_each(|line| *line = line.chars().skip(smallest).collect());
}
