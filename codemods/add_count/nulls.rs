//! Follows a value that may be `null` outward, to the first place where that does no harm.

use crate::syntax::{Expr, ExprKind};

/// The functions that take a `null` argument.
const TAKE_NULL: [&str; 9] =
    ["can", "coalesce", "jsonencode", "merge", "nonsensitive", "sensitive", "tostring", "try", "yamlencode"];
/// Those that fail on a `null` inside an argument, or may.
const LOOK_INSIDE: [&str; 6] = ["formatlist", "join", "sort", "sum", "templatefile", "templatestring"];

pub(super) struct Fate<'a> {
    /// The expression that would fail, and has to be left out as a whole.
    pub failing: Option<&'a Expr<'a>>,
    /// The keys that lead to the `null` in the outermost value, if it gets there by spelled keys.
    pub keys: Option<Vec<String>>,
}

/// `outward` starts with what is `null` under `keys`, and goes on with the expressions around it.
pub(super) fn fate<'a>(outward: &[&'a Expr<'a>], keys: Vec<String>, text: &str) -> Fate<'a> {
    let mut fate = Fate { failing: None, keys: Some(keys) };
    for pair in outward.windows(2) {
        let (inner, outer) = (pair[0], pair[1]);
        let (is_bare, is) = (fate.keys.as_ref().is_some_and(Vec::is_empty), |part: &Expr| std::ptr::eq(part, inner));
        let fails = match outer.kind {
            _ if std::ptr::eq(outer.unwrapped(text), inner.unwrapped(text)) => false,
            ExprKind::Operation { operator: "?", operands } if !is(&operands[0]) => false,
            ExprKind::Object(entries) if entries.iter().any(|(_, value)| is(value)) => {
                let key = entries.iter().find(|(_, value)| is(value)).and_then(|(key, _)| key.as_key(text));
                fate.keys = key.zip(fate.keys.take()).map(|(key, inside)| [vec![key], inside].concat());
                false
            }
            ExprKind::Call { name, .. } if name == "merge" && !is_bare => false,
            kind => {
                fate.keys = None;
                match kind {
                    ExprKind::Tuple(_) | ExprKind::Operation { operator: "==" | "!=", .. } => false,
                    ExprKind::For(each) if is(&each.value) => false,
                    ExprKind::Call { name, .. } if is_bare => !TAKE_NULL.contains(&name),
                    ExprKind::Call { name, .. } => LOOK_INSIDE.contains(&name),
                    _ => is_bare,
                }
            }
        };
        if fails {
            fate = Fate { failing: Some(outer), keys: Some(Vec::new()) };
        }
    }
    fate
}
