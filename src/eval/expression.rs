//! Gives an expression its value.

use std::rc::Rc;

use smallvec::SmallVec;

use super::number::Number;
use super::value::Gathering;
use super::{Frame, Op, Type, Value, takes_only_strings};
use crate::model::{Address, Key, Kind};
use crate::syntax::{Expr, ExprKind, File, For, Step};
use crate::text::Span;

/// What the names mean at one place in the code.
#[derive(Clone)]
pub(crate) struct Scope<'a> {
    pub(super) frame: &'a Frame<'a>,
    pub(super) file: &'a File,
    pub(super) role: Role,
    names: Option<Rc<Binding<'a>>>,
    /// How many loops over unknown collections lie around the place.
    loops: u16,
    /// The condition under which the place is evaluated at all.
    pub(super) when: Value,
    pub(super) is_tried: bool,
    /// Whether no plan can fail here, as [`Scope::handed_on`] finds.
    pub(super) is_caught: bool,
}

#[derive(Clone)]
pub(super) enum Role {
    Value,
    /// A provisioner or a condition, which runs when a function may see what the plan could not.
    Late,
    /// Only an address stands here, so a module call is not its outputs.
    Address,
    /// An `import` or a `removed` block. A provider's own block may have such a name too.
    Statement,
    Test,
    /// A template, whose names are the attributes of its vars, converted to this type.
    Template(Value, Type),
}

struct Binding<'a> {
    name: &'a str,
    value: Value,
    /// That of the block whose instances the loop goes over.
    type_name: Option<&'a str>,
    loops: u16,
    outer: Option<Rc<Binding<'a>>>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(frame: &'a Frame<'a>, file: &'a File) -> Self {
        Scope {
            frame,
            file,
            role: Role::Value,
            names: None,
            loops: 0,
            when: frame.when.clone(),
            is_tried: false,
            is_caught: false,
        }
    }

    pub(super) fn in_file(&self, file: &'a File) -> Self {
        Scope { file, ..self.clone() }
    }

    pub(super) fn in_role(&self, role: Role) -> Self {
        Scope { role, ..self.clone() }
    }

    /// For a template, which sees none of the names around the call that renders it.
    pub(super) fn in_template(&self, file: &'a File, vars: Value, kind: Type) -> Self {
        Scope { file, role: Role::Template(vars, kind), names: None, ..self.clone() }.with("", Value::null())
    }

    pub(super) fn with(&self, name: &'a str, value: Value) -> Self {
        self.with_instance(name, value, None)
    }

    fn with_instance(&self, name: &'a str, value: Value, type_name: Option<&'a str>) -> Self {
        let binding = Binding { name, value, type_name, loops: self.loops, outer: self.names.clone() };
        Scope { names: Some(Rc::new(binding)), ..self.clone() }
    }

    /// For a place that is evaluated only if the condition holds too.
    pub(super) fn only_if(&self, condition: &Value) -> Self {
        Scope { when: self.when.and(condition.unmarked()), ..self.clone() }
    }

    pub(super) fn text(&self) -> &'a str {
        self.file.text()
    }

    pub fn evaluate(&self, expr: &'a Expr<'a>) -> Value {
        if !self.frame.evaluator.spend(1) {
            return Value::symbol("beyond the budget");
        }
        self.frame.as_deployed(&self.text()[expr.span], self.as_written(expr))
    }

    fn as_written(&self, expr: &'a Expr<'a>) -> Value {
        let written = &self.text()[expr.span];
        match expr.kind {
            ExprKind::Literal => match written {
                "null" => Value::null(),
                "true" | "false" => Value::bool(written == "true"),
                _ => Number::parse(written)
                    .map_or_else(|| Value::node(Op::Symbol(written.into()), Vec::new(), Type::Number), Value::number),
            },
            ExprKind::Key => Value::text(written),
            ExprKind::Template(parts) => self.template(expr, parts),
            ExprKind::Tuple(items) => Value::tuple(items.iter().map(|item| self.evaluate(item))),
            ExprKind::Object(entries) => self.object(entries),
            ExprKind::Parentheses(inner) => self.evaluate(inner),
            ExprKind::Variable => self.named(written, &[]).0,
            ExprKind::Traversal(base, steps) => {
                let (start, rest) = match base.kind {
                    ExprKind::Variable => self.named(&self.text()[base.span], steps),
                    _ => (self.evaluate(base), steps),
                };
                let value = self.follow(start, rest, 0);
                self.note_fallback(&value, expr.span);
                self.note_risk(value, expr.span)
            }
            ExprKind::Operation { operator, operands } => self.operation(operator, operands),
            ExprKind::Call { name, arguments, expands_last } => self.call(name, arguments, expands_last, expr.span),
            ExprKind::For(each) => self.for_expression(each),
        }
    }

    /// The value of an argument or a local that only hands a value on. If that is a lookup with a
    /// fallback which its receiver `takes`, no plan can fail here, but only where the result is read.
    pub(super) fn handed_on(&self, expr: &'a Expr<'a>, takes: impl Fn(&Value) -> bool) -> Value {
        let converted = ["tobool", "tonumber", "tostring"].iter().find_map(|name| expr.as_call(name)?.first());
        let is_caught = match converted.unwrap_or(expr).as_call("try") {
            Some([_, fallback]) if fallback.is_constant() => Some(self.evaluate(fallback))
                .is_some_and(|value| takes(&value) && (converted.is_none() || value.is_null())),
            _ => false,
        };
        if is_caught { Scope { is_caught: true, ..self.clone() }.evaluate(expr) } else { self.evaluate(expr) }
    }

    fn object(&self, entries: &'a [(Expr<'a>, Expr<'a>)]) -> Value {
        let values: SmallVec<[_; 16]> = entries.iter().map(|(_, value)| self.evaluate(value)).collect();
        let (keys, name) = (entries.iter().map(|(key, _)| key), |key: &Expr| &self.text()[key.span]);
        // Most keys are bare names, and need no terms of their own.
        if keys.clone().all(|key| matches!(key.kind, ExprKind::Key) && name(key).is_ascii())
            && !values.iter().any(Value::fails)
        {
            return Value::object(keys.map(name).zip(values));
        }
        let triples = keys.zip(values).flat_map(|(key, value)| [Value::bool(true), self.key(key), value]);
        Value::gather(Gathering::Literal, triples.collect())
    }

    /// The engines take a dotted name for a key only in parentheses.
    fn key(&self, key: &'a Expr<'a>) -> Value {
        let is_dotted =
            |(_, steps): (_, &[Step])| !steps.is_empty() && steps.iter().all(|step| step.as_attribute().is_some());
        match key.as_path(self.text()).is_some_and(is_dotted) && !matches!(self.role, Role::Test) {
            true => Value::failure(Op::Call("ambiguous key".into()), vec![self.evaluate(key)]),
            false => self.evaluate(key),
        }
    }

    fn operation(&self, operator: &'static str, operands: &'a [Expr<'a>]) -> Value {
        let first = self.evaluate(&operands[0]);
        let rest = operands[1..].iter().enumerate().map(|(at, operand)| match (operator, at) {
            ("?" | "&&", 0) => self.only_if(&first).evaluate(operand),
            ("?" | "||", _) => self.only_if(&first.unmarked().not()).evaluate(operand),
            _ => self.evaluate(operand),
        });
        let operands: Vec<_> = [first.clone()].into_iter().chain(rest).collect();
        let strict = if operator == "?" { 1 } else { operands.len() };
        self.still_fallible(Value::operate(operator, operands.clone()), Op::Operator(operator), &operands, strict)
    }

    fn call(&self, name: &str, arguments: &'a [Expr<'a>], expands_last: bool, span: Span) -> Value {
        let inner = match name {
            "try" | "can" => &Scope { is_tried: true, ..self.only_if(&Value::symbol("tried")) },
            _ => self,
        };
        let mut values = Vec::with_capacity(arguments.len());
        for (at, argument) in arguments.iter().enumerate() {
            // Nothing catches the failure of the last thing that is left to try.
            let is_last_resort = name == "try" && at + 1 == arguments.len() && values.iter().all(Value::fails);
            values.push(if is_last_resort { self } else { inner }.evaluate(argument));
        }
        if let Some(last) = values.pop_if(|_| expands_last) {
            match last.as_sequence() {
                Some(items) => values.extend_from_slice(items),
                None => return Value::call(&format!("{name}..."), [values, vec![last]].concat()),
            }
        }
        match (name, &values[..]) {
            ("join", [_, list]) if list.is_listed() => self.note_texts(list.parts(), span),
            ("join", [_, list]) => self.note_conversions(std::slice::from_ref(list), &Type::list(Type::String), span),
            _ if name == "format" || takes_only_strings(name) => self.note_texts(&values, span),
            _ => {}
        }
        let value = self.file_function(name, &values).unwrap_or_else(|| match name {
            "coalesce" | "format" | "join" => {
                self.still_fallible(Value::call(name, values.clone()), Op::Call(name.into()), &values, values.len())
            }
            "tobool" | "tolist" | "tomap" | "tonumber" | "toset" | "tostring" if self.is_tried => {
                self.fallible_conversion(name, values)
            }
            _ => Value::call(name, values),
        });
        self.frame.evaluator.spend(value.parts().len());
        self.note_risk(value, span)
    }

    fn for_expression(&self, each: &'a For<'a>) -> Value {
        let gathering = match (&each.key, each.groups) {
            (None, _) => Gathering::Tuple,
            (_, true) => Gathering::Groups,
            (_, false) => Gathering::Object,
        };
        let collection = self.evaluate(&each.collection);
        let collection = collection.unconverted().unwrap_or(collection);
        if *collection.op() == Op::Pick && collection.parts().iter().any(Value::is_null) {
            let repeated = Value::node(Op::Call("for".into()), vec![collection.clone()], Type::Unknown);
            self.note_risk(repeated, each.collection.span);
        }
        if let Some(condition) =
            each.condition.as_ref().filter(|_| collection.unmarked().parts().is_empty() && collection.is_known())
        {
            // The engines try the condition once, even where there is no element.
            let scope = self.only_if(&Value::bool(false)).with_variables(
                each.variables,
                Value::symbol("key"),
                Value::symbol("value"),
            );
            let tried = scope.evaluate(condition).unmarked().truth();
            if tried.fails() {
                return Value::failure(Op::Call("for".into()), vec![collection, tried]);
            }
        }
        let block = self.frame.evaluator.settings.keeps_log.then(|| self.whole_block(&each.collection)).flatten();
        self.each_element(gathering, &collection, &|scope, key, value| {
            let mut scope = scope.with_variables(each.variables, key, value.clone());
            if let (Some(block), Some(&item)) = (block, each.variables.last()) {
                scope = scope.with_instance(&self.text()[item], value, Some(block.type_name));
            }
            let when = each.condition.as_ref().map_or(Value::bool(true), |condition| scope.evaluate(condition));
            if when.is_false() {
                return [when, Value::null(), Value::null()];
            }
            let scope = scope.only_if(&when);
            [when, each.key.as_ref().map_or_else(Value::null, |key| scope.evaluate(key)), scope.evaluate(&each.value)]
        })
    }

    fn whole_block(&self, expr: &'a Expr<'a>) -> Option<Address<'a>> {
        let (first, steps) = expr.as_path(self.text())?;
        let rest = steps.iter().map(|step| Some(&self.text()[step.as_attribute()?]));
        let names: Vec<_> = [Some(first)].into_iter().chain(rest).collect::<Option<_>>()?;
        let (address, length) = Address::from_names(&names)?;
        (address.kind.is_repeatable() && length == names.len()).then_some(address)
    }

    /// Binds the one or two variables of a loop.
    pub(super) fn with_variables(&self, variables: &[Span], key: Value, value: Value) -> Self {
        variables
            .iter()
            .rev()
            .zip([value, key])
            .fold(self.clone(), |scope, (name, value)| scope.with(&self.text()[*name], value))
    }

    /// `body` gets an element's key and value, and gives the condition, key and value of its result.
    pub(super) fn each_element(
        &self,
        gathering: Gathering,
        collection: &Value,
        body: &dyn Fn(Self, Value, Value) -> [Value; 3],
    ) -> Value {
        if *collection.op() == Op::Sensitive {
            return self.each_element(gathering, collection.unmarked(), body).sensitive();
        }
        let declared = || self.frame.is_whole_object(collection).then(|| collection.attributes())?;
        let Some(entries) = collection.entries().or_else(declared) else {
            let scope =
                Scope { loops: self.loops + 1, ..self.only_if(&Value::call("has elements", vec![collection.clone()])) };
            let (key, value) = collection.key_and_value(&collection.bound());
            return Value::looped(gathering, collection.clone(), &body(scope, key, value));
        };
        let triples = entries.into_iter().take_while(|_| self.frame.evaluator.spend(1)).flat_map(|entry| {
            let [when, key, value] = body(self.only_if(&entry.when), entry.key, entry.value);
            [Value::operate("&&", vec![entry.when, when]), key, value]
        });
        Value::gather(gathering, triples.collect())
    }

    /// Takes steps from a value that lies inside `loops` more loops than this place does.
    fn follow(&self, mut value: Value, mut steps: &'a [Step<'a>], loops: u16) -> Value {
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            value = match step {
                Step::Attribute(name) => value.attribute(&self.text()[*name]),
                Step::Index(key, _) => value.index(&self.evaluate(key).shifted(loops)),
                Step::Other(splat, _) if step.is_splat() => {
                    // After `.*` a bracket picks from the list; after `[*]` it indexes each element.
                    let is_inside = |step: &&Step| *splat == "[*]" || (step.as_index().is_none() && !step.is_splat());
                    let inside;
                    (inside, steps) = rest.split_at(rest.iter().take_while(is_inside).count());
                    let has_keys = inside.iter().any(|step| step.as_index().is_some());
                    let each =
                        if has_keys { &self.only_if(&Value::call("has elements", vec![value.clone()])) } else { self };
                    // A key is looked at even where no element needs it, so that its risk is known.
                    inside.iter().filter_map(Step::as_index).for_each(|key| drop(each.evaluate(key)));
                    let all = value.splat(&|item, more| each.follow(item.clone(), inside, loops + more));
                    self.still_fallible(all.clone(), Op::Call("splat".into()), &[value, all], 1)
                }
                Step::Other(legacy, _) => value.index(&Value::text(&legacy[1..]).convert(&Type::Number)),
            };
        }
        value
    }

    /// The value of the name at the start of a path, and the steps that it leaves.
    fn named(&self, first: &'a str, steps: &'a [Step<'a>]) -> (Value, &'a [Step<'a>]) {
        let bindings = || std::iter::successors(self.names.as_deref(), |binding| binding.outer.as_deref());
        if let Some(binding) = bindings().find(|binding| binding.name == first) {
            if let (Some(type_name), Some(name)) = (binding.type_name, steps.first().and_then(Step::as_attribute)) {
                self.note_attribute(type_name, name, true);
            }
            return (binding.value.shifted(self.loops - binding.loops), steps);
        } else if let (Role::Template(vars, kind), Some(start)) = (&self.role, bindings().last()) {
            return (vars.attribute(first).convert(kind).shifted(self.loops - start.loops), steps);
        }
        let mut names = [first, "", ""];
        let attributes = steps.iter().map_while(Step::as_attribute);
        let length = 1 + names[1..].iter_mut().zip(attributes).map(|(slot, name)| *slot = &self.text()[name]).count();
        match (&self.role, &names[..length]) {
            (_, ["path", name, ..]) => (self.frame.path(name), &steps[1..]),
            (_, ["terraform" | "tofu", "workspace", ..]) => {
                (Value::node(Op::Symbol("terraform.workspace".into()), Vec::new(), Type::String), &steps[1..])
            }
            (Role::Test, ["output", name, ..]) => (self.frame.value(Address::untyped(Kind::Output, name)), &steps[1..]),
            (Role::Test, ["run", run, output]) if self.runs_own_module(run) => {
                (Value::call(run, vec![self.frame.value(Address::untyped(Kind::Output, output))]), &steps[2..])
            }
            (_, names) => match Address::from_names(names) {
                Some((address, length)) => self.reference(address, &steps[length - 1..]),
                None => (Value::symbol(first), steps),
            },
        }
    }

    fn runs_own_module(&self, name: &str) -> bool {
        self.file.body().blocks_of("run").any(|run| run.label(0) == Some(name) && self.file.runs_own_module(run))
    }

    fn reference(&self, address: Address<'a>, steps: &'a [Step<'a>]) -> (Value, &'a [Step<'a>]) {
        let (frame, text) = (self.frame, self.text());
        let (key, rest) = match steps {
            [step, rest @ ..] if step.as_attribute().is_none() => (Key::of_step(step, text).map(Some), rest),
            _ => (Some(None), steps),
        };
        match (address.kind, key, rest.first().and_then(Step::as_attribute)) {
            (Kind::Module, ..) if matches!(self.role, Role::Address) => return (frame.identities(address), steps),
            // Each output is a node of its own, so one may feed an input of the same call.
            (Kind::Module, Some(key), Some(output)) => {
                if let Some(value) = frame.output_of_call(address, key, &text[output]) {
                    return (value, &rest[1..]);
                }
            }
            (Kind::Resource | Kind::Data, key, Some(name)) => {
                self.note_attribute(address.type_name, name, key.is_none())
            }
            (Kind::Module, None, Some(name)) => self.note_attribute(address.type_name, name, true),
            _ => {}
        }
        (frame.value(address), steps)
    }
}
