//! Turns `count` over a list into `for_each` over its items.

mod body;
mod command;
mod items;
mod keys;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use crate::edit::{self, Code, Codemod, Context, Destination, Finding, Pattern, Plan, Relocation, Rewrite, Summary};
use crate::model::{Address, Declaration, Key, Repetition, Target};
use crate::syntax::{Expr, FileName, Module, Step};
use keys::List;

pub(crate) const NAME: &str = "count-to-foreach";

crate::edit::codes! {
    Declined:
        DUPLICATE_ITEM = "duplicate-item",
        LISTS_DISAGREE = "lists-disagree",
        NEEDS_KEY = "needs-key",
        NOT_A_LIST = "not-a-list",
        SENSITIVE_LIST = "sensitive-list",
        UNKNOWN_LIST = "unknown-list";
    Caveat: ASSUMED_LIST = "assumed-list";
}

pub(crate) struct CountToForeach {
    /// Empty unless every `--only` is an exact address.
    pub named: Vec<Pattern>,
    /// Absolute paths, the last of which wins.
    pub var_files: Vec<PathBuf>,
    /// The attribute that keys a list of objects.
    pub key: Option<String>,

    pub moved_file: Option<FileName>,
}

impl Codemod for CountToForeach {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.named.iter().collect()
    }

    fn may_apply(&self, module: &Module) -> bool {
        !self.named.is_empty()
            || module.blocks().any(|(file, block)| measured(block.body.value("count"), file.text()).is_some())
    }

    fn may_assume_values(&self) -> bool {
        true
    }

    fn variable_files(&self) -> &[PathBuf] {
        &self.var_files
    }

    fn plan(&self, context: &Context) -> Plan {
        let is_pending = |block: &&Declaration| match self.named.is_empty() {
            true => block.address.kind.has_state() && measured(block.value("count"), block.file.text()).is_some(),
            false => block.value("for_each").is_none(),
        };
        let (mut taken, mut results) = (HashSet::new(), Vec::new());
        for block in context.chosen(!self.named.is_empty()).filter(is_pending) {
            if !taken.contains(&block.address) {
                results.push(self.list(context, block).and_then(|list| {
                    let blocks = self.linked(context, block, &list);
                    let rewrite = self.convert(context, &blocks, &list)?;
                    taken.extend(blocks.iter().map(|it| it.address));
                    Ok(rewrite)
                }));
            }
        }
        Plan::of(context, results)
    }

    fn looks_for(&self) -> &'static str {
        "resource or module call with `count = length(list)`"
    }
}

/// What `count = length(x)` measures.
fn measured<'a>(count: Option<&'a Expr>, text: &str) -> Option<&'a Expr> {
    count?.unwrapped(text).as_call("length")?.first().map(Expr::bare)
}

impl CountToForeach {
    /// The list that a block counts over, perhaps by way of another counted block that it reads.
    fn list<'a>(&self, context: &Context<'a>, block: &Declaration<'a>) -> Result<List<'a>, Finding> {
        let index = context.index;
        let parent = |block: &Declaration<'a>| {
            let list = measured(block.value("count"), block.file.text())
                .filter(|it| matches!(it.as_path(block.file.text()), Some((_, [Step::Attribute(_)]))))?;
            let parent = Target::parse(list, block.file.text())?.local().filter(|it| it.kind.has_state())?;
            let is_read =
                index.references_from(block.address).iter().any(|it| it.target == parent && it.argument != "count");
            index.declarations_of(parent).first().copied().filter(|_| is_read)
        };
        let root = std::iter::successors(Some(*block), parent).take(index.declarations.len()).last().unwrap_or(*block);
        let count = root
            .block
            .body
            .attribute("count")
            .filter(|it| block.address.kind.has_state() && root.file.comments_in(it.span).is_empty());
        let Some(expr) = measured(count.map(|it| &it.value), root.file.text()) else {
            let is_switch = matches!(index.repetition(block), Repetition::Guarded(_));
            let message = format!("{} is no resource or module call with `count = length(list)`", block.address);
            let help = if is_switch {
                "a `count` that only switches a block on or off is best left as it is"
            } else {
                "count over a plain list first"
            };
            return Err(
                Finding::at(Code::NOT_A_LIST, root.file, count.map_or(root.span, |it| it.span), message).help(help)
            );
        };
        context.check_replaceable(block, &[&block.file.name])?;
        List::read(self, context, &root, expr)
    }

    /// The block, and those over the same list that index it or that it indexes.
    fn linked<'a>(&self, context: &Context<'a>, block: &Declaration<'a>, list: &List<'a>) -> Vec<Declaration<'a>> {
        let index = context.index;
        let (mut blocks, mut seen, mut next) = (vec![*block], HashSet::from([block.address]), 0);
        while let Some(address) = blocks.get(next).map(|it| it.address) {
            next += 1;
            let references = index
                .references_from(address)
                .iter()
                .chain(index.references_to(address))
                .filter(|it| it.key().is_none() && it.argument != "depends_on");
            for other in references
                .flat_map(|it| it.owner.into_iter().chain([it.target]))
                .filter(|it| it.kind.has_state() && seen.insert(*it))
            {
                let is_free = |it: &&Declaration<'a>| {
                    context.environment.is_chosen(&it.file.name)
                        && self.list(context, it).is_ok_and(|it| it.code == list.code)
                };
                blocks.extend(index.declarations_of(other).first().filter(is_free));
            }
        }
        blocks.sort_by_key(|it| (&it.file.name, it.position));
        blocks
    }

    fn convert<'a>(
        &self,
        context: &Context<'a>,
        blocks: &[Declaration<'a>],
        list: &List<'a>,
    ) -> Result<Rewrite, Finding> {
        let first = &blocks[0];
        let findings = edit::check_movable(context, first.address)?.into_iter().chain(list.caveat.clone()).collect();
        let together: HashSet<Address> = blocks.iter().map(|it| it.address).collect();
        let requested: Vec<_> = blocks.iter().map(|it| &it.file.name).collect();
        let mut bodies = HashMap::new();
        for block in blocks {
            bodies.insert(block.address, body::edits(context, block, list, &together)?);
        }
        let (mut edits, mut moves) = (Vec::new(), Vec::new());
        for block in blocks {
            let destination =
                |key: &String| Destination { name: block.address.name.to_owned(), key: Some(Key::Text(key.clone())) };
            let instances =
                list.keys.iter().enumerate().map(|(at, key)| (Some(Key::Number(at)), destination(key))).collect();
            let relocation = Relocation { address: block.address, instances };
            let earlier = edits.len();
            edits.extend(relocation.retarget(context, &requested, &|reference| {
                let body = reference.owner.and_then(|owner| bodies.get(&owner));
                if body.is_some_and(|body| body.settled.contains(&reference.span)) {
                    Ok(Vec::new())
                } else {
                    list.read_in_order(reference)
                }
            })?);
            list.keep_positions(context, block.address, &mut edits[earlier..]);
            edits.extend(bodies[&block.address].edits.iter().map(|edit| (block.file.name.clone(), edit.clone())));
            moves.extend(relocation.moves());
        }
        for (name, edit) in &edits {
            context.model.file(name.as_str()).map_or(Ok(()), |file| list.check_in_sight(file, edit))?;
        }
        let others = if blocks.len() > 1 { format!(" and {} more", blocks.len() - 1) } else { String::new() };
        let summary = Summary {
            action: format!("key {}{others} by the items of {}", first.address, list.name),
            subject: first.address.to_string(),
            chosen: blocks.iter().map(|it| it.address.to_string()).collect(),
            moves,
            ..Summary::default()
        };

        Rewrite { edits, findings, ..Rewrite::at(first, summary) }.with_moves(context, first, self.moved_file.as_ref())
    }
}
