//! Rewrites the expressions that read the variable.

use foldhash::HashSet;

use super::choices::Choices;
use super::tails::{self, Reading};
use crate::edit::inputs::{Glued, aliased_variable, glued_in, name_in};
use crate::edit::{Code, Context, Finding, fitted};
use crate::model::{Declaration, Exception, Reference, Usage};
use crate::syntax::{Expr, ExprKind, File, FileKind, FileName, Module, Step, Visit, quote};
use crate::text::{Edit, Span};

#[derive(Default)]
pub(super) struct Uses<'a> {
    pub edits: Vec<(FileName, Edit)>,
    /// The arguments that the edits lie in.
    pub exceptions: Vec<Exception>,
    /// The references that read the variable's text for some other purpose.
    pub others: Vec<(&'a File, Span)>,
    /// A string that spells out a member's address and stays as it is.
    pub stray_address: Option<(&'a File, Span)>,
}

struct Rewriter<'r, 'a> {
    variable: &'r Declaration<'a>,
    choices: &'r Choices<'a>,
    module: &'a Module,
    file: &'a File,
    edits: Vec<Edit>,
    /// Where each reference starts that chooses a member, and each that is compared with one.
    selecting: HashSet<usize>,
    comparing: HashSet<usize>,
    unclear: Option<Span>,
    /// A local that holds the variable, where an attribute is taken of it.
    alias: Option<Span>,
    stray_address: Option<Span>,
}

pub(super) fn rewrite<'a>(
    context: &Context<'a>,
    variable: &Declaration<'a>,
    choices: &Choices<'a>,
) -> Result<Uses<'a>, Finding> {
    let references = context.index.references_to(variable.address);
    let references: Vec<_> = references
        .filter(|reference| {
            reference.owner != Some(variable.address) && reference.file.name.kind() == FileKind::Configuration
        })
        .collect();
    let (mut uses, mut selecting) = (Uses::default(), Vec::new());
    for file in context.index.module.files() {
        let here: Vec<_> = references.iter().copied().filter(|reference| reference.file.name == file.name).collect();
        let found = Rewriter::new(variable, choices, context.index.module, file).run(&here);
        if let Some(span) = found.alias {
            let (local, address) = (&file.text()[span], variable.address);
            return Err(Finding::at(
                Code::UNCLEAR_USE,
                file,
                span,
                format!("this takes an attribute of {address} through {local}"),
            )
            .help(format!("write {address} here in place of {local}, and run again")));
        }
        if let Some(span) = found.unclear {
            let message =
                format!("it is unclear which of the text around {} belongs to the reference", variable.address);
            return Err(Finding::at(Code::UNCLEAR_USE, file, span, message)
                .help("put the attributes inside the braces, as in `${var.image.id}`, and run again"));
        }
        found.edits.first().map_or(Ok(()), |edit| context.check_editable(file, edit.span, &[&variable.file.name]))?;
        for reference in here.into_iter().filter(|reference| !found.comparing.contains(&reference.span.start)) {
            match found.selecting.contains(&reference.span.start) {
                true => selecting.push(reference),
                false => uses.others.push((file, reference.span)),
            }
        }
        uses.stray_address = uses.stray_address.or(found.stray_address.map(|span| (file, span)));
        for edit in &found.edits {
            let mut owners = context
                .index
                .declarations
                .iter()
                .filter(|owner| owner.file.name == file.name && owner.extent().contains(edit.span));
            uses.exceptions.extend(owners.find_map(|owner| Exception::around(owner, edit.span, choices.leeway())));
        }
        uses.edits.extend(found.edits.into_iter().map(|edit| (file.name.clone(), edit)));
    }
    if selecting.is_empty() {
        let message = format!("nothing takes an attribute of {0}, as \"${{{0}}}.id\" would", variable.address);
        return Err(Finding::at(Code::NO_SELECTION, variable.file, variable.span, message)
            .help("write such a use first; to merge blocks, or add one to an earlier merge, use merge-foreach"));
    }
    check_cycles(context, choices, &selecting).map(|()| uses)
}

/// A use comes to depend on every member, whichever is chosen.
fn check_cycles<'a>(context: &Context<'a>, choices: &Choices<'a>, uses: &[&Reference<'a>]) -> Result<(), Finding> {
    let members = choices.all.iter().map(|choice| choice.block.address);
    let upstream: foldhash::HashSet<_> = context.graph().upstream(members, |_| false).collect();
    match uses.iter().find_map(|reference| Some((reference, reference.owner.filter(|owner| upstream.contains(owner))?)))
    {
        Some((it, owner)) => {
            let message = format!("{owner} would read every member, and it is a member or one depends on it");
            Err(Finding::at(Code::DEPENDENCY_CYCLE, it.file, it.span, message)
                .help("leave that member out of --members"))
        }
        None => Ok(()),
    }
}

impl<'r, 'a> Rewriter<'r, 'a> {
    fn new(variable: &'r Declaration<'a>, choices: &'r Choices<'a>, module: &'a Module, file: &'a File) -> Self {
        let (edits, selecting, comparing) = Default::default();
        Rewriter {
            variable,
            choices,
            module,
            file,
            edits,
            selecting,
            comparing,
            unclear: None,
            alias: None,
            stray_address: None,
        }
    }

    /// `references` are those of this file to the variable.
    fn run(mut self, references: &[&Reference]) -> Self {
        let file = self.file;
        for block in file.body().blocks().filter(|block| block.kind != "variable") {
            let dependencies = block.body.value("depends_on").map(|expr| expr.span);
            block.visit(file.text(), &mut Vec::new(), &mut |place| {
                let span = place.expr.span;
                let is_static = references
                    .iter()
                    .any(|reference| reference.usage != Usage::Value && reference.span.start == span.start);
                !is_static && dependencies != Some(span) && !place.bound.contains(&"var") && self.expr(place)
            });
        }
        self
    }

    fn is_variable(&self, expr: &Expr) -> bool {
        name_in("var", expr, self.file.text()) == Some(self.variable.address.name)
    }

    /// Says whether to look inside the expression.
    fn expr(&mut self, place: Visit<'a, '_>) -> bool {
        let (expr, text) = (place.expr, self.file.text());
        match expr.kind {
            ExprKind::Template(_) => {
                let is_address = |value: String| self.choices.key_of(&value).is_some_and(|key| key != value);
                if expr.as_string(text).is_some_and(is_address) {
                    self.stray_address = Some(expr.span);
                }
                let glued = glued_in(expr, self.file, self.module);
                glued
                    .iter()
                    .filter(|glued| glued.variable == self.variable.address.name)
                    .for_each(|glued| self.glued(glued, place));
            }
            ExprKind::Traversal(base, steps) => self.traversal(base, steps),
            ExprKind::Operation { operator: "==" | "!=", operands } => {
                return !(self.compared(&operands[0], &operands[1..]) || self.compared(&operands[1], &operands[..1]));
            }
            _ => {
                if let Some([Expr { kind: ExprKind::Tuple(values), .. }, subject]) = expr.as_call("contains") {
                    return !self.compared(subject, values);
                }
            }
        }
        true
    }

    /// `var.image.id` takes an attribute of a string, and `T.name[var.image]` is right already.
    fn traversal(&mut self, base: &Expr, steps: &[Step]) {
        let text = self.file.text();
        if let [Step::Attribute(name), _, ..] = steps
            && (&text[base.span], &text[*name]) == ("var", self.variable.address.name)
        {
            let reference = Span::new(base.span.start, name.end);
            self.selecting.insert(reference.start);
            self.edits.push(Edit::new(reference, format!("{}[{}]", self.choices.collection, &text[reference])));
        }
        if let [Step::Attribute(name), _, ..] = steps
            && &text[base.span] == "local"
            && aliased_variable(self.module, &text[*name]) == Some(self.variable.address.name)
        {
            self.alias = Some(Span::new(base.span.start, name.end));
        }
        for step in steps {
            if let Step::Index(key, brackets) = step
                && self.is_variable(key)
                && text[Span::new(base.span.start, brackets.start)] == self.choices.collection
            {
                self.selecting.insert(key.unwrapped(text).span.start);
            }
        }
    }

    /// Turns the addresses that the variable is compared with into keys.
    fn compared(&mut self, subject: &Expr, values: &[Expr]) -> bool {
        let text = self.file.text();
        let values = values.iter().filter(|expr| &text[expr.span] != "null");
        let strings: Option<Vec<_>> = values.map(|expr| Some((expr.span, expr.as_string(text)?))).collect();
        let Some(strings) = strings.filter(|_| self.is_variable(subject)) else { return false };
        self.comparing.insert(subject.unwrapped(text).span.start);
        for (span, value) in strings {
            self.edits
                .extend(self.choices.key_of(&value).filter(|key| *key != value).map(|key| Edit::new(span, quote(key))));
        }
        true
    }

    fn glued(&mut self, glued: &Glued, place: Visit) {
        let text = self.file.text();
        let prefix = match tails::read(glued, text, self.choices, self.module) {
            Reading::Text => return,
            _ if glued.is_aliased => return self.alias = Some(glued.reference),
            Reading::Unclear => return self.unclear = Some(glued.reference),
            Reading::Reference { prefix } => prefix,
        };
        let reference = &text[glued.reference];
        let start = glued.reference.start + reference.find("var").unwrap_or_default();
        self.selecting.insert(start);
        let code = format!("{}[{reference}]{}", self.choices.collection, glued.steps);
        let string = place.expr.span;
        let opening = text[Span::new(string.start, glued.reference.start)].trim_end();
        let is_all_of_string = glued.tail.end + 1 == string.end && opening == format!("\"{}${{", &text[prefix]);
        // `terraform fmt` would unwrap a string that is one interpolation.
        if is_all_of_string && self.file.comments_in(string).is_empty() {
            return self.edits.push(Edit::new(string, fitted(&code, text, place)));
        }
        self.edits.extend((prefix.len() > 0).then(|| Edit::new(prefix, "")));
        self.edits.extend([Edit::new(glued.reference, code), Edit::new(glued.tail, "")]);
    }
}
