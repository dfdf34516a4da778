//! A name that says what the members are together.

use super::super::member::Member;
use super::super::words::{self, DANGLING};
use super::{TERM_HEADS, repeats};
use crate::model::{Address, Declaration, Index, Kind};

/// Words that would fit any block or file.
const EMPTY: [&str; 16] = [
    "name",
    "id",
    "this",
    "main",
    "default",
    "example",
    "current",
    "my",
    "resource",
    "resources",
    "data",
    "locals",
    "outputs",
    "variables",
    "module",
    "modules",
];

/// The names to try in turn. `parent` is that of the block whose keys the members take.
pub(in super::super) fn candidates<'a>(
    index: &Index<'a>,
    members: &[&Member<'a>],
    keys: &[String],
    parent: Option<&str>,
) -> Vec<String> {
    let first = &members[0].declaration;
    let type_name = first.address.type_name;
    let names: Vec<_> = members.iter().map(|member| member.declaration.address.name).collect();
    let uses_dashes = names.iter().any(|name| name.contains('-')) && !names.iter().any(|name| name.contains('_'));
    let phrase = |words: Vec<&str>| {
        Some(trimmed(&words).join(if uses_dashes { "-" } else { "_" })).filter(|name| !name.is_empty())
    };
    let telling = |words: Vec<&str>| {
        phrase(words.into_iter().filter(|word| !repeats(type_name, word) && !EMPTY.contains(word)).collect())
    };

    let shared = shared_words(&names);
    let owner = owner(index, members)
        .and_then(|owner| telling(words::split(owner.name).filter(|word| !repeats(owner.type_name, word)).collect()));
    let is_sibling = |other: &&Declaration| Address { name: first.address.name, ..other.address } == first.address;
    let is_sole = index.declarations.iter().filter(is_sibling).nth(members.len()).is_none();
    // Among the only blocks of its type, the file's name is news only if the values say it too.
    let stem = words::split(first.file.name.stem()).filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
    let is_in_values = |name: &String| {
        let says = |text: &str| text.split('"').skip(1).step_by(2).any(|string| string.contains(name));
        members.iter().all(|member| says(member.body()))
    };
    let file = telling(stem.collect()).filter(|name| !keys.contains(name) && (!is_sole || is_in_values(name)));
    let source = first.source().filter(|_| first.address.kind == Kind::Module).map(|source| thing_of(&source));
    let noun = source.clone().unwrap_or_else(|| words::plural(words::noun(type_name)));

    let is_in_keys =
        |word: &str| keys.iter().all(|key| words::split(key).any(|own| own.trim_end_matches(char::is_numeric) == word));
    let candidates = [
        owner.clone().filter(|_| is_grant(type_name)),
        telling(shared.iter().copied().filter(|word| !is_in_keys(word)).collect()),
        telling(shared.clone()),
        parent.filter(|name| !EMPTY.contains(name)).map(str::to_owned),
        owner.clone(),
        source,
        file.clone(),
        is_sole.then(|| "this".to_owned()),
        phrase(shared.clone()),
        telling(shared).or(owner).or(file).and_then(|name| phrase(vec![&name, &noun])),
        Some(noun.clone()),
    ];
    candidates.into_iter().flatten().chain((2..10).map(|count| format!("{noun}_{count}"))).collect()
}

/// Whether the names have a word in common that says what they are for.
pub(in super::super) fn share_a_purpose(names: &[&str]) -> bool {
    shared_words(names).iter().any(|word| !EMPTY.contains(word))
}

/// The words that all names start with, and those that all end with.
fn shared_words<'n>(names: &[&'n str]) -> Vec<&'n str> {
    let [leading, trailing] =
        [false, true].map(|from_end| words::split(words::common(names, from_end)).collect::<Vec<_>>());
    let is_half = |word: &&&str| TERM_HEADS.contains(*word);
    let mut shared = trimmed(&leading[..leading.len() - leading.iter().rev().take_while(is_half).count()]).to_vec();
    let rest: Vec<_> = trimmed(&trailing).iter().filter(|word| !shared.contains(word)).collect();
    shared.extend(rest);
    shared
}

/// Without a number at the start, or a word such as `to` at either end.
fn trimmed<'w, 'n>(mut words: &'w [&'n str]) -> &'w [&'n str] {
    loop {
        words = match words {
            [first, rest @ ..] if DANGLING.contains(first) || first.starts_with(|c: char| c.is_ascii_digit()) => rest,
            [rest @ .., last] if DANGLING.contains(last) => rest,
            _ => return words,
        }
    }
}

fn is_grant(type_name: &str) -> bool {
    ["attachment", "member", "binding", "assignment"].contains(&words::noun(type_name))
}

/// What all members attach to: the role that gets the policies, or the group that gets the rules.
fn owner<'a>(index: &Index<'a>, members: &[&Member<'a>]) -> Option<Address<'a>> {
    const PRINCIPALS: [&str; 6] = ["role", "user", "group", "member", "members", "principal_id"];
    let address = members[0].declaration.address;
    let is_akin = |other: Address| {
        words::split(other.type_name)
            .zip(words::split(address.type_name))
            .take_while(|(left, right)| left == right)
            .count()
            >= 2
    };
    let mut read = index.references_from(address).iter().filter(|reference| {
        let is_related = if is_grant(address.type_name) {
            PRINCIPALS.contains(&reference.argument)
        } else {
            is_akin(reference.target)
        };
        reference.target.kind.is_repeatable() && is_related
    });
    let shared = read.find(|ours| {
        members.iter().all(|member| {
            let mut theirs = index.references_from(member.declaration.address).iter();
            theirs.any(|theirs| theirs.target == ours.target && theirs.argument == ours.argument)
        })
    });
    shared.map(|reference| reference.target)
}

/// `s3_bucket` for `./modules/s3-bucket`, `acme/s3-bucket/aws` or `github.com/acme/terraform-aws-s3-bucket?ref=v1`.
fn thing_of(source: &str) -> String {
    let path = source.split('?').next().unwrap_or(source).trim_end_matches('/').trim_end_matches(".git");
    let segments: Vec<_> = path.split('/').collect();
    let name = match segments[..] {
        [owner, name, _] if !owner.contains(['.', ':']) => name,
        _ => segments[segments.len() - 1],
    };
    let name = name.rsplit("terraform-").next().unwrap_or(name);
    let name = ["aws-", "google-", "azurerm-"].iter().find_map(|provider| name.strip_prefix(provider)).unwrap_or(name);
    if crate::syntax::is_identifier(name) { name.replace('-', "_") } else { "this".to_owned() }
}
