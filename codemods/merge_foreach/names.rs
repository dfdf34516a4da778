//! Names the merged block, its keys and its local.

use std::collections::HashSet;

use super::member::Member;
use crate::edit::{Code, Context, Finding};
use crate::model::{Address, Key, Kind};
use crate::syntax::is_identifier;

/// One key for each instance. Blocks that already have keys keep them unless two would clash.
pub(super) fn keys(members: &[&Member], short: bool) -> Result<Vec<String>, Finding> {
    let names: Vec<_> = members.iter().map(|member| member.declaration.address.name).collect();
    let own = if short { shortened(&names) } else { names };
    let all = |is_prefixed: bool| -> Vec<String> {
        let keys = members.iter().zip(&own).flat_map(|(member, &own)| {
            let own = member.asked_key.as_deref().unwrap_or(own);
            member.instances.iter().map(move |instance| match &instance.key {
                Some(Key::Text(key)) if is_prefixed || member.asked_key.is_some() => format!("{own}_{key}"),
                Some(Key::Text(key)) => key.clone(),
                _ => own.to_owned(),
            })
        });
        keys.map(crate::syntax::normalized).collect()
    };
    [false, true].into_iter().map(all).find(|keys| keys.iter().collect::<HashSet<_>>().len() == keys.len()).ok_or_else(
        || {
            let first = &members[0].declaration;
            Finding::at(Code::KEYS_MISMATCH, first.file, first.span, "two instances would get the same key")
                .help("choose distinct keys with --keys")
        },
    )
}

/// The names without the words that all share, if each keeps something.
fn shortened<'n>(names: &[&'n str]) -> Vec<&'n str> {
    let (leading, trailing) = (common_words(names, false).len(), common_words(names, true).len());
    let cut = |name: &&'n str| {
        name.get(leading..name.len().saturating_sub(trailing)).unwrap_or_default().trim_matches(SEPARATORS)
    };
    let short: Vec<_> = names.iter().map(cut).collect();
    if short.contains(&"") || short.iter().collect::<HashSet<_>>().len() < short.len() { names.to_vec() } else { short }
}

const SEPARATORS: [char; 2] = ['_', '-'];
const DANGLING: [&str; 11] = ["to", "from", "for", "and", "of", "on", "in", "at", "by", "with", "via"];

/// The words of a name, as byte ranges. A trailing number is a word of its own.
fn words(name: &str) -> Vec<(usize, usize)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    // In `ipv4`, `v2` and `s3` the number is part of the word.
    let is_one_word = stem.rsplit(SEPARATORS).next().is_some_and(|word| word.len() == 1 || word == "ipv");
    let stem = if is_one_word { name } else { stem };
    let mut start = 0;
    let words = stem.split(SEPARATORS).map(|word| {
        start += word.len() + 1;
        (start - word.len() - 1, start - 1)
    });
    words.chain([(stem.len(), name.len())]).filter(|(start, end)| start < end).collect()
}

/// The words that all names start with, or end with, as the first name writes them.
fn common_words<'n>(names: &[&'n str], from_end: bool) -> &'n str {
    let ordered = |name: &'n str| {
        let mut words = words(name);
        if from_end {
            words.reverse();
        }
        words.into_iter().map(move |(start, end)| if from_end { &name[start..] } else { &name[..end] })
    };
    let shared =
        |name: &&'n str| ordered(name).zip(ordered(names[0])).take_while(|(left, right)| left == right).count();
    let last = names.iter().map(shared).min().and_then(|count| count.checked_sub(1));
    last.and_then(|last| ordered(names[0]).nth(last)).unwrap_or_default()
}

fn natural<'n>(names: &[&'n str], type_name: &str) -> &'n str {
    let trimmed = |mut name: &'n str, from_end: bool| {
        loop {
            let (word, rest) = match from_end {
                true => name.split_once(SEPARATORS).unwrap_or((name, "")),
                false => name.rsplit_once(SEPARATORS).map_or((name, ""), |(rest, word)| (word, rest)),
            };
            if !DANGLING.contains(&word) {
                return name;
            }
            name = rest;
        }
    };
    let repeats_type =
        |name: &str| name.split(SEPARATORS).all(|word| type_name.split('_').any(|it| it.eq_ignore_ascii_case(word)));
    let mut candidates = [false, true].into_iter().map(|from_end| trimmed(common_words(names, from_end), from_end));
    candidates.find(|name| is_identifier(name) && !repeats_type(name)).unwrap_or("this")
}

/// `parent` is the name of a merged block that the group follows.
pub(super) fn block<'a>(
    context: &Context<'a>,
    members: &[&Member<'a>],
    keys: &[String],
    asked: Option<&str>,
    parent: Option<&str>,
) -> Result<String, Finding> {
    let first = &members[0].declaration;
    let names: Vec<_> = members.iter().map(|member| member.declaration.address.name).collect();
    let keyed: Vec<_> = members.iter().filter(|member| member.is_keyed()).collect();
    let keeps_keys = keyed
        .iter()
        .flat_map(|it| &it.instances)
        .all(|it| matches!(&it.key, Some(Key::Text(key)) if keys.contains(key)));
    let is_free = |name: &str| match members.iter().find(|member| member.declaration.address.name == name) {
        // Moves among the keys of one block could chain into one another.
        Some(member) => !member.is_keyed() || keeps_keys,
        None => !context.is_taken(Address { name, ..first.address }),
    };
    let joined = format!("{}_{}", names[0], names[names.len() - 1]);
    // Plain blocks that join one with keys take its name, so that its instances need no move.
    let host = Some(&keyed).filter(|keyed| keyed.len() == 1).map(|keyed| keyed[0].declaration.address.name);
    let candidates = match asked {
        Some(name) => vec![name],
        None => host.into_iter().chain(parent).chain([natural(&names, first.address.type_name), &joined]).collect(),
    };
    candidates.iter().find(|name| is_identifier(name) && is_free(name)).map(|&name| name.to_owned()).ok_or_else(|| {
        let message = format!("{} is taken", Address { name: candidates[candidates.len() - 1], ..first.address });
        Finding::at(Code::NAME_TAKEN, first.file, first.span, message).help("choose another name with --name")
    })
}

/// The block's name, then the plural of its type without the provider.
pub(super) fn local(block: Address) -> String {
    let thing = if block.kind == Kind::Module {
        "module"
    } else {
        block.type_name.split_once('_').map_or(block.type_name, |(_, rest)| rest)
    };
    let ends = |endings: &[&str]| endings.iter().any(|ending| thing.ends_with(ending));
    let plural = match thing.strip_suffix('y') {
        Some(stem) if !ends(&["ay", "ey", "oy"]) => format!("{stem}ies"),
        _ if ends(&["ss", "us", "as", "x", "ch", "sh"]) => format!("{thing}es"),
        _ if ends(&["s", "data"]) || thing.ends_with(|c: char| c.is_ascii_digit()) => thing.to_owned(),
        _ => format!("{thing}s"),
    };
    if block.name == "this" && is_identifier(&plural) { plural } else { format!("{}_{plural}", block.name) }
}

#[test]
fn a_block_is_named_for_what_its_members_share() {
    let cases: [(&[&str], &str); 10] = [
        (&["ingress-ipv4", "ingress-ipv6"], "ingress"),
        (&["app_read", "app_write"], "app"),
        (&["image1", "image2"], "image"),
        (&["read-logs", "write-logs"], "logs"),
        (&["web_to_db", "web_to_cache"], "web"),
        (&["a_from_lb", "b_from_lb"], "lb"),
        (&["subnet_a", "subnet_b"], "this"),
        (&["web", "web_v2"], "web"),
        (&["a_1", "b_1"], "this"),
        (&["apple", "application"], "this"),
    ];
    for (names, expected) in cases {
        assert_eq!(natural(names, "aws_subnet"), expected, "{names:?}");
    }
}
