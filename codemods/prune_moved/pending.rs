//! Which of a module's statements a state has not been through.

use foldhash::{HashMap, HashSet};

use crate::model::{Address, Call, Index, Key, Kind, Moves, Statement, Target};

/// For each statement, whether it still does something to these instances, whose addresses start at
/// the module. `keys` gives the instances that an `import` with a computed key may aim at.
pub(super) fn in_state<'a>(
    index: &Index<'a>,
    instances: &[Target<'a>],
    keys: &dyn Fn(&Target<'a>) -> Option<Vec<Option<Key>>>,
) -> Vec<bool> {
    let moves = moves_of(index);
    let (mut taken, mut arrived, mut blocks) = (HashSet::default(), HashSet::default(), HashSet::default());
    for instance in instances {
        let (end, sources) = moves.route(instance.clone());
        taken.extend(sources);
        blocks.extend([instance, &end].into_iter().flat_map(enclosing).map(|part| part.block()));
        arrived.extend(enclosing(&end));
    }
    let whole: HashSet<_> = arrived.iter().map(|part| Target { key: None, ..part.clone() }).collect();
    let is_pending = |Statement { block, from, to, .. }: &Statement<'a>| match (block.kind, from, to) {
        ("moved", Some(from), Some(to)) => {
            // A move in the called module may be about to bring an object to `from`.
            let is_awaited = !from.calls.is_empty() && blocks.contains(&from.call_at(0).block()) && {
                let end = moves.follow(to.clone());
                !arrived.contains(&end) && !whole.contains(&end)
            };
            taken.contains(from) || is_awaited
        }
        ("removed", Some(from), _) => blocks.contains(&from.block()),
        ("import", _, Some(to)) if to.key == Some(Key::Any) => {
            !keys(to).is_some_and(|keys| keys.into_iter().all(|key| arrived.contains(&Target { key, ..to.clone() })))
        }
        ("import", _, Some(to)) => !arrived.contains(to),
        _ => true,
    };
    index.statements.iter().map(is_pending).collect()
}

/// Keeps whatever a statement that stays may lead an object on to.
pub(super) fn keep_followers(index: &Index, is_pending: &mut [bool]) {
    // Any two addresses that start with the same block may be about one object.
    let mut by_source = HashMap::<_, Vec<_>>::default();
    for (at, statement) in index.statements.iter().enumerate() {
        statement.from.iter().for_each(|from| by_source.entry(outermost(from)).or_default().push(at));
    }
    let mut staying: Vec<_> = (0..is_pending.len()).filter(|&at| is_pending[at]).collect();
    while let Some(at) = staying.pop() {
        let Statement { from: Some(_), to: Some(to), .. } = &index.statements[at] else { continue };
        for follower in by_source.remove(&outermost(to)).unwrap_or_default() {
            is_pending[follower] = true;
            staying.push(follower);
        }
    }
}

/// The block of the module itself that the address names or lies in.
pub(super) fn outermost<'a>(target: &Target<'a>) -> Address<'a> {
    target.calls.first().map_or(target.address, |Call { name, .. }| Address::untyped(Kind::Module, name))
}

fn moves_of<'a>(index: &Index<'a>) -> Moves<'a> {
    let mut moves = Moves::default();
    for statement in &index.statements {
        if let Statement { from: Some(from), to: Some(to), .. } = statement {
            moves.add(from.clone(), to.clone());
        }
    }
    moves
}

/// The instance, and each instance of a call that it lies in.
fn enclosing<'a>(instance: &Target<'a>) -> impl Iterator<Item = Target<'a>> {
    (0..instance.calls.len()).map(|depth| instance.call_at(depth)).chain([instance.clone()])
}
