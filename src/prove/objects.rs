//! Pairs each old instance with a new one, and compares the two.

use foldhash::{HashMap, HashSet};

use super::equality::{Comparison, Json, Mismatch};
use super::pass::{Pass, Side};
use super::{Assumption, Cause, Fault};
use crate::eval::{Instance, Value};
use crate::model::{Exception, Kind, providers};
use crate::workspace::is_local_source;

/// An old instance, and the new one that it has become.
pub(super) type Pair<'a> = (&'a Instance<'a>, &'a Instance<'a>);

/// A resource, or a call that is not looked into: what the state holds under one address.
fn is_stored(instance: &&Instance) -> bool {
    instance.address().kind == Kind::Resource || (instance.address().kind == Kind::Module && !instance.is_opened())
}

impl<'a> Pass<'_, 'a> {
    pub fn compare_objects(&self) -> Vec<Pair<'a>> {
        let ((mut pairs, gone, made), mut results) = (self.match_addresses(), [Vec::new(), Vec::new()]);
        for (old, new) in &pairs {
            self.compare_pair(old, new, &mut results);
            let (from, to) = (old.target(), new.target());
            self.found.borrow_mut().proof.moves.extend((from != to).then(|| (from.to_string(), to.to_string())));
        }
        self.report_unpaired(&gone, &made);
        self.count_results(results);
        self.pair_readers(&mut pairs);
        self.check_repairs();
        pairs
    }

    /// The pairs, then the old instances and the new ones that are left over.
    pub fn match_addresses(&self) -> (Vec<Pair<'a>>, Vec<&'a Instance<'a>>, Vec<&'a Instance<'a>>) {
        let stored = || self.new.instances.iter().copied().filter(is_stored);
        let mut unclaimed: HashMap<_, _> = stored().map(|new| (new.target(), new)).collect();
        let (mut pairs, mut gone) = (Vec::new(), Vec::new());
        for old in self.old.instances.iter().copied().filter(is_stored) {
            match unclaimed.remove(&old.destination()) {
                Some(new) => pairs.push((old, new)),
                None => gone.push(old),
            }
        }
        (pairs, gone, stored().filter(|new| unclaimed.contains_key(&new.target())).collect())
    }

    /// Reports where two values differ, and says whether they are equal.
    pub fn expect_equal(
        &self,
        comparison: &Comparison,
        [old, new, when]: [&Value; 3],
        report: impl FnOnce(Mismatch),
    ) -> bool {
        let compared = comparison.equal(old, new, when).or_else(|mismatch| {
            let may_gain_marks = self
                .prover
                .question
                .exceptions
                .all
                .iter()
                .any(|exception| matches!(exception, Exception::Rendering(_)));
            if may_gain_marks { comparison.equal(&old.revealed(), &new.revealed(), when) } else { Err(mismatch) }
        });
        if comparison.has_filled_json.get() {
            self.assume(Assumption::PlainTextInJson);
        }
        compared.map_err(report).is_ok()
    }

    fn expect_same(&self, comparison: &Comparison, values: [&Value; 3], new: &Instance, name: Option<&str>) -> bool {
        self.expect_equal(comparison, values, |mismatch| {
            let argument = name.map(str::to_owned).or_else(|| mismatch.argument());
            self.report(
                new.target(),
                argument.as_deref(),
                self.site_in(&new.declaration, argument.as_deref()),
                mismatch.cause(),
            );
        })
    }

    /// `results` gains the values of each side in which a function such as `uuid()` is called.
    pub fn compare_pair(&self, old: &'a Instance<'a>, new: &'a Instance<'a>, results: &mut [Vec<Value>; 2]) {
        let (exact, always, when) = (Comparison::exact(), Value::bool(true), old.condition());
        let existence = |instance: &Instance| {
            Value::tuple(instance.collections().into_iter().chain([instance.condition().as_count()]))
        };
        if exact.equal(&existence(old), &existence(new), &always).is_err()
            || old.address().type_name != new.address().type_name
        {
            return self.report(new.target(), None, self.site_in(&new.declaration, None), Cause::Instances);
        }
        let [ours, theirs] = [old, new].map(|instance| [instance.arguments(), instance.settings()]);
        if old.address().kind == Kind::Module {
            self.compare_calls(old, new, [&ours[0], &theirs[0], &when]);
        } else {
            let mut comparison = Comparison::new(Json::At(providers::compared_as_json(new.address().type_name)));
            comparison.resource_type = new.address().type_name;
            let plain = old.frame.without_tag_conversions(new.address().type_name, [&ours[0], &theirs[0]]);
            self.expect_same(&comparison, [&plain[0], &plain[1], &when], new, None);
            self.expect_same(&exact, [&old.provider(), &new.provider(), &when], new, Some("provider"));
        }
        // To an object that is only tried at another address, `self` is still the old one.
        let as_moved = |part: &Value, _| (*part == old.identity()).then(|| new.identity());
        let settings = if ours[1] == theirs[1] { ours[1].clone() } else { ours[1].rewritten(&as_moved) };
        self.expect_same(&exact, [&settings, &theirs[1], &when], new, None);
        results
            .iter_mut()
            .zip([ours, theirs])
            .for_each(|(all, values)| all.extend(values.into_iter().filter(Value::is_impure)));
    }

    fn compare_calls(&self, old: &'a Instance<'a>, new: &'a Instance<'a>, inputs @ [_, _, when]: [&Value; 3]) {
        let exact = Comparison::exact();
        let folder = |side: &Side, call: &Instance| side.evaluator.model.called_folder(call.frame.index, &call.call());
        let source = |side: &Side, call: &Instance| match call
            .call()
            .source()
            .filter(|source| is_local_source(source))
            .and_then(|_| folder(side, call))
        {
            Some(folder) => Value::text(self.prover.after.name_of(&folder).as_str()),
            None => call.argument("source").unwrap_or_else(Value::null),
        };
        let version = |call: &Instance| call.argument("version").unwrap_or_else(Value::null);
        let passed = |call: &Instance| {
            Value::object(
                call.frame
                    .remapped_providers()
                    .into_iter()
                    .chain(call.providers().into_iter().map(|(inner, outer)| (inner.to_string(), outer))),
            )
        };
        let is_same_module =
            self.expect_same(&exact, [&source(&self.old, old), &source(&self.new, new), when], new, Some("source"))
                && self.expect_same(&exact, [&version(old), &version(new), when], new, Some("version"));
        self.expect_same(&exact, [&passed(old), &passed(new), when], new, Some("providers"));
        if is_same_module && inputs[0] == inputs[1] {
            return;
        }
        // An input may be left out for its default, or be converted.
        let received = |side: &Side<'a>, call: &'a Instance<'a>, given: &Value| {
            let callee = call.open(side.evaluator.model.index(&folder(side, call)?)?)?;
            let variables = callee.declarations().filter(|declared| declared.address.kind == Kind::Variable);
            let values = variables.map(|variable| (variable.address.name, callee.value(variable.address)));
            Some(Value::object(given.fields().map(|(name, value)| (name, value.clone())).chain(values)))
        };
        let as_body = |given: &Value| {
            Value::object(
                inputs[0]
                    .fields()
                    .chain(inputs[1].fields())
                    .map(|(name, _)| (name, given.get(name).cloned().unwrap_or_else(|| Value::symbol("(not set)")))),
            )
        };
        let is_same = is_same_module
            && (exact.equal(inputs[0], inputs[1], when).is_ok()
                || match (received(&self.old, old, inputs[0]), received(&self.new, new, inputs[1])) {
                    (Some(ours), Some(theirs)) => self.expect_same(&exact, [&ours, &theirs, when], new, None),
                    _ => self.expect_same(&exact, [&as_body(inputs[0]), &as_body(inputs[1]), when], new, None),
                });
        if !is_same {
            self.open_later(&self.old, old);
            self.open_later(&self.new, new);
        }
    }

    pub fn open_later(&self, side: &Side<'a>, call: &Instance<'a>) {
        let folder = (call.address().kind == Kind::Module)
            .then(|| side.evaluator.model.called_folder(call.frame.index, &call.call()))
            .flatten();
        self.found.borrow_mut().to_open.extend(folder);
    }

    fn report_unpaired(&self, gone: &[&'a Instance<'a>], made: &[&'a Instance<'a>]) {
        let mut targets = gone.iter().map(|old| old.destination()).chain(made.iter().map(|new| new.target()));
        let is_any_open_ended = targets.any(|target| target.has_unknown_key());
        for (side, instances, cause) in [(&self.old, gone, Cause::Destroyed), (&self.new, made, Cause::Created)] {
            for instance in instances {
                let is_certain = !is_any_open_ended && instance.condition().is_true();
                let cause = match cause {
                    _ if !is_certain => Cause::Instances,
                    Cause::Destroyed if self.is_forgotten(&instance.target()) => Cause::Forgotten,
                    _ => cause.clone(),
                };
                self.report(instance.target(), None, self.site_in(&instance.declaration, None), cause);
                self.open_later(side, instance);
            }
        }
    }

    /// Equal terms hide whether two places hold one call of `uuid()` or two.
    fn count_results(&self, results: [Vec<Value>; 2]) {
        let [old, new] = results.map(|values| {
            let mut calls = 0;
            Value::tuple(values).walk(&mut |part| {
                calls += usize::from(part.is_impure() && !part.parts().iter().any(Value::is_impure));
                part.is_impure()
            });
            calls
        });
        if old != new && self.is_clean() {
            self.report("the module", None, None, Cause::SharedResult);
        }
    }

    /// Data sources have no state, so those that give the same value are the same. Their values are
    /// compared where they are read, and only their conditions here.
    fn pair_readers(&self, pairs: &mut Vec<Pair<'a>>) {
        let readers = |side: &Side<'a>| -> Vec<_> {
            side.instances.iter().copied().filter(|instance| !instance.address().kind.has_state()).collect()
        };
        let (old_readers, new_readers) = (readers(&self.old), readers(&self.new));
        // The engines evaluate the arguments of one that nothing reads, too.
        old_readers.iter().chain(&new_readers).for_each(|reader| drop(reader.value()));
        let by_target: HashMap<_, _> = new_readers.iter().map(|new| (new.target(), *new)).collect();
        let kept: HashSet<_> = old_readers.iter().map(|old| old.destination()).collect();
        let mut arrivals = HashMap::<_, Vec<_>>::default();
        new_readers
            .iter()
            .rev()
            .filter(|new| !kept.contains(&new.target()))
            .for_each(|new| arrivals.entry(new.value()).or_default().push(*new));
        let mut by_type = HashMap::<_, Vec<_>>::default();
        for new in new_readers.iter().filter(|new| !kept.contains(&new.target())) {
            by_type.entry(new.address().type_name).or_default().push(*new);
        }
        let (exact, mut paired) = (Comparison::exact(), HashSet::default());
        for old in old_readers {
            let mut arrived = || {
                arrivals
                    .get_mut(&old.value())
                    .and_then(|all| if all.len() > 1 { all.pop() } else { all.first().copied() })
            };
            // One whose arguments are spelled otherwise must wait for what it did, too.
            let respelled = || alike(old, by_type.get(old.address().type_name)?).find(|new| is_same_read(old, new));
            let Some(new) = by_target.get(&old.destination()).copied().or_else(&mut arrived).or_else(respelled) else {
                self.report_conditions(old, false);
                continue;
            };
            self.expect_same(&exact, [&old.settings(), &new.settings(), &old.condition()], new, None);
            if new.value().fails() && !old.value().fails() {
                self.report(
                    new.target(),
                    None,
                    self.site_in(&new.declaration, None),
                    Cause::Broken(Fault::AlwaysFails),
                );
            }
            paired.insert(new.target());
            pairs.push((old, new));
        }
        new_readers
            .into_iter()
            .filter(|new| !paired.contains(&new.target()))
            .for_each(|new| self.report_conditions(new, true));
    }

    /// The engines read a data source whose value goes nowhere too, and that may fail.
    pub fn check_reads(&self) {
        let is_reader = |instance: &&Instance| !instance.address().kind.has_state();
        let mut earlier = HashMap::<_, Vec<_>>::default();
        for old in self.old.instances.iter().copied().filter(is_reader) {
            earlier.entry(old.address().type_name).or_default().push(old);
        }
        let values: HashSet<_> = earlier.values().flatten().map(|old| old.value()).collect();
        for new in self.new.instances.iter().copied().filter(is_reader).filter(|new| !values.contains(&new.value())) {
            let is_repaired = |exception: &Exception| matches!(exception, Exception::Argument { address, .. } if *address == new.address().to_string());
            if new.frame.call.is_none() && self.prover.exceptions().iter().any(is_repaired) {
                continue;
            }
            let of_type = earlier.get(new.address().type_name).map_or(&[][..], Vec::as_slice);
            if !alike(new, of_type).any(|old| is_same_read(old, new)) {
                self.report(new.target(), None, self.site_in(&new.declaration, None), Cause::OtherRead);
            }
        }
    }

    fn report_conditions(&self, reader: &Instance, is_new: bool) {
        if reader.declaration.has_conditions() {
            self.report(reader.target(), None, self.site_in(&reader.declaration, None), Cause::Condition { is_new });
        }
    }
}

/// Those of the other side's readers of its type that a reader is likeliest to be.
fn alike<'a>(reader: &'a Instance<'a>, others: &[&'a Instance<'a>]) -> impl Iterator<Item = &'a Instance<'a>> {
    let namesakes = others.iter().filter(|other| other.address() == reader.address());
    namesakes.take(64).chain(others.iter().take(64)).copied()
}

fn is_same_read<'a>(old: &'a Instance<'a>, new: &'a Instance<'a>) -> bool {
    Comparison::exact().equal(&old.value(), &new.value(), &old.condition()).is_ok()
}
