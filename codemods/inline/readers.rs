//! The arguments that read a local or a variable, and how its value is written there.

use crate::edit::{self, Code, Context, Finding, fitted, inlined};
use crate::model::{Address, Declaration, Kind, Reference, Usage};
use crate::syntax::{Attribute, Body, Expr, ExprKind, File, FileKind, Item, Slot, Step, Visit};
use crate::text::{Edit, Span, line_start};

/// An argument, at any depth, that holds references to the name.
pub(super) struct Reader<'a> {
    pub file: &'a File,
    pub argument: &'a Attribute<'a>,
    pub owner: Option<Address<'a>>,
    pub uses: Vec<Use<'a>>,
    /// Whether the value makes nothing wait, so that a reference to one entry needs no other.
    is_inert: bool,
}

pub(super) struct Use<'a> {
    reference: Reference<'a>,
    /// The reference with its steps.
    expr: &'a Expr<'a>,
    slot: Slot<'a>,
    pub bound: Vec<&'a str>,
    ends_at_line_break: bool,
}

/// Code for the value.
#[derive(Clone, Copy)]
pub(super) struct Spelling<'a> {
    pub file: &'a File,
    pub expr: &'a Expr<'a>,
}

/// In source order. A variable's own validations are none.
pub(super) fn of<'a>(context: &Context<'a>, declared: &Declaration<'a>) -> Result<Vec<Reader<'a>>, Finding> {
    let address = declared.address;
    edit::foreign_tests::check(context, address)?;
    let mut references = Vec::from_iter(context.index.references_to(address).copied());
    references
        .retain(|reference| reference.file.name != declared.file.name || !declared.extent().contains(reference.span));
    references.sort_by_key(|reference| (&reference.file.name, reference.span));
    references.iter().try_for_each(|reference| check(context, declared, reference))?;
    // A called module's variable may bring a wait along from its caller.
    let waits = |read: &Address| read.kind != Kind::Local && (read.kind != Kind::Variable || !context.is_root());
    let is_inert = !context.index.graph.upstream([address], |_| false).any(|read| read != address && waits(&read));
    let (mut readers, mut rest) = (Vec::new(), &references[..]);
    while let Some(&Reference { file, span, owner, .. }) = rest.first() {
        let mut bound = Vec::new();
        let argument = argument_at(file, file.body(), span, &mut bound).expect("a reference stands in an argument");
        let inside = rest.iter().take_while(|next| next.file.name == file.name && argument.span.contains(next.span));
        let (own, mut uses) = (&rest[..inside.count()], Vec::new());
        argument.visit(file.text(), &mut bound, &mut |Visit { expr, slot, bound, ends_at_line_break }| {
            if let Ok(at) = own.binary_search_by_key(&expr.span.start, |reference| reference.span.start)
                && matches!(expr.kind, ExprKind::Traversal(base, _) if matches!(base.kind, ExprKind::Variable))
            {
                uses.push(Use { reference: own[at], expr, slot, bound: bound.to_vec(), ends_at_line_break });
            }
            true
        });
        readers.push(Reader { file, argument, owner, uses, is_inert });
        rest = &rest[own.len()..];
    }
    Ok(readers)
}

fn check(context: &Context, declared: &Declaration, reference: &Reference) -> Result<(), Finding> {
    let (file, address) = (reference.file, declared.address);
    let decline = |code, message: String, help: &str| Err(Finding::at(code, file, reference.span, message).help(help));
    if file.name.kind() != FileKind::Configuration {
        decline(Code::TEST_FILE, format!("a test reads {address}"), "write the value into the test first")
    } else if reference.usage != Usage::Value || !file.comments_in(reference.span).is_empty() {
        let message = format!("only an address may stand here, so the value of {address} cannot");
        decline(Code::READ_AS_ADDRESS, message, "name here what its value reads, and run again")
    } else {
        context.check_editable(file, reference.span, &[&declared.file.name])
    }
}

/// `bound` gains the iterators of the `dynamic` blocks around it.
fn argument_at<'a>(
    file: &'a File,
    body: &'a Body<'a>,
    span: Span,
    bound: &mut Vec<&'a str>,
) -> Option<&'a Attribute<'a>> {
    let item_of = |body: &'a Body<'a>| body.items.get(body.items.partition_point(|item| item.span().end <= span.start));
    match item_of(body)? {
        Item::Attribute(argument) => Some(argument),
        Item::Block(block) => {
            bound.extend(block.iterator_in(item_of(&block.body)?, file.text()));
            argument_at(file, &block.body, span, bound)
        }
    }
}

impl<'a> Reader<'a> {
    pub fn edits(&self, context: &Context<'a>, spelling: Spelling<'a>) -> Result<Vec<Edit>, Finding> {
        let mut names = Vec::new();
        spelling.expr.visit(spelling.file.text(), &mut Vec::new(), &mut |place| {
            names.extend(place.free_name(spelling.file.text()));
            true
        });
        let edit = |place: &Use<'a>| match place.bound.iter().find(|name| names.contains(name)) {
            None => Ok(self.edit(context, place, spelling)),
            Some(name) => {
                let message =
                    format!("the value of {} reads `{name}`, which a loop hides here", place.reference.target);
                Err(Finding::at(Code::CAPTURED_NAME, self.file, place.reference.span, message)
                    .help("rename the loop's variable, and run again"))
            }
        };
        self.uses.iter().map(edit).collect()
    }

    fn edit(&self, context: &Context<'a>, place: &Use<'a>, spelling: Spelling<'a>) -> Edit {
        let (text, Use { reference, expr, slot, ends_at_line_break, .. }) = (self.file.text(), place);
        let (value, taken) = if self.is_inert { spelling.part(reference) } else { (spelling.expr, 0) };
        let mut code = spelling.file.text()[value.span].to_owned();
        if code.contains('\n') && self.file.is_native() {
            let (style, line) = (context.style(self.file), &text[line_start(text, expr.span.start)..]);
            let depth = (line.len() - line.trim_start_matches([' ', '\t']).len()) / style.indent.len();
            code = style.end_lines(style.indented(&format!("{code}\n"), depth).trim());
        }
        // `terraform fmt` would part these braces from those of a `${ }`.
        if code.starts_with('{') && text[..expr.span.start].ends_with("${") {
            code = format!("({code})");
        }
        let visit = Visit { expr, slot: *slot, bound: &[], ends_at_line_break: *ends_at_line_break };
        if taken < reference.tail.len() {
            let end = taken.checked_sub(1).map_or(reference.span.end, |last| reference.tail[last].span().end);
            return Edit::new(
                Span::new(expr.span.start, end),
                fitted(&code, text, Visit { slot: Slot::Base, ..visit }),
            );
        }
        let as_text = inlined(&code, text, visit).filter(|_| self.file.is_native());
        as_text.unwrap_or_else(|| Edit::new(expr.span, fitted(&code, text, visit)))
    }
}

impl<'a> Spelling<'a> {
    /// The part of a list or object that the reference picks, and how many steps that takes.
    fn part(self, reference: &Reference) -> (&'a Expr<'a>, usize) {
        let (ours, theirs) = (self.file.text(), reference.file.text());
        let may_pick = self.file.comments_in(self.expr.span).is_empty()
            && reference.file.comments_in(reference.whole()).is_empty();
        let pick = |value: &'a Expr<'a>, step: &Step| match value.kind {
            ExprKind::Tuple(items) => items.get(theirs[step.as_index()?.span].parse::<usize>().ok()?),
            ExprKind::Object(entries) if entries.iter().all(|(key, _)| key.as_key(ours).is_some()) => {
                let name = step.as_attribute().map(|name| theirs[name].to_owned());
                value.field(ours, &name.or_else(|| step.as_index()?.as_string(theirs))?)
            }
            _ => None,
        };
        let (mut value, mut taken) = (self.expr, 0);
        while let Some(inner) = reference.tail.get(taken).filter(|_| may_pick).and_then(|step| pick(value, step)) {
            (value, taken) = (inner, taken + 1);
        }
        (value, taken)
    }
}

impl Use<'_> {
    pub fn span(&self) -> Span {
        self.reference.span
    }
}
