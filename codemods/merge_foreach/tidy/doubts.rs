//! What would make a reviewer stop at a merge that is safe and shorter.

use foldhash::HashSet;

use super::super::merge::Merge;
use super::super::words;
use super::repeats;
use crate::edit::{Code, Context};
use crate::model::{Declaration, Kind};

/// Whether the merge drops support for old releases, or hides a key in the pattern of `format()`.
/// This holds back a follower too.
pub(in super::super) fn raises_questions(merge: &Merge) -> bool {
    merge.values.has_keyed_pattern
        || merge.rewrite.findings.iter().any(|finding| finding.code == Code::ALLOWS_OLD_TERRAFORM)
}

/// Whether a good table takes what only the author can do: find words, or delete something.
pub(in super::super) fn needs_an_author(merge: &Merge) -> bool {
    let blocks = &merge.members;
    merely_count(&merge.result.keys, &blocks[0])
        || is_named_only_by_file(merge.result.name(), blocks)
        || has_an_empty_key(merge)
        || are_opposites(&merge.result.keys)
        || repeat_a_lookup(blocks)
        || blocks.iter().filter(|block| is_headed_by_a_value(block)).count() * 2 > blocks.len()
}

/// Whether the expected plan of some test lists the members, and would go stale.
pub(in super::super) fn is_inventoried(context: &Context, blocks: &[Declaration]) -> bool {
    let model = context.model;
    model.workspace.surveys(model.folder()).next().is_some_and(|survey| {
        let listed = survey.inventoried(&|path| model.workspace.read(path).ok());
        !listed.is_empty() && blocks.iter().all(|block| listed.contains(&block.address.to_string()))
    })
}

/// `nic1` and `nic2`, or `cidr_1` and `cidr_2`: a number after a word for the type or for an argument.
fn merely_count(keys: &[String], first: &Declaration) -> bool {
    let is_empty = |word: &str| {
        repeats(first.address.type_name, word)
            || first.block.body.attributes().any(|argument| words::split(argument.name).any(|own| own == word))
    };
    let is_ordinal = |key: &String| {
        words::counter(key).is_some_and(|count| count <= keys.len())
            && words::split(key.trim_end_matches(|c: char| c.is_ascii_digit())).all(is_empty)
    };
    keys.iter().all(is_ordinal)
}

/// The `default` that stands in for a member with no word of its own, or a key that the name says already.
fn has_an_empty_key(merge: &Merge) -> bool {
    let is_own = |key: &str| merge.members.iter().any(|block| words::split(block.address.name).any(|word| word == key));
    let repeats_name = |key: &str| words::split(merge.result.name()).next_back() == Some(key);
    merge.result.keys.iter().any(|key| repeats_name(key) || (key == "default" && !is_own(key)))
}

/// Scaling up and scaling down look alike, and are tuned apart.
fn are_opposites(keys: &[String]) -> bool {
    let says = |key: &str, word: &str| words::split(key).any(|own| own.eq_ignore_ascii_case(word));
    let [one, other] = keys else { return false };
    [["up", "down"], ["high", "low"], ["in", "out"]]
        .iter()
        .any(|[left, right]| (says(one, left) && says(other, right)) || (says(one, right) && says(other, left)))
}

fn is_named_only_by_file(name: &str, blocks: &[Declaration]) -> bool {
    words::split(name).next().is_some_and(|word| {
        let says = |block: &Declaration| text(block).to_ascii_lowercase().contains(&word.to_ascii_lowercase());
        !["main", "this", "default"].contains(&word)
            && words::split(blocks[0].file.name.stem()).any(|own| own == word)
            && !blocks.iter().any(says)
    })
}

/// Two equal resources are two objects, but of two equal data blocks one should go.
fn repeat_a_lookup(blocks: &[Declaration]) -> bool {
    let mut seen = HashSet::default();
    let body = |block: &Declaration| text(block).lines().skip(1).flat_map(str::split_whitespace).collect::<String>();
    blocks[0].address.kind == Kind::Data && blocks.iter().map(body).any(|body| !body.is_empty() && !seen.insert(body))
}

/// `# SSH` above `description = "SSH"`, which would stand right beside it in a table.
fn is_headed_by_a_value(block: &Declaration) -> bool {
    let gap = block.file.gap_before(block.position);
    let headings: Vec<_> = gap.comments().map(|comment| words::squashed(comment.words())).collect();
    !headings.is_empty()
        && block.block.body.attributes().any(|argument| {
            let value = words::squashed(&block.file.text()[argument.value.span]);
            !value.is_empty() && headings.contains(&value)
        })
}

fn text<'a>(block: &Declaration<'a>) -> &'a str {
    &block.file.text()[block.block.span]
}
