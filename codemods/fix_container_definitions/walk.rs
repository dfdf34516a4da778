//! Follows `container_definitions` to the text or the values behind it.

use std::collections::BTreeMap;
use std::mem::{Discriminant, discriminant};

use foldhash::HashSet;

use super::judge::Verdict;
use super::schema::{CONTAINERS, Shape};
use super::spot::{Holder, Spot};
use crate::model::{Address, Declaration, Kind};

use crate::edit::templates::{Atoms, FileCall, json};

use crate::edit::{Code, Context, Finding};
use crate::syntax::{Expr, ExprKind, FileName, Step};
use crate::text::{Edit, Span};

/// How many locals, data sources and files one value is followed through.
const MAX_HOPS: usize = 8;

pub(super) struct Walk<'a, 'c> {
    pub context: &'c Context<'a>,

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

impl<'a, 'c> Walk<'a, 'c> {
    pub fn new(context: &'c Context<'a>) -> Self {
        let (values, unreadable, followed, visited) = Default::default();

        let mut walk = Walk { context, values, unreadable, followed, visited };
        for &owner in super::task_definitions(context.index) {
            let Some(definitions) = owner.value(super::ARGUMENT) else { continue };
            let spot = Spot {
                task: owner.address,
                owner,
                file: owner.file,
                holder: Holder::Address(owner.address.to_string()),

                path: String::new(),
                shape: &CONTAINERS,
                vars: None,
                quote: "\"",
                is_unified: false,
                hops: 0,
            };
            walk.text(&spot, definitions);
        }
        walk
    }

    /// Follows a reference to an argument of another block, unless that has been done.
    pub fn hop(&mut self, from: &Spot<'a>, reference: &Expr, owner: Declaration<'a>) -> Option<Spot<'a>> {
        let is_in_module = matches!(from.holder, Holder::Address(_));
        self.followed.insert((&from.file.name, reference.span.start));
        let is_new = self.visited.insert((from.task, owner.address, from.path.clone(), discriminant(from.shape)));
        (is_in_module && is_new && from.hops < MAX_HOPS).then(|| Spot {
            owner,
            file: owner.file,
            holder: Holder::Address(owner.address.to_string()),

            vars: None,
            hops: from.hops + 1,
            ..from.clone()
        })
    }

    /// An expression whose value is JSON text, or a list or map from which such a text is taken.
    pub fn text(&mut self, spot: &Spot<'a>, expr: &'a Expr<'a>) {
        let (text, expr) = (spot.file.text(), expr.unwrapped(spot.file.text()));
        let spot = &Spot { is_unified: false, ..spot.clone() };
        match expr.kind {
            ExprKind::Template(_) => self.string(spot, expr, Some),
            ExprKind::Operation { operator: "?", operands } => {
                operands[1..].iter().for_each(|expr| self.text(spot, expr))
            }
            ExprKind::For(each) => self.text(spot, &each.value),
            ExprKind::Call { name, arguments, .. } => match (name, arguments) {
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
    ) -> Option<(Spot<'a>, &'a Expr<'a>)> {
        let &[owner] = self.context.index.declarations_of(address) else { return None };
        Some((self.hop(from, reference, owner)?, owner.value(name)?))
    }

    /// The `template` argument of a `template_file`.
    fn template(&mut self, spot: Spot<'a>, template: &'a Expr<'a>) {
        let template = template.unwrapped(spot.file.text());
        match FileCall::new(spot.owner, template) {
            // With no vars it is a template all the same, and no name finds an entry in a path.
            Some(call @ FileCall { vars: None, .. }) => {
                self.file(&spot, call, Some(spot.owner.value("vars").unwrap_or(call.path)));
            }
            _ => self.string(&spot, template, Atoms::rendered_again),
        }
    }

    fn string(&mut self, spot: &Spot<'a>, string: &'a Expr<'a>, read: fn(Atoms<'a>) -> Option<Atoms<'a>>) {
        let text = spot.file.text();
        let Some(atoms) = Atoms::of_string(text, string) else { return };
        let Some(atoms) = read(atoms) else {
            let message = "the template that this string renders is invalid, or depends on a directive";
            let finding = Finding::at(Code::UNREADABLE_DOCUMENT, spot.file, string.span, message);
            return self.unreadable.push((spot.task, finding.help("check its types by hand")));
        };
        let quote = if string.is_heredoc(text) { "\"" } else { "\\\"" };
        self.document(&Spot { quote, ..spot.clone() }, &atoms);
    }

    /// The file is a template if there are `vars`.
    fn file(&mut self, spot: &Spot<'a>, call: FileCall<'a>, vars: Option<&'a Expr<'a>>) {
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
        let spot = Spot { file, holder, vars, quote: "\"", ..spot.clone() };
        match file.expression().filter(|_| vars.is_some()) {
            Some(template) => self.string(&spot, template, Some),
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
}
