//! The engines make each move once, in an order of their own, and skip one whose place is taken.

use foldhash::{HashMap, HashSet};
use petgraph::graph::DiGraph;

use crate::model::{Kind, Moves, Target};

/// An end of a move, and whether it stands for all instances of its block.
type End<'a> = (Target<'a>, bool);

/// The positions of each set of moves that would all have to come before one another.
pub(super) fn cycles<'a>(moves: &[(&Target<'a>, &Target<'a>)]) -> Vec<Vec<usize>> {
    let ends = |(from, to): &(&Target<'a>, &Target<'a>)| {
        [from, to].map(|end| ((*end).clone(), !from.is_keyed() && !to.is_keyed()))
    };
    let (mut sources, mut destinations) = (HashMap::default(), HashMap::default());
    for (at, [from, to]) in moves.iter().map(ends).enumerate() {
        sources.insert(from, at);
        destinations.insert(to, at);
    }
    let mut before = Vec::new();
    for (at, [from, to]) in moves.iter().map(ends).enumerate() {
        before.extend(destinations.get(&from).map(|&earlier| (earlier, at)));
        // What lies within a move's source goes before it, and what lies within its destination after.
        for outer in [&from, &to].into_iter().flat_map(around) {
            before.extend(sources.get(&outer).map(|&later| (at, later)));
            before.extend(destinations.get(&outer).map(|&earlier| (earlier, at)));
        }
    }
    let sets = petgraph::algo::kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(before)).into_iter();
    sets.filter(|set| set.len() > 1).map(|set| set.iter().map(|node| node.index()).collect()).collect()
}

fn around<'a>((target, is_whole): &End<'a>) -> Vec<End<'a>> {
    let whole = |instance: &Target<'a>| (Target { key: None, ..instance.clone() }, true);
    let calls = (0..target.calls.len()).map(|depth| target.call_at(depth));
    calls.flat_map(|call| [whole(&call), (call, false)]).chain((!is_whole).then(|| whole(target))).collect()
}

/// The moves of a whole resource or of a call that would join it to one which the state holds.
pub(super) fn blocked<'m, 'a>(
    moves: &'m Moves<'a>,
    state: impl Iterator<Item = Target<'a>>,
) -> HashSet<&'m Target<'a>> {
    let resource = |at: &Target<'a>| Some(Target { key: None, ..at.clone() });
    let module = |at: &Target<'a>| Some(at.call_at(at.calls.len().checked_sub(1)?));
    let (mut taken, mut arrivals) = (HashSet::default(), Vec::new());
    for start in state.filter(|start| start.address.kind != Kind::Module) {
        taken.extend(resource(&start).into_iter().chain(module(&start)));
        for (from, at) in moves.trail(start) {
            if from.address.kind == Kind::Module {
                taken.extend(resource(&at));
                arrivals.extend(module(&at).map(|place| (from, place)));
            } else if moves.is_whole(from) {
                arrivals.extend(resource(&at).map(|place| (from, place)));
            }
        }
    }
    arrivals.into_iter().filter(|(_, place)| taken.contains(place)).map(|(from, _)| from).collect()
}
