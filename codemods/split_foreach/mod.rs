//! Turns the instances of a `for_each` block into blocks of their own.

mod checks;
mod command;
mod options;
mod render;

pub(crate) use options::SplitForeach;

use foldhash::HashSet;

use crate::edit::{Codemod, Context, Pattern, Plan};
use crate::model::{Address, Declaration, Index, Target, Usage};
use crate::syntax::Module;

pub(crate) const NAME: &str = "split-foreach";

crate::edit::codes! {
    Declined: SHARED_COLLECTION = "shared-collection", UNKNOWN_KEY = "unknown-key";
}

impl Codemod for SplitForeach {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.named.iter().collect()
    }

    fn has(&self, index: &Index, named: &Pattern) -> bool {
        // A data block leaves no `moved` behind, so its siblings must do as a sign.
        let siblings = index
            .declarations
            .iter()
            .filter(|declared| !declared.address.kind.has_state() && declared.address.kind.is_repeatable());
        let was_data = siblings
            .filter(|declared| {
                named.as_str().starts_with(&Address { name: "", ..declared.address }.to_string())
                    && declared.value("for_each").is_none()
            })
            .count()
            > 1;
        let moved = index
            .statements
            .iter()
            .filter_map(|statement| statement.from.as_ref().filter(|from| from.is_keyed())?.local());
        was_data
            || index
                .declarations
                .iter()
                .map(|declared| declared.address)
                .chain(moved)
                .any(|address| named.matches(address))
    }

    fn may_apply(&self, module: &Module) -> bool {
        !self.named.is_empty() || module.blocks().any(|(_, block)| block.body.value("for_each").is_some())
    }

    fn plan(&self, context: &Context) -> Plan {
        let blocks = context.chosen(!self.named.is_empty()).filter(|block| self.is_pending(context, block));
        let results: Vec<_> = blocks.map(|block| (block.address, render::split(self, context, block))).collect();
        // A follower goes first, since it can then name each instance of its parent.
        let ready: HashSet<_> =
            results.iter().filter(|(_, result)| result.is_ok()).map(|(address, _)| *address).collect();
        let is_parent = |address| {
            let mut reads = context
                .index
                .references_to(address)
                .filter(|reference| reference.key().is_none() && reference.usage == Usage::Value);
            reads.any(|reference| reference.owner.is_some_and(|owner| owner != address && ready.contains(&owner)))
        };
        let has_follower = ready.iter().any(|&address| !is_parent(address));
        let mut names = HashSet::default();
        let results = results.into_iter().filter(|(address, result)| match result {
            Ok(_) if has_follower && is_parent(*address) => false,
            // Of two blocks that want one name, the second chooses again in the next round.
            Ok(rewrite) => {
                rewrite.summary.moves.iter().all(|other| names.insert(Target::split_at_key(&other.to).0.to_owned()))
            }
            Err(_) => true,
        });
        Plan::of(context, results.map(|(_, result)| result))
    }

    fn looks_for(&self) -> &'static str {
        "`for_each` block at those addresses"
    }
}

impl SplitForeach {
    fn is_pending<'a>(&self, context: &Context<'a>, block: &Declaration<'a>) -> bool {
        let left = context
            .index
            .statements_about(block.address)
            .filter_map(|statement| statement.from.as_ref().filter(|from| from.address == block.address)?.key.as_ref());
        let left: Vec<_> = left.map(ToString::to_string).collect();
        let has_left = |key: &String| {
            left.contains(&crate::model::Key::Text(key.clone()).to_string())
                || !block.address.kind.has_state() && context.is_in_use(Address { name: key, ..block.address })
        };
        match (block.value("for_each"), context.index.collection(block.address)) {
            (None, _) => !self.named.is_empty() && left.is_empty() && block.address.kind.has_state(),
            (_, Some(collection)) if !self.keys.is_empty() => {
                self.keys.iter().any(|key| collection.entries.iter().any(|entry| entry.key == *key) || !has_left(key))
            }
            _ => true,
        }
    }
}
