//! Turns a data source's `count` or `for_each` into a `for` expression.

use crate::model::Declaration;

use crate::edit::{Code, Finding};
use crate::syntax::{ExprKind, Step};
use crate::text::{Edit, Edits, Span};

pub(super) struct Instances {
    /// What stands before and after the value of one instance.
    pub around: (String, &'static str),
    /// The code of the collection, which `around` holds.
    pub collection: Option<Span>,
    /// They put the loop's variables in the place of `count.index`, `each.key` and `each.value`.
    pub edits: Edits,
}

/// `other_text` is where else the loop's variables must not meet their names.
pub(super) fn instances(source: &Declaration, other_text: &str) -> Result<Instances, Finding> {
    let (file, text) = (source.file, source.file.text());
    let mut used: Vec<_> = other_text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    source.visit(&mut |place| {
        used.extend(place.bound);
        used.extend(matches!(place.expr.kind, ExprKind::Variable).then_some(&text[place.expr.span]));
        true
    });
    let [index, key, value] = ["index", "key", "value"].map(|word| {
        let mut name = word.to_owned();
        while used.contains(&name.as_str()) {
            name.insert_str(0, "each_");
        }
        name
    });
    let collection = source.value("count").or(source.value("for_each")).map(|expr| expr.unwrapped(text).span);
    let (around, names): (_, &[_]) = match (collection.map(|span| &text[span]), source.value("count")) {
        (None, _) => ((String::new(), ""), &[]),
        (Some(count), Some(_)) => {
            ((format!("[\nfor {index} in range({count}) : "), "\n]"), &[("count", "index", &index)])
        }
        (Some(map), None) => (
            (format!("{{\nfor {key}, {value} in {map} : {key} => "), "\n}"),
            &[("each", "key", &key), ("each", "value", &value)],
        ),
    };
    let (mut edits, mut stray) = (Edits::default(), None);
    source.visit(&mut |place| {
        let path = place.expr.as_path(text).filter(|(root, _)| !place.bound.contains(root));
        let Some((root @ ("count" | "each"), steps)) = path else { return true };
        let start = place.expr.span.start;
        let attribute = steps.first().and_then(Step::as_attribute);
        match attribute.and_then(|at| Some((at, names.iter().find(|name| (name.0, name.1) == (root, &text[at]))?.2))) {
            Some((attribute, name)) => drop(edits.add(Edit::new(Span::new(start, attribute.end), name))),
            // The name at the start of a path is visited after the path.
            None if edits.has_room_for(place.expr.span) => stray = Some(place.expr.span),
            None => {}
        }
        true
    });
    match stray {
        None => Ok(Instances { around, collection, edits }),
        Some(span) => Err(Finding::at(Code::TEMPLATE_DIFFERS, file, span, "a `for` expression has nothing like this")
            .help("use `count.index` with `count`, and `each.key` or `each.value` with `for_each`")),
    }
}
