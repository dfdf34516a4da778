//! Rewrites a list or a map that names every instance, so that it reads the merged block whole.

use foldhash::{HashMap, HashSet};

use super::member::Member;
use super::words;
use crate::edit::Context;
use crate::model::{Address, Kind, Reference, Repetition, Usage};
use crate::syntax::{Expr, ExprKind, File, FileName, Slot, Step, is_identifier};
use crate::text::{Edit, Span};

/// Edits that take the place of those for the single references inside them.
pub(super) fn edits<'a>(
    context: &Context<'a>,
    members: &[&Member<'a>],
    keys: &[String],
    merged: Address,
) -> Vec<(FileName, Edit)> {
    if members.iter().any(|member| !matches!(member.repetition, Repetition::Single)) {
        return Vec::new();
    }
    let index = context.index;
    let readers = |member: &Member<'a>| index.references_to(member.declaration.address);
    let [first, last] = [0, members.len() - 1].map(|at| readers(members[at]).filter_map(|reference| reference.owner));
    let mut of_last: HashSet<_> = last.collect();
    let owners = Vec::from_iter(first.filter(|owner| of_last.remove(owner)));
    if owners.is_empty() {
        return Vec::new();
    }
    let in_files = members.iter().zip(keys).flat_map(|(member, key)| {
        readers(member).map(move |reference| ((&reference.file.name, reference.span.start), (reference, key.as_str())))
    });
    let whole = Whole { merged, count: keys.len(), references: in_files.collect() };
    let mut edits = Vec::new();
    for owner in owners.into_iter().flat_map(|owner| index.declarations_of(owner)) {
        let file = owner.file;
        owner.visit(&mut |place| {
            let is_open = file.is_native() && !matches!(place.slot, Slot::Base | Slot::Interpolation(_));
            let found = if is_open { whole.rewrite(file, place.expr) } else { Vec::new() };
            let goes_on = found.is_empty();
            edits.extend(found.into_iter().map(|edit| (file.name.clone(), edit)));
            goes_on
        });
    }
    edits
}

struct Whole<'w> {
    merged: Address<'w>,
    count: usize,
    /// By where each starts, with the key of the member that it reads.
    references: HashMap<(&'w FileName, usize), (&'w Reference<'w>, &'w str)>,
}

impl<'w> Whole<'w> {
    fn rewrite(&self, file: &'w File, value: &Expr) -> Vec<Edit> {
        let items: Vec<_> = match value.kind {
            ExprKind::Tuple(items) => items.iter().collect(),
            ExprKind::Object(entries) => entries.iter().map(|(_, item)| item).collect(),
            _ => return Vec::new(),
        };
        let read = |item: &Expr| {
            let item = item.unwrapped(file.text());
            self.references
                .get(&(&file.name, item.span.start))
                .filter(|(reference, _)| reference.whole() == item.span)
                .copied()
        };
        let found: Vec<_> = items.iter().enumerate().filter_map(|(at, item)| Some((at, read(item)?))).collect();
        let keys: Vec<_> = found.iter().map(|(_, (_, key))| *key).collect();
        if keys.len() != self.count
            || keys.iter().collect::<HashSet<_>>().len() < self.count
            || !file.comments_in(value.span).is_empty()
        {
            return Vec::new();
        }
        let (first, merged) = (found[0].1.0, self.merged);
        if first.argument == "depends_on" && first.usage == Usage::Dependency {
            let Some(((last, _), earlier)) = found.split_last().filter(|_| items.len() > self.count) else {
                return vec![Edit::new(value.span, format!("[{merged}]"))];
            };
            let gone =
                earlier.iter().map(|&(at, _)| Edit::new(Span::new(items[at].span.start, items[at + 1].span.start), ""));
            return gone.chain([Edit::new(items[*last].span, merged.to_string())]).collect();
        }
        let tail = |reference: &Reference| &file.text()[reference.span.end..reference.whole().end];
        let is_plain = |step: &Step| step.as_attribute().is_some() || step.as_index().is_some_and(Expr::is_constant);
        // A module call that is read whole makes its reader wait for all that is inside.
        let is_uniform = items.len() == self.count
            && (merged.kind != Kind::Module || first.tail.is_empty())
            && first.usage == Usage::Value
            && first.tail.iter().all(is_plain)
            && !tail(first).contains(char::is_whitespace)
            && found.iter().all(|(_, (reference, _))| tail(reference) == tail(first));
        let is_usable = |noun: &&str| is_identifier(noun) && !["key", "data", "null", "for", "in", "if"].contains(noun);
        let noun = words::singular(words::noun(merged.type_name));
        let item = Some(noun.as_str()).filter(is_usable).unwrap_or("instance");
        let code = match (value.kind, tail(first)) {
            _ if !is_uniform => None,
            (ExprKind::Object(entries), tail) => {
                let has_same_keys =
                    entries.iter().zip(&keys).all(|((own, _), key)| own.as_key(file.text()).as_deref() == Some(key));
                has_same_keys.then(|| match tail {
                    "" => merged.to_string(),
                    _ => format!("{{ for key, {item} in {merged} : key => {item}{tail} }}"),
                })
            }
            // `values` goes by the order of the keys.
            _ if !keys.is_sorted() => None,
            (_, "") => Some(format!("values({merged})")),
            // After a splat, an index reads as if it picked one instance.
            (_, tail) if tail.contains('[') => Some(format!("[for {item} in {merged} : {item}{tail}]")),
            (_, tail) => Some(format!("values({merged})[*]{tail}")),
        };
        code.map(|code| Edit::new(value.span, code)).into_iter().collect()
    }
}
