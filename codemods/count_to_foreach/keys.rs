//! The code that goes between a list's items, their keys and their order.

use super::items::{Form, Items};
use super::shape::Count;
use crate::edit::{self, Finding};
use crate::model::{Key, Reference};
use crate::syntax::{ExprKind, Step, quote};
use crate::text::{Edit, Span};

/// Up to here, numbers sort as text the way they do as numbers.
const DIGITS: usize = 10;

pub(super) struct List<'a> {
    pub count: Count<'a>,
    pub items: Items,
    /// The collection or the number, ready to be indexed.
    pub code: String,
    /// What a summary calls it.
    pub name: String,
}

impl<'a> List<'a> {
    pub fn new(count: Count<'a>, items: Items) -> Self {
        let (subject, text) = (count.subject, count.subject.file.text());
        let code = match subject.expr.kind {
            _ if items.form == Form::Numbers && subject.expr.is_constant() => items.keys.len().to_string(),
            ExprKind::Operation { .. } if items.form != Form::Numbers => format!("({})", subject.code()),
            _ => subject.code().to_owned(),
        };
        let name = if subject.expr.as_path(text).is_some() { subject.code() } else { "its list" };
        List { name: name.to_owned(), count, items, code }
    }

    /// What the blocks are keyed by, for a summary.
    pub fn source(&self) -> String {
        match self.items.form {
            Form::Numbers => "number".to_owned(),
            Form::Map => format!("the keys of {}", self.name),
            _ => format!("the items of {}", self.name),
        }
    }

    /// Whether `each.key` is the item.
    pub fn is_plain(&self) -> bool {
        matches!(self.items.form, Form::List | Form::Set) && !self.items.is_numeric
    }

    fn is_spelled_out(&self) -> bool {
        self.items.form == Form::Numbers && self.count.subject.expr.is_constant() && self.items.keys.len() <= DIGITS
    }

    /// As an argument or the collection of a loop, where it needs no parentheses.
    fn bare(&self) -> &str {
        if self.items.form == Form::Numbers { &self.code } else { self.count.subject.code() }
    }

    fn attribute(&self) -> String {
        if let Form::Objects(name) = &self.items.form { format!(".{name}") } else { String::new() }
    }

    fn key_of(&self, item: &str) -> String {
        let key = format!("{item}{}", self.attribute());
        if self.items.is_numeric { format!("tostring({key})") } else { key }
    }

    /// The `in` and the `if` of a loop that is empty unless the condition holds. A condition
    /// that reads the list may be what keeps it from failing, and then has to come first.
    fn looped(&self, collection: &str, condition: Option<&str>) -> (String, String) {
        let subject = self.count.subject;
        let is_sure = |condition: &str| {
            let is_name = matches!(subject.expr.as_path(subject.file.text()), Some((_, [Step::Attribute(_)])));
            subject.expr.is_constant() || (is_name && !condition.contains(subject.code()))
        };
        match condition {
            None => (after("in", collection), String::new()),
            Some(condition) if is_sure(condition) => (after("in", collection), clause(condition)),
            Some(condition) if self.items.form == Form::Map => {
                (format!("in({condition} ? {collection} : {{}})"), String::new())
            }
            Some(condition) => (format!("in({condition} ? {collection} : [])"), String::new()),
        }
    }

    pub fn for_each(&self, condition: Option<&str>) -> String {
        let set = |list: &str| match condition {
            Some(condition) => format!("toset({condition} ? {list} : [])"),
            None => format!("toset({list})"),
        };
        match (&self.items.form, condition) {
            (Form::Map | Form::Set, None) => self.bare().to_owned(),
            (Form::Map, _) => {
                let (map, clause) = self.looped(self.bare(), condition);
                format!("{{ for key, value {map} : key => value{clause} }}")
            }
            (Form::Numbers, _) if self.is_spelled_out() => {
                set(&format!("[{}]", self.items.keys.iter().map(|key| quote(key)).collect::<Vec<_>>().join(", ")))
            }
            (Form::Numbers, _) => format!("toset([for index in {} : tostring(index)])", self.range(condition)),
            _ if self.is_plain() => set(if condition.is_some() { &self.code } else { self.bare() }),
            _ => {
                let (list, clause) = self.looped(self.bare(), condition);
                format!("{{ for item {list} : {} => item{clause} }}", self.key_of("item"))
            }
        }
    }

    fn range(&self, condition: Option<&str>) -> String {
        match condition {
            Some(condition) => format!("range({condition} ? {} : 0)", self.code),
            None => format!("range({})", self.code),
        }
    }

    /// The keys in the order of the old positions, as a list.
    fn ordered_keys(&self) -> String {
        match &self.items.form {
            Form::Map => format!("keys({})", self.bare()),
            Form::Set => format!("sort({})", self.bare()),
            Form::Objects(name) => format!("{}[*].{name}", self.code),
            _ => self.bare().to_owned(),
        }
    }

    /// Where an instance's item stands in the list at the time. `item` is how the block reads it.
    pub fn position(&self, item: &str) -> String {
        let sought =
            if self.items.form == Form::Map { "each.key".to_owned() } else { item.to_owned() + &self.attribute() };
        format!("index({}, {sought})", self.ordered_keys())
    }

    /// What goes before and after a position to make its key.
    fn around_position(&self) -> (String, String) {
        match self.items.form {
            Form::Numbers => Default::default(),
            Form::Map | Form::Set => (format!("{}[", self.ordered_keys()), "]".to_owned()),
            _ if self.items.is_numeric => (format!("tostring({}[", self.code), format!("]{})", self.attribute())),
            _ => (format!("{}[", self.code), format!("]{}", self.attribute())),
        }
    }

    /// Whether a reference by position may name the key that is there today. The first item of a
    /// variable's list stays the first, whatever list a caller or test gives.
    pub fn may_spell(&self, reference: &Reference) -> bool {
        let is_fixed = self.items.caveat.is_none() || self.items.form == Form::Numbers;
        is_fixed && matches!(reference.key(), Some(Key::Number(position)) if position < self.items.keys.len())
    }

    /// Rewrites a reference that takes the block for a list. `condition` is the block's switch.
    pub fn read_in_order(&self, reference: &Reference, condition: Option<&str>) -> Result<Vec<Edit>, Finding> {
        let text = reference.file.text();
        let (span, attributes) = edit::splat_of(reference);
        if text[..span.start].ends_with("length(") && text[span.end..].starts_with(')') {
            return Ok(vec![Edit::new(span, &text[reference.span])]);
        }
        edit::check_is_value(reference)?;
        let (before, after) = self.around_position();
        match reference.tail {
            [Step::Index(_, step), ..] => {
                return Ok(vec![
                    Edit::new(Span::new(step.start, step.start + 1), format!("[{before}")),
                    Edit::new(Span::new(step.end - 1, step.end), format!("{after}]")),
                ]);
            }
            // `values` sorts by key, which is the old order only of these.
            _ if matches!(self.items.form, Form::Map | Form::Set) || self.is_spelled_out() => {
                return Ok(vec![Edit::new(reference.span, format!("values({})", &text[reference.span]))]);
            }
            _ => {}
        }
        let (variable, (list, clause)) = match self.items.form {
            Form::Numbers => ("index", (format!("in {}", self.range(condition)), String::new())),
            _ => ("item", self.looped(self.bare(), condition)),
        };
        let instance = format!("{}[{}]", &text[reference.span], self.key_of(variable));
        Ok(vec![Edit::new(span, format!("[for {variable} {list} : {instance}{attributes}{clause}]"))])
    }
}

/// The `if` of a `for` expression.
pub(super) fn clause(condition: &str) -> String {
    format!(" {}", after("if", condition))
}

/// `terraform fmt` puts no space before a parenthesis, nor between `if` and a bracket.
fn after(keyword: &str, code: &str) -> String {
    let touches = code.starts_with('(') || (keyword == "if" && code.starts_with('['));
    format!("{keyword}{}{code}", if touches { "" } else { " " })
}
