//! Decides where the comments go that the rows have at one place.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};

use super::siblings::grouped;
use crate::edit::{markers, object_key};
use crate::syntax::Comment;

#[derive(Default)]
pub(super) struct Remarks<'r> {
    /// The rows that have any. Row 0 is the one whose text is kept.
    rows: Vec<Remarked<'r>>,
    shared: HashSet<&'r str>,
}

struct Remarked<'r> {
    row: usize,
    key: &'r str,
    comments: Vec<Comment<'r>>,
}

impl<'r> Remarks<'r> {
    /// `rows` has each one's key and comments. `total` also counts those that lack this place altogether.
    pub fn new(rows: impl IntoIterator<Item = (&'r str, Vec<Comment<'r>>)>, total: usize) -> Self {
        let mut places = 0;
        let all = rows.into_iter().inspect(|_| places += 1).enumerate();
        let remarked = all.filter(|(_, (_, comments))| !comments.is_empty());
        let rows: Vec<_> = remarked.map(|(row, (key, comments))| Remarked { row, key, comments }).collect();
        if rows.len() < total {
            return Remarks { rows, shared: HashSet::default() };
        }
        let mut counts = HashMap::<_, usize>::default();
        rows.iter()
            .flat_map(|row| HashSet::<_>::from_iter(row.words()))
            .for_each(|words| *counts.entry(words).or_default() += 1);
        // An empty line or a rule belongs with the lines around it.
        let are_equal = rows.len() == places && rows.iter().all(|row| row.words().eq(rows[0].words()));
        let shared = counts.into_iter().filter(|&(words, count)| count == total && (are_equal || has_text(words)));
        Remarks { shared: shared.map(|(words, _)| words).collect(), rows }
    }

    fn of(&self, row: usize) -> &[Comment<'r>] {
        self.rows.binary_search_by_key(&row, |remarked| remarked.row).map_or(&[], |at| &self.rows[at].comments)
    }

    /// What all rows say is said once, and a suppression must stay where its linter reads it.
    pub fn stays(&self, comment: Comment) -> bool {
        self.shared.contains(comment.words()) || markers::is_suppression(comment)
    }

    /// The first row's comments that stay.
    pub fn staying(&self) -> Vec<String> {
        self.of(0).iter().filter(|comment| self.stays(**comment)).map(|comment| comment.text.to_owned()).collect()
    }

    /// The suppressions that later rows word differently, each with its reason.
    pub fn other_suppressions(&self) -> Vec<String> {
        let mut said = LazyCell::new(|| HashSet::<_>::from_iter(self.of(0).iter().map(Comment::words)));
        let later = self.rows.iter().filter(|remarked| remarked.row > 0).flat_map(|remarked| &remarked.comments);
        later
            .filter(|comment| markers::is_suppression(**comment) && said.insert(comment.words()))
            .map(|comment| comment.text.to_owned())
            .collect()
    }

    /// What only this row says.
    pub fn own(&self, row: usize) -> Vec<Comment<'r>> {
        self.of(row).iter().copied().filter(|comment| !self.stays(*comment)).collect()
    }

    pub fn own_texts(&self, row: usize) -> Vec<String> {
        self.own(row).iter().map(|comment| comment.text.to_owned()).collect()
    }

    /// What some rows say, each remark once and headed by the keys that it is about.
    pub fn attributed(&self) -> Vec<String> {
        self.attributed_except(|_| false)
    }

    pub fn attributed_except(&self, is_said: impl Fn(Comment) -> bool) -> Vec<String> {
        let own = self.rows.iter().map(|&Remarked { row, key, .. }| {
            (key, self.own(row).into_iter().filter(|comment| !is_said(*comment)).collect::<Vec<_>>())
        });
        let remarks = grouped(own.filter(|(_, comments)| !comments.is_empty()), |(_, comments)| {
            comments.iter().map(Comment::words).collect::<Vec<_>>()
        });
        let lines = remarks.into_iter().flat_map(|rows| {
            let (keys, comments): (Vec<_>, _) = (rows.iter().map(|(key, _)| *key).collect(), rows[0].1.clone());
            let headed = comments.iter().position(|comment| has_text(comment.words()));
            comments
                .into_iter()
                .enumerate()
                .map(move |(at, it)| if Some(at) == headed { headed_by(it, keys.clone()) } else { it.text.to_owned() })
        });
        lines.collect()
    }

    /// One of the first row's comments, headed by the keys of all rows that have it.
    pub fn attribute(&self, comment: Comment) -> String {
        let rows = self.rows.iter().filter(|row| row.words().any(|words| words == comment.words()));
        if has_text(comment.words()) {
            headed_by(comment, rows.map(|row| row.key).collect())
        } else {
            comment.text.to_owned()
        }
    }
}

impl<'r> Remarked<'r> {
    fn words(&self) -> impl Iterator<Item = &'r str> {
        self.comments.iter().map(Comment::words)
    }
}

fn has_text(words: &str) -> bool {
    words.contains(char::is_alphanumeric)
}

fn headed_by(comment: Comment, mut keys: Vec<&str>) -> String {
    keys.dedup();
    let keys: Vec<_> = keys.into_iter().map(|key| object_key(key).replace("*/", "* /")).collect();
    let (marker, rest) = comment.split_marker();
    format!("{marker}{}: {rest}", keys.join(", "))
}
