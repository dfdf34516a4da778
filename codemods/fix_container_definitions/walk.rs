//! Follows `container_definitions` to the text or the values behind it, and judges each value.

use std::collections::{BTreeMap, HashSet};
use std::mem::{Discriminant, discriminant};

use super::judge::{Found, Verdict};
use super::schema::{CONTAINERS, Shape};
use crate::index::{Address, Declaration, Kind};
use crate::intent::documents::{Holder, Mend, Type};
use crate::rewrite::documents::json::{self, Value, constant};
use crate::rewrite::documents::{Atoms, FileCall, Piece, local_value, type_of};
use crate::rewrite::{Code, Context, Finding};
use crate::syntax::{Expr, ExprKind, File, FileName, Step};
use crate::text::{Edit, Span};

/// How many locals, data sources and files one value is followed through.
const MAX_HOPS: usize = 8;

pub(super) struct Walk<'a, 'c> {
    context: &'c Context<'a>,
    pub values: BTreeMap<(&'a FileName, Span), Judged<'a>>,
    /// For each task definition, the documents that could not be read.
    pub unreadable: Vec<(Address<'a>, Finding)>,
    /// Where each reference and call that led to a document starts.
    pub followed: HashSet<(&'a FileName, usize)>,
    visited: HashSet<(Address<'a>, Address<'a>, String, Discriminant<Shape>)>,
}

pub(super) struct Judged<'a> {
    pub spot: Spot<'a>,
    pub span: Span,
    pub found: &'static str,
    pub verdict: Verdict,
    pub edits: Vec<Edit>,
    /// The task definitions that read it.
    pub tasks: Vec<Address<'a>>,
}

/// Where a value stands, and what it should be.
#[derive(Clone)]
pub(super) struct Spot<'a> {
    task: Address<'a>,
    /// The block or local that holds the value, or that reads the file which does.
    pub owner: Declaration<'a>,
    pub file: &'a File,
    pub holder: Holder,
    /// The nearest key or argument name within the holder.
    pub field: String,
    /// The keys that lead from the container to the value.
    pub path: String,
    pub shape: &'static Shape,
    /// The vars of the template, in the owner's file.
    vars: Option<&'a Expr>,
    /// A double quote, as this document writes it.
    quote: &'static str,
    hops: usize,
}

impl<'a> Spot<'a> {
    fn item(&self) -> Option<Self> {
        let Shape::List(shape) = self.shape else { return None };
        Some(Spot { shape, ..self.clone() })
    }

    fn entry(&self, key: Option<&str>) -> Option<Self> {
        let path = [self.path.as_str(), key.unwrap_or("*")].join(if self.path.is_empty() { "" } else { "." });
        Some(Spot { shape: self.shape.field(key)?, field: key.unwrap_or(&self.field).to_owned(), path, ..self.clone() })
    }
}

impl<'a, 'c> Walk<'a, 'c> {
    pub fn new(context: &'c Context<'a>) -> Self {
        let (values, unreadable, followed, visited) = Default::default();
        let mut walk = Walk { context, values, unreadable, followed, visited };
        for &owner in super::task_definitions(&context.index) {
            let Some(definitions) = owner.value(super::ARGUMENT) else { continue };
            let spot = Spot {
                task: owner.address,
                owner,
                file: owner.file,
                holder: Holder::Address(owner.address.to_string()),
                field: super::ARGUMENT.to_owned(),
                path: String::new(),
                shape: &CONTAINERS,
                vars: None,
                quote: "\"",
                hops: 0,
            };
            walk.text(&spot, definitions);
        }
        walk
    }

    /// Follows a reference to an argument of another block, unless that has been done.
    fn hop(&mut self, from: &Spot<'a>, reference: &Expr, owner: Declaration<'a>, argument: &str) -> Option<Spot<'a>> {
        let is_in_module = matches!(from.holder, Holder::Address(_));
        self.followed.insert((&from.file.name, reference.span.start));
        let is_new = self.visited.insert((from.task, owner.address, from.path.clone(), discriminant(from.shape)));
        (is_in_module && is_new && from.hops < MAX_HOPS).then(|| Spot {
            owner,
            file: owner.file,
            holder: Holder::Address(owner.address.to_string()),
            field: argument.to_owned(),
            vars: None,
            hops: from.hops + 1,
            ..from.clone()
        })
    }

    /// An expression whose value is JSON text, or a list or map from which such a text is taken.
    fn text(&mut self, spot: &Spot<'a>, expr: &'a Expr) {
        let (text, expr) = (spot.file.text(), expr.unwrapped(spot.file.text()));
        match &expr.kind {
            ExprKind::Template(_) => self.string(spot, expr, |atoms| atoms),
            ExprKind::Operation { operator: "?", operands } => operands[1..].iter().for_each(|it| self.text(spot, it)),
            ExprKind::For(each) => self.text(spot, &each.value),
            ExprKind::Call { name, arguments, .. } => match (name.as_str(), arguments.as_slice()) {
                ("jsonencode", [value]) => self.value(spot, value),
                ("chomp" | "nonsensitive" | "one" | "sensitive" | "tostring" | "trimspace", [inner])
                | ("element", [inner, _]) => self.text(spot, inner),
                _ => FileCall::new(spot.owner, expr).into_iter().for_each(|call| self.file(spot, call, call.vars)),
            },
            _ => match expr.as_path(text) {
                Some(("local", [Step::Attribute(name)] | [Step::Attribute(name), Step::Index(..)])) => {
                    let address = Address::untyped(Kind::Local, &text[*name]);
                    if let Some((spot, value)) = self.argument(spot, expr, address, address.name) {
                        self.text(&spot, value);
                    }
                }
                Some(("data", [Step::Attribute(kind), Step::Attribute(name), .., Step::Attribute(last)]))
                    if (&text[*kind], &text[*last]) == ("template_file", "rendered") =>
                {
                    let address = Address { kind: Kind::Data, type_name: "template_file", name: &text[*name] };
                    if let Some((spot, template)) = self.argument(spot, expr, address, "template") {
                        self.template(spot, template);
                    }
                }
                _ => {}
            },
        }
    }

    fn argument(
        &mut self,
        from: &Spot<'a>,
        reference: &Expr,
        address: Address<'a>,
        name: &str,
    ) -> Option<(Spot<'a>, &'a Expr)> {
        let &[owner] = self.context.index.declarations_of(address) else { return None };
        Some((self.hop(from, reference, owner, name)?, owner.value(name)?))
    }

    /// The `template` argument of a `template_file`.
    fn template(&mut self, spot: Spot<'a>, template: &'a Expr) {
        let template = template.unwrapped(spot.file.text());
        match FileCall::new(spot.owner, template) {
            // With no vars it is a template all the same, and no name finds an entry in a path.
            Some(call @ FileCall { vars: None, .. }) => {
                self.file(&spot, call, Some(spot.owner.value("vars").unwrap_or(call.path)));
            }
            _ => self.string(&spot, template, Atoms::rendered_again),
        }
    }

    fn string(&mut self, spot: &Spot<'a>, string: &'a Expr, read: fn(Atoms<'a>) -> Atoms<'a>) {
        let text = spot.file.text();
        let Some(atoms) = Atoms::of_string(text, string) else { return };
        let quote = if string.is_heredoc(text) { "\"" } else { "\\\"" };
        self.document(&Spot { quote, ..spot.clone() }, &read(atoms));
    }

    /// The file is a template if there are `vars`.
    fn file(&mut self, spot: &Spot<'a>, call: FileCall<'a>, vars: Option<&'a Expr>) {
        if !matches!(spot.holder, Holder::Address(_)) {
            return;
        }
        self.followed.insert((&spot.file.name, call.expr.span.start));
        let Some(file) = call.file(self.context).filter(|file| vars.is_none() || file.expression().is_some()) else {
            let message = "the path is computed, or the file is missing or no valid template";
            let finding = Finding::at(Code::UNREADABLE_DOCUMENT, spot.file, call.path.span, message);
            return self.unreadable.push((spot.task, finding.help("check the types in that file by hand")));
        };
        let holder = if vars.is_some() { Holder::Template } else { Holder::File }(file.name.to_string());
        let spot = Spot { file, holder, field: String::new(), vars, quote: "\"", ..spot.clone() };
        match file.expression().filter(|_| vars.is_some()) {
            Some(template) => self.string(&spot, template, |atoms| atoms),
            None => self.document(&spot, &Atoms::of_plain_file(file)),
        }
    }

    fn document(&mut self, spot: &Spot<'a>, atoms: &Atoms<'a>) {
        match json::parse(atoms) {
            Ok(document) => self.json(spot, &document.root),
            // A piece of the text need not be JSON by itself.
            Err(_) if !spot.path.is_empty() || !matches!(spot.shape, Shape::List(_)) => {}
            Err(json::Invalid { span, reason }) => {
                let message = format!("the container definitions cannot be read as JSON: {reason}");
                let finding = Finding::at(Code::UNREADABLE_DOCUMENT, spot.file, span, message);
                self.unreadable.push((spot.task, finding.help("correct the JSON, or check its types by hand")));
            }
        }
    }

    fn json(&mut self, spot: &Spot<'a>, value: &Value<'a>) {
        let (span, text) = (value.span, literal_text(&value.kind));
        let found = match &value.kind {
            json::Kind::Literal(spelling) => literal(spelling),
            json::Kind::String(pieces, _) => Found::Text { text: &text, has_holes: constant(pieces).is_none() },
            json::Kind::Array(_) => Found::List,
            json::Kind::Object(entries) => Found::Object(entries.iter().filter_map(|(key, _)| constant(key)).collect()),
            json::Kind::Bare(pieces) => match pieces.as_slice() {
                [Piece::Hole(Some(hole))] => self.hole(spot, hole),
                _ => Found::Unknown,
            },
        };
        let edits = |mend| match (mend, &value.kind) {
            (Mend::Unquote, json::Kind::String(_, inside)) => around(span, *inside, "", ""),
            (Mend::Quote, _) => around(span, span, spot.quote, spot.quote),
            _ => around(span, span, "[", "]"),
        };
        let Some(spot) = self.judge(spot, span, &found, edits) else { return };
        match &value.kind {
            json::Kind::Array(items) => {
                spot.item().into_iter().for_each(|spot| items.iter().for_each(|item| self.json(&spot, item)));
            }
            json::Kind::Object(entries) => {
                for (key, value) in entries {
                    spot.entry(constant(key)).into_iter().for_each(|spot| self.json(&spot, value));
                }
            }
            _ => {}
        }
    }

    /// A hole outside quotes, which writes a number, a bool or more JSON text.
    fn hole(&mut self, spot: &Spot<'a>, hole: &'a Expr) -> Found<'a> {
        let (index, owner) = (&self.context.index, spot.owner.file);
        let hole_type = match (spot.vars.map(|it| &it.bare().kind), &hole.kind) {
            (Some(ExprKind::Object(vars)), ExprKind::Variable) => {
                let is_named =
                    |key: &Expr| key.as_key(owner.text()).is_some_and(|it| it == spot.file.text()[hole.span]);
                vars.iter().rfind(|(key, _)| is_named(key)).and_then(|(_, value)| type_of(index, owner, value))
            }
            _ => self.type_of(spot, hole),
        };
        match (hole_type, spot.shape) {
            (Some(primitive @ (Type::Number | Type::Bool)), _) => return Found::Primitive(primitive, None),
            (_, Shape::List(_) | Shape::Object(..) | Shape::Map) => self.text(spot, hole),
            _ => {}
        }
        Found::Unknown
    }

    /// In a template, a name means one of its vars and nothing of the module.
    fn type_of(&self, spot: &Spot<'a>, expr: &'a Expr) -> Option<Type> {
        let is_named = expr.any(&|it| matches!(it.kind, ExprKind::Variable));
        type_of(&self.context.index, spot.file, expr).filter(|_| spot.vars.is_none() || !is_named)
    }

    /// An expression that `jsonencode` encodes.
    fn value(&mut self, spot: &Spot<'a>, whole: &'a Expr) {
        let (text, expr) = (spot.file.text(), whole.unwrapped(spot.file.text()));
        let keys: Vec<_> = match &expr.kind {
            ExprKind::Object(entries) => entries.iter().map(|(key, _)| key.as_key(text)).collect(),
            _ => Vec::new(),
        };
        let pieces = Atoms::of_string(text, expr).map(|atoms| atoms.pieces()).unwrap_or_default();
        let (string, content) = (expr.as_string(text), text_of(&pieces));
        let found = match (&expr.kind, self.type_of(spot, expr)) {
            (ExprKind::Literal, _) => literal(&text[expr.span]),
            (ExprKind::Tuple(_), _) => Found::List,
            (ExprKind::Object(_), _) => Found::Object(keys.iter().flatten().map(String::as_str).collect()),
            (_, Some(Type::String)) => Found::Text { text: &content, has_holes: string.is_none() },
            (_, Some(primitive)) => Found::Primitive(primitive, None),
            (_, None) => return self.computed(spot, expr),
        };
        // Comments may stand between the value and the `"${ }"` around it.
        let span = if spot.file.comments_in(whole.span).is_empty() { whole.span } else { expr.span };
        let edits = |mend| match (mend, &expr.kind, &string) {
            (Mend::Wrap, ..) => around(expr.span, expr.span, "[", "]"),
            (Mend::Quote, ExprKind::Literal, _) => around(span, expr.span, "\"", "\""),
            (Mend::Quote, ..) => around(span, expr.span, "tostring(", ")"),
            (Mend::Unquote, _, Some(string)) => vec![Edit::new(span, string)],
            (Mend::Unquote, ..) if matches!(spot.shape, Shape::Bool) => around(span, expr.span, "tobool(", ")"),
            (Mend::Unquote, ..) => around(span, expr.span, "tonumber(", ")"),
        };
        let Some(spot) = self.judge(spot, expr.span, &found, edits) else { return };
        match &expr.kind {
            ExprKind::Tuple(items) => {
                spot.item().into_iter().for_each(|spot| items.iter().for_each(|item| self.value(&spot, item)));
            }
            ExprKind::Object(entries) => {
                for (key, (_, value)) in keys.iter().zip(entries) {
                    spot.entry(key.as_deref()).into_iter().for_each(|spot| self.value(&spot, value));
                }
            }
            _ => {}
        }
    }

    /// Goes on into the parts of an expression that are sure to end up in its value.
    fn computed(&mut self, spot: &Spot<'a>, expr: &'a Expr) {
        match (&expr.kind, spot.shape) {
            (_, Shape::Integer | Shape::Bool | Shape::Text) => {}
            (ExprKind::Operation { operator: "?", operands }, _) => {
                operands[1..].iter().for_each(|branch| self.value(spot, branch));
            }
            (ExprKind::For(each), _) if each.key.is_none() => {
                spot.item().into_iter().for_each(|spot| self.value(&spot, &each.value));
            }
            (ExprKind::Call { name, arguments, expands_last: false }, shape) => {
                match (name.as_str(), shape, arguments.as_slice()) {
                    ("concat", Shape::List(_), lists) => lists.iter().for_each(|list| self.value(spot, list)),
                    ("merge", Shape::Object(..) | Shape::Map, [.., last]) => self.value(spot, last),
                    ("jsondecode", _, [text]) => self.text(spot, text),
                    _ => {}
                }
            }
            _ => {
                if let Some((local, value)) = local_value(&self.context.index, spot.file, expr)
                    && let Some(spot) = self.hop(spot, expr, local, local.address.name)
                {
                    self.value(&spot, value);
                }
            }
        }
    }

    /// Records the verdict, and gives the spot at which the value's parts are to be judged.
    fn judge(
        &mut self,
        spot: &Spot<'a>,
        span: Span,
        found: &Found,
        edits: impl Fn(Mend) -> Vec<Edit>,
    ) -> Option<Spot<'a>> {
        let verdict = found.judge(spot.shape);
        let (edits, inner) = match verdict {
            Verdict::Fits => (Vec::new(), Some(spot.clone())),
            Verdict::Mend(mend) => (edits(mend), spot.item()),
            Verdict::Unclear(_) => (Vec::new(), None),
        };
        let mut judged = Judged { spot: spot.clone(), span, found: found.noun(), verdict, edits, tasks: Vec::new() };
        if let Some(earlier) = self.values.remove(&(&spot.file.name, span)) {
            let agrees = earlier.verdict == judged.verdict && earlier.spot.holder == spot.holder;
            let tasks = earlier.tasks.clone();
            judged = Judged { tasks, ..if earlier.verdict == Verdict::Fits { judged } else { earlier } };
            if !agrees && matches!(judged.verdict, Verdict::Mend(_)) {
                judged.verdict = Verdict::Unclear("another use needs it as it is; give this use a copy".to_owned());
            }
        }
        judged.tasks.push(spot.task);
        self.values.insert((&spot.file.name, span), judged);
        inner
    }
}

fn literal(spelling: &str) -> Found<'_> {
    Type::of_literal(spelling).map_or(Found::Unknown, |primitive| Found::Primitive(primitive, Some(spelling)))
}

fn literal_text(kind: &json::Kind) -> String {
    if let json::Kind::String(pieces, _) = kind { text_of(pieces) } else { String::new() }
}

fn text_of(pieces: &[Piece]) -> String {
    pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text.as_str()) } else { None }).collect()
}

/// Replaces what `outer` has before and after `inner`.
fn around(outer: Span, inner: Span, before: &str, after: &str) -> Vec<Edit> {
    vec![Edit::new(Span::new(outer.start, inner.start), before), Edit::new(Span::new(inner.end, outer.end), after)]
}
