//! How to write a variable's default so that it means what the variable's type made of it.

use super::readers::{Reader, Spelling};
use crate::edit::{Code, Context, Finding, object_key};
use crate::eval::{Frame, Op, Type, Value};
use crate::model::{Declaration, Kind};
use crate::syntax::{Expr, File, quote};
use crate::text::{Edit, Edits};

pub(super) struct Spellings<'a> {
    /// The module with the variable at its default.
    frame: &'a Frame<'a>,
    /// The plainest first, each with whether it is the variable's very value.
    all: Vec<(Spelling<'a>, bool)>,
}

impl<'a> Spellings<'a> {
    pub fn new(context: &Context<'a>, variable: &Declaration<'a>, default: &'a Expr<'a>) -> Self {
        let given = context.evaluator.home().evaluate(variable.file, default);
        let frame = context.evaluator.root(context.index, [(variable.address.name, given)].into_iter().collect());
        let (value, written) = (frame.value(variable.address), &variable.file.text()[default.span]);
        let wrapped = converter(&frame.type_of(variable.address)).map(|function| format!("{function}({written})"));
        // The comments inside a default are copied with its text.
        let has_comments = !variable.file.comments_in(default.span).is_empty();
        let afresh = [Typing::Loose, Typing::Exact].map(|typing| literal(&value, typing).filter(|_| !has_comments));
        let [loose, exact] = afresh;
        let made = [loose, wrapped, exact].into_iter().flatten().filter_map(|code| parse(context, &code));
        let all = [Spelling { file: variable.file, expr: default }].into_iter().chain(made);
        let all = all.map(|spelling| (spelling, frame.evaluate(spelling.file, spelling.expr) == value)).collect();
        Spellings { frame, all }
    }

    /// With the plainest spelling that leaves the argument's value as it is.
    pub fn edits(&self, context: &Context<'a>, reader: &Reader<'a>) -> Result<Vec<Edit>, Finding> {
        for &(spelling, is_exact) in &self.all {
            let edits = reader.edits(context, spelling)?;
            if is_exact || self.keeps_value(context, reader, &edits) {
                return Ok(edits);
            }
        }
        let message = "no literal has the exact type that the variable gives its default, and the type may matter here";
        Err(Finding::at(Code::NO_PLAIN_DEFAULT, reader.file, reader.uses[0].span(), message)
            .help("keep the variable, or write the value here by hand and check the plan"))
    }

    fn keeps_value(&self, context: &Context<'a>, reader: &Reader<'a>, edits: &[Edit]) -> bool {
        let (file, old) = (reader.file, &reader.argument.value);
        let code = edits.iter().cloned().collect::<Edits>().apply_within(file.text(), old.span);
        let Some(new) = parse(context, &code).filter(|_| file.is_native()) else { return false };
        let [old, new] =
            [(file, old), (new.file, new.expr)].map(|(file, expr)| self.frame.evaluate_in_block(file, expr));
        let goes_to_provider = reader.owner.is_some_and(|owner| matches!(owner.kind, Kind::Resource | Kind::Data));
        !new.fails() && (old == new || (goes_to_provider && old.is_null() && new.is_null()))
    }
}

fn parse<'a>(context: &Context<'a>, code: &str) -> Option<Spelling<'a>> {
    let file = context.model.keep(File::of_expression(code)?);
    Some(Spelling { file, expr: file.expression()? })
}

pub(super) fn converter(kind: &Type) -> Option<&'static str> {
    Some(match kind {
        Type::String => "tostring",
        Type::Number => "tonumber",
        Type::Bool => "tobool",
        Type::List(_) => "tolist",
        Type::Set(_) => "toset",
        Type::Map(_) => "tomap",
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Typing {
    /// Lists, maps and nulls are written with no call around them.
    Loose,
    Exact,
}

/// `None` unless all of the value is known.
pub(super) fn literal(value: &Value, typing: Typing) -> Option<String> {
    let bare = match value.op() {
        Op::Null(_) => "null".to_owned(),
        Op::Bool(truth) => return Some(truth.to_string()),
        Op::Number(number) => return Some(number.as_str().to_owned()),
        Op::Text(text) => return Some(quote(text)),
        Op::Tuple | Op::List(_) | Op::Set(_) => {
            let items: Vec<_> = value.parts().iter().map(|item| literal(item, typing)).collect::<Option<_>>()?;
            enclosed(["[", "]"], &items, ",")
        }
        Op::Object(_) | Op::Map(..) => {
            let entry = |(name, part)| Some(format!("{} = {}", object_key(name), literal(part, typing)?));
            let entries: Vec<_> = value.fields().map(entry).collect::<Option<_>>()?;
            enclosed(if entries.is_empty() { ["{", "}"] } else { ["{ ", " }"] }, &entries, "")
        }
        _ => return None,
    };
    let is_typed = typing == Typing::Exact || matches!(value.op(), Op::Set(_));
    Some(converter(&value.kind()).filter(|_| is_typed).map_or(bare.clone(), |function| format!("{function}({bare})")))
}

/// On one line if that is short, and otherwise with `ending` after each item.
fn enclosed([open, close]: [&str; 2], items: &[String], ending: &str) -> String {
    const SHORT: usize = 60;
    match items.join(", ") {
        line if line.len() <= SHORT && !line.contains('\n') => format!("{open}{line}{close}"),
        _ => {
            let lines: String = items.iter().map(|item| format!("{item}{ending}\n")).collect();
            crate::edit::layout::aligned(&format!("{}\n{lines}{}", open.trim(), close.trim()))
        }
    }
}
