//! Points the references to a block at the places where its instances are going.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fmt;

use super::{Code, Context, Finding, Move, foreign_tests, object_key};
use crate::model::{Address, Guard, Key, Reference, Repetition, Usage};
use crate::syntax::{FileName, Step, is_identifier, quote};
use crate::text::{Edit, Span};

/// Where each instance of one block goes. A block that keeps its instances together under a new
/// name counts as one instance with no key.
pub(crate) struct Relocation<'a> {
    pub address: Address<'a>,
    pub instances: Vec<(Option<Key>, Destination)>,
}

/// A block of the same type, or one of its instances.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Destination {
    pub name: String,
    pub key: Option<Key>,
}

/// Rewrites a reference that reads the block as a whole, or by a computed key.
pub(crate) type Whole<'w, 'a> = &'w dyn Fn(&Reference<'a>) -> Result<Vec<Edit>, Finding>;

impl<'a> Relocation<'a> {
    pub fn moves(&self) -> Vec<Move> {
        let moves = self
            .instances
            .iter()
            .map(|(key, to)| Move { from: self.address.with_key(key.as_ref()), to: to.address(self.address) });
        moves.filter(|other| other.from != other.to).collect()
    }

    /// The edits of every reference outside the block itself. `requested` are the files in which
    /// the user named a block.
    pub fn retarget(
        &self,
        context: &Context<'a>,
        requested: &[&FileName],
        whole: Whole<'_, 'a>,
    ) -> Result<Vec<(FileName, Edit)>, Finding> {
        edit_references(context, self.address, requested, &|reference| self.edits(context, reference, whole))
    }

    /// The edits of one reference.
    pub fn edits(
        &self,
        context: &Context<'a>,
        reference: &Reference<'a>,
        whole: Whole<'_, 'a>,
    ) -> Result<Vec<Edit>, Finding> {
        let decline = |code, message: String, help: &str| {
            Err(Finding::at(code, reference.file, reference.span, message).help(help))
        };
        let key = LazyCell::new(|| static_key(context, reference));
        let chosen = self.instances.iter().find(|(old, _)| old.is_none() || *old == *key);
        if reference.usage == Usage::Override && self.instances.iter().any(|(_, to)| to.key.is_some()) {
            let message = format!("a test overrides {}, and OpenTofu cannot override one instance", self.address);
            return decline(Code::TEST_FILE, message, "use `mock_provider` defaults in place of the override");
        }
        let text = reference.file.text();
        match (chosen, reference.usage, reference.quoted) {
            (Some((None, to)), _, None) => Ok(vec![Edit::new(reference.name, to.to_string())]),
            // A key cannot be written inside the legacy quotes.
            (Some((None, to)), _, Some(string)) => {
                let (before, after) =
                    (&text[string.start + 1..reference.name.start], &text[reference.name.end..string.end - 1]);
                let address = format!("{before}{to}{after}");
                Ok(vec![Edit::new(string, if address.contains('"') { address } else { format!("\"{address}\"") })])
            }
            (Some((_, to)), ..) => {
                let step = reference.tail[0].span();
                let step = Span::new(text[..step.start].strip_suffix('.').map_or(step.start, str::len), step.end);
                Ok(vec![Edit::new(reference.name, &to.name), Edit::new(step, written(to.key.as_ref()))])
            }
            (None, Usage::Dependency | Usage::Trigger, _) if reference.tail.is_empty() => {
                // `depends_on` waits for whole blocks, whichever instance it names.
                let stays = self
                    .instances
                    .iter()
                    .all(|(old, to)| to.name == self.address.name && matches!(old, Some(Key::Number(_))));
                let is_by_block = self.instances.len() > 1 && (reference.argument == "depends_on" || stays);
                let name = |(_, to): &(_, Destination)| if is_by_block { to.name.clone() } else { to.to_string() };
                let mut names: Vec<_> =
                    self.instances.iter().map(name).map(|name| format!("{}{name}", prefix(reference))).collect();
                let mut seen = foldhash::HashSet::default();
                names.retain(|name| seen.insert(name.clone()));
                if names.len() > 1 && !reference.file.is_native() {
                    let message = format!("one item of this JSON list would have to become {}", names.len());
                    return decline(Code::JSON_FILE, message, "convert the file to native syntax");
                }
                Ok(vec![Edit::new(reference.quoted.unwrap_or(reference.span), names.join(", "))])
            }
            _ => whole(reference),
        }
    }

    /// `values(T.a)[*].id` as a list that names each instance, in the order of the keys.
    fn as_list(&self, reference: &Reference) -> Option<Edit> {
        let (text, span) = (reference.file.text(), reference.span);
        let start =
            text[..span.start].strip_suffix("values(").filter(|before| before.ends_with([' ', '(', '=']))?.len();
        let rest = text[span.end..].strip_prefix(")[*]")?;
        let (names, after) =
            rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).unwrap_or(rest.len()));
        let is_whole = names.split('.').skip(1).all(is_identifier)
            && !names.starts_with('-')
            && !after.trim_start().starts_with(['[', '.', '/', '#']);
        let keyed = self.instances.iter().map(|(key, to)| match key {
            Some(Key::Text(key)) => Some((key, format!("{}{to}{names}", prefix(reference)))),
            _ => None,
        });
        let items: Vec<_> = keyed.collect::<Option<BTreeMap<_, _>>>()?.into_values().collect();
        is_whole.then(|| Edit::new(Span::new(start, text.len() - after.len()), format!("[{}]", items.join(", "))))
    }

    /// An object with the block's old keys, for a reference that reads all of its instances.
    pub fn as_object(&self, reference: &Reference, guard: Option<Guard>) -> Result<Vec<Edit>, Finding> {
        check_is_value(reference)?;
        let (prefix, first) = (prefix(reference), &self.instances[0].1.name);
        if let Some(list) = self.as_list(reference).filter(|_| guard.is_none()) {
            return Ok(vec![list]);
        }
        let keys = self.instances.iter().filter_map(|(key, _)| match key {
            Some(Key::Text(key)) => Some(key.as_str()),
            _ => None,
        });
        let over_keys = format!("for key in [{}] : key =>", keys.clone().map(quote).collect::<Vec<_>>().join(", "));
        let entries = keys.zip(&self.instances).map(|(key, (_, to))| format!("{} = {prefix}{to}", object_key(key)));
        let object = format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "));
        let code = match guard {
            Some(guard) => format!("{{ {over_keys} {object}[key] {} }}", guard.clause()),
            None if self.instances.len() > 1
                && self.instances.iter().all(|(key, to)| *key == to.key && to.name == *first) =>
            {
                format!("{{ {over_keys} {prefix}{first}[key] }}")
            }
            None => object,
        };
        Ok(vec![object_in_place_of(reference, code)])
    }
}

/// Gathers the edits of every reference outside the block itself, unless a file may not change.
pub(super) fn edit_references<'a>(
    context: &Context<'a>,
    address: Address<'a>,
    requested: &[&FileName],
    edits_of: Whole<'_, 'a>,
) -> Result<Vec<(FileName, Edit)>, Finding> {
    foreign_tests::check(context, address)?;
    let (mut edits, mut checked) = (Vec::new(), None);
    for reference in context.index.references_to(address).filter(|reference| !reference.is_own_name()) {
        let file = reference.file;
        for edit in edits_of(reference)?.into_iter().filter(|edit| file.text()[edit.span] != edit.text) {
            if checked.replace(&file.name) != Some(&file.name) {
                context.check_editable(file, reference.span, requested)?;
            }
            edits.push((file.name.clone(), edit));
        }
    }
    Ok(edits)
}

/// Puts code that stands in braces in the place of an address.
pub(crate) fn object_in_place_of(reference: &Reference, code: String) -> Edit {
    let text = reference.file.text();
    // `terraform fmt` would part these braces from those of a `${ }`.
    let touches_brace = text[..reference.span.start].ends_with("${") || text[reference.span.end..].starts_with('}');
    Edit::new(reference.span, if touches_brace { format!("({code})") } else { code })
}

/// For `T.a[*].x.y`, its span and `.x.y`. For any other reference, the address and nothing.
pub(crate) fn splat_of(reference: &Reference) -> (Span, String) {
    let name = |step: &Step| Some(format!(".{}", &reference.file.text()[step.as_attribute()?]));
    let steps = reference
        .tail
        .split_first()
        .filter(|(first, _)| first.is_splat() && reference.file.comments_in(reference.whole()).is_empty());
    steps
        .and_then(|(_, rest)| rest.iter().map(name).collect())
        .map_or((reference.span, String::new()), |names| (reference.whole(), names))
}

/// Declines a reference that stands where no expression may take its place.
pub(crate) fn check_is_value(reference: &Reference) -> Result<(), Finding> {
    if reference.usage == Usage::Value && reference.file.comments_in(reference.span).is_empty() {
        return Ok(());
    }
    let message =
        format!("only an address may stand here, and which instance of {} it means cannot be read", reference.target);
    Err(Finding::at(Code::COMPUTED_ADDRESS, reference.file, reference.whole(), message)
        .help("spell the key out, or take this line away first"))
}

/// The address as written, up to its last name.
pub(crate) fn prefix<'a>(reference: &Reference<'a>) -> &'a str {
    &reference.file.text()[reference.span.start..reference.name.start]
}

fn static_key<'a>(context: &Context<'a>, reference: &Reference<'a>) -> Option<Key> {
    let (text, step) = (reference.file.text(), reference.tail.first()?);
    let owner = || context.index.declarations_of(reference.owner?).first();
    let is_always_zero = step.as_index().is_some_and(|key| key.is_path(text, "count", "index"))
        && owner().is_some_and(|owner| matches!(context.index.repetition(owner), Repetition::Guarded(_)));
    let by_attribute = || step.as_attribute().map(|name| Key::Text(text[name].to_owned()));
    if is_always_zero { Some(Key::Number(0)) } else { reference.key().or_else(by_attribute) }
}

fn written(key: Option<&Key>) -> String {
    key.map(Key::to_string).unwrap_or_default()
}

impl Destination {
    /// In full, given the address of any block of its type.
    pub fn address(&self, sibling: Address) -> String {
        Address { name: &self.name, ..sibling }.with_key(self.key.as_ref())
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)?;
        self.key.iter().try_for_each(|key| key.fmt(out))
    }
}
