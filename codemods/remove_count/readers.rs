//! Rewrites what read the block as a list of one.

use crate::edit::{self, Ancestry, Context, Finding, Pick, Relocation};
use crate::model::{Key, Reference, Usage, providers};
use crate::text::Edit;

pub(super) fn edits<'a>(
    context: &Context<'a>,
    relocation: &Relocation<'a>,
    reference: &Reference<'a>,
) -> Result<Vec<Edit>, Finding> {
    let (file, text) = (reference.file, reference.file.text());
    if reference.usage != Usage::Value || reference.key() == Some(Key::Number(0)) {
        return relocation.edits(context, reference, &|reference| edit::check_is_value(reference).map(|()| Vec::new()));
    }
    edit::check_is_value(reference)?;
    let (address, (list, attributes)) = (&text[reference.span], edit::splat_of(reference));
    let outward = Ancestry::of(reference).map(|ancestry| ancestry.outward).unwrap_or_default();
    let mut near = outward.into_iter().take(2).filter(|expr| file.comments_in(expr.span).is_empty());
    let is_string = || {
        attributes
            .strip_prefix('.')
            .is_some_and(|name| providers::is_string_attribute(reference.target.type_name, name))
    };
    let simpler = near.find_map(|expr| {
        let only =
            |function| expr.as_call(function).is_some_and(|arguments| matches!(arguments, [only] if only.span == list));
        let is_joined = matches!(expr.as_call("join"), Some([glue, all]) if glue.is_constant() && all.span == list);
        match () {
            // `one` makes a whole object sensitive if a part of it is, and so has to stay.
            () if (only("one") && !attributes.is_empty()) || (is_joined && is_string()) => {
                Some(Edit::new(expr.span, format!("{address}{attributes}")))
            }
            () if only("length") => Some(Edit::new(expr.span, "1")),
            () => {
                let pick = Pick::of(expr, text, &|_| true)
                    .filter(|pick| pick.list == reference.span && finds_first(context, reference, pick))?;
                Some(Edit::new(pick.span, format!("{address}{}", pick.attributes)))
            }
        }
    });
    Ok(match (simpler, reference.tail) {
        (Some(edit), _) => vec![edit],
        // A splat takes a single object for a list of one.
        (None, [first, ..]) if first.is_splat() && list == reference.span => Vec::new(),
        (None, _) => vec![Edit::new(list, format!("[{address}{attributes}]"))],
    })
}

/// Whether the pick gives the first item for every instance of the reader.
fn finds_first<'a>(context: &Context<'a>, reference: &Reference<'a>, pick: &Pick) -> bool {
    let text = reference.file.text();
    let position = pick.position.unwrapped(text);
    let reaches = |most: usize| {
        let instances = reference.owner.map_or(&[][..], |owner| context.evaluator.home().instances(owner));
        instances.iter().all(|instance| matches!(instance.key, Some(Key::Number(at)) if at <= most))
    };
    match text[position.span].parse::<u32>() {
        Ok(number) => number == 0 || pick.cycles,
        Err(_) => position.is_path(text, "count", "index") && reaches(if pick.cycles { usize::MAX } else { 0 }),
    }
}
