//! The body of a block as a value, with its `dynamic` blocks written out.

use compact_str::CompactString;

use super::expression::{Role, Scope};
use super::value::Gathering;
use super::{Op, Value};
use crate::model::{Address, Exception, Kind, Target, providers};
use crate::syntax::{Attribute, Block, Expr, ExprKind, File, Item};

/// Ends the name under which a body holds its nested blocks of one type.
pub(crate) const BLOCKS: &str = " {}";

impl Value {
    /// A `null` argument, and a type of block of which there are none, are left out.
    pub fn body<Name: Into<CompactString>>(entries: impl IntoIterator<Item = (Name, Value)>) -> Value {
        let entries = entries.into_iter().map(|(name, value)| (name.into(), value));
        let is_nothing = |name: &str, value: &Value| {
            value.is_null() || (name.ends_with(BLOCKS) && value.as_sequence().is_some_and(<[_]>::is_empty))
        };
        Value::named(entries.filter(|(name, value): &(CompactString, _)| !is_nothing(name, value)), Op::Body)
    }

    /// The instances that a list of addresses names, in no order.
    fn referents(self) -> Value {
        let mut found = Vec::new();
        self.walk(&mut |part| {
            let is_collection = part.is_listed();
            match part.op() {
                Op::Gather(_) => found
                    .extend(part.parts().chunks(3).map(|triple| Value::pick(&triple[0], &triple[2], &Value::absent()))),
                _ => found.extend((!is_collection).then(|| part.clone())),
            }
            is_collection
        });
        found.sort();
        found.dedup();
        Value::tuple(found)
    }
}

impl<'a> Scope<'a> {
    /// `owner` is the declaration that the items belong to themselves, if they may be excepted.
    pub(super) fn items(&self, items: &[(&'a File, &'a Item<'a>)], owner: Option<Address>) -> Value {
        // An argument that may differ may also be missing.
        let excepted = self.frame.exceptions().iter().filter_map(|exception| match exception {
            Exception::Argument { name, .. } => Some((name.into(), self.frame.excepted(owner?, name)?)),
            _ => None,
        });
        let mut entries = self.entries(items, owner, "");
        if owner.is_some_and(|owner| providers::keeps_type_of_null(owner.type_name)) {
            let typed = entries.iter_mut().filter(|(_, value)| value.is_null() && *value != Value::null());
            typed.for_each(|(_, null)| *null = Value::node(Op::Convert(null.kind()), vec![Value::null()], null.kind()));
        }
        Value::body(entries.into_iter().chain(excepted))
    }

    pub(super) fn block(&self, block: &'a Block<'a>) -> Value {
        let mut items: Vec<_> = block.body.items.iter().map(|item| (self.file, item)).collect();
        if let Some(fakes) = self.faked_outputs(block) {
            items.retain(|(_, item)| item.name() != "outputs");
            return Value::body(self.entries(&items, None, block.kind).into_iter().chain([("outputs".into(), fakes)]));
        }
        let labels = (block.kind != "content")
            .then(|| block.labels.iter().map(|label| ("(label)".into(), Value::text(label.text))));
        Value::body(self.entries(&items, None, block.kind).into_iter().chain(labels.into_iter().flatten()))
    }

    /// For an `override_module` of a module that is looked into, each real output beside its fake.
    /// Names are left out, so that a rename on both sides is no change and one on either side is.
    fn faked_outputs(&self, block: &'a Block<'a>) -> Option<Value> {
        let outputs = block.body.value("outputs").filter(|_| block.kind == "override_module")?;
        let (ExprKind::Object(entries), text) = (outputs.bare().kind, self.text()) else { return None };
        let target = Target::parse(block.body.value("target")?, text)?;
        let mut calls = (0..target.calls.len()).map(|depth| target.call_at(depth).address).chain([target.address]);
        let callee = calls.try_fold(self.frame, |frame, call| frame.instances_of_call(call).first()?.callee())?;
        let fake = |(key, value): &'a (Expr, Expr)| {
            let output = key.as_key(text).map(|_| Address::untyped(Kind::Output, key.keyword(text)));
            let real = output.filter(|output| callee.declaration(*output).is_some()).map(|output| callee.value(output));
            Value::tuple([real.map_or_else(|| self.evaluate(key), |real| Value::tuple([real])), self.evaluate(value)])
        };
        Some(Value::tuple(entries.iter().map(fake)))
    }

    /// The parts of `lifecycle` stand beside the provisioners, since it overrides part by part.
    pub(super) fn settings(&self, items: &[(&'a File, &'a Item<'a>)], owner: Address) -> Value {
        let (lifecycles, others): (Vec<_>, Vec<_>) = items.iter().partition(|(_, item)| item.name() == "lifecycle");
        let mut entries = self.entries(&others, Some(owner), "");
        if let Some(excepted) = self.frame.excepted(owner, "lifecycle") {
            entries.push(("lifecycle".into(), excepted));
            return Value::body(entries);
        }
        let parts = lifecycles.iter().filter_map(|(file, item)| Some((*file, item.as_block()?)));
        let parts: Vec<_> =
            parts.flat_map(|(file, block)| block.body.items.iter().map(move |item| (file, item))).collect();
        let lifecycle = Value::named(self.entries(&parts, None, "lifecycle"), Op::Object);
        entries.extend(lifecycle.fields().map(|(name, value)| (name.into(), value.clone())));
        Value::body(entries)
    }

    fn entries(
        &self,
        items: &[(&'a File, &'a Item<'a>)],
        owner: Option<Address>,
        kind: &str,
    ) -> Vec<(CompactString, Value)> {
        let (mut entries, mut nested) = (Vec::with_capacity(items.len()), Vec::<(&str, Vec<Value>)>::new());
        for &(file, item) in items {
            let scope = if std::ptr::eq(file, self.file) { self } else { &self.in_file(file) };
            match (item, owner.and_then(|owner| self.frame.excepted(owner, item.name()))) {
                (_, Some(excepted)) => entries.push((item.name().into(), excepted)),
                (Item::Attribute(argument), _) => entries.push((argument.name.into(), scope.argument(kind, argument))),
                // What a test gives the variables is compared with what everything else gives them.
                (Item::Block(block), _) if block.kind == "variables" && matches!(self.role, Role::Test) => {}
                (Item::Block(block), _) => {
                    let blocks =
                        if block.kind == "dynamic" { scope.dynamic(block) } else { Value::tuple([scope.block(block)]) };
                    match nested.iter_mut().rfind(|(name, _)| *name == item.name()) {
                        Some((_, lists)) => lists.push(blocks),
                        None => nested.push((item.name(), vec![blocks])),
                    }
                }
            }
        }
        let all = |mut lists: Vec<Value>| if lists.len() == 1 { lists.remove(0) } else { Value::call("concat", lists) };
        entries.extend(nested.into_iter().map(|(name, lists)| (format!("{name}{BLOCKS}").into(), all(lists))));
        entries
    }

    /// `kind` is that of the block around it.
    fn argument(&self, kind: &str, Attribute { name, value, .. }: &'a Attribute<'a>) -> Value {
        let text = self.text();
        let is_meta = matches!(self.role, Role::Late | Role::Statement | Role::Test);
        match (kind, *name) {
            _ if !is_meta => self.evaluate(value),
            ("provisioner", "when" | "on_failure") | ("list" | "import", "provider") => {
                Value::text(value.keyword(text))
            }
            ("lifecycle", "prevent_destroy" | "create_before_destroy") => {
                Some(self.evaluate(value).convert(&super::Type::Bool))
                    .filter(|flag| !flag.is_false())
                    .unwrap_or_else(Value::null)
            }
            ("precondition" | "postcondition", "error_message") if self.frame.evaluator.settings.nearby.is_some() => {
                Value::null()
            }
            ("lifecycle", "ignore_changes") if value.keyword(text) == "all" => Value::text("all"),
            ("lifecycle", "ignore_changes") => {
                let path = |item: &crate::syntax::Expr| {
                    let written = item.as_string(text).unwrap_or_else(|| self.file.without_comments(item.span));
                    // Every second piece lies inside the quotes of a key.
                    let pieces = written.split('"').enumerate();
                    Vec::from_iter(pieces.map(|(at, piece)| {
                        if at % 2 == 0 { piece.split_whitespace().collect() } else { piece.to_owned() }
                    }))
                    .join("\"")
                };
                let paths: std::collections::BTreeSet<_> = value.elements().iter().map(path).collect();
                if paths.is_empty() { Value::null() } else { Value::tuple(paths.iter().map(|path| Value::text(path))) }
            }
            ("lifecycle", "replace_triggered_by") => self.evaluate(value).referents(),
            ("run", "expect_failures") => {
                Value::tuple(value.elements().iter().map(|item| self.evaluate(item).referents()))
            }
            ("override_resource" | "override_data" | "override_module", "target")
            | ("plan_options", "target" | "replace") => self.in_role(Role::Address).evaluate(value).referents(),

            ("import", "to") => Value::null(),
            _ => self.evaluate(value),
        }
    }

    fn dynamic(&self, block: &'a Block<'a>) -> Value {
        let is_setting = |item: &&Item| matches!(item.name(), "for_each" | "iterator" | "labels");
        // The engines take nothing else beside the one `content`.
        let has_no_more = block.body.items.iter().filter(|item| !is_setting(item)).count() == 1;
        let (collection, content) =
            (block.body.value("for_each"), block.body.blocks_of("content").find(|_| has_no_more));
        let (Some(collection), Some(content), Some(iterator)) = (collection, content, block.iterator(self.text()))
        else {
            return Value::tuple([self.block(block)]);
        };
        self.each_element(Gathering::Tuple, &self.evaluate(collection), &|scope, key, value| {
            let scope = scope.with(iterator, Value::object([("key", key), ("value", value)]));
            let body = scope.block(content);
            let labels = block.body.value("labels").map(|labels| Value::tuple([scope.evaluate(labels), body.clone()]));
            [Value::bool(true), Value::null(), labels.unwrap_or(body)]
        })
    }
}
