//! Decides where the comments go that the rows have at one place.

use foldhash::{HashMap, HashSet};

use super::siblings::grouped;
use crate::edit::{markers, object_key};
use crate::syntax::Comment;

#[derive(Default)]
pub(super) struct Remarks<'r> {
    /// Each row's key and comments. The first row is the one whose text is kept.
    rows: Vec<(&'r str, Vec<Comment<'r>>)>,
    shared: HashSet<&'r str>,
}

impl<'r> Remarks<'r> {
    /// `total` also counts the rows that lack this place altogether.
    pub fn new(rows: impl IntoIterator<Item = (&'r str, Vec<Comment<'r>>)>, total: usize) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        if rows.iter().all(|(_, comments)| comments.is_empty()) {
            return Remarks { rows, shared: HashSet::default() };
        }
        let words = |comments: &[Comment<'r>]| comments.iter().map(Comment::words).collect::<Vec<_>>();
        let mut counts = HashMap::<_, usize>::default();
        for (_, comments) in &rows {
            HashSet::<_>::from_iter(words(comments))
                .into_iter()
                .for_each(|words| *counts.entry(words).or_default() += 1);
        }
        // An empty line or a rule belongs with the lines around it.
        let are_equal = rows.iter().all(|(_, comments)| words(comments) == words(&rows[0].1));
        let shared = counts.into_iter().filter(|&(words, count)| count == total && (are_equal || has_text(words)));
        Remarks { shared: shared.map(|(words, _)| words).collect(), rows }
    }

    /// What all rows say is said once, and a suppression must stay where its linter reads it.
    pub fn stays(&self, comment: Comment) -> bool {
        self.shared.contains(comment.words()) || markers::is_suppression(comment)
    }

    /// The first row's comments that stay.
    pub fn staying(&self) -> Vec<String> {
        self.rows[0].1.iter().filter(|comment| self.stays(**comment)).map(|comment| comment.text.to_owned()).collect()
    }

    /// The suppressions that later rows word differently, each with its reason.
    pub fn other_suppressions(&self) -> Vec<String> {
        let Some(((_, first), later)) = self.rows.split_first() else { return Vec::new() };
        let mut said: HashSet<_> = first.iter().map(Comment::words).collect();
        let later = later.iter().flat_map(|(_, comments)| comments);
        later
            .filter(|comment| markers::is_suppression(**comment) && said.insert(comment.words()))
            .map(|comment| comment.text.to_owned())
            .collect()
    }

    /// What only this row says.
    pub fn own(&self, row: usize) -> Vec<Comment<'r>> {
        self.rows[row].1.iter().copied().filter(|comment| !self.stays(*comment)).collect()
    }

    pub fn own_texts(&self, row: usize) -> Vec<String> {
        self.own(row).iter().map(|comment| comment.text.to_owned()).collect()
    }

    /// What some rows say, each remark once and headed by the keys that it is about.
    pub fn attributed(&self) -> Vec<String> {
        self.attributed_except(|_| false)
    }

    pub fn attributed_except(&self, is_said: impl Fn(Comment) -> bool) -> Vec<String> {
        let own = (0..self.rows.len()).filter(|&row| !self.rows[row].1.is_empty()).map(|row| {
            (self.rows[row].0, self.own(row).into_iter().filter(|comment| !is_said(*comment)).collect::<Vec<_>>())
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
        let rows =
            self.rows.iter().filter(|(_, comments)| comments.iter().any(|other| other.words() == comment.words()));
        if has_text(comment.words()) {
            headed_by(comment, rows.map(|(key, _)| *key).collect())
        } else {
            comment.text.to_owned()
        }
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
