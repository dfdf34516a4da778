//! Writes out one instance of a repeated block as a block of its own.

mod dynamic;
mod values;

use foldhash::HashSet;

use super::{Code, Context, Finding, remove_items};
use crate::model::{Collection, Declaration, Guard, Repetition};
use crate::syntax::{Block, Comment, Expr, File, Item, Step, TokenKind, quote, scan};
use crate::text::{Edit, Edits, Span};

pub(crate) struct Unrolled {
    /// The comments of its entry that found no place in the body.
    pub comments: Vec<String>,
    /// With the header of the repeated block.
    pub code: String,
}

/// The instance for the collection's entry at `position`. With a `guard` it gets a `count`.
pub(crate) fn unroll_entry<'a>(
    context: &Context<'a>,
    block: &Declaration<'a>,
    collection: &Collection<'a>,
    position: usize,
    guard: Option<Guard>,
) -> Result<Unrolled, Finding> {
    let entry = &collection.entries[position];
    let key = Bound::Written(quote(&entry.key));
    let value = match collection.parent {
        Some(parent) => Bound::Written(format!("{parent}[{}]", quote(&entry.key))),
        None => Bound::Code(collection.file, entry.value),
    };
    let code = unroll(
        context,
        block,
        ("for_each", guard),
        vec![("each", "key", key), ("each", "value", value)],
        Edits::default(),
    )?;
    let code = context.as_tidy_as(block, &code);
    let comments = collection.file.comments(collection.region(position)).filter(|_| collection.parent.is_none());
    Ok(Unrolled { comments: unsaid(comments, &code), code })
}

/// The comments that `code` lacks.
pub(crate) fn unsaid<'a>(comments: impl Iterator<Item = Comment<'a>>, code: &str) -> Vec<String> {
    let tokens = scan(code).unwrap_or_default().into_iter().filter(|token| token.kind == TokenKind::Comment);
    let said: HashSet<_> = tokens.map(|token| &code[token.span]).collect();
    comments.filter(|comment| !said.contains(comment.text)).map(|comment| comment.text.to_owned()).collect()
}

/// The one instance of a block that is not repeated, or has `count = C ? 1 : 0`.
/// The `edits` of its text are made too. Its lines stay as they are indented and aligned.
pub(crate) fn unroll_one<'a>(
    context: &Context<'a>,
    block: &Declaration<'a>,
    edits: Edits,
) -> Result<Unrolled, Finding> {
    let index = block.value("count").map(|_| ("count", "index", Bound::Written("0".to_owned())));
    let code = unroll(context, block, ("count", None), Vec::from_iter(index), edits)?;
    Ok(Unrolled { comments: Vec::new(), code })
}

fn unroll<'a>(
    context: &Context<'a>,
    declaration: &Declaration<'a>,
    (repeater, guard): (&str, Option<Guard>),
    bindings: Vec<Binding<'a>>,
    mut edits: Edits,
) -> Result<String, Finding> {
    edits.extend(own_names(context, declaration)?.iter().cloned());
    let (file, block) = (declaration.file, declaration.block);
    let null_is_omitted = block.kind != "module";
    let mut unroller = Unroller { file, bindings, bound: Vec::new(), edits, impure: Vec::new(), unwritable: None };
    let mut gone = Vec::new();
    for (position, item) in block.body.items.iter().enumerate() {
        match (item, guard) {
            (Item::Attribute(it), Some(guard)) if it.name == repeater => {
                unroller.edits.extend([Edit::new(it.span, format!("count = {} ? 1 : 0", guard.code()))])
            }
            (Item::Attribute(it), None) if it.name == repeater => gone.push(position),
            _ => gone.extend(
                unroller.item(block, item, null_is_omitted && !LATE_BLOCKS.contains(&item.name())).then_some(position),
            ),
        }
    }
    unroller.edits.extend(remove_items(file, block, &gone));
    if let Some(span) = unroller.unwritable {
        let message = "this cannot be written out for one instance";
        return Err(Finding::at(Code::EACH_IN_USE, file, span, message).help(
            "if it reads `uuid()` or the like twice, put that in a local; else rename the loop variable around it",
        ));
    }
    Ok(unroller.edits.apply_within(file.text(), block.span))
}

/// A provisioner that calls its own instance by name must say `self` once the name changes.
pub(crate) fn own_names<'a>(context: &Context<'a>, block: &Declaration<'a>) -> Result<Edits, Finding> {
    let text = block.file.text();
    let is_repeated = block.value("count").or(block.value("for_each")).is_some();
    let is_own_key = |key: &Expr| {
        let is_only = &text[key.span] == "0" && matches!(context.index.repetition(block), Repetition::Guarded(_));
        is_only || key.is_path(text, "each", "key") || key.is_path(text, "count", "index")
    };
    let own = context.index.references_from(block.address).iter().filter(|reference| reference.is_own_name());
    let edits = own.map(|reference| match reference.tail.first() {
        _ if !is_repeated && block.file.comments_in(reference.span).is_empty() => Ok(Edit::new(reference.span, "self")),
        Some(Step::Index(key, step)) if is_own_key(key) => {
            Ok(Edit::new(Span::new(reference.span.start, step.end), "self"))
        }
        _ => {
            let message = format!("{} depends on itself here, which would be a cycle", block.address);
            Err(Finding::at(Code::DEPENDENCY_CYCLE, block.file, reference.span, message).help("write `self`"))
        }
    });
    edits.collect()
}

/// In these a `null` is a value, and no block can be dynamic.
const LATE_BLOCKS: [&str; 3] = ["provisioner", "connection", "lifecycle"];

/// The two names of `each.key`, and its value.
type Binding<'a> = (&'a str, &'static str, Bound<'a>);

#[derive(Clone)]
enum Bound<'a> {
    Written(String),
    Code(&'a File, &'a Expr<'a>),
}

/// What an expression that reads a binding comes to.
struct Resolved<'a> {
    value: Bound<'a>,
    /// The steps that could not be followed.
    rest: &'a [Step<'a>],
    /// The object that the value is a field of, and the field's place in it.
    field: Option<(&'a Expr<'a>, usize)>,
}

struct Unroller<'a> {
    file: &'a File,
    bindings: Vec<Binding<'a>>,
    bound: Vec<&'a str>,
    edits: Edits,
    /// The values written out so far that differ at each evaluation.
    impure: Vec<Span>,
    unwritable: Option<Span>,
}

impl<'a> Unroller<'a> {
    fn body(&mut self, block: &'a Block<'a>, may_omit: bool) {
        let items = block.body.items.iter().enumerate();
        let gone: Vec<_> =
            items.filter(|(_, item)| self.item(block, item, may_omit)).map(|(position, _)| position).collect();
        self.edits.extend(remove_items(self.file, block, &gone));
    }

    /// Says whether the item comes to nothing in this instance.
    fn item(&mut self, parent: &'a Block<'a>, item: &'a Item<'a>, may_omit: bool) -> bool {
        let outer = self.bound.len();
        self.bound.extend(parent.iterator_in(item, self.file.text()));
        let is_gone = match item {
            Item::Attribute(attribute) => self.attribute(attribute, may_omit && parent.kind != "dynamic"),
            Item::Block(block) => match self.elements(block).filter(|_| may_omit) {
                Some(elements) => self.static_blocks(block, elements),
                None => {
                    self.body(block, may_omit);
                    false
                }
            },
        };
        self.bound.truncate(outer);
        is_gone
    }
}
