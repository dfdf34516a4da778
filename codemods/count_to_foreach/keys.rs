//! A list's keys, and the code that goes between its items, its keys and their order.

use std::collections::HashSet;

use super::CountToForeach;
use super::values::{Obstacle, Search, Value, field};
use crate::index::{Address, Declaration, Key, Reference, Usage};
use crate::rewrite::{self, Code, Context, Finding};
use crate::syntax::{Expr, ExprKind, File, FileName, Step, quote};
use crate::text::{Edit, Span};

pub(super) struct List<'a> {
    /// The expression, as written.
    pub code: &'a str,
    pub fingerprint: String,
    /// What a summary calls it.
    pub name: &'a str,
    pub keys: Vec<String>,
    /// The variables and locals that the keys were read from.
    pub assumed: Vec<String>,
    pub caveat: Option<Finding>,
    /// `.name` for a list of objects.
    attribute: String,
    is_numeric: bool,
}

impl<'a> List<'a> {
    pub fn read(
        options: &CountToForeach,
        context: &Context<'a>,
        block: &Declaration<'a>,
        expr: &'a Expr,
    ) -> Result<Self, Finding> {
        let code = &block.file.text()[expr.span];
        let finding = |code, message: String, help: &str| Finding::at(code, block.file, expr.span, message).help(help);
        let unknown = |reason: String| {
            finding(
                Code::UNKNOWN_LIST,
                format!("the items of this list cannot be read: {reason}"),
                "write the list as a literal, or give a variable's value with --var-file",
            )
        };
        let var_files = options.var_file_names(context);
        let mut search = Search {
            module: context.index.module,
            var_files: &var_files,
            set_by_environment: &options.set_by_environment,
            read: Vec::new(),
            types: Vec::new(),
        };
        let values = search.values(Value { file: block.file, expr }).map_err(|obstacle| match obstacle {
            Obstacle::Unknown(reason) => unknown(reason),
            Obstacle::Sensitive(variable) => finding(
                Code::SENSITIVE_LIST,
                format!("{variable} is sensitive, and keys are shown in every plan"),
                "keep `count`, or key by something public",
            ),
        })?;
        let items =
            |value: &Value<'a>| if let ExprKind::Tuple(items) = &value.expr.kind { items.as_slice() } else { &[] };
        let is_inline = expr.as_path(block.file.text()).is_none();
        if search.types.iter().any(|it| it.contains("set"))
            || (is_inline && (!expr.is_constant() || code.contains('\n')))
        {
            return Err(unknown("it is a set, or too long to repeat".to_owned()));
        }
        let has_objects = values.iter().flat_map(items).any(|item| matches!(item.kind, ExprKind::Object(_)));
        let attribute = options.key.as_deref().filter(|_| has_objects);
        if has_objects && attribute.is_none() {
            return Err(finding(
                Code::NEEDS_KEY,
                "the items are objects, and nothing says which attribute names them".to_owned(),
                "choose it with --key",
            ));
        }

        let mut is_numeric = false;
        let mut keys_of = |value: &Value<'a>| {
            let (file, text) = (value.file, value.file.text());
            let keys = items(value).iter().map(|expr| {
                let key = attribute.map_or(Some(expr), |name| field(Value { file, expr }, name))?;
                let number =
                    text[key.span].parse::<usize>().ok().map(|it| it.to_string()).filter(|it| *it == text[key.span]);
                is_numeric |= number.is_some();
                // The variable's type would turn "01" into 1.
                let may_convert =
                    |key: &String| key.parse::<f64>().is_ok() && search.types.iter().any(|it| it.contains("number"));
                number.or(key.as_string(text).filter(|key| !may_convert(key)))
            });
            keys.collect::<Option<Vec<_>>>().ok_or_else(|| {
                unknown(format!("an item in {} has no plain string or whole number for a key", file.name))
            })
        };
        let lists = values.iter().map(&mut keys_of).collect::<Result<Vec<_>, _>>()?;
        let (keys, source) = (lists[0].clone(), &values[0].file.name);
        if let Some(other) = lists.iter().position(|other| *other != keys) {
            let message = format!(
                "{source} and {} give different lists, and moves built from the wrong one replace everything",
                values[other].file.name
            );
            return Err(finding(
                Code::LISTS_DISAGREE,
                message,
                "make them agree, or pass --var-file if only one is in use",
            ));
        }
        let mut seen = HashSet::new();
        if let Some(key) = keys.iter().find(|key| !seen.insert(*key)) {
            return Err(finding(
                Code::DUPLICATE_ITEM,
                format!("{} is in the list twice in {source}, and duplicates would share one key", quote(key)),
                "make the items distinct first",
            ));
        }
        if keys.is_empty() {
            return Err(unknown(format!("{source} gives no list with items")));
        }
        let caveat = search.read.iter().find(|it| it.starts_with("var.")).map(|variable| {
            finding(
                Code::ASSUMED_LIST,
                format!("the moves follow the value that {source} gives {variable}"),
                "check that nothing outside the repository gives it another",
            )
        });
        let (fingerprint, attribute) =
            (expr.fingerprint(block.file.text()), attribute.map(|name| format!(".{name}")).unwrap_or_default());
        Ok(List {
            code,
            fingerprint,
            name: if is_inline { "its list" } else { code },
            keys,
            assumed: search.read,
            caveat,
            attribute,
            is_numeric,
        })
    }

    fn is_plain(&self) -> bool {
        self.attribute.is_empty() && !self.is_numeric
    }

    fn key_of(&self, item: &str) -> String {
        if self.is_numeric {
            format!("tostring({item}{})", self.attribute)
        } else {
            format!("{item}{}", self.attribute)
        }
    }

    pub fn for_each(&self) -> String {
        if self.is_plain() {
            format!("toset({})", self.code)
        } else {
            format!("{{ for item in {} : {} => item }}", self.code, self.key_of("item"))
        }
    }

    /// What `count.index` was.
    pub fn position(&self) -> String {
        let splat = if self.attribute.is_empty() { "" } else { "[*]" };
        format!("index({}{splat}{attribute}, each.value{attribute})", self.code, attribute = self.attribute)
    }

    /// `x[0]` of a variable's list stays its first item, whatever list a caller or test gives.
    pub fn keep_positions(&self, context: &Context<'a>, block: Address<'a>, edits: &mut [(FileName, Edit)]) {
        // A computed key waits for a whole module call, which may close a cycle.
        if !self.assumed.iter().any(|it| it.starts_with("var.")) || context.graph().route_within(&[block]).is_some() {
            return;
        }
        for reference in context.index.references_to(block).iter().filter(|it| it.usage == Usage::Value) {
            let Some(Key::Number(position)) =
                reference.key().filter(|key| matches!(key, Key::Number(it) if *it < self.keys.len()))
            else {
                continue;
            };
            let step = edits
                .iter_mut()
                .find(|(file, edit)| *file == reference.file.name && edit.span.end == reference.tail[0].span().end);
            step.into_iter()
                .for_each(|(_, edit)| edit.text = format!("[{}]", self.key_of(&format!("{}[{position}]", self.code))));
        }
    }

    /// Declines an edit that names the list inside a loop whose own variable is called `var` or `local`.
    pub fn check_in_sight(&self, file: &File, edit: &Edit) -> Result<(), Finding> {
        let root = self.code.split('.').next().unwrap_or_default();
        let mut is_hidden = false;
        for item in file.body.items.iter().filter(|it| it.span().contains(edit.span) && edit.text.contains(self.code)) {
            item.visit(file.text(), &mut |place| {
                let is_around = place.expr.span.contains(edit.span);
                is_hidden |= is_around && place.bound.contains(&root);
                is_around
            });
        }
        if !is_hidden {
            return Ok(());
        }
        let message = format!("{} cannot be read here, where a loop's variable is called `{root}`", self.name);
        Err(Finding::at(Code::EACH_IN_USE, file, edit.span, message).help("rename the loop's variable"))
    }

    /// Rewrites a reference that takes the block for a list. `values()` would sort by key.
    pub fn read_in_order(&self, reference: &Reference) -> Result<Vec<Edit>, Finding> {
        let text = reference.file.text();
        let is_measured =
            text[..reference.span.start].ends_with("length(") && text[reference.span.end..].starts_with(')');
        if is_measured || (reference.usage != Usage::Value && reference.tail.is_empty()) {
            return Ok(Vec::new());
        }
        rewrite::check_is_value(reference)?;
        if let ([Step::Index(_, step), ..], true) = (reference.tail, self.is_plain()) {
            return Ok(vec![
                Edit::new(Span::new(step.start, step.start + 1), format!("[{}[", self.code)),
                Edit::new(Span::new(step.end - 1, step.end), "]]"),
            ]);
        }
        let (span, attributes) = rewrite::splat_of(reference);
        Ok(vec![Edit::new(
            span,
            format!("[for item in {} : {}[{}]{attributes}]", self.code, &text[reference.span], self.key_of("item")),
        )])
    }
}
