//! A name that says what the members are together.

use foldhash::HashMap;

use super::super::member::Member;
use super::super::names;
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

/// What the module's other names show.
pub(in super::super) struct Habits<'a> {
    blocks_by_type: HashMap<(Kind, &'a str), usize>,
    /// What it calls the sole block of a type, if it has such a name.
    plain_name: Option<&'static str>,
}

impl<'a> Habits<'a> {
    pub fn new(index: &Index<'a>) -> Self {
        let mut blocks_by_type = HashMap::default();
        for Declaration { address, .. } in &index.declarations {
            *blocks_by_type.entry((address.kind, address.type_name)).or_default() += 1;
        }
        let uses = |name: &&str| index.declared(Kind::Resource).filter(|block| block.address.name == *name).count();
        let plain_name = ["main", "default", "this"].into_iter().max_by_key(uses).filter(|name| uses(name) > 0);
        Habits { blocks_by_type, plain_name }
    }
}

/// The names to try in turn. `parent` is that of the block whose keys the members take.
pub(in super::super) fn candidates<'a>(
    index: &Index<'a>,
    habits: &Habits<'a>,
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
    let is_sole = habits.blocks_by_type.get(&(first.address.kind, type_name)) == Some(&members.len());
    // Among the only blocks of its type, the file's name is news only if the values say it too.
    let stem = words::split(first.file.name.stem()).filter(|word| {
        !word.starts_with(|c: char| c.is_ascii_digit()) && !["platform", "common", "misc"].contains(word)
    });
    let is_in_values = |name: &String| {
        let says = |text: &str| text.split('"').skip(1).step_by(2).any(|string| string.contains(name));
        members.iter().all(|member| says(member.body()))
    };
    let file = telling(stem.collect()).filter(|name| !keys.contains(name) && (!is_sole || is_in_values(name)));
    let source = first.source().filter(|_| first.address.kind == Kind::Module).map(|source| thing_of(&source));
    let noun = source.clone().unwrap_or_else(|| words::plural(words::noun(type_name)));

    let is_in_keys =
        |word: &str| keys.iter().all(|key| words::split(key).any(|own| own.trim_end_matches(char::is_numeric) == word));
    // `outbound` for the `azurerm_lb_outbound_rule`s that are called `outbound-ipv4` and `outbound-ipv6`.
    let own_noun = format!("_{}", words::noun(type_name));
    let stem =
        phrase(shared.iter().copied().filter(|word| !repeats(&own_noun, word) && !EMPTY.contains(word)).collect());
    let are_zones = keys.iter().all(|key| key.len() == 1) && type_name.contains("subnet");
    // People know the members by their prefix, so it stays whole, and grows if it is taken.
    let prefix: Vec<_> = words::split(words::common(&names, false)).collect();
    let whole: Vec<_> =
        shared.iter().copied().filter(|word| prefix.contains(word) || telling(vec![word]).is_some()).collect();
    let is_telling = |words: &[&str]| telling(words.to_vec()).is_some();
    let unkeyed = &whole[..whole.iter().rposition(|word| !is_in_keys(word)).map_or(0, |at| at + 1)];
    let qualified = |qualifier: &[&str]| phrase([&whole[..], qualifier].concat()).filter(|_| is_telling(&whole));
    let candidates = [
        owner.clone().filter(|_| is_grant(type_name)),
        phrase(unkeyed.to_vec()).filter(|_| is_telling(unkeyed)),
        qualified(&[]),
        qualified(&["by", "zone"]).filter(|_| are_zones),
        qualified(&["blue", "green"]).filter(|_| keys == ["blue", "green"]),
        phrase(shared.clone()).filter(|_| is_telling(&shared)),
        match whole.last() {
            Some(last) if repeats(&own_noun, last) => qualified(&[]).map(|name| words::plural(&name)),
            _ => qualified(&[&noun]),
        },
        stem.clone().filter(|name| is_telling(&shared) || (name.len() > 6 && is_in_values(name))),
        parent.filter(|name| !EMPTY.contains(name)).map(str::to_owned),
        owner.clone(),
        source,
        file.clone(),
        name_prefix(members).and_then(|word| telling(vec![&word])),
        stem.clone().filter(|stem| habits.plain_name.is_none() && !is_in_keys(stem)),
        is_sole
            .then(|| habits.plain_name.filter(|name| keys.iter().all(|key| key != name)).unwrap_or("this").to_owned()),
        stem,
        phrase(shared.clone()),
        shared_name(members).and_then(|name| telling(words::split(name).collect())),
        telling(shared).or(owner).or(file).and_then(|name| phrase(vec![&name, &noun])),
        Some(noun.clone()),
    ];
    candidates.into_iter().flatten().chain((2..10).map(|count| format!("{noun}_{count}"))).collect()
}

/// The name of the local that holds the collection: `web_ingress_rules`.
pub(in super::super) fn local(block: Address) -> String {
    let things = words::plural(words::noun(block.type_name));
    match block.name {
        name if EMPTY.contains(&name) => {
            let noun = words::noun(block.type_name);
            let unversioned =
                block.type_name.rfind(noun).map_or(block.type_name, |at| &block.type_name[..at + noun.len()]);
            names::local(Address { name: "this", type_name: unversioned, ..block })
        }
        name if block.kind == Kind::Module || things == "groups" || name.ends_with(&things) => names::local(block),
        name => format!("{name}_{things}"),
    }
}

/// `billing`, if the members say `name = "/prod/billing/token"` and `name = "/prod/billing/url"`.
fn name_prefix(members: &[&Member]) -> Option<String> {
    let values = members.iter().map(|member| {
        let Declaration { file, block, .. } = member.declaration;
        let name = block.body.value("name").or_else(|| block.body.blocks_of("metadata").next()?.body.value("name"))?;
        Some(&file.text()[name.span])
    });
    let values: Vec<_> = values.collect::<Option<_>>()?;
    let mut starts = values[0].rmatch_indices(['/', '.', '-', '_']).map(|(at, _)| values[0].split_at(at + 1).0);
    let start = starts.find(|start| values.iter().all(|value| value.starts_with(start)))?;
    let is_text = start.starts_with('"') && start.matches("${").count() == start.matches('}').count();
    let word = start[..start.len() - 1].rsplit(|c: char| !c.is_ascii_alphanumeric()).next()?;
    (is_text && word.len() >= 4 && values[0] != values[1]).then(|| word.to_ascii_lowercase())
}

/// `site_domain`, if all members say `name = var.site_domain`.
fn shared_name<'a>(members: &[&Member<'a>]) -> Option<&'a str> {
    let name = |member: &&Member<'a>| {
        let text = member.declaration.file.text();
        let ("var" | "local", [step]) = member.declaration.value("name")?.unwrapped(text).as_path(text)? else {
            return None;
        };
        Some(&text[step.as_attribute()?])
    };
    name(&members[0]).filter(|first| members.iter().all(|member| name(member) == Some(first)))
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

pub(in super::super) fn is_grant(type_name: &str) -> bool {
    ["attachment", "member", "binding", "assignment"].contains(&words::noun(type_name))
}

/// What all members attach to: the role that gets the policies, or the group that gets the rules.
fn owner<'a>(index: &Index<'a>, members: &[&Member<'a>]) -> Option<Address<'a>> {
    const PRINCIPALS: [&str; 7] = ["role", "user", "group", "member", "members", "principal_id", "permission_set_arn"];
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
            is_akin(reference.target) && words::noun(reference.target.type_name) != "image"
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
