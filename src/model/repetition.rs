//! How many instances a block has, as far as its code spells that out.

use foldhash::HashSet;

use super::{Address, Declaration, Index, Kind, Target};
use crate::syntax::{Expr, ExprKind, File, Step};
use crate::text::Span;

pub(crate) enum Repetition<'a> {
    Single,
    /// `count = C ? 1 : 0`.
    Guarded(Guard<'a>),
    /// Any other `count`.
    Counted,
    Keyed(Collection<'a>),
    /// A `for_each` whose keys are not in the code.
    Computed,
}

/// The condition under which a block has its instances. Otherwise it has none.
#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    pub file: &'a File,
    pub condition: &'a Expr<'a>,
    /// Written `C ? 0 : 1`.
    pub is_negated: bool,
}

/// A `for_each` whose keys are spelled out.
pub(crate) struct Collection<'a> {
    pub file: &'a File,
    /// The object or list that holds the entries.
    pub literal: &'a Expr<'a>,
    pub entries: Vec<Entry<'a>>,
    /// The local that holds the literal.
    pub local: Option<Address<'a>>,
    /// That local's whole definition.
    pub definition: Option<Span>,
    /// Set for `for_each = T.parent`; the entries are then the parent's.
    pub parent: Option<Address<'a>>,
    pub guard: Option<Guard<'a>>,
}

pub(crate) struct Entry<'a> {
    pub key: String,
    /// In a set, the key again.
    pub value: &'a Expr<'a>,
}

impl<'a> Repetition<'a> {
    pub fn guard(&self) -> Option<Guard<'a>> {
        match self {
            Repetition::Guarded(guard) => Some(*guard),
            Repetition::Keyed(collection) => collection.guard,
            _ => None,
        }
    }
}

impl Collection<'_> {
    /// An entry with the comments that belong to it.
    pub fn region(&self, position: usize) -> Span {
        self.file.entry_region(self.literal, position)
    }
}

impl<'a> Guard<'a> {
    /// For `C ? 1 : 0` and `C ? 0 : 1`.
    pub fn of_count(file: &'a File, count: &'a Expr<'a>) -> Option<Guard<'a>> {
        let text = file.text();
        let ExprKind::Operation { operands, .. } = count.unwrapped(text).kind else { return None };
        let [condition, yes, no] = operands else { return None };
        match (&text[yes.span], &text[no.span]) {
            ("1", "0") => Some(Guard { file, condition, is_negated: false }),
            ("0", "1") => Some(Guard { file, condition, is_negated: true }),
            _ => None,
        }
    }

    /// The condition, ready to stand before a `?`.
    pub fn code(&self) -> String {
        let is_conditional = matches!(self.condition.bare().kind, ExprKind::Operation { operator: "?", .. });
        let code = self.bare_code();
        if !self.is_negated && (is_conditional || code.contains('\n')) { format!("({code})") } else { code }
    }

    /// The `if` clause of a `for` expression. `terraform fmt` puts no space before a parenthesis.
    pub fn clause(&self) -> String {
        let code = self.bare_code();
        format!("if{}{code}", if code.starts_with(['(', '[']) { "" } else { " " })
    }

    fn bare_code(&self) -> String {
        let condition = self.condition.bare();
        let written = self.file.without_comments(condition.span);
        match (condition.kind, self.is_negated) {
            (ExprKind::Operation { .. }, true) => format!("!({written})"),
            (_, true) => format!("!{written}"),
            (_, false) => written,
        }
    }

    pub fn fingerprint(&self) -> String {
        format!("{}{}", self.is_negated, self.condition.unwrapped(self.file.text()).fingerprint(self.file.text()))
    }
}

impl<'a> Index<'a> {
    pub fn repetition(&self, declaration: &Declaration<'a>) -> Repetition<'a> {
        let (file, body) = (declaration.file, &declaration.block.body);
        match (body.value("count"), body.value("for_each")) {
            (None, None) => Repetition::Single,
            (Some(count), None) => Guard::of_count(file, count).map_or(Repetition::Counted, Repetition::Guarded),
            (None, Some(_)) => self.collection(declaration.address).map_or(Repetition::Computed, Repetition::Keyed),
            (Some(_), Some(_)) => Repetition::Computed,
        }
    }

    /// Follows a block's `for_each` through locals and parent resources to its literal.
    pub fn collection(&self, mut address: Address<'a>) -> Option<Collection<'a>> {
        let (mut seen, mut local, mut parent, mut is_set) = (HashSet::default(), None, None, false);
        while seen.insert(address) {
            let [declaration] = self.declarations_of(address) else { return None };
            let (file, text) = (declaration.file, declaration.file.text());
            let argument = if address.kind == Kind::Local { address.name } else { "for_each" };
            let mut expr = declaration.value(argument).filter(|_| file.is_native())?.bare();
            if let Some([keys]) = expr.as_call("toset") {
                (expr, is_set) = (keys.bare(), true);
            }
            if !matches!(expr.as_path(text), Some((_, [Step::Attribute(_)]))) {
                let (literal, guard) = unguarded(file, expr)?;
                let definition = (address.kind == Kind::Local).then_some(declaration.span);
                return Some(Collection {
                    file,
                    literal,
                    entries: entries(literal, text, is_set)?,
                    local,
                    definition,
                    parent,
                    guard,
                });
            }
            address = Target::parse(expr, text)?.address;
            match address.kind {
                Kind::Local if local.is_none() => local = Some(address),
                Kind::Resource if !is_set && local.is_none() => parent = parent.or(Some(address)),
                _ => return None,
            }
        }
        None
    }
}

/// The literal inside `C ? [keys] : []` or `{ for k in [keys] : k => { entries }[k] if C }`.
fn unguarded<'a>(file: &'a File, expr: &'a Expr<'a>) -> Option<(&'a Expr<'a>, Option<Guard<'a>>)> {
    let text = file.text();
    let guarded = |literal, condition| Some((literal, Some(Guard { file, condition, is_negated: false })));
    match expr.kind {
        ExprKind::Operation { operands, .. } => match operands {
            [condition, keys @ Expr { kind: ExprKind::Tuple(_), .. }, none] if &text[none.span] == "[]" => {
                guarded(keys, condition)
            }
            _ => None,
        },
        ExprKind::For(each) => {
            let ExprKind::Traversal(object, steps) = each.value.kind else { return None };
            let ([variable], [Step::Index(index, _)]) = (each.variables, steps) else {
                return None;
            };
            let is_variable = |expr: &Expr| text[expr.span] == text[*variable];
            let keys = |literal, is_set| Some(entries(literal, text, is_set)?.into_iter().map(|entry| entry.key));
            let condition = each.condition.as_ref()?;
            let is_lookup = !each.groups && is_variable(each.key.as_ref()?) && is_variable(index);
            let is_closed = !object.any(&is_variable) && !condition.any(&is_variable);
            let has_all_keys = keys(&each.collection, true)?.eq(keys(object, false)?);
            guarded(object, condition).filter(|_| is_lookup && is_closed && has_all_keys)
        }
        _ => Some((expr, None)),
    }
}

fn entries<'a>(literal: &'a Expr<'a>, text: &str, is_set: bool) -> Option<Vec<Entry<'a>>> {
    let entries: Option<Vec<_>> = match literal.kind {
        ExprKind::Object(pairs) if !is_set => {
            pairs.iter().map(|(key, value)| Some(Entry { key: key.as_key(text)?, value })).collect()
        }
        ExprKind::Tuple(keys) if is_set => {
            keys.iter().map(|key| Some(Entry { key: key.as_string(text)?, value: key })).collect()
        }
        _ => None,
    };
    let mut seen = HashSet::default();
    entries.filter(|entries| entries.iter().all(|entry| seen.insert(entry.key.clone())))
}
