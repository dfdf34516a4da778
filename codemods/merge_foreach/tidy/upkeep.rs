//! What an expert brings up to date beside the merge: the comments that spell its addresses.

use foldhash::HashMap;

use super::super::merge::Merge;
use crate::edit::{Context, Rewrite};
use crate::model::Exception;
use crate::syntax::{File, quote};
use crate::text::{Edit, Edits, Span};

/// The places where the module's comments spell the address of a block.
pub(in super::super) struct Mentions<'a>(HashMap<&'a str, Vec<Mention<'a>>>);

struct Mention<'a> {
    file: &'a File,
    comment: Span,
    address: Span,
}

impl<'a> Mentions<'a> {
    pub fn new(context: &Context<'a>) -> Self {
        let mut mentions = HashMap::<_, Vec<_>>::default();
        for file in context.index.module.files().filter(|file| file.is_native()) {
            for &comment in file.all_comments() {
                let mut start = comment.start;
                for piece in file.text()[comment].split_inclusive(|c| !is_in_path(c)) {
                    let path = piece.trim_end_matches(|c| !is_in_path(c));
                    let names = if path.starts_with("data.") { 3 } else { 2 };
                    let length = path.match_indices('.').nth(names - 1).map_or(path.len(), |(at, _)| at);
                    // The old end of a move or of a `state mv` is history.
                    let is_history = || {
                        let before = file.text()[comment.start..start].trim_end_matches([' ', '=', '\'', '"']);
                        before.ends_with("from") || before.ends_with(" mv")
                    };
                    if path.contains('.') && !is_history() {
                        let address = Span::new(start, start + length);
                        mentions.entry(&path[..length]).or_default().push(Mention { file, comment, address });
                    }
                    start += piece.len();
                }
            }
        }
        Mentions(mentions)
    }

    /// For each mention of a member: the comment that holds it, and the edit.
    pub fn of(&self, merge: &Merge<'a>) -> Vec<(&'a File, Span, Edit)> {
        let keyed = merge.members.iter().zip(&merge.result.keys).filter(|(block, _)| block.value("for_each").is_none());
        let keyed = keyed.filter(|_| merge.members.len() == merge.result.keys.len());
        let edits = keyed.flat_map(|(block, key)| {
            self.0.get(block.address.to_string().as_str()).into_iter().flatten().filter_map(move |mention| {
                let Mention { file, comment, address } = *mention;
                let rest = &file.text()[address.end..comment.end];
                let index = if block.value("count").is_some() && rest.starts_with("[0]") { "[0]" } else { "" };
                let is_one = !rest[index.len()..].starts_with('[') && !rest.starts_with(".*");
                let new = format!("{}[{}]", merge.result.address, quote(key));
                // Such a key would end a block comment.
                (is_one && !key.contains("*/"))
                    .then(|| (file, comment, Edit::new(Span::new(address.start, address.end + index.len()), new)))
            })
        });
        edits.collect()
    }
}

fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || "_-.".contains(character)
}

/// Adds those of the edits that touch nothing which the rewrite replaces.
pub(in super::super) fn update_comments(context: &Context, rewrite: &mut Rewrite, mentions: Vec<(&File, Span, Edit)>) {
    if mentions.is_empty() {
        return;
    }
    let mut taken = HashMap::<_, Edits>::default();
    rewrite.edits.iter().for_each(|(file, edit)| taken.entry(file.clone()).or_default().extend([edit.clone()]));
    for (file, comment, edit) in mentions {
        if taken.get(&file.name).is_none_or(|edits| edits.has_room_for(comment))
            && context.check_editable(file, comment, &[]).is_ok()
        {
            rewrite.edits.push((file.name.clone(), edit));
            rewrite.exceptions.push(Exception::Comments { file: file.name.clone(), spans: vec![comment] });
        }
    }
}
