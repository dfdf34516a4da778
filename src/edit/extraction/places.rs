//! The arguments of a block, at any depth, and what may stand in each.

use crate::edit::{Code, Finding};
use crate::model::{Declaration, Kind};
use crate::syntax::{Attribute, Block, Expr, ExprKind, Item};

#[derive(Clone)]
pub(super) struct Place<'a> {
    pub value: &'a Expr<'a>,
    /// The nested blocks around it, each with its place among those of its type, then its own name.
    path: Vec<(String, usize)>,
    /// For an entry of an object, its key.
    pub key: Option<String>,
    /// The iterators of the `dynamic` blocks around it.
    pub bound: Vec<&'a str>,
    pub takes_references: bool,
    /// Whether it is evaluated for several instances or elements.
    pub is_repeated: bool,
    /// Whether it is evaluated during apply, when a function may see what a plan cannot.
    pub is_late: bool,
}

/// `with_entries` adds those of the objects that the arguments spell out.
pub(super) fn all<'a>(declared: &Declaration<'a>, with_entries: bool) -> Vec<Place<'a>> {
    let (text, block) = (declared.file.text(), declared.block);
    let mut walk = Walk { text, with_entries, path: Vec::new(), bound: Vec::new(), found: Vec::new() };
    let is_repeated =
        declared.address.kind.is_repeatable() && block.body.value("count").or(block.body.value("for_each")).is_some();
    let around = Around { takes_references: declared.address.kind != Kind::Variable, is_repeated, is_late: false };
    match declared.definition() {
        Some(local) => walk.argument(local, around),
        None => walk.block(block, around),
    }
    walk.found
}

/// The place that `--at` names. `BLOCK[1]` is the second of its type.
pub(super) fn named<'a>(declared: &Declaration<'a>, path: &[&str]) -> Result<Place<'a>, Finding> {
    let fits = |(written, (name, position)): (&&str, &(String, usize))| {
        written.strip_prefix(name.as_str()).is_some_and(|rest| rest.is_empty() || rest == format!("[{position}]"))
    };
    let all = all(declared, true);
    let mut found = all.iter().filter(|place| place.path.len() == path.len() && path.iter().zip(&place.path).all(fits));
    let decline =
        |message, help| Err(Finding::at(Code::NO_SUCH_ARGUMENT, declared.file, declared.span, message).help(help));
    let (address, written) = (declared.address, path.join("."));
    match (found.next(), found.next()) {
        (Some(only), None) => Ok(only.clone()),
        (Some(_), Some(second)) => {
            let help = format!("give the block's position, as in {address}.{}", second.written());
            decline(format!("{address} has more than one `{written}`"), help)
        }
        (None, _) => {
            let nearest = all.iter().map(Place::written).min_by_key(|known| strsim::levenshtein(known, &written));
            let help =
                nearest.map_or("name a block that has arguments".to_owned(), |near| format!("the nearest is `{near}`"));
            decline(format!("{address} has no argument `{written}`"), help)
        }
    }
}

impl Place<'_> {
    fn written(&self) -> String {
        let step = |(name, position): &(String, usize)| {
            if *position == 0 { name.clone() } else { format!("{name}[{position}]") }
        };
        self.path.iter().map(step).collect::<Vec<_>>().join(".")
    }
}

/// What the blocks around an argument mean for it.
#[derive(Clone, Copy)]
struct Around {
    takes_references: bool,
    is_repeated: bool,
    is_late: bool,
}

struct Walk<'a> {
    text: &'a str,
    with_entries: bool,
    path: Vec<(String, usize)>,
    bound: Vec<&'a str>,
    found: Vec<Place<'a>>,
}

impl<'a> Walk<'a> {
    fn block(&mut self, block: &'a Block<'a>, around: Around) {
        let (is_top, mut seen) = (self.path.is_empty(), foldhash::HashMap::<_, usize>::default());
        let text = self.text;
        let is_destroy_time = |block: &Block| block.is_destroy_time(text);
        for item in block.body.items {
            let outer = self.bound.len();
            self.bound.extend(block.iterator_in(item, self.text));
            let is_static = match item.as_block().filter(|_| is_top).map(|nested| (nested, nested.kind)) {
                Some((provisioner, "provisioner")) => is_destroy_time(provisioner),
                Some((_, "connection")) => block.body.blocks_of("provisioner").any(is_destroy_time),
                Some((_, kind)) => matches!(kind, "lifecycle" | "precondition"),
                None => item.as_attribute().is_some() && is_keyword(block.kind, item.name(), is_top),
            };
            let around = Around {
                takes_references: around.takes_references && !is_static,
                is_late: around.is_late
                    || (is_top && item.as_block().is_some() && matches!(item.name(), "provisioner" | "connection")),
                is_repeated: around.is_repeated || self.bound.len() > outer,
            };
            match item {
                Item::Attribute(argument) => self.argument(argument, around),
                Item::Block(content) if block.kind == "dynamic" => self.block(content, around),
                Item::Block(nested) => {
                    let position = seen.entry(item.name()).and_modify(|earlier| *earlier += 1).or_default();
                    self.path.push((item.name().to_owned(), *position));
                    self.block(nested, around);
                    self.path.pop();
                }
            }
            self.bound.truncate(outer);
        }
    }

    fn argument(&mut self, argument: &'a Attribute<'a>, around: Around) {
        self.value(argument.name.to_string(), &argument.value, false, around);
    }

    fn value(&mut self, name: String, value: &'a Expr<'a>, is_entry: bool, around: Around) {
        let (key, Around { takes_references, is_repeated, is_late }) = (is_entry.then(|| name.clone()), around);
        self.path.push((name, 0));
        let (path, bound) = (self.path.clone(), self.bound.clone());
        self.found.push(Place { value, path, key, bound, takes_references, is_repeated, is_late });
        if let (ExprKind::Object(entries), true) = (value.kind, self.with_entries) {
            for (key, inner) in entries {
                key.as_key(self.text).into_iter().for_each(|key| self.value(key, inner, true, around));
            }
        }
        self.path.pop();
    }
}

/// Whether the engines read the argument before they evaluate anything.
fn is_keyword(block: &str, argument: &str, is_top: bool) -> bool {
    match (block, argument) {
        ("dynamic", "iterator" | "labels") | ("provisioner", "when" | "on_failure") => true,
        ("module", "source" | "version" | "providers" | "depends_on") | ("provider", "alias" | "version") => is_top,
        ("output", _) => is_top && argument != "value",
        (_, "depends_on" | "provider") => is_top && !matches!(block, "module" | "provider"),
        _ => false,
    }
}
