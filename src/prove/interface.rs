//! What a module's users see of it: its variables, its outputs and the conditions that it sets.

use foldhash::HashSet;

use super::Cause;
use super::equality::Comparison;
use super::pass::{Depth, Inputs, Pass, Side};
use super::question::Prover;
use crate::eval::{Frame, Scenario, Type, Value};
use crate::model::{Address, Declaration, Exception, Kind, User, Way};
use crate::syntax::{Block, File, FileKind};
use crate::workspace::paths;

fn of_kind<'a>(frame: &'a Frame<'a>, kind: Kind) -> impl Iterator<Item = Declaration<'a>> {
    frame.declarations().filter(move |declared| declared.address.kind == kind)
}

impl<'a> Prover<'a> {
    /// What stands for every input that the old module took. A new variable has its default.
    pub(super) fn any_inputs(&self, depth: &Depth) -> [Inputs<'a>; 2] {
        let [old, new] = [self.before, self.after].map(|model| self.evaluator(model, depth, None).home());
        let (mut ours, mut theirs) = (Inputs::default(), Inputs::default());
        for variable in of_kind(old, Kind::Variable).map(|declared| declared.address) {
            let name = self.new_name(Kind::Variable, variable.name);
            let default = self.is_unset(variable.name).then(|| old.setting(variable, "default")).flatten();
            let input = default.unwrap_or_else(|| old.any_input(variable.name));
            let input = if self.gains_type(name) { input.convert(&new.type_of(variable)) } else { input };
            ours.insert(variable.name, input.clone());
            theirs.insert(name, input);
        }
        for variable in of_kind(new, Kind::Variable).map(|declared| declared.address) {
            if !theirs.contains_key(variable.name) {
                theirs.extend(new.setting(variable, "default").map(|default| (variable.name, default)));
            }
        }
        [ours, theirs]
    }

    pub(super) fn gains_type(&self, variable: &str) -> bool {
        self.exceptions().iter().any(|exception| matches!(exception, Exception::Typed(name) if name == variable))
    }

    fn is_unset(&self, variable: &str) -> bool {
        self.exceptions().iter().any(|exception| matches!(exception, Exception::Unset(name) if name == variable))
    }

    fn may_change(&self, variable: &str) -> bool {
        self.exceptions()
            .iter()
            .any(|exception| matches!(exception, Exception::Selector { variable: name, .. } if name == variable))
    }
}

impl<'a> Pass<'_, 'a> {
    /// What must hold whatever the values are.
    pub fn compare_interface(&self) {
        let (old, new) = (self.old.root(), self.new.root());
        let mut kept = HashSet::default();
        for variable in of_kind(old, Kind::Variable) {
            let address =
                Address { name: self.prover.new_name(Kind::Variable, variable.address.name), ..variable.address };
            kept.insert(address.name);
            if let Some(now) = new.declaration(address).filter(|_| !self.prover.may_change(address.name)) {
                self.compare_variable(variable.address, &now);
            }
            if self.prover.is_unset(variable.address.name) {
                self.check_unset(&variable);
            }
        }
        let added: Vec<_> =
            of_kind(new, Kind::Variable).filter(|variable| !kept.contains(variable.address.name)).collect();
        added.iter().for_each(|variable| self.check_new_variable(variable));
        self.compare_given_values();
        self.compare_conditions();
    }

    fn compare_variable(&self, was: Address<'a>, now: &Declaration<'a>) {
        let (old, new) = (self.old.root(), self.new.root());
        let new_type = new.type_of(now.address);
        let old_type = if self.prover.gains_type(was.name) { new_type.clone() } else { old.type_of(was) };
        let shown = |value: &Option<Value>| match value {
            Some(value) if old.index.is_secret(was) || new.index.is_secret(now.address) => {
                value.sensitive().to_string()
            }
            Some(value) => value.to_string(),
            None => "nothing".to_owned(),
        };
        let expect = |name: &str, ours: Option<Value>, theirs: Option<Value>| {
            if ours != theirs {
                self.report(
                    now.address,
                    Some(name),
                    self.site_in(now, Some(name)),
                    Cause::Setting { old: shown(&ours), new: shown(&theirs) },
                );
            }
        };
        let is_retyped = !old_type.meets(&new_type) && old_type != new_type;
        let is_told_as_type =
            |default: &Value| is_retyped && new.setting(now.address, "default").as_ref() == Some(default);
        if let Some(default) = old.setting(was, "default").filter(|default| !is_told_as_type(default)) {
            expect(
                "default",
                Some(default.convert(&old_type)),
                new.setting(now.address, "default").map(|default| default.convert(&new_type)),
            );
        }
        for (flag, usual) in [("nullable", true), ("ephemeral", false)] {
            let of = |frame: &'a Frame<'a>, address| Some(frame.setting(address, flag).unwrap_or(Value::bool(usual)));
            expect(flag, of(old, was), of(new, now.address));
        }
        // `any` makes code of the text of a `-var`, which is a string to a variable with no type.
        let is_reread = old_type == Type::Any
            && new_type == Type::Any
            && old.runs_at_home()
            && old.argument(was, "type").is_some() != new.argument(now.address, "type").is_some();
        if is_retyped || is_reread {
            let written = |frame: &Frame<'a>, address| {
                frame.argument(address, "type").map_or("not given".to_owned(), |(file, kind)| {
                    file.without_comments(kind.span).split_whitespace().collect::<Vec<_>>().join(" ")
                })
            };
            self.report(
                now.address,
                Some("type"),
                self.site_in(now, Some("type")),
                Cause::between(written(old, was), written(new, now.address)),
            );
        }
    }

    /// Its default is what it has only if nothing sets it. A caller that does is judged by itself.
    fn check_new_variable(&self, variable: &Declaration<'a>) {
        let (model, new) = (self.prover.after, self.new.root());
        let default = new.inputs.get(variable.address.name);
        let mut runs = model.users(model.home()).all.iter().filter(|user| user.call.is_none() && user.way != Way::Test);
        let differs = |user: &User<'a>| {
            self.new
                .evaluator
                .scenarios_of(model.home(), user)
                .iter()
                .any(|scenario| scenario.frame.inputs.get(variable.address.name) != default)
        };
        if default.is_none() || runs.any(differs) {
            let cause = Cause::between("no variable", "one that has to be set, or is");
            self.report(variable.address, None, self.site_in(variable, None), cause);
        }
    }

    /// Every run that the repository shows must have left it at its default. A caller is judged by itself.
    fn check_unset(&self, variable: &Declaration<'a>) {
        let (model, name) = (self.prover.before, variable.address.name);
        let runs = model.users(model.home()).all.iter().filter(|user| user.call.is_none());
        let default = self.old.root().setting(variable.address, "default");
        let mut scenarios = runs.flat_map(|user| self.old.evaluator.scenarios_of(model.home(), user));
        // What is not known lies outside the repository.
        let differs = |given: &Value| given.is_known() && Some(given) != default.as_ref();
        if let Some(run) = scenarios.find(|scenario| scenario.frame.inputs.get(name).is_some_and(differs)) {
            self.report(variable.address, None, self.site_in(variable, None), Cause::Given { run: run.label });
        }
    }

    /// What variables files, tests and Terragrunt give the variables.
    fn compare_given_values(&self) {
        let (question, exceptions) = (self.prover.question, self.prover.exceptions());
        let is_renamed =
            exceptions.iter().any(|exception| matches!(exception, Exception::Renamed { kind: Kind::Variable, .. }));
        let sets_values = |kind| {
            matches!(kind, FileKind::Variables | FileKind::Orchestration)
                || (kind == FileKind::Test && question.is_strict)
        };
        if !is_renamed && !question.changed.iter().any(|path| sets_values(paths::kind(path))) {
            return;
        }
        let runs = |side: &Side<'a>| -> Vec<_> {
            let (model, counts) = (side.evaluator.model, |user: &&User| {
                user.call.is_none() && (user.way != Way::Test || question.is_strict)
            });
            model
                .users(model.home())
                .all
                .iter()
                .filter(counts)
                .flat_map(|user| side.evaluator.scenarios_of(model.home(), user))
                .collect()
        };
        let (old_runs, new_runs) = (runs(&self.old), runs(&self.new));
        // A variables file may have been renamed.
        let heirs: Vec<_> = new_runs.iter().filter(|new| old_runs.iter().all(|old| old.label != new.label)).collect();
        for old in &old_runs {
            let new = new_runs.iter().find(|new| new.label == old.label);
            let heir = new.is_none().then(|| heir_of(old, &heirs)).flatten();
            for variable in of_kind(old.frame, Kind::Variable) {
                let address =
                    Address { name: self.prover.new_name(Kind::Variable, variable.address.name), ..variable.address };
                let is_stored = exceptions.contains(&Exception::Stored(address.name.to_owned()));
                let is_free = self.prover.may_change(address.name)
                    || (is_stored && old.way != Way::Alone)
                    || (address != variable.address && old.way == Way::Shell);
                let Some(now) = self.new.root().declaration(address).filter(|_| !is_free) else { continue };
                if self.prover.touched.is_some() {
                    // A value of another type is judged by what the module makes of it.
                    let is_retyped = old.frame.type_of(address) != self.new.root().type_of(address);
                    let is_kept =
                        |new: &Scenario<'a>| is_retyped || new.frame.value(address) == old.frame.value(address);
                    let (was_set, run) = (old.frame.inputs.contains_key(address.name), old.label.clone());
                    let cause = match new {
                        Some(new) if was_set && new.frame.inputs.contains_key(address.name) => {
                            (!is_kept(new)).then_some(Cause::Given { run })
                        }
                        // A new default counts only where the variable was left out, which it could not be.
                        Some(new) => ((was_set || new.sources.contains_key(address.name)) && !is_kept(new))
                            .then_some(Cause::MayBeGiven { run }),
                        None => (heir.into_iter().chain([old]).any(|run| run.sources.contains_key(address.name))
                            && !heir.is_some_and(is_kept))
                        .then_some(Cause::MayBeGiven { run }),
                    };
                    cause.into_iter().for_each(|cause| self.report(address, None, self.site_in(&now, None), cause));
                    continue;
                }
                let is_same = match new {
                    Some(new) if is_stored => question.shell.variable(address.name).is_some_and(|text| {
                        new.frame.read_input(address, text).convert(&new.frame.type_of(address))
                            == *new.frame.value(address).unmarked()
                    }),
                    _ if !old.frame.inputs.contains_key(variable.address.name) => true,
                    Some(new) => new.frame.value(address) == old.frame.value(variable.address),
                    None => address == variable.address || !old.sources.contains_key(variable.address.name),
                };
                if !is_same {
                    self.report(address, None, self.site_in(&now, None), Cause::Given { run: old.label.clone() });
                }
            }
        }
    }

    /// Validations, preconditions of outputs and assertions, wherever in the tree of modules they are.
    fn compare_conditions(&self) {
        let [mut old, mut new] = [&self.old, &self.new].map(|side| self.conditions(side));
        if self.prover.touched.is_some() {
            let [gone, added] = [[&self.old, &self.new], [&self.new, &self.old]].map(own_validations);
            // A variable that is renamed keeps its validations under the new name.
            for (conditions, ours, theirs) in [(&mut old, &gone, &added), (&mut new, &added, &gone)] {
                let is_renamed = |owner: &str| {
                    ours.iter().any(|(name, rules)| name == owner && theirs.iter().any(|(_, other)| other == rules))
                };
                conditions.retain(|(_, owner, ..)| !is_renamed(owner));
            }
        }
        let always = Value::bool(true);
        for (ours, theirs, is_new) in [(&old, &new, false), (&new, &old, true)] {
            let known: HashSet<_> = theirs.iter().map(|(condition, ..)| condition).collect();
            let is_kept = |condition: &Value| {
                known.contains(condition)
                    || known.iter().take(100).any(|other| Comparison::exact().equal(other, condition, &always).is_ok())
            };
            for (_, owner, file, block) in
                ours.iter().filter(|(condition, ..)| !self.has_enough() && !is_kept(condition))
            {
                self.report(owner, None, self.site(file, block.header()), Cause::Condition { is_new });
            }
        }
    }

    pub fn conditions(&self, side: &Side<'a>) -> Vec<(Value, String, &'a File, &'a Block<'a>)> {
        let mut found = Vec::new();
        for &frame in &side.frames {
            let exceptions = self.prover.question.exceptions.at(&frame.index.module.folder);
            for (file, top) in frame.blocks().filter(|(_, block)| matches!(block.kind, "variable" | "output" | "check"))
            {
                let name = top.label(0).unwrap_or_default();
                let variable = Address::untyped(Kind::Variable, name);
                let frees = |exception: &Exception| match exception {
                    Exception::Variable(free) | Exception::Selector { variable: free, .. } => free == name,
                    Exception::Unset(gone) => {
                        gone == name && frame.index.references_from(variable).iter().all(|read| read.target == variable)
                    }
                    _ => false,
                };
                if top.kind == "variable" && exceptions.iter().any(frees) {
                    continue;
                }
                for (block, condition) in
                    top.body.blocks().filter_map(|block| Some((block, block.body.value("condition")?)))
                {
                    let holds = frame.when.not().or(frame.evaluate(file, condition).unmarked());
                    let owner = Address::of_block(top, file.text())
                        .map_or_else(|| format!("check.{name}"), |address| address.to_string());
                    found.extend((!holds.is_true()).then_some((holds, owner, file, block)));
                }
            }
        }
        found
    }

    pub fn compare_outputs(&self) {
        let (old, new) = (self.old.root(), self.new.root());
        for output in self.old.compared(old).filter(|declared| declared.address.kind == Kind::Output) {
            let address = Address { name: self.prover.new_name(Kind::Output, output.address.name), ..output.address };
            let Some(now) = new.declaration(address) else {
                self.report(output.address, None, self.site_in(&output, None), Cause::OutputGone);
                continue;
            };
            for flag in ["sensitive", "ephemeral"] {
                let (ours, theirs) = (old.has_flag(output.address, flag), new.has_flag(address, flag));
                if ours != theirs {
                    self.report(
                        address,
                        Some(flag),
                        self.site_in(&now, Some(flag)),
                        Cause::Setting { old: ours.to_string(), new: theirs.to_string() },
                    );
                }
            }
            let value = |frame: &'a Frame<'a>, address| {
                let value = frame.value(address);
                Value::body([(
                    "value",
                    if frame.has_flag(address, "sensitive") { value.revealed().sensitive() } else { value },
                )])
            };
            self.expect_equal(
                &Comparison::exact(),
                [&value(old, output.address), &value(new, address), &Value::bool(true)],
                |mismatch| {
                    self.report(
                        address,
                        mismatch.argument().as_deref(),
                        self.site_in(&now, Some("value")),
                        mismatch.cause(),
                    );
                },
            );
        }
    }
}

/// The run that a variables file has become: one whose file has its name, or else the most alike.
fn heir_of<'s, 'a>(old: &Scenario<'a>, heirs: &[&'s Scenario<'a>]) -> Option<&'s Scenario<'a>> {
    heirs.iter().copied().max_by_key(|heir| {
        let kept = old.frame.inputs.iter().filter(|(name, value)| heir.frame.inputs.get(*name) == Some(value));
        (heir.label.rsplit('/').next() == old.label.rsplit('/').next(), kept.count())
    })
}

/// The variables that only the first side has, each with its validations in terms of any one input.
fn own_validations<'a>([side, other]: [&Side<'a>; 2]) -> Vec<(String, Value)> {
    let own =
        of_kind(side.root(), Kind::Variable).filter(|variable| other.root().declaration(variable.address).is_none());
    let validations = own.map(|variable| {
        let inputs = Inputs::from_iter([(variable.address.name, Value::symbol("var.(renamed)"))]);
        let frame = side.evaluator.root(side.root().index, inputs);
        let conditions = variable.block.body.blocks().filter_map(|block| block.body.value("condition"));
        (
            variable.address.to_string(),
            Value::tuple(conditions.map(|condition| frame.evaluate(variable.file, condition))),
        )
    });
    validations.collect()
}
