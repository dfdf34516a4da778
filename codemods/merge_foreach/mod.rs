//! Merges sibling blocks into one `for_each` block.
//!
//! `request` and `candidates` choose groups. `member`, `settings` and `hazards` decline what is not
//! safe, `table` finds what varies, and `render` writes the result.

mod argument;
mod candidates;
mod collection;
mod command;
mod comments;
mod depends_on;
mod group;
mod hazards;
mod member;
mod names;
mod nested;
mod notes;
mod render;
mod request;
mod settings;
mod surround;
mod table;
mod taste;
mod values;

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::edit::{Codemod, Context, Cycles, Pattern, Plan, Route};
use crate::model::{Address, Index};
use crate::syntax::{FileName, Module};
use render::Merge;

pub(crate) const NAME: &str = "merge-foreach";

crate::edit::codes! {
    Declined:
        CONDITION_DIFFERS = "condition-differs",
        COUNT_DIFFERS = "count-differs",
        DEPENDS_ON_DIFFERS = "depends-on-differs",
        DESTROY_PROVISIONER_DIFFERS = "destroy-provisioner-differs",
        DYNAMIC_BLOCK_DIFFERS = "dynamic-block-differs",
        EARLY_INPUT_DIFFERS = "early-input-differs",
        HAS_COUNT = "has-count",
        KEYS_MISMATCH = "keys-mismatch",
        LIFECYCLE_DIFFERS = "lifecycle-differs",
        LIFECYCLE_ENABLED = "lifecycle-enabled",
        MODULE_HAS_PROVIDER = "module-has-provider",
        NESTED_BLOCK_DIFFERS = "nested-block-differs",
        NOT_SIBLINGS = "not-siblings",
        OMITTED_INPUT = "omitted-input",
        PROVIDER_DIFFERS = "provider-differs",
        PROVISIONER_DIFFERS = "provisioner-differs",
        SENSITIVE_CONDITION = "sensitive-condition",
        SOURCE_DIFFERS = "source-differs",
        SUPPRESSION_DIFFERS = "suppression-differs",
        SWITCHED_TRIGGER = "switched-trigger";
    Caveat:
        DEFERRED_READ = "deferred-read",
        DEPENDS_ON_JOINED = "depends-on-joined",
        UNKNOWN_CALLERS = "unknown-callers",
        UNREAD_MODULE = "unread-module",
        WIDER_TARGETS = "wider-targets";
    Suggestion:
        SUGGESTION = "suggestion";
}

pub(crate) struct MergeForeach {
    pub selection: Selection,
    pub name: Option<String>,
    /// In the order of the named members.
    pub keys: Vec<String>,
    pub short_keys: bool,
    pub moved_file: Option<FileName>,
}

pub(crate) enum Selection {
    /// The runs of adjacent blocks that a reviewer would welcome as one.
    Runs,
    /// Every group that is safe.
    All,
    /// One group for each list.
    Members(Vec<Vec<Pattern>>),
    /// One group for each type among the addresses.
    Only(Vec<Pattern>),
}

impl Codemod for MergeForeach {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        match &self.selection {
            Selection::Members(groups) => groups.iter().flatten().collect(),
            Selection::Only(addresses) => addresses.iter().collect(),
            Selection::Runs | Selection::All => Vec::new(),
        }
    }

    fn has(&self, index: &Index, named: &Pattern) -> bool {
        request::has(self, index, named)
    }

    fn caution(&self) -> Option<&'static str> {
        matches!(self.selection, Selection::All)
            .then_some("--all may have merged blocks with unrelated roles. To choose, use --only or -i.")
    }

    fn may_apply(&self, module: &Module) -> bool {
        match self.selection {
            Selection::Runs => candidates::has_neighbours(module),
            Selection::All => candidates::has_siblings(module),
            Selection::Members(_) | Selection::Only(_) => true,
        }
    }

    fn plan(&self, context: &Context) -> Plan {
        let mut plan = Plan::default();
        if let Err(duplicate) = context.check_addresses() {
            plan.findings.push(duplicate);
            return plan;
        }
        let mut cycles = Cycles::new(context);
        let planner = group::Planner { options: self, context, cycles: &cycles };
        let merges = match &self.selection {
            Selection::Runs => planner.runs(&mut plan.findings),
            Selection::All => planner.all(&mut plan.findings),
            Selection::Members(_) | Selection::Only(_) => planner.named(&mut plan.findings),
        };
        let (mut names, notes) = (HashSet::new(), notes::Notes::new(context));
        for mut merge in parents_first(context.index, merges) {
            // What clashes with an earlier merge of this round is judged again in the next.
            let is_free = merge.new_names.iter().all(|name| !names.contains(name));
            if is_free && !matches!(cycles.route(&merge.members), Route::Through(_)) {
                cycles.join(&merge.members);
                names.extend(std::mem::take(&mut merge.new_names));
                merge.rewrite.findings.extend(notes.about(&merge));
                plan.rewrites.push(merge.rewrite);
            }
        }
        plan
    }

    fn looks_for(&self) -> &'static str {
        match self.selection {
            Selection::Runs => {
                "blocks of one type that stand next to each other; --all also takes those that stand apart"
            }
            _ => "two or more blocks of one type in one module",
        }
    }
}

/// Holds back a group that reads another whose members have the same names. Once that parent is
/// merged, the follower can say `parent[each.key]`.
fn parents_first<'a>(index: &Index<'a>, mut merges: Vec<Merge<'a>>) -> Vec<Merge<'a>> {
    let names: Vec<BTreeSet<_>> = merges.iter().map(|merge| merge.members.iter().map(|it| it.name).collect()).collect();
    let groups =
        merges.iter().enumerate().flat_map(|(at, merge)| merge.members.iter().map(move |&member| (member, at)));
    let groups: HashMap<Address, usize> = groups.collect();
    let follows = |(at, merge): (usize, &Merge<'a>)| {
        let read = merge.members.iter().flat_map(|&member| index.references_from(member));
        let parents: HashSet<_> =
            read.filter_map(|it| groups.get(&it.target)).filter(|&&parent| parent != at).collect();
        parents.into_iter().any(|&parent| names[parent] == names[at])
    };
    let waits: Vec<_> = merges.iter().enumerate().map(follows).collect();
    if waits.iter().all(|&waits| waits) {
        merges.truncate(1);
        return merges;
    }
    merges.into_iter().zip(waits).filter(|(_, waits)| !waits).map(|(merge, _)| merge).collect()
}
