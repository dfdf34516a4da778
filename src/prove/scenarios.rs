//! Compares the two sides for the values that the repository gives the module.

use foldhash::{HashMap, HashSet};

use super::pass::{Depth, Inputs, Pass};
use super::question::Prover;
use super::{Assumption, Cause, Difference, Proof, Verdict};
use crate::eval::{Scenario, Value};
use crate::model::{Address, Kind, Way};

/// One way to run the module, in the old workspace and in the new.
type Run<'a> = [Scenario<'a>; 2];

impl<'a> Prover<'a> {
    /// The runs with distinct inputs, and whether the module is surely run in no other way.
    pub(super) fn runs(&self, depth: &Depth) -> (Vec<Run<'a>>, bool) {
        let depth = Depth { opened: None, reads_files: true, ..depth.clone() };
        let [old, new] =
            [self.before, self.after].map(|model| self.evaluator(model, &depth, None).scenarios(model.home()));
        let by_label: HashMap<_, _> = new.all.iter().map(|scenario| (&scenario.label, scenario)).collect();
        let mut runs: Vec<_> =
            old.all.iter().filter_map(|old| Some([old.clone(), (*by_label.get(&old.label)?).clone()])).collect();
        let is_complete = old.gap.is_none() && new.gap.is_none() && runs.len() == old.all.len();
        let inputs = |scenario: &Scenario| {
            Value::object(scenario.frame.inputs.iter().map(|(name, value)| (*name, value.clone())))
        };
        let mut seen = HashSet::default();
        runs.retain(|[old, new]| seen.insert((inputs(old), inputs(new), old.way == Way::Test)));
        (runs, is_complete)
    }

    /// `in_general` is what stands against the module's being the same for all inputs.
    pub(super) fn for_known_values(&self, depth: &Depth, in_general: Vec<Difference>) -> Verdict {
        let (runs, is_complete) = self.runs(depth);
        let mut doubts = HashSet::default();
        let (mut proof, mut labels, mut is_proven) = (Proof::default(), Vec::new(), is_complete);
        for [old, new] in &runs {
            let pass = |depth: &Depth| Pass::new(self, depth, [old.frame.inputs.clone(), new.frame.inputs.clone()]);
            let depth = Depth { reads_files: true, ..depth.clone() };
            if old.way == Way::Test {
                match pass(&depth).lost_instances() {
                    Some(difference) => return Verdict::of(vec![about_run(difference, old)]),
                    None => continue,
                }
            }
            // A new variable that the run leaves unset stops it, whether or not anything reads it.
            let is_unset = |name| !new.frame.inputs.contains_key(name) && old.frame.index.variable(name).is_none();
            is_proven &= self.touched.is_none()
                || !new.frame.index.declared(Kind::Variable).any(|variable| is_unset(variable.address.name));
            let mut found = pass(&depth).run();
            if !found.differences.is_empty() && self.after.home().declared(Kind::Module).next().is_some() {
                found = pass(&Depth { opened: None, ..depth }).run();
            }
            match found.verdict() {
                Verdict::Same(more) => proof.add(more),
                Verdict::Differs(differences) => {
                    return Verdict::Differs(
                        differences
                            .into_iter()
                            .map(|difference| self.retold(difference, [old, new], &in_general))
                            .collect(),
                    );
                }
                Verdict::Unknown(differences)
                    if differences.iter().any(|difference| !difference.cause.is_about_values()) =>
                {
                    return Verdict::Unknown(
                        differences
                            .into_iter()
                            .map(|difference| self.retold(difference, [old, new], &in_general))
                            .collect(),
                    );
                }
                Verdict::Unknown(differences) => {
                    doubts.extend(differences.iter().map(subject));
                    is_proven = false;
                }
            }
            labels.push(old.label.clone());
        }
        if !is_proven || labels.is_empty() {
            // What every run has settled would only hide the rest.
            let left: Vec<_> =
                in_general.iter().filter(|difference| doubts.contains(&subject(difference))).cloned().collect();
            if is_complete && self.touched.is_some() && !left.is_empty() {
                return Verdict::of(left);
            }
            return Verdict::of(in_general);
        }
        proof.assume(Assumption::KnownValues(labels));
        Verdict::Same(proof)
    }

    /// A difference that a run shows, in the terms of the code if it is there for all inputs too.
    fn retold(&self, difference: Difference, [old, new]: [&Scenario; 2], in_general: &[Difference]) -> Difference {
        let told = without_values(difference.clone(), old, new);
        if told.cause == difference.cause || self.touched.is_none() {
            return told;
        }
        let is_about_it =
            |general: &&Difference| subject(general) == subject(&difference) && general.argument.is_some();
        let general =
            in_general.iter().filter(is_about_it).max_by_key(|general| general.argument == difference.argument);
        let cause = match (general.map(|general| general.cause.clone()), &difference.cause) {
            (Some(Cause::Expression { old: was, new, .. }), Cause::Value { .. }) => {
                Cause::ValueInRun { old: was, new, run: old.label.clone() }
            }
            (Some(cause @ (Cause::Value { .. } | Cause::Expression { .. })), _) => cause,
            // The way into the argument may be made of given keys.
            _ => return Difference { argument: subject(&difference).1, ..told },
        };
        Difference { argument: general.and_then(|general| general.argument.clone()), cause, ..told }
    }

    /// Finds a run whose values break what a proof for all inputs had to assume of them.
    pub(super) fn confirm(&self, depth: &Depth) -> Option<Difference> {
        self.runs(depth).0.into_iter().find_map(|[old, new]| {
            let mut inputs: [Inputs; 2] = [old.frame.inputs.clone(), new.frame.inputs.clone()];
            let [ours, theirs] = &mut inputs;
            let [any_old, any_new] = self.any_inputs(depth);
            let mut typed: Vec<_> = ours.iter_mut().filter(|(name, _)| self.gains_type(name)).collect();
            typed.sort_by_key(|(name, _)| **name);
            for (name, given) in typed {
                let variable = Address::untyped(Kind::Variable, name);
                let received = new.frame.value(variable).unmarked().clone();
                // Under a type, the shell's text is read as code, which is the point of giving one.
                let read = theirs.get(name).unwrap_or(given);
                if read.is_known() && received.as_json() != read.as_json() {
                    return Some(about_run(
                        Difference {
                            address: variable.to_string(),
                            argument: None,
                            site: None,
                            cause: Cause::Instances,
                        },
                        &old,
                    ));
                } else if !given.is_null() {
                    given.clone_from(&received);
                    theirs.insert(name, received);
                }
            }
            for (inputs, any) in [(ours, any_old), (theirs, any_new)] {
                *inputs = any.into_iter().chain(std::mem::take(inputs)).collect();
            }
            let found = Pass::new(self, depth, inputs).run();
            // A review tells a doubt from a difference. A codemod declines for either.
            let tell = |difference: Difference| match self.touched.is_some() && !difference.cause.is_certain() {
                true => without_values(difference, &old, &old),
                false => about_run(difference, &old),
            };
            found.differences.into_iter().next().map(tell)
        })
    }
}

impl Pass<'_, '_> {
    /// A test keeps no state, so moves mean nothing to it. It must still get all its instances.
    fn lost_instances(&self) -> Option<Difference> {
        let (old, new) = (self.old.root(), self.new.root());
        let blocks = old.declarations().filter(|declared| declared.address.kind.has_state());
        let mut kept = blocks.filter_map(|declared| new.declaration(declared.address));
        let block = kept.find(|block| old.instances(block.address).len() != new.instances(block.address).len())?;
        Some(Difference {
            address: block.address.to_string(),
            argument: None,
            site: self.site_in(&block, None),
            cause: Cause::Instances,
        })
    }
}

/// The block without its keys, and the argument without the way into it.
fn subject(difference: &Difference) -> (String, Option<String>) {
    let block = difference.address.split('[').map(|piece| piece.rsplit(']').next().unwrap_or_default()).collect();
    (block, difference.argument.as_ref().and_then(|way| way.split(['.', '[']).next()).map(str::to_owned))
}

fn about_run(difference: Difference, run: &Scenario) -> Difference {
    Difference { cause: Cause::KnownValue { run: run.label.clone() }, ..difference }
}

/// What a variables file or the shell gives a module may be a secret.
fn without_values(difference: Difference, old: &Scenario, new: &Scenario) -> Difference {
    let has_given_values = old.way != Way::Alone || !old.sources.is_empty() || !new.sources.is_empty();
    match difference.cause {
        Cause::Value { .. } if has_given_values => about_run(difference, old),
        Cause::Expression { .. } if has_given_values => {
            Difference { cause: Cause::between("one expression", "another"), ..difference }
        }
        _ => difference,
    }
}
