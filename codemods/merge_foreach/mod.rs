//! Merges sibling blocks into one `for_each` block.
//!
//! `request`, `unasked` and `candidates` choose groups. `screen`, `admission`, `settings` and `hazards`
//! decline what is not safe, `table` finds what varies, `names` or `tidy` names the result, `layout`
//! writes it and `render` makes the edits. A group and its followers make one `batch`.

mod admission;
mod argument;
mod batch;
mod candidates;
mod collapse;
mod collection;
mod command;
mod comments;
mod copies;
mod depends_on;
mod draft;
mod followers;
mod group;
mod hazards;
mod layout;
mod member;
mod merge;
mod names;
mod neighbours;
mod nested;
mod notes;
mod options;
mod parts;
mod planner;
mod render;
mod request;
mod round;
mod screen;
mod settings;
mod siblings;
mod slots;
mod surround;
mod table;
mod taste;
mod tidy;
mod unasked;
mod values;
mod variation;
mod words;
mod written;

pub(crate) use options::{MergeForeach, NAME, Selection};

use std::cell::{LazyCell, OnceCell};

use foldhash::HashSet;

use crate::edit::{Codemod, Context, Cycles, Pattern, Plan, Route};
use crate::model::Index;
use crate::syntax::Module;
use crate::workspace::Workspace;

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
        DEPENDS_ON_JOINED = "depends-on-joined",
        UNKNOWN_CALLERS = "unknown-callers",
        UNREAD_MODULE = "unread-module",
        WIDER_TARGETS = "wider-targets";
    Suggestion:
        SUGGESTION = "suggestion";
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
            Selection::Runs => module.files().any(neighbours::are_in),
            Selection::All => siblings::has_siblings(module),
            Selection::Members(_) | Selection::Only(_) => true,
        }
    }

    fn may_apply_in(&self, workspace: &Workspace, module: &Module) -> bool {
        let mut copies = LazyCell::new(|| copies::Copies::new(workspace, module));
        !matches!(self.selection, Selection::Runs)
            || module.files().any(|file| neighbours::are_in(file) && !copies.fill(file))
    }

    fn plan(&self, context: &Context) -> Plan {
        let mut plan = Plan::default();
        // A later round starts from code that has passed this, and then a proof.
        if context.environment.rewritten.is_empty()
            && let Err(duplicate) = context.check_addresses()
        {
            plan.findings.push(duplicate);
            return plan;
        }
        let mut cycles = Cycles::new(context);
        let planner = planner::Planner { options: self, context, cycles: &cycles, habits: OnceCell::new() };
        let findings = &mut plan.findings;
        let mut batches = match &self.selection {
            Selection::Runs => planner.unasked(findings, &mut plan.fruitless),
            Selection::All => planner.batches(planner.all(findings)),
            _ if self.with_followers => planner.with_all_followers(planner.named(findings), findings),
            Selection::Members(_) | Selection::Only(_) => planner.batches(planner.named(findings)),
        };
        if self.is_command && context.environment.wants_hint {
            planner.add_hint(&mut batches);
        }
        let (mut names, notes) = (HashSet::default(), notes::Notes::new(context));
        let mentions = LazyCell::new(|| tidy::Mentions::new(context));
        for mut batch in batches {
            tidy::share_table(context.index, &mut batch);
            // What clashes with an earlier merge of this round is judged again in the next.
            let clashes = |merge: &merge::Merge<'_>| merge.new_names().any(|name| names.contains(&name));
            let groups: Vec<_> = batch.merges.iter().map(merge::Merge::addresses).collect();
            let is_first = plan.rewrites.is_empty();
            if batch.merges.iter().any(clashes)
                || (!is_first && groups.iter().any(|group| matches!(cycles.route(group), Route::Through(_))))
            {
                continue;
            }
            let leaders = groups.iter().flat_map(|group| group.iter().map(|&member| (member, group[0]))).collect();
            for (merge, group) in batch.merges.iter_mut().zip(&groups) {
                cycles.join(group);
                names.extend(merge.new_names());
                let notes = notes.about(merge, &leaders);
                merge.rewrite.findings.extend(notes);
            }
            let stale = batch.merges.iter().filter(|_| self.tidy).flat_map(|merge| mentions.of(merge)).collect();
            let Some(mut rewrite) = batch.into_rewrite() else { continue };
            tidy::update_comments(context, &mut rewrite, stale);

            plan.rewrites.push(rewrite);
        }
        plan
    }

    fn looks_for(&self) -> &'static str {
        match self.selection {
            Selection::Runs => {
                "blocks of one type that stand together and get shorter as one; --all takes any that are safe"
            }
            _ => "two or more blocks of one type in one module",
        }
    }
}
