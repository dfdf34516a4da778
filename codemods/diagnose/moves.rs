//! `moved` blocks that an engine refuses, or that lead nowhere. A move to a block that was deleted
//! later is normal, and so is one that another move carries on.

use foldhash::{HashMap, HashSet};

use super::{Examiner, Findings};
use crate::edit::{Code, Finding};
use crate::model::{Address, Declaration, Index, Key, Kind, Statement, Target};
use crate::syntax::quote;

struct Move<'a> {
    statement: &'a Statement<'a>,
    from: &'a Target<'a>,
    to: &'a Target<'a>,
}

/// A call on the way to an address or the address itself, and the module that should declare it.
struct Stage<'a> {
    target: Target<'a>,
    index: &'a Index<'a>,
}

/// Where the module's `moved` and `removed` blocks start, and the blocks in which they end.
struct Ends<'a> {
    sources: HashSet<&'a Target<'a>>,
    reached: HashSet<Target<'a>>,
}

impl<'a> Examiner<'_, 'a> {
    pub fn broken_moves(&self) -> Findings {
        let (context, mut findings) = (self.context, Vec::new());
        let statements =
            || context.index.statements.iter().filter(|statement| context.evaluator.home().reads(statement.file));
        let moves = statements().filter(|statement| statement.block.kind == "moved");
        let moves: Vec<_> = moves
            .filter_map(|statement| {
                Some(Move { statement, from: statement.from.as_ref()?, to: statement.to.as_ref()? })
            })
            .collect();
        let ends = Ends {
            sources: statements().filter_map(|statement| statement.from.as_ref()).collect(),
            reached: moves.iter().map(|moved| moved.to.clone()).collect(),
        };
        let (mut by_source, mut by_destination) = (HashMap::default(), HashMap::default());
        for moved in &moves {
            let rivals =
                [*by_source.entry(moved.from).or_insert(moved), *by_destination.entry(moved.to).or_insert(moved)];
            if self.is_examined(moved) {
                let rival = rivals.into_iter().find(|rival| (rival.from, rival.to) != (moved.from, moved.to));
                let ambiguous = rival.map(|rival| ambiguous(moved, rival));
                findings.extend(
                    ambiguous.or_else(|| self.source_exists(moved)).or_else(|| self.leads_nowhere(moved, &ends)),
                );
            }
        }
        findings
    }

    fn is_examined(&self, moved: &Move<'a>) -> bool {
        let Statement { file, block, .. } = *moved.statement;
        let position = file.body().items.partition_point(|item| item.span().start < block.span.start);
        let is_examined = |end: &&Target<'a>| {
            let address = if end.calls.is_empty() { end.address } else { end.call_at(0).address };
            self.context.is_candidate(&Declaration { address, file, block, position, span: block.header() })
        };
        moved.from.address.kind.has_state() && [moved.from, moved.to].iter().any(is_examined)
    }

    /// Ends early at a call that is not declared, or whose module cannot be read.
    fn stages(&self, end: &Target<'a>) -> Vec<Stage<'a>> {
        let (model, mut stages, mut module) = (self.context.model, Vec::new(), Some(self.context.index));
        for target in (0..end.calls.len()).map(|depth| end.call_at(depth)).chain([end.clone()]) {
            let Some(index) = module else { break };
            let call = index.setting(target.address, "source").filter(|_| target != *end);
            module = call.and_then(|call| model.index(&model.called_folder(index, &call)?));
            stages.push(Stage { target, index });
        }
        stages
    }

    fn source_exists(&self, moved: &Move<'a>) -> Option<Finding> {
        let (from, mut stages) = (moved.from, self.stages(moved.from));
        let last = stages.pop().filter(|last| last.target == *from && last.is_declared())?;
        let has_key = || {
            let instances = self.context.evaluator.home().instances(from.address);
            let found = instances.binary_search_by(|instance| instance.key.cmp(&from.key));
            from.calls.is_empty() && from.key != Some(Key::Any) && found.is_ok_and(|at| instances[at].when.is_true())
        };
        let exists = if from.is_keyed() { has_key() } else { !moved.to.is_keyed() || last.repeater().is_none() };
        let is_reached = stages.iter().all(|stage| stage.repeater().is_none() && !stage.target.is_keyed());
        let message = format!("{from} is still declared, and every plan fails on a move that starts from it");
        (exists && is_reached).then(|| {
            moved.finding(
                Code::MOVED_SOURCE_EXISTS,
                "from",
                message,
                format!("delete {from} if it has become {}, or else this `moved` block", moved.to),
            )
        })
    }

    fn leads_nowhere(&self, moved: &Move<'a>, ends: &Ends<'a>) -> Option<Finding> {
        let stages = self.stages(moved.to);
        let goes_on = |stage: &Stage<'a>| {
            let starts_here =
                |statement: &Statement| statement.from.as_ref().and_then(Target::local) == Some(stage.target.address);
            ends.sources.contains(&stage.target)
                || ends.sources.contains(&Target { key: None, ..stage.target.clone() })
                    && *moved.from != Target { key: None, ..stage.target.clone() }
                || (!stage.target.calls.is_empty()
                    && stage.index.statements_about(stage.target.address).any(starts_here))
        };
        if ends.sources.contains(moved.to) || stages.iter().any(goes_on) {
            return None;
        }
        const EFFECT: &str = "so the plan destroys the object and makes a new one";
        stages.iter().find_map(|stage| {
            let Target { address, key, .. } = &stage.target;
            let is_whole = stage.target == *moved.to && !moved.from.is_keyed();
            let (has, example) = match (stage.repeater(), key) {
                _ if !stage.is_declared() => {
                    let meant = self.meant_block(stage, moved, ends)?;
                    let message = format!("nothing declares {address}, {EFFECT}");
                    return Some(moved.finding(
                        Code::MOVED_TO_NOWHERE,
                        "to",
                        message,
                        format!("write {meant} if that is what you meant"),
                    ));
                }
                (Some("for_each"), Some(Key::Text(key))) => {
                    let meant = self.meant_key(stage, key, ends)?;
                    let message = format!("{address} has no key {}, {EFFECT}", quote(key));
                    return Some(moved.finding(
                        Code::MOVED_TO_NOWHERE,
                        "to",
                        message,
                        format!("write {address}{meant} if that is what you meant"),
                    ));
                }
                (_, None) if is_whole => return None,
                (Some("count"), None | Some(Key::Text(_))) => ("`count`", "[0]"),
                (Some("for_each"), None | Some(Key::Number(_))) => ("`for_each`", "[\"key\"]"),
                (None, Some(_)) => ("no `count` or `for_each`", ""),
                _ => return None,
            };
            let message = format!("{address} has {has}, and this names none of its instances, {EFFECT}");
            Some(moved.finding(Code::MOVED_WRONG_INDEX, "to", message, format!("write it as {address}{example}")))
        })
    }

    /// A block that is spelt almost alike, and that no other move leads to.
    fn meant_block(&self, stage: &Stage<'a>, moved: &Move<'a>, ends: &Ends<'a>) -> Option<Address<'a>> {
        let written = stage.target.address;
        let is_near = |other: &Address| {
            let is_type_slip = other.name == written.name
                && other.type_name == moved.from.address.type_name
                && is_slip(written.type_name, other.type_name);
            other.kind == written.kind
                && (is_type_slip || (other.type_name == written.type_name && is_slip(written.name, other.name)))
        };
        let is_free = |other: &Address<'a>| {
            let target = Target { address: *other, ..stage.target.clone() };
            (other.kind == Kind::Module && stage.target != *moved.to)
                || (!ends.reached.contains(&target) && target.block() != moved.from.block())
        };
        stage.index.declarations.iter().map(|block| block.address).filter(is_near).find(is_free)
    }

    fn meant_key(&self, stage: &Stage<'a>, written: &str, ends: &Ends<'a>) -> Option<Key> {
        let instances =
            stage.target.calls.is_empty().then(|| self.context.evaluator.home().instances(stage.target.address))?;
        instances.binary_search_by(|instance| instance.key.cmp(&stage.target.key)).err()?;
        let free = instances.iter().filter(|instance| !ends.reached.contains(&instance.target()));
        free.filter_map(|instance| instance.key.clone())
            .find(|key| matches!(key, Key::Text(key) if is_slip(written, key)))
    }
}

impl Stage<'_> {
    fn is_declared(&self) -> bool {
        !self.index.declarations_of(self.target.address).is_empty()
    }

    fn repeater(&self) -> Option<&'static str> {
        ["count", "for_each"].into_iter().find(|name| self.index.argument(self.target.address, name).is_some())
    }
}

impl Move<'_> {
    fn finding(&self, code: Code, end: &str, message: String, help: String) -> Finding {
        let block = self.statement.block;
        let span = block.body.value(end).map_or(block.header(), |address| address.span);
        Finding::at(code, self.statement.file, span, message).help(help)
    }
}

fn ambiguous(moved: &Move, rival: &Move) -> Finding {
    let Statement { file, block, .. } = *rival.statement;
    let place = format!("{}:{}", file.name, file.excerpt(block.header()).line);
    let (end, message) = match moved.from == rival.from {
        true => (
            "from",
            format!(
                "{place} moves {} to {} already, and every plan fails on two moves from one address",
                rival.from, rival.to
            ),
        ),
        false => (
            "to",
            format!(
                "{place} moves {} to {} already, and every plan fails on two moves to one address",
                rival.from, rival.to
            ),
        ),
    };
    moved.finding(
        Code::AMBIGUOUS_MOVE,
        end,
        message,
        "correct one of them; an object that moved twice needs a chain, from a to b and from b to c".to_owned(),
    )
}

/// Whether one name looks like a slip of the fingers for the other. Siblings such as `zone_a` and
/// `zone_b`, or `web1` and `web2`, are different on purpose.
fn is_slip(written: &str, other: &str) -> bool {
    if written.len().abs_diff(other.len()) > 2 || written == other {
        return false;
    }
    let words = |name: &str| name.split(['_', '-']).map(str::to_lowercase).collect::<Vec<_>>();
    let (ours, theirs) = (words(written), words(other));
    let digits = |word: &str| word.matches(char::is_numeric).collect::<String>();
    let mut differing = ours.iter().zip(&theirs).filter(|(our, their)| our != their);
    match (differing.next(), differing.next()) {
        _ if ours.concat() == theirs.concat() => digits(written).len() < 2 || ours.len() == theirs.len(),
        (Some((our, their)), None) if ours.len() == theirs.len() && digits(our) == digits(their) => {
            let (length, is_numbered) = (our.len().max(their.len()), !digits(our).is_empty());
            let ends_apart = our.len() == their.len() && our.chars().rev().skip(1).eq(their.chars().rev().skip(1));
            length >= 4
                && !is_numbered
                && !ends_apart
                && strsim::damerau_levenshtein(our, their) <= 1 + usize::from(length >= 10)
        }
        _ => false,
    }
}

#[test]
fn siblings_are_no_slips() {
    for (written, other) in
        [("databse", "database"), ("web-app", "web_app"), ("prdo", "prod"), ("logs_bucket", "log_bucket")]
    {
        assert!(is_slip(written, other), "{written}");
    }
    for (written, other) in [
        ("zone_a", "zone_b"),
        ("web1", "web2"),
        ("subneta", "subnetb"),
        ("east", "west"),
        ("euw1a", "euw1b"),
        ("db", "lb"),
    ] {
        assert!(!is_slip(written, other), "{written}");
    }
}
