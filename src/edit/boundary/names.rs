//! Names for inputs and outputs: `vpc_id`, `logs_bucket_arn`.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::port::Port;
use super::words::{attributive, is_plumbing, plural, steps, subject, words};
use crate::model::{Address, Kind};
use crate::syntax::is_identifier;

/// Last words of a type that mean little without the word before.
const VAGUE: [&str; 19] = [
    "connection",
    "account",
    "association",
    "attachment",
    "config",
    "configuration",
    "definition",
    "gateway",
    "group",
    "identity",
    "interface",
    "ip",
    "network",
    "profile",
    "rule",
    "set",
    "table",
    "vault",
    "version",
];
/// Arguments whose name of one word is enough for an input.
const TELLING: [&str; 6] = ["image", "location", "password", "project", "region", "zone"];

/// What blocks stand in. A module that is given one of a kind need not say which.
const SETTINGS: [&str; 7] = ["cluster", "network", "organization", "project", "subscription", "vpc", "zone"];

/// One name for each port, none of them `taken`. `call` is the name that outputs are read through.
/// `own_types` are those of the blocks that read the inputs.
pub(super) fn choose(
    ports: &[Port],
    mut taken: BTreeSet<String>,
    call: Option<&str>,
    own_types: &HashSet<&str>,
) -> Vec<String> {
    let implied = call.map_or_else(Vec::new, |call| [words(call), shared_prefix(ports)].concat());
    let mut sources = HashMap::<_, HashSet<_>>::default();
    ports
        .iter()
        .filter_map(|port| port.source)
        .for_each(|source| _ = sources.entry(source.type_name).or_default().insert(source));
    let is_setting = |source: Address| {
        sources[source.type_name].len() == 1
            && !own_types.contains(source.type_name)
            && subject(source).1.last().is_some_and(|last| SETTINGS.contains(&last.as_str()))
    };
    let rank = |at: usize| match ports[at].source.map(|source| source.kind) {
        _ if ports[at].holder.is_some() => 0,
        Some(Kind::Variable) => 0,
        Some(Kind::Local) if ports[at].steps.is_empty() => 1,
        _ => 2,
    };
    // Two attributes of one kind are told apart by their blocks.
    let mut alike = HashMap::<_, usize>::default();
    ports.iter().for_each(|port| *alike.entry(likeness(port)).or_default() += 1);
    let of_port = |port| {
        let by_role = by_role(port).filter(|_| call.is_none() && port.source.is_some_and(is_setting));
        // Beside a block of its own type, `resource_group_name` would seem to be that one's.
        let has_namesake = call.is_none() && port.source.is_some_and(|source| own_types.contains(source.type_name));
        let is_alone = alike[&likeness(port)] == 1 && !has_namesake;
        by_role.into_iter().chain(candidates(port, &implied, is_alone)).collect::<Vec<_>>()
    };
    let mut candidates: Vec<_> = ports.iter().map(of_port).collect();
    // `zone_id` says too little beside `external_zone_id`.
    let endings =
        candidates.iter().flat_map(|all| all[0].match_indices('_').map(|(at, _)| all[0][at + 1..].to_owned()));
    let endings: HashSet<_> = endings.collect();
    for (at, all) in candidates.iter_mut().enumerate() {
        if rank(at) == 2 && all.len() > 3 && endings.contains(&all[0]) {
            all.remove(0);
        }
    }
    let mut wanted = HashMap::<_, usize>::default();
    candidates.iter().flat_map(BTreeSet::from_iter).for_each(|name| *wanted.entry(name).or_default() += 1);
    let (mut order, mut names) = (Vec::from_iter(0..ports.len()), vec![String::new(); ports.len()]);
    order.sort_by_key(|&at| rank(at));
    for at in order {
        // A name that fits two ports would say too little of either, unless it is the attribute's own.
        let is_own = |name: &String| ports[at].steps == std::slice::from_ref(name) && alike[&likeness(&ports[at])] == 1;
        let telling = candidates[at].iter().filter(|name| rank(at) < 2 || wanted[name] == 1 || is_own(name));
        let last = &candidates[at][candidates[at].len() - 1];
        let full = candidates[at].iter().nth_back(1).filter(|_| rank(at) == 2);
        let mut all = telling.chain(full).chain([last]).cloned().chain((2..).map(|number| format!("{last}_{number}")));
        let is_free = |name: &String| {
            is_identifier(name) && !Address::untyped(Kind::Variable, name).is_reserved() && !taken.contains(name)
        };
        names[at] = all.find(is_free).unwrap_or_default();
        taken.insert(names[at].clone());
    }
    names
}

/// The words that the names of all the ports' blocks start with.
fn shared_prefix(ports: &[Port]) -> Vec<String> {
    let names: BTreeSet<_> = ports.iter().filter_map(|port| Some(subject(port.source?).0)).collect();
    let Some((first, last)) = names.first().zip(names.last()).filter(|_| names.len() > 1) else { return Vec::new() };
    let shared = first.iter().zip(last).take_while(|(ours, theirs)| ours == theirs).count();
    // It may be all that one of them is called.
    first[..if shared < first.len() { shared } else { 0 }].to_vec()
}

/// By the kind of its block alone, as `vpc_id`.
fn by_role(port: &Port) -> Option<String> {
    let (noun, steps) = (subject(port.source?).1, steps(port));
    let noun = &noun[noun.len().saturating_sub(if noun.ends_with(&words("virtual_network")) { 2 } else { 1 })..];
    (!steps.is_empty() && !port.is_plural && !port.is_wait).then(|| distinct([noun, &steps].concat()).join("_"))
}

/// For `account_ids["logging"]`, `logging_account_id`.
fn as_entry(port: &Port) -> Option<Vec<String>> {
    let (key, way) = port.steps.split_last()?;
    let mut table = words(way.last().map_or(port.source?.name, String::as_str));
    let last = table.pop().filter(|last| matches!(last.as_str(), "arns" | "ids" | "names" | "version" | "versions"))?;
    let thing = table[table.len().saturating_sub(2)..].to_vec();
    Some(distinct([words(key), thing, vec![last.trim_end_matches('s').to_owned()]].concat()))
}

fn likeness<'p>(port: &'p Port) -> (Option<&'p str>, Option<&'p String>) {
    (port.source.map(|source| source.type_name), port.steps.last())
}

/// From the shortest to one that is sure to be an identifier.
fn candidates(port: &Port, implied: &[String], is_alone: bool) -> Vec<String> {
    if let Some(holder) = port.holder {
        return vec![holder.address.name.replace('-', "_")];
    }
    let Some(source) = port.source else {
        return vec![port.steps.first().map_or("parent_path".to_owned(), |step| words(step).join("_"))];
    };
    let (steps, written) = (steps(port), words(&port.steps.join("_")));
    let mut all = match source.kind {
        Kind::Variable => return vec![source.name.to_owned(), format!("parent_{}", source.name)],
        // An underscore marks a local as private, which an input is not.
        Kind::Local if written.is_empty() => {
            let plain = source.name.trim_start_matches('_').replace('-', "_");
            return vec![plain.clone(), format!("effective_{plain}")];
        }
        Kind::Local => {
            // In `settings[var.env].engine`, what comes before the key only names the table.
            let is_setting = port.code.rsplit_once("].").is_some_and(|(row, last)| {
                !last.contains('.') && row.ends_with(|c: char| c != '"' && !c.is_ascii_digit())
            });
            let endings = (0..port.steps.len()).rev().map(|from| words(&port.steps[from..].join("_")));
            as_entry(port)
                .into_iter()
                .chain(endings)
                .filter(|words| {
                    is_setting || words.len() > 1 || words.iter().any(|only| TELLING.contains(&only.as_str()))
                })
                .chain([distinct([words(source.name), written.clone()].concat())])
                .collect()
        }
        _ => {
            let (own, noun) = subject(source);
            let brief: Vec<_> =
                own.iter().filter(|word| !implied.contains(word) || noun.contains(word)).cloned().collect();
            // `account_id` needs no `caller_identity` before it.
            let is_context = source.kind == Kind::Data
                && own.is_empty()
                && noun.last().is_some_and(|last| VAGUE.contains(&last.as_str()));
            let is_named_inside = source.kind == Kind::Module || port.steps.iter().any(|step| is_plumbing(step));
            let alone = match &steps[..] {
                [_, _, ..] if is_context || is_named_inside => Some(steps.clone()),
                [_, _, _, ..] if own.is_empty() && (port.steps.len() > 1 || noun.len() > 3) => Some(steps.clone()),
                _ if source.type_name == "aws_caller_identity"
                    && matches!(steps.join("_").as_str(), "id" | "account_id") =>
                {
                    Some([own.clone(), words("account_id")].concat())
                }
                [only] if is_named_inside && TELLING.contains(&only.as_str()) => Some(steps.clone()),
                [only] if noun == ["region"] && matches!(only.as_str(), "id" | "name") => Some(noun.clone()),
                [] if source.type_name.starts_with("random_") && own.is_empty() => Some(words(source.type_name)),
                [_, _, ..] if source.type_name == "tls_private_key" => Some([&brief[..], &steps].concat()),
                // What is random and only a part of a name is not that name.
                [] if source.type_name.starts_with("random_")
                    && own.last().is_some_and(|last| last == "name")
                    && port.uses.iter().any(|found| !found.is_whole) =>
                {
                    Some([&own[..], &["token".to_owned()]].concat())
                }
                _ => None,
            };
            // The `bucket` of a bucket is its name.
            let is_name = (steps == ["bucket"] && steps.last() == noun.last()).then(|| "name".to_owned());
            let named = [if noun.is_empty() && brief.is_empty() { &own } else { &brief }, &own].map(|own| {
                let head = head(own, &noun);
                let own = own.iter().map(|word| if head.is_empty() { word.clone() } else { attributive(word) });
                let (key, attribute) = steps.split_at(port.key().map_or(0, |key| words(key).len()).min(steps.len()));
                let mut thing: Vec<_> =
                    key_words(key, is_alone).iter().cloned().chain(own).chain(head.to_vec()).collect();
                // One of the `endpoints` has an `endpoint_id`, and the `subnets` have `subnet_ids`.
                if let Some((last, kind)) = thing.last_mut().zip(noun.last()).filter(|_| !attribute.is_empty())
                    && (last.strip_suffix('s') == Some(kind) || (last == kind && attribute == ["ids"]))
                {
                    *last = kind.strip_suffix('s').unwrap_or(kind).to_owned();
                }
                thing.into_iter().chain(attribute.iter().chain(&is_name).cloned()).collect()
            });
            let full = [words(source.name), noun.clone(), written.clone()].concat();
            by_use(port, &full)
                .filter(|_| is_alone)
                .into_iter()
                .chain(alone)
                .chain(named)
                .chain([full])
                .map(distinct)
                .collect::<Vec<_>>()
        }
    };
    all.push([words(&source.to_string()), written].concat());
    let ending = |name: String| match () {
        () if port.is_wait => format!("{name}_dependency"),
        () if port.is_plural => plural(name),
        () => name,
    };
    all.into_iter().filter(|words| !words.is_empty()).map(|words| ending(words.join("_"))).collect()
}

/// A long key is cut to its last word, where no other key has to be told from it.
fn key_words(key: &[String], is_alone: bool) -> &[String] {
    if is_alone && key.len() > 3 { &key[key.len() - 1..] } else { key }
}

/// As much of a type's name as a block's own name leaves to be said.
fn head<'n>(own: &[String], noun: &'n [String]) -> &'n [String] {
    let length = match noun.last() {
        Some(last) if own.iter().any(|word| word.trim_end_matches('s').ends_with(last.trim_end_matches('s'))) => 0,
        _ if own.is_empty() && noun.len() <= 3 => noun.len(),
        Some(last) if own.is_empty() || VAGUE.contains(&last.as_str()) => 2,
        _ => 1,
    };
    &noun[noun.len().saturating_sub(length)..]
}

/// The name of an argument that takes the port as it is, if that says what it holds.
fn by_use(port: &Port, known: &[String]) -> Option<Vec<String>> {
    let steps = steps(port);
    let said = match port.source.map(|source| source.kind) {
        Some(Kind::Resource) => steps.len(),
        Some(Kind::Module) => port.steps.last().map_or(0, |output| words(output).len()),
        _ => 0,
    };
    let fits = |name: &Vec<String>| match &name[..] {
        [only] if !TELLING.contains(&only.as_str()) => false,
        _ if steps.is_empty() => !port.steps.is_empty(),
        // `zone_id` would say less than `hosted_zone_id`.
        _ if name.len() < said && name.len() > 1 => false,
        _ => name.last() == steps.last() && name.iter().all(|word| known.contains(word)),
    };
    // What is rendered is seldom passed on as it is, and is still what the argument says.
    let is_rendered = port.steps.last().is_some_and(|step| step == "rendered");
    port.uses.iter().filter(|found| found.is_whole || is_rendered).map(|found| words(found.argument)).find(fits)
}

/// Of a word that comes twice, the later stays.
fn distinct(words: Vec<String>) -> Vec<String> {
    words
        .iter()
        .enumerate()
        .filter(|(at, word)| !words[at + 1..].contains(word))
        .map(|(_, word)| word.clone())
        .collect()
}
