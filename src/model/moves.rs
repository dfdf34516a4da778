//! Where `moved` blocks take each object.

use foldhash::HashMap;

use super::{Key, Target};

/// The moves of a tree of modules, with addresses from its root.
#[derive(Default)]
pub(crate) struct Moves<'a> {
    by_source: HashMap<Target<'a>, Target<'a>>,
    /// Those that the engines make unasked, which chain with no other.
    implied: HashMap<Target<'a>, Target<'a>>,
}

impl<'a> Moves<'a> {
    pub fn add(&mut self, from: Target<'a>, to: Target<'a>) {
        self.by_source.insert(from, to);
    }

    pub fn imply(&mut self, from: Target<'a>, to: Target<'a>) {
        self.implied.insert(from, to);
    }

    /// Where an instance ends up, along a chain of any length.
    pub fn follow(&self, start: Target<'a>) -> Target<'a> {
        self.end_of(&self.trail(start.clone()), start)
    }

    /// As [`Moves::follow`], with the `from` of each move on the way.
    pub fn route(&self, start: Target<'a>) -> (Target<'a>, foldhash::HashSet<&Target<'a>>) {
        let trail = self.trail(start.clone());
        (self.end_of(&trail, start), trail.into_iter().map(|(from, _)| from).collect())
    }

    fn end_of(&self, trail: &[(&Target<'a>, Target<'a>)], start: Target<'a>) -> Target<'a> {
        trail.last().map(|(_, end)| end).or_else(|| self.implied.get(&start)).cloned().unwrap_or(start)
    }

    /// The `from` of each written move that an instance takes, and where that leaves it.
    pub fn trail(&self, start: Target<'a>) -> Vec<(&Target<'a>, Target<'a>)> {
        let (mut trail, mut taken) = (Vec::new(), foldhash::HashSet::default());
        while let Some((from, next)) = self.step(trail.last().map_or(&start, |(_, at)| at), &taken) {
            taken.insert(from);
            trail.push((from, next));
        }
        trail
    }

    /// Whether the move from this address takes every instance along.
    pub fn is_whole(&self, from: &Target<'a>) -> bool {
        !from.is_keyed() && self.by_source.get(from).is_some_and(|to| !to.is_keyed())
    }

    /// A move of the object itself goes before one of a call around it.
    fn step<'m>(
        &'m self,
        at: &Target<'a>,
        taken: &foldhash::HashSet<&'m Target<'a>>,
    ) -> Option<(&'m Target<'a>, Target<'a>)> {
        (0..=at.calls.len()).rev().filter(|_| !self.by_source.is_empty()).find_map(|depth| {
            let part = if depth < at.calls.len() { at.call_at(depth) } else { at.clone() };
            let find = |from: &Target<'a>| self.by_source.get_key_value(from).filter(|(from, _)| !taken.contains(from));
            // With no key at either end, a move takes every instance along.
            let whole = || find(&Target { key: None, ..part.clone() }).filter(|(_, to)| to.key.is_none());
            let (from, to) = match find(&part) {
                Some((from, to)) => (from, to.clone()),
                None => whole().map(|(from, to)| (from, Target { key: part.key.clone(), ..to.clone() }))?,
            };
            Some((
                from,
                match at.calls.get(depth + 1..) {
                    Some(below) => Target { calls: [&to.inside(), below].concat(), ..at.clone() },
                    None => to,
                },
            ))
        })
    }
}

impl Target<'_> {
    /// Whether it stands for any of several instances, by its own key or by that of a call.
    pub fn has_unknown_key(&self) -> bool {
        self.key == Some(Key::Any) || self.calls.iter().any(|call| call.key == Some(Key::Any))
    }
}
