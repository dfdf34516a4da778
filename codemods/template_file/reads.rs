//! The names that a template reads.

use crate::syntax::{File, Slot, Visit};

/// Calls back with each name that no loop of the template binds.
pub(super) fn each_name<'t>(template: &'t File, mut found: impl FnMut(&'t str, Visit<'t, '_>)) {
    let text = template.text();
    for whole in template.body().attributes() {
        whole.visit(text, &mut Vec::new(), &mut |place| {
            if let Some(name) = place.free_name(text) {
                found(name, place);
            }
            true
        });
    }
}

/// In the order of their first use.
pub(super) fn names(template: &File) -> Vec<String> {
    let mut names = Vec::new();
    each_name(template, |name, _| {
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
    });
    names
}

/// The names with which the template could tell `1` from `"1"`.
pub(super) fn telling_names(template: &File) -> Vec<&str> {
    let mut names = Vec::new();
    each_name(template, |name, place| names.extend((!becomes_text(template, place)).then_some(name)));
    names
}

/// Whether the value is only written into a string. `"${x}"` by itself is not one.
pub(super) fn becomes_text(template: &File, place: Visit) -> bool {
    matches!(place.slot, Slot::Interpolation(string) if std::ptr::eq(string.unwrapped(template.text()), string))
}
