//! Names the merged block, its keys and its local. The block's name and the keys end up in people's
//! state, so what this gives for the same members never changes. `tidy` is free to improve.

use foldhash::HashSet;

use super::batch::Batch;
use super::member::{Member, relocations};
use super::words::{self, DANGLING, SEPARATORS};
use crate::edit::{Code, Context, Finding, is_free_for_all};
use crate::model::{Address, Key, Kind};
use crate::syntax::is_identifier;

/// One key for each instance. Blocks that already have keys keep them unless two would clash.
/// `own` has one word for each member.
pub(super) fn keys(members: &[&Member], own: &[impl AsRef<str>]) -> Result<Vec<String>, Finding> {
    let all = |is_prefixed: bool| -> Vec<String> {
        let keys = members.iter().zip(own).flat_map(|(member, own)| {
            let own = member.asked_key.as_deref().unwrap_or(own.as_ref());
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
pub(super) fn shortened<'n>(names: &[&'n str]) -> Vec<&'n str> {
    let (leading, trailing) = (words::common(names, false).len(), words::common(names, true).len());
    let cut = |name: &&'n str| {
        name.get(leading..name.len().saturating_sub(trailing)).unwrap_or_default().trim_matches(SEPARATORS)
    };
    let short: Vec<_> = names.iter().map(cut).collect();
    if short.contains(&"") || short.iter().collect::<HashSet<_>>().len() < short.len() { names.to_vec() } else { short }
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
    let repeats_type = |name: &str| {
        name.split(SEPARATORS).all(|word| type_name.split('_').any(|part| part.eq_ignore_ascii_case(word)))
    };
    let mut candidates = [false, true].into_iter().map(|from_end| trimmed(words::common(names, from_end), from_end));
    candidates.find(|name| is_identifier(name) && !repeats_type(name)).unwrap_or("this")
}

/// The names to try in turn. `parent` is the name of a merged block that the group follows.
pub(super) fn usual(names: &[&str], type_name: &str, parent: Option<&str>) -> Vec<String> {
    let joined = [names[0], names[names.len() - 1]].join("_");
    parent.into_iter().chain([natural(names, type_name)]).map(str::to_owned).chain([joined]).collect()
}

/// Plain blocks that join one with keys take its name, so that its instances need no move.
pub(super) fn host(members: &[&Member]) -> Option<String> {
    let mut keyed = members.iter().filter(|member| member.is_keyed());
    keyed.next().filter(|_| keyed.next().is_none()).map(|host| host.declaration.address.name.to_owned())
}

/// The first of the candidates that is free.
pub(super) fn block<'a>(
    context: &Context<'a>,
    batch: &Batch<'a>,
    members: &[&Member<'a>],
    keys: &[String],
    candidates: &[String],
) -> Result<String, Finding> {
    let first = &members[0].declaration;
    let mut old_keys = members.iter().filter(|member| member.is_keyed()).flat_map(|member| &member.instances);
    let new_keys: HashSet<_> = keys.iter().collect();
    let keeps_keys = old_keys.all(|instance| matches!(&instance.key, Some(Key::Text(key)) if new_keys.contains(key)));
    let is_free = |name: &str| {
        let address = Address { name, ..first.address };
        let moves =
            || relocations(members, name, keys).flat_map(|(_, relocation)| relocation.moves()).collect::<Vec<_>>();
        match members.iter().find(|member| member.declaration.address.name == name) {
            _ if batch.declares(address) => false,
            // Moves among the keys of one block could chain into one another.
            Some(member) => !member.is_keyed() || keeps_keys,
            None => {
                !context.is_taken(address)
                    || (!context.is_in_use(address) && is_free_for_all(context, address, &moves()))
            }
        }
    };
    candidates.iter().find(|name| is_identifier(name) && is_free(name)).cloned().ok_or_else(|| {
        let message = format!("{} is taken", Address { name: &candidates[candidates.len() - 1], ..first.address });
        Finding::at(Code::NAME_TAKEN, first.file, first.span, message).help("choose another name with --name")
    })
}

/// The block's name, then the plural of the last words of its type.
pub(super) fn local(block: Address) -> String {
    let own: Vec<_> = words::split(block.type_name).collect();
    let last = &own[own.len().saturating_sub(2).max(usize::from(own.len() > 1))..];
    let plural = words::plural(&if block.kind == Kind::Module { "module".to_owned() } else { last.join("_") });
    match block.name {
        name if (name == "this" || plural.ends_with(name)) && is_identifier(&plural) => plural,
        name => format!("{name}_{plural}"),
    }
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
