//! Writes a JSON document as an expression, with its line breaks where the author put them.

use foldhash::HashSet;

use crate::edit::templates::Piece;
use crate::edit::templates::json::{Document, Kind, Node, constant};
use crate::edit::{Code, Context, Finding, fitted, local_value, object_key};
use crate::eval::{Op, Type, Value};
use crate::syntax::{Expr, File, Slot, Visit, quote};
use crate::text::Span;

/// The call, not yet indented, and the assumptions that it rests on.
pub(super) fn call<'a>(
    context: &Context<'a>,
    file: &'a File,
    heredoc: &'a Expr,
    document: &Document<'a>,
) -> Result<(String, Vec<String>), Finding> {
    let mut writer = Writer { context, file, assumptions: Vec::new() };
    let has_heredoc = |expr: &&Expr| expr.any(&|expr| expr.is_heredoc(file.text()));
    if !heredoc.is_plain_template() {
        return writer.decline(heredoc.span, "a `%{ }` directive or a `~` shapes this JSON");
    } else if let Some(hole) = document.splice {
        return writer.decline(hole, "this interpolation writes keys or commas");
    } else if let Some(comment) = file.comments_in(heredoc.span).first() {
        return writer.decline(*comment, "an interpolation holds a comment");
    } else if let Some(hole) = heredoc.children().into_iter().find(has_heredoc) {
        return writer.decline(hole.span, "an interpolation holds another heredoc");
    }
    Ok((format!("jsonencode({})", writer.value(&document.root)?), writer.assumptions))
}

struct Writer<'a, 'i> {
    context: &'i Context<'a>,
    file: &'a File,
    assumptions: Vec<String>,
}

impl<'a> Writer<'a, '_> {
    fn decline<T>(&self, span: Span, message: &str) -> Result<T, Finding> {
        Err(Finding::at(Code::TEXT_BUILT_JSON, self.file, span, message)
            .help("write the jsonencode() call by hand, with values in place of pieces of JSON text"))
    }

    fn written(&self, span: Span) -> &'a str {
        &self.file.text()[span]
    }

    /// The code as it may stand for a whole value.
    fn alone(&self, expr: &'a Expr) -> String {
        let place = Visit { expr, slot: Slot::Value, bound: &[], ends_at_line_break: true };
        fitted(self.written(expr.span), self.file.text(), place)
    }

    fn value(&mut self, value: &Node<'a>) -> Result<String, Finding> {
        let is_tall = self.written(value.span).contains('\n');
        match &value.kind {
            Kind::Literal(spelling) => Ok(spelling.clone()),
            Kind::Bare(pieces) => Ok(self.bare(pieces)),
            Kind::String(pieces, _) => {
                let string = self.string(pieces)?;
                // A string that is one interpolation would take that value's type.
                Ok(match pieces.as_slice() {
                    [Piece::Hole(Some(only))] if self.type_of(only) == Some(Type::String) => self.alone(only),
                    [Piece::Hole(Some(only))] => format!("tostring({})", self.written(only.span)),
                    _ => string,
                })
            }
            Kind::Array(items) => self.array(value.span, items, is_tall),
            Kind::Object(entries) => {
                let (mut lines, mut keys) = (Vec::new(), HashSet::default());
                for (key, item) in entries {
                    let key = self.key(key)?;
                    if !keys.insert(key.clone()) {
                        return self.decline(item.span, &format!("the key {key} stands twice in one object"));
                    }
                    lines.push(format!("{key} = {}", self.value(item)?));
                }
                Ok(match is_tall {
                    _ if lines.is_empty() => "{}".to_owned(),
                    true => format!("{{\n{}\n}}", lines.join("\n")),
                    false => format!("{{ {} }}", lines.join(", ")),
                })
            }
        }
    }

    /// A key is converted to a string anyway, so one that is a single hole needs no quotes.
    fn key(&self, pieces: &[Piece<'a>]) -> Result<String, Finding> {
        let string = self.string(pieces)?;
        Ok(match pieces {
            [Piece::Hole(Some(only))] => format!("({})", self.written(only.bare().span)),
            _ => constant(pieces).map_or(string, object_key),
        })
    }

    fn array(&mut self, span: Span, items: &[Node<'a>], is_tall: bool) -> Result<String, Finding> {
        for item in items {
            let Kind::Bare(pieces) = &item.kind else { continue };
            match (pieces.as_slice(), items) {
                ([Piece::Hole(Some(only))], _) if self.is_one_value(only) => {}
                // `[${join(",", ports)}]` has any number of items.
                (_, [_]) => return Ok(format!("jsondecode(\"[{}]\")", self.content(pieces))),
                _ => {
                    self.assumptions.push(format!("`{}` is taken to be one item of its list", self.written(item.span)))
                }
            }
        }
        let written = items.iter().map(|item| self.value(item)).collect::<Result<Vec<_>, _>>()?;
        let hugs = matches!(items, [only] if !self.written(Span::new(span.start, only.span.start)).contains('\n'));
        Ok(match is_tall && !hugs && !items.is_empty() {
            true => format!("[\n{},\n]", written.join(",\n")),
            false => format!("[{}]", written.join(", ")),
        })
    }

    /// Outside quotes a hole writes JSON text, which must not be encoded a second time.
    fn bare(&self, pieces: &[Piece<'a>]) -> String {
        let [Piece::Hole(Some(only))] = pieces else { return format!("jsondecode(\"{}\")", self.content(pieces)) };
        match (only.unwrapped(self.file.text()).as_call("jsonencode"), self.type_of(only)) {
            (Some([value]), _) => self.alone(value),
            (_, Some(Type::Number | Type::Bool)) => self.alone(only),
            _ => format!("jsondecode({})", self.written(only.span)),
        }
    }

    fn is_one_value(&self, expr: &'a Expr) -> bool {
        let (file, value) = local_value(self.context.index, self.file, expr)
            .map_or((self.file, expr), |defined| (defined.0.file, defined.1));
        value.unwrapped(file.text()).as_call("jsonencode").is_some()
            || matches!(self.type_of(expr), Some(Type::Number | Type::Bool))
    }

    fn type_of(&self, expr: &'a Expr) -> Option<Type> {
        self.context.evaluator.primitive_type(self.file, expr)
    }

    fn string(&self, pieces: &[Piece<'a>]) -> Result<String, Finding> {
        for piece in pieces {
            if let Piece::Hole(Some(hole)) = piece
                && self.context.evaluator.is_built_from(self.file, hole, writes_json_syntax)
            {
                let message = "this value may hold quotes or backslashes, which jsonencode would escape once more";
                return self.decline(hole.span, message);
            }
        }
        Ok(format!("\"{}\"", self.content(pieces)))
    }

    /// What stands between the quotes of a string with this value.
    fn content(&self, pieces: &[Piece]) -> String {
        let mut content = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => {
                    let quoted = quote(text);
                    content += &quoted[1..quoted.len() - 1];
                }
                Piece::Hole(hole) => {
                    // `$${` would be an escape.
                    if let Some(before) = content.strip_suffix('$') {
                        content = format!("{before}\\u0024");
                    }
                    content.extend(["${", hole.map_or("", |expr| self.written(expr.span)), "}"]);
                }
            }
        }
        content
    }
}

/// As in `["${join("\",\"", arns)}"]`, or in text that was escaped to fit between quotes.
fn writes_json_syntax(part: &Value) -> Option<bool> {
    match part.op() {
        Op::Text(text) => Some(text.contains(['"', '\\'])),
        Op::Read(_) => Some(false),
        Op::Call(name) => match name.as_str() {
            "file" | "jsonencode" | "templatestring" => Some(true),
            "base64encode" | "jsondecode" | "length" | "md5" | "sha1" | "sha256" | "urlencode" | "yamldecode" => {
                Some(false)
            }
            _ => None,
        },
        _ => None,
    }
}
