//! Keeps the value of whatever read an old key: `each.key`, and the references to the blocks.

use foldhash::HashSet;

use super::tables::Tables;
use crate::edit::{self, Ancestry, Code, Finding};
use crate::model::{Address, Declaration, Key, Reference, Usage};
use crate::syntax::{Expr, ExprKind, FileName, Slot, Step};
use crate::text::{Edit, Span};

pub(super) fn reads_each(block: &Declaration) -> bool {
    let mut is_read = false;
    block.visit(&mut |place| {
        is_read |= place.free_name(block.file.text()) == Some("each");
        !is_read
    });
    is_read
}

/// The `each.key` of `member[each.key]`, where both blocks get the new keys.
fn shared_key(reference: &Reference, together: &HashSet<Address>) -> Option<Span> {
    let key = reference.tail.first()?.as_index().filter(|key| key.is_path(reference.file.text(), "each", "key"))?;
    (together.contains(&reference.target) && together.contains(&reference.owner?)).then_some(key.span)
}

impl<'a> Tables<'_, 'a> {
    /// Gives each `each.key` of a block its old value.
    pub fn own_keys(
        &self,
        block: &Declaration<'a>,
        together: &HashSet<Address<'a>>,
        key_is_value: bool,
    ) -> Result<Vec<(FileName, Edit)>, Finding> {
        let (file, text, references) =
            (block.file, block.file.text(), self.context.index.references_from(block.address));
        let shared: HashSet<_> = references.iter().filter_map(|reference| shared_key(reference, together)).collect();
        let (mut edits, mut stuck) = (Vec::new(), None);
        for item in block.block.body.items {
            let is_late = edit::runs_at_destroy(block, item);
            item.visit(text, &mut |place| {
                let span = place.expr.span;
                let Some(("each", steps)) = place.expr.as_path(text).filter(|_| !place.bound.contains(&"each")) else {
                    return true;
                };
                let is_in_trigger =
                    || references.iter().any(|read| read.usage == Usage::Trigger && read.whole().contains(span));
                match steps.first().and_then(Step::as_attribute).map(|name| &text[name]) {
                    Some("value") => return true,
                    None if matches!(place.slot, Slot::Base) => {}
                    Some("key") if shared.contains(&span) => {}
                    Some("key") if steps.len() == 1 && !is_late && !is_in_trigger() => {
                        let code = if key_is_value { "each.value".to_owned() } else { self.old_key("each.key") };
                        edits.push((file.name.clone(), Edit::new(span, code)));
                    }
                    _ => stuck = stuck.or(Some(span)),
                }
                false
            });
        }
        stuck.map_or(Ok(edits), |span| {
            Err(Finding::at(Code::EACH_IN_USE, file, span, "nothing may stand in for the old key here")
                .help("take the use of `each.key` out of this place first"))
        })
    }

    pub fn reader(&self, reference: &Reference<'a>, together: &HashSet<Address<'a>>) -> Result<Vec<Edit>, Finding> {
        let text = reference.file.text();
        let spelled = match (reference.key(), reference.tail.first()) {
            (Some(Key::Text(key)), _) => Some(key),
            (Some(Key::Number(number)), _) => Some(number.to_string()),
            (_, step) => step.and_then(Step::as_attribute).map(|name| text[name].to_owned()),
        };
        if let Some(old) = spelled {
            let (new, step) = (self.mapping.new_key(&old), reference.tail[0].span());
            let step = Span::new(text[..step.start].strip_suffix('.').map_or(step.start, str::len), step.end);
            return Ok(Vec::from_iter((new != old).then(|| Edit::new(step, Key::Text(new.to_owned()).to_string()))));
        } else if shared_key(reference, together).is_some() {
            return Ok(Vec::new());
        }
        edit::check_is_value(reference)?;
        let outer = Ancestry::of(reference)
            .and_then(|ancestry| ancestry.outward.get(1).copied())
            .filter(|_| reference.tail.is_empty());
        let is_argument_of = |function| outer.is_some_and(|outer| outer.as_call(function).is_some());
        if is_argument_of("length") || (is_argument_of("values") && self.mapping.keeps_order()) {
            return Ok(Vec::new());
        }
        if let Some(edits) = outer.and_then(|outer| self.loop_keys(reference, outer)) {
            return Ok(edits);
        }
        // A key that holds edits of its own is not repeated.
        let is_simple = |key: &&Expr| {
            let is_member = reference.owner.is_some_and(|owner| together.contains(&owner));
            key.as_path(text).is_some_and(|(root, steps)| {
                !(root == "each" && is_member)
                    && steps.iter().all(|step| step.as_attribute().is_some())
                    && !together.iter().any(|member| text[key.span].contains(&member.to_string()))
            })
        };
        if let Some(key) = reference.tail.first().and_then(Step::as_index).filter(is_simple) {
            return Ok(vec![Edit::new(key.span, self.new_key(&text[key.span]))]);
        }
        let code =
            format!("{{ for key, instance in {} : {} => instance }}", &text[reference.span], self.old_key("key"));
        Ok(vec![edit::object_in_place_of(reference, code)])
    }

    /// For `{ for k, v in BLOCK : k => ... }`, whose result has no order, the old key wherever it says `k`.
    fn loop_keys(&self, reference: &Reference, outer: &Expr) -> Option<Vec<Edit>> {
        let (text, ExprKind::For(each)) = (reference.file.text(), outer.kind) else { return None };
        let [key, _] = each.variables[..] else { return None };
        // A key in brackets may be one that gets an edit of its own.
        let is_lookup = |expr: &Expr| matches!(expr.kind, ExprKind::Traversal(_, steps) if steps.iter().any(|step| step.as_index().is_some()));
        if each.key.is_none() || each.groups || each.collection.span != reference.span || outer.any(&is_lookup) {
            return None;
        }
        let (key, mut edits) = (&text[key], Vec::new());
        for part in each.scoped() {
            part.visit(text, &mut Vec::new(), &mut |place| {
                if place.free_name(text) == Some(key) {
                    edits.push(Edit::new(place.expr.span, edit::fitted(&self.old_key(key), text, place)));
                }
                true
            });
        }
        Some(edits)
    }
}
