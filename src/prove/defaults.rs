//! Equal terms may still fail for different inputs: `"${""}${var.a}"` comes to `var.a`, and takes no
//! `null`. So what is the same for any inputs is tried with the variables left at their defaults.

use super::pass::{Depth, Inputs, Pass, Side};
use super::question::Prover;
use super::{Cause, Difference};
use crate::eval::Value;
use crate::model::{Declaration, Kind, Target};

impl<'a> Prover<'a> {
    /// First with only those that are `null`, since a toggle that is off would hide their readers.
    pub(super) fn try_defaults(&self, depth: &Depth) -> Option<Difference> {
        let old = self.evaluator(self.before, depth, None).home();
        let variables = old.declarations().filter(|declared| declared.address.kind == Kind::Variable);
        let defaults: Inputs = variables
            .filter_map(|variable| Some((variable.address.name, old.setting(variable.address, "default")?)))
            .collect();
        let mut nulls = defaults.clone();
        nulls.retain(|_, default| default.is_null());
        let pass = |given: &Inputs<'a>| {
            let mut inputs = self.any_inputs(depth);
            inputs.iter_mut().for_each(|side| side.extend(given.clone()));
            Pass::new(self, depth, inputs)
        };
        let with_nulls = (!nulls.is_empty()).then(|| pass(&nulls));
        with_nulls
            .and_then(|pass| pass.new_failure().or_else(|| pass.changed_by_null()))
            .or_else(|| (defaults.len() > nulls.len()).then(|| pass(&defaults).new_failure())?)
    }
}

impl<'a> Pass<'_, 'a> {
    fn new_failure(&self) -> Option<Difference> {
        let (declared, target, is_certain) =
            failures(&self.new).into_iter().max_by_key(|(.., is_certain)| *is_certain)?;
        let did_fail = failures(&self.old).iter().any(|(.., was_certain)| *was_certain || !is_certain);
        let site = self.site_in(&declared, None);
        (!did_fail && !self.is_refused()).then(|| Difference {
            address: target.to_string(),
            argument: None,
            site,
            cause: Cause::FailsAtDefaults,
        })
    }

    /// `var.a || false` comes to `var.a` too, and fails for a `null`.
    fn changed_by_null(&self) -> Option<Difference> {
        self.compare_objects();
        self.compare_outputs();
        let mut differences = self.found.take().differences.into_iter();
        differences
            .find(|difference| {
                matches!(difference.cause, Cause::Value { .. } | Cause::Expression { hinges_on_null: true, .. })
            })
            .filter(|_| failures(&self.old).is_empty() && !self.is_refused())
    }

    /// Whether a validation of the old code turns these inputs down.
    fn is_refused(&self) -> bool {
        self.conditions(&self.old).iter().any(|(holds, owner, ..)| owner.starts_with("var.") && holds.is_false())
    }
}

/// Each with whether it is sure to be evaluated.
fn failures<'a>(side: &Side<'a>) -> Vec<(Declaration<'a>, Target<'a>, bool)> {
    let mut found = Vec::new();
    for &frame in side.frames.iter().filter(|frame| !frame.when.is_false()) {
        let named = frame
            .declarations()
            .filter(|declared| matches!(declared.address.kind, Kind::Local | Kind::Variable | Kind::Output));
        for declared in named.filter(|declared| frame.value(declared.address).fails()) {
            let target = Target { calls: frame.calls.clone(), address: declared.address, key: None };
            found.push((declared, target, frame.when.is_true()));
        }
    }
    for instance in side.instances.iter().filter(|instance| !instance.condition().is_false()) {
        let condition = instance.condition();
        if [&condition, &instance.arguments()].into_iter().any(Value::fails) {
            found.push((instance.declaration, instance.target(), condition.is_true() || condition.fails()));
        }
    }
    found
}
