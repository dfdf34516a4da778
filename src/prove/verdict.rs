//! What the prover finds.

use std::fmt;

use crate::model::Site;

pub(crate) enum Verdict {
    Same(Proof),
    /// At least one difference is certain.
    Differs(Vec<Difference>),
    Unknown(Vec<Difference>),
}

#[derive(Default)]
pub(crate) struct Proof {
    /// Each instance that changes its address, from and to.
    pub moves: Vec<(String, String)>,
    pub assumptions: Vec<Assumption>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Assumption {
    /// The module is run only in these ways.
    KnownValues(Vec<String>),
    /// What is written into a string of a JSON text holds no quote and no backslash.
    PlainTextInJson,
    /// Every state has been through the `moved`, `import` and `removed` blocks that are deleted.
    AppliedHistory,
    /// The reader waits for a block that has gained instances, or for one further upstream, and it
    /// does no harm that a change to that defers the read.
    WiderWait { reader: String, block: String },
}

#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub address: String,
    /// The way into the block, such as `ingress[0].from_port`.
    pub argument: Option<String>,
    /// In the new code, unless the thing is gone.
    pub site: Option<Site>,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Destroyed,
    Created,
    /// It is gone, and an equal object is made at one of these addresses.
    Recreated {
        candidates: Vec<String>,
        is_only_pairing: bool,
    },
    /// It is gone, and the one new object of its type is not equal to it.
    Succeeded {
        by: String,
    },
    /// An argument may be a path to this file, which has changed.
    ChangedFile(String),
    /// A file of Terragrunt or of a Stack has changed in more than its inputs.
    Orchestration,
    UnreadCallee,
    /// A variables file is gone, or sets what it did not.
    MayBeGiven {
        run: String,
    },
    /// It is moved as a whole to where the state holds something, and the engines skip such a move.
    PlaceTaken {
        to: String,
    },
    /// It fails where the variables keep their defaults, and nothing did before.
    FailsAtDefaults,
    /// Whether an instance exists, or which keys a block has, may have changed.
    Instances,
    /// Both are shown as [`crate::eval::Value`] shows them.
    Value {
        old: String,
        new: String,
    },
    /// Two expressions differ, and their values may or may not.
    Expression {
        old: String,
        new: String,
        /// Whether just one of them is `null`, or gives a `null` to `&&` or `||`.
        hinges_on_null: bool,
    },
    /// The value stays, and is marked as sensitive on one side only.
    Sensitivity,
    /// It holds for any input of the right form, and not for what this run gives.
    KnownValue {
        run: String,
    },
    /// Two expressions differ, and so do their values in this run.
    ValueInRun {
        old: String,
        new: String,
        run: String,
    },
    /// It is gone, and a `removed` block keeps it from being destroyed.
    Forgotten,
    /// This run gives a variable another value.
    Given {
        run: String,
    },
    /// A variable's or an output's declaration, a provider's, or the module's own settings.
    Setting {
        old: String,
        new: String,
    },
    OutputGone,
    /// A validation, a condition or an assertion is on one side only.
    Condition {
        is_new: bool,
    },
    /// It is now evaluated for inputs for which it was not, and may fail for those.
    Eager,
    /// Two calls of a function such as `uuid()` have become one, or one two.
    SharedResult,
    /// A data source whose value goes nowhere is read with arguments that none had before.
    OtherRead,
    /// A repair changes more than it says.
    BeyondRepair,
    Cycle(Vec<String>),
    LostDependency {
        on: String,
    },
    CreateBeforeDestroy {
        is_gained: bool,
    },
    /// A data source waits for something more, or for something less.
    Deferral {
        on: String,
        is_gained: bool,
    },
    Broken(Fault),
    /// A test, a mock or a query means something else.
    Test,
    /// An `import`, `moved` or `removed` block leads somewhere else.
    History,
    LostComment(String),
    TooLarge,
}

/// Why an engine would refuse the new code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fault {
    DanglingReference,
    DuplicateAddress,
    AlwaysFails,
    UnknownInput,
    MissingInput,
    UnknownBlock,
    ExposedSecret,
    AmbiguousMove,
    MovedStillExists,
    ConstantCondition,
    RepeatedCallWithProvider,
    DestroyTimeReference,
    /// `each` or `count` stands in a block that has no such argument.
    NotRepeated,
    MissingArgument,
    ComputedDependency,
    /// Only the provider knows whether the attribute exists, and `try` does not catch it if not.
    UncheckedAttribute,
    /// Whether it is inherited is up to each caller.
    InheritedProvider,
    CyclicMoves,
    DanglingImport,
    ImportInCallee,
    InvalidAddress,
    NotConstant,
    /// A source, a version or a backend's setting is computed, which only some releases allow.
    ComputedEarly,
    InvalidType,
    UnknownArgument,
    InvalidName,
    InvalidDefault,
    NothingToOverride,
    CountAndForEach,
    VersionOfLocalCall,
    TriggerIsNoResource,
    UndeclaredAlias,
    AliasNotPassed,
    UnmarkedEphemeral,
    StoredEphemeral,
}

impl Verdict {
    pub(super) fn of(differences: Vec<Difference>) -> Verdict {
        match differences.iter().any(|difference| difference.cause.is_certain()) {
            true => Verdict::Differs(differences),
            false => Verdict::Unknown(differences),
        }
    }

    /// Both must hold.
    pub(super) fn and(self, other: Verdict) -> Verdict {
        match (self, other) {
            (Verdict::Same(mut proof), Verdict::Same(more)) => {
                proof.add(more);
                Verdict::Same(proof)
            }
            (Verdict::Same(_), other) | (other, _) => other,
        }
    }

    pub fn differences(&self) -> &[Difference] {
        if let Verdict::Differs(differences) | Verdict::Unknown(differences) = self { differences } else { &[] }
    }

    /// The certain ones first. Empty if the module is the same.
    pub fn into_differences(self) -> Vec<Difference> {
        let (Verdict::Differs(mut differences) | Verdict::Unknown(mut differences)) = self else { return Vec::new() };
        differences.sort_by_key(|difference| !difference.cause.is_certain());
        differences
    }
}

impl Proof {
    pub(super) fn add(&mut self, more: Proof) {
        self.moves.extend(more.moves);
        self.moves.sort();
        self.moves.dedup();
        more.assumptions.into_iter().for_each(|assumption| self.assume(assumption));
    }

    pub(super) fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }
}

impl Cause {
    /// For two things that are no values.
    pub(super) fn between(old: impl Into<String>, new: impl Into<String>) -> Cause {
        Cause::Expression { old: old.into(), new: new.into(), hinges_on_null: false }
    }

    pub fn is_certain(&self) -> bool {
        !matches!(
            self,
            Cause::Instances
                | Cause::Expression { .. }
                | Cause::OtherRead
                | Cause::Eager
                | Cause::TooLarge
                | Cause::ChangedFile(_)
                | Cause::Orchestration
                | Cause::UnreadCallee
                | Cause::MayBeGiven { .. }
                | Cause::Broken(Fault::UncheckedAttribute | Fault::InheritedProvider | Fault::ComputedEarly)
        )
    }

    /// Whether it may go away once more is known of the values.
    pub(super) fn is_about_values(&self) -> bool {
        matches!(
            self,
            Cause::Destroyed
                | Cause::Forgotten
                | Cause::PlaceTaken { .. }
                | Cause::Created
                | Cause::Instances
                | Cause::Value { .. }
                | Cause::Expression { .. }
                | Cause::Eager
                | Cause::ChangedFile(_)
                | Cause::OtherRead
                | Cause::Test
                | Cause::History
        )
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let address = &self.address;
        let subject =
            self.argument.as_ref().map_or_else(|| address.clone(), |argument| format!("`{argument}` of {address}"));
        match &self.cause {
            Cause::Destroyed => write!(out, "{address} would be destroyed"),
            Cause::Forgotten => write!(out, "{address} would be removed from the state"),
            Cause::ValueInRun { old, new, run } => {
                write!(out, "{subject} changes from {old} to {new}, which differ with the values of {run}")
            }
            Cause::PlaceTaken { to } => write!(
                out,
                "{address} would not move, since {to} exists already: write a `moved` block for each thing in it"
            ),
            Cause::FailsAtDefaults => write!(out, "{subject} would fail where variables are left at their defaults"),
            Cause::Created => write!(out, "{address} would be created"),
            Cause::Recreated { candidates, is_only_pairing } => {
                write!(out, "{address} would be destroyed and created again as {}", candidates.join(" or "))?;
                out.write_str(if *is_only_pairing {
                    ": its `moved` block is missing"
                } else {
                    ": write the `moved` block that you mean"
                })
            }
            Cause::Succeeded { by } => write!(
                out,
                "{address} would be destroyed; if it is now {by}, which is not equal to it, add a `moved` block"
            ),
            Cause::ChangedFile(file) => write!(out, "{subject} may lead to {file}, which has changed"),
            Cause::Orchestration => write!(out, "{address} has changed, and it decides how a module is run"),
            Cause::UnreadCallee => {
                write!(out, "{address} calls a module that may have changed, and that cannot be read")
            }
            Cause::MayBeGiven { run } => write!(out, "{address} may get another value than it did in {run}"),
            Cause::Instances => write!(out, "{address} may not have the same instances"),
            Cause::Value { old, new } | Cause::Setting { old, new } => {
                write!(out, "{subject} changes from {old} to {new}")
            }
            Cause::Expression { old, new, .. } => {
                write!(out, "{subject} was {old} and is {new}, which may not be equal")
            }
            Cause::Sensitivity => write!(out, "{subject} would gain or lose a sensitive mark"),
            Cause::KnownValue { run } => write!(out, "{subject} would change with the values of {run}"),
            Cause::Given { run } => write!(out, "{address} gets another value in {run}"),
            Cause::OutputGone => write!(out, "{address} is gone, and its readers would fail"),
            Cause::Condition { is_new: true } => {
                write!(out, "{address} has a new condition, which may refuse what was accepted")
            }
            Cause::Condition { is_new: false } => write!(out, "{address} loses a condition"),
            Cause::Eager => write!(out, "{subject} would be evaluated where it was not before, and may fail there"),
            Cause::SharedResult => {
                write!(out, "{address} would share the result of a call such as `uuid()` in another way")
            }
            Cause::OtherRead => write!(out, "{address} may read something that was not read before"),
            Cause::BeyondRepair => write!(out, "{subject} changes in more than what the repair is about"),
            Cause::Cycle(members) => write!(out, "there would be a dependency cycle through {}", members.join(", ")),
            Cause::LostDependency { on } => write!(out, "{address} would no longer wait for {on}"),
            Cause::CreateBeforeDestroy { is_gained } => {
                let change = if *is_gained { "would inherit" } else { "would no longer inherit" };
                write!(out, "{address} {change} `create_before_destroy`, and no plan would show it")
            }
            Cause::Deferral { on, is_gained: true } => {
                write!(out, "a change to {on} would defer the data that {address} reads until apply")
            }
            Cause::Deferral { on, is_gained: false } => {
                write!(out, "{address} would read its data without waiting for {on}")
            }
            Cause::Broken(fault) => write!(out, "{subject} {}", fault.phrase()),
            Cause::Test => write!(out, "{address} would test something else"),
            Cause::History => {
                write!(out, "the `import`, `moved` or `removed` block about {address} would lead somewhere else")
            }
            Cause::LostComment(words) => write!(out, "the comment \"{words}\" is lost"),
            Cause::TooLarge => write!(out, "{address} is too large to evaluate"),
        }
    }
}

impl Fault {
    fn phrase(self) -> &'static str {
        match self {
            Fault::DanglingReference => "is referred to, and not declared",
            Fault::DuplicateAddress => "is declared twice",
            Fault::AlwaysFails => "cannot be evaluated",
            Fault::CyclicMoves => {
                "has `moved` blocks of which each must come before the other: move the whole first, and then its part at the new address"
            }
            Fault::DanglingImport => "is the target of an `import` block, and does not exist",
            Fault::ImportInCallee => "stands in a called module, and belongs in the root module",
            Fault::InvalidAddress => "needs plain addresses of one kind, with no computed key",
            Fault::NotConstant => "must be a constant, with no reference and no function",
            Fault::ComputedEarly => "is computed, which not every release of the engines allows there",
            Fault::InvalidType => "is no type",
            Fault::UnknownArgument => "is not allowed there by both engines",
            Fault::InvalidName => "has a name that the engines do not allow",
            Fault::InvalidDefault => "has a default that its `type` or `nullable` does not allow",
            Fault::NothingToOverride => "stands in an override file, and has no block to override",
            Fault::CountAndForEach => "has both `count` and `for_each`",
            Fault::VersionOfLocalCall => "has a `version`, which a local module cannot have",
            Fault::TriggerIsNoResource => "has something other than a resource in its `replace_triggered_by`",
            Fault::UndeclaredAlias => "is used, and is in no `provider` block and no `configuration_aliases`",
            Fault::AliasNotPassed => "is required by the called module, and is not in the call's `providers`",
            Fault::UnmarkedEphemeral => "gets an ephemeral value, and lacks `ephemeral = true`",
            Fault::StoredEphemeral => "is ephemeral, and is used in an argument that is stored",
            Fault::NotRepeated => "reads `each` or `count`, and has no `for_each` or `count` to match",
            Fault::MissingArgument => "lacks a `value`, a `condition` or an `error_message` that it must have",
            Fault::ComputedDependency => "has something other than an address in its `depends_on`",
            Fault::MissingInput => "has no default, and a call gives it no value",
            Fault::UnknownInput => "is no variable of the called module",
            Fault::UnknownBlock => "cannot stand at the top of a file",
            Fault::ExposedSecret => "has a sensitive value, and is not marked as sensitive",
            Fault::AmbiguousMove => "has two `moved` blocks that disagree",
            Fault::MovedStillExists => "is moved or removed, and still declared",
            Fault::ConstantCondition => "would have a condition that refers to nothing, which the engines reject",
            Fault::RepeatedCallWithProvider => {
                "configures a provider of its own, so it cannot take `count`, `for_each` or `depends_on`"
            }
            Fault::DestroyTimeReference => {
                "would have a destroy-time provisioner that reads more than `self` and its own key"
            }
            Fault::InheritedProvider => {
                "would be passed on by a module that may only inherit it, which the engines refuse"
            }
            Fault::UncheckedAttribute => "would be named where `try` no longer catches a missing attribute",
        }
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Assumption::KnownValues(runs) => {
                let rest = runs.len().checked_sub(8).filter(|rest| *rest > 0).map(|rest| format!("; and {rest} more"));
                let runs = runs[..runs.len().min(8)].join("; ").replace("its own run", "a run with no `-var-file`");
                write!(out, "the module gets only the values in the repository: {runs}{}", rest.unwrap_or_default())
            }
            Assumption::PlainTextInJson => {
                out.write_str("what is interpolated into JSON text holds no quote or backslash")
            }
            Assumption::AppliedHistory => out
                .write_str("every state has been through the `moved`, `import` and `removed` blocks that are deleted"),
            Assumption::WiderWait { reader, block } => {
                write!(out, "it does no harm that a change to any instance of {block} now defers the read of {reader}")
            }
        }
    }
}
