//! The renames that the user spells out, on the command line or in a `--map` file.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;

use super::{NAME, Renamer};
use crate::edit::{Codemod, Context, Finding, Pattern, Plan, Rewrite};
use crate::model::{Address, Declaration, Index};
use crate::syntax::FileName;
use crate::text::BOM;
use crate::workspace;

pub(super) struct Listed {
    pub requests: Vec<Request>,

    pub moved_file: Option<FileName>,
}

pub(super) struct Request {
    old: Pattern,
    /// An address, or just its last name.
    new: String,
}

impl Request {
    pub fn new(old: &str, new: &str) -> Result<Request, String> {
        let old = old.parse().ok().filter(Pattern::is_exact);
        Ok(Request {
            old: old.ok_or("rename takes one address, with no wildcard and no instance key")?,
            new: new.into(),
        })
    }

    pub fn all_in(file: &Path) -> Result<Vec<Request>, String> {
        let name = file.display();
        let bytes = workspace::read_argument(file).map_err(|error| format!("--map {name}: {error}"))?;
        let text = String::from_utf8(bytes).map_err(|_| format!("--map {name}: this is not UTF-8 text"))?;
        let (mut requests, mut olds, mut news) = (Vec::new(), HashSet::default(), HashSet::default());
        for (line, number) in text.trim_start_matches(BOM).lines().zip(1..) {
            let fail = |mistake: &str| format!("{name}:{number}: {mistake}");
            let request = match line.split('#').next().unwrap_or_default().split_whitespace().collect::<Vec<_>>()[..] {
                [] => continue,
                [old, new] => Request::new(old, new).map_err(|mistake| fail(&mistake))?,
                _ => return Err(fail("a line has an old address and a new one, with a space between them")),
            };
            let (old, new) = request.addresses().ok_or_else(|| fail("the first word is not an address"))?;
            if !olds.insert(old.to_string()) {
                return Err(fail(&format!("an earlier line renames {old} too")));
            } else if !news.insert(new.to_string()) {
                return Err(fail(&format!("an earlier line takes the name {new} too")));
            }
            requests.push(request);
        }
        if requests.is_empty() { Err(format!("--map {name}: the file has no renames")) } else { Ok(requests) }
    }

    fn addresses(&self) -> Option<(Address<'_>, Address<'_>)> {
        let old = Address::parse(self.old.as_str()).filter(|old| self.old.matches(*old))?;
        Some((old, Address { name: super::last_name(&self.new), ..old }))
    }
}

/// The module's own copy of an address, which lives as long as the module.
fn declared<'a>(by_address: &HashMap<String, Declaration<'a>>, address: Address) -> Option<Declaration<'a>> {
    by_address.get(&address.to_string()).copied()
}

impl Codemod for Listed {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.requests.iter().map(|request| &request.old).collect()
    }

    fn has(&self, index: &Index, named: &Pattern) -> bool {
        let request = self.requests.iter().find(|request| std::ptr::eq(&request.old, named));
        let has = |address| !index.declarations_of(address).is_empty();
        request.and_then(Request::addresses).is_some_and(|(old, new)| has(old) || has(new))
    }

    fn plan(&self, context: &Context) -> Plan {
        let (renamer, open) = (Renamer::new(context, self.moved_file.as_ref()), self.open(context));
        // Where one takes the name that another gives up, neither is valid alone.
        let position: HashMap<_, _> = open.iter().enumerate().map(|(at, (block, _))| (block.address, at)).collect();
        let freed_by = |(block, new): &(Declaration, &str)| {
            position.get(&Address { name: super::last_name(new), ..block.address }).copied()
        };
        let mut groups = UnionFind::new(open.len());
        for (at, other) in open.iter().enumerate().filter_map(|(at, request)| Some((at, freed_by(request)?))) {
            groups.union(at, other);
        }
        let mut results = std::collections::BTreeMap::<_, Result<Rewrite, Finding>>::new();
        for (at, request @ (block, new)) in open.iter().enumerate() {
            let next = renamer.rename(block, new, freed_by(request).is_some());
            let group = groups.find(at);
            let all = results.remove(&group).into_iter().fold(next, |next, earlier| Ok(together(earlier?, next?)));
            results.insert(group, all);
        }
        Plan::of(context, results.into_values())
    }

    fn looks_for(&self) -> &'static str {
        "block at the old address"
    }
}

impl Listed {
    /// The blocks that still have their old name, each with its new one.
    fn open<'a>(&self, context: &Context<'a>) -> Vec<(Declaration<'a>, &str)> {
        let firsts = context.index.declarations.iter().filter(|block| context.environment.is_chosen(&block.file.name));
        let (overrides, primaries): (Vec<&Declaration>, Vec<_>) =
            firsts.rev().partition(|block| block.file.name.is_override());
        let by_address: HashMap<_, _> =
            overrides.into_iter().chain(primaries).map(|block| (block.address.to_string(), *block)).collect();
        let all: Vec<_> =
            self.requests.iter().filter_map(|request| Some((request.addresses()?, &request.new))).collect();
        let new_of: HashMap<Address, Address> = all.iter().map(|(addresses, _)| *addresses).collect();
        // After `a b` and `b c`, a block is called `b` again, and `c` shows that it is the former `a`.
        let mut done = HashSet::default();
        for (_, first) in new_of.iter().filter(|(old, _)| declared(&by_address, **old).is_none()) {
            let mut taken: Address = *first;
            while let Some(next) = new_of.get(&taken).filter(|next| declared(&by_address, **next).is_some())
                && done.insert(taken)
            {
                taken = *next;
            }
        }
        let is_open = |(old, new): &(Address, Address), written: &str| {
            let is_same =
                old == new && (written == old.name || written.trim_start_matches("resource.") == old.to_string());
            !is_same && !done.contains(old) && !context.environment.rewritten.contains(&old.to_string())
        };
        let open = all.iter().filter(|(addresses, written)| is_open(addresses, written));
        open.filter_map(|((old, _), written)| Some((declared(&by_address, *old)?, written.as_str()))).collect()
    }
}

fn together(mut first: Rewrite, second: Rewrite) -> Rewrite {
    first.edits.extend(second.edits);
    first.exceptions.extend(second.exceptions);
    first.findings.extend(second.findings);
    first.summary.action += &format!(",{}", second.summary.action.trim_start_matches("rename"));
    first.summary.chosen.extend(second.summary.chosen);
    first.summary.moves.extend(second.summary.moves);
    first
}
