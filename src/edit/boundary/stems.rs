//! What the names of ports call a block: the `logs_bucket` of `logs_bucket_arn`. All the ports of
//! one block share it, and blocks of one type get theirs in the same way.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::port::Port;
use super::words::{attributive, distinct, is_among, steps, subject, words};
use crate::model::{Address, Index, Kind};

/// Last words of a type that mean little without the word before.
pub(super) const VAGUE: &str = "\
    account association attachment config configuration connection definition gateway group identity interface ip key \
    machine network pair plan point pool profile provider set system table vault version";
/// First words of a type that the rest can do without.
const SERVICES: &str = "\
    apigatewayv2 cloudfront cloudfunctions cloudfunctions2 cloudwatch compute container elasticache iam logging \
    networkfirewall organizations secretsmanager sfn wafv2";
/// What blocks stand in. A module that is given one of a kind need not say which.
const SETTINGS: &str = "cluster network organization project resource_group subscription virtual_network vpc zone";
/// What only holds something, so that its own name says what it is.
const CONTAINERS: &str = "file object parameter password record secret";
/// With more words than this, a block's name is left out where its type is enough.
const QUALIFIER_WORDS: usize = 2;

/// For each block, the words that may stand for it, from the fewest to the most.
pub(super) type Stems<'a> = HashMap<Address<'a>, Vec<Vec<String>>>;

/// `inside` are the blocks that read the inputs.
pub(super) fn of_inputs<'a>(sources: HashSet<Address<'a>>, inside: &[Address<'a>]) -> Stems<'a> {
    let own_types: HashSet<_> = inside.iter().map(|block| block.type_name).collect();
    let mut kinds = HashMap::<_, HashSet<_>>::default();
    for source in &sources {
        kinds.entry(subject(*source).1.pop()).or_default().insert(source.type_name);
    }
    let of_family = |family: Vec<Address<'a>>| {
        // Beside a block of its own type, `resource_group_name` would seem to be that one's.
        let is_alone = family.len() == 1 && !own_types.contains(family[0].type_name);
        let has_cousin = kinds.get(&subject(family[0]).1.pop()).is_some_and(|types| types.len() > 1);
        family.into_iter().map(move |source| {
            let (own, noun) = subject(source);
            let setting = (0..noun.len()).map(|from| &noun[from..]).find(|end| is_among(SETTINGS, &end.join("_")));
            let is_long = own.iter().filter(|word| !noun.contains(word)).count() > QUALIFIER_WORDS;
            let by_type = setting.map(<[_]>::to_vec).or_else(|| by_type(&noun).filter(|_| is_long && !has_cousin));
            (source, by_type.filter(|_| is_alone).into_iter().chain([qualified(&own, &noun)]).collect())
        })
    };
    families(sources).flat_map(of_family).collect()
}

/// The outputs are read through the name of the `call`, and need not repeat it.
pub(super) fn of_outputs<'a>(inside: &[Address<'a>], call: &str, inputs: &[&str]) -> Stems<'a> {
    // Beside the input `bucket_id`, the output `bucket_arn` would seem to be about the same bucket.
    let of_inputs: HashSet<_> = inputs.iter().filter_map(|name| Some(words(name.rsplit_once('_')?.0))).collect();
    let (implied, resources) = (words(call), inside.iter().filter(|block| block.kind.has_state()).count());
    let of_family = |family: Vec<Address<'a>>| {
        let (full, noun): (Vec<_>, _) = (family.iter().map(|block| subject(*block).0).collect(), subject(family[0]).1);
        let shared =
            (0..).take_while(|&at| full.iter().all(|own| own.get(at).is_some_and(|word| *word == full[0][at])));
        let shared = if family.len() > 1 { shared.count() } else { 0 };
        let cut = |from: usize, implied: &[String]| -> Vec<Vec<String>> {
            let is_news = |word: &&String| !implied.contains(word) || noun.contains(word);
            // With no noun after it, a name must keep its end. Both sides of `logs_to_queue` are needed.
            let news = |own: &[String]| match noun.is_empty() {
                _ if own.iter().any(|word| is_among("from to via", word)) => own.to_vec(),
                true => own.iter().skip_while(|word| !is_news(word)).cloned().collect(),
                false => own.iter().filter(is_news).cloned().collect(),
            };
            full.iter().map(|own| news(&own[from..])).collect()
        };
        let is_telling = |all: &Vec<Vec<String>>| {
            let is_kind = |word: &String| noun.iter().any(|kind| kind == word || word.strip_suffix('s') == Some(kind));
            let says_something = |own: &Vec<String>| own.iter().any(|word| word.len() > 2 && !is_kind(word));
            all.len() == 1 || (all.iter().all(says_something) && HashSet::from_iter(all).len() == all.len())
        };
        let brief = [cut(shared, &implied), cut(shared, &[]), cut(0, &implied)].into_iter().find(is_telling);
        let stems = family.iter().enumerate().map(|(at, &block)| {
            let noun = subject(block).1;
            let is_clear = |stem: &Vec<String>| resources == 1 || !of_inputs.contains(stem);
            let by_type = by_type(&noun).filter(|_| family.len() == 1 && block.kind != Kind::Module).filter(is_clear);
            let brief = brief.as_ref().map(|all| qualified(&all[at], &noun)).filter(|stem| !stem.is_empty());
            // `module.queue.arn` says all there is to say of a module that is one queue.
            let is_module = |stem: &&Vec<String>| resources == 1 && stem.iter().all(|word| implied.contains(word));
            let bare = by_type.as_ref().filter(is_module).filter(|_| block.kind == Kind::Resource).map(|_| Vec::new());
            (block, bare.into_iter().chain(by_type).chain(brief).chain([qualified(&full[at], &noun)]).collect())
        });
        stems.collect::<Vec<_>>()
    };
    families(inside.iter().copied()).flat_map(of_family).collect()
}

/// Puts first what the caller's outputs call a block, if several of those agree.
pub(super) fn after_callers<'a>(index: &Index<'a>, ports: &[Port<'a>], mut stems: Stems<'a>) -> Stems<'a> {
    let mut counts = BTreeMap::<_, usize>::new();
    for (port, source) in ports.iter().filter_map(|port| Some((port, port.source?))) {
        let attribute = steps(port);
        let is_brief =
            |stem: &[String]| (1..=3).contains(&stem.len()) && stem.first() != words(source.type_name).first();
        for said in port.passed_on_by(index).map(|output| words(output.name)).filter(|_| !attribute.is_empty()) {
            let stem = said.strip_suffix(&attribute[..]).filter(|stem| is_brief(stem));
            stem.into_iter().for_each(|stem| *counts.entry((source, stem.to_vec())).or_default() += 1);
        }
    }
    let mut agreed = Vec::from_iter(counts.into_iter().filter(|&(_, count)| count > 1));
    agreed.sort_by_key(|&(_, count)| count);
    agreed.into_iter().for_each(|((source, stem), _)| stems.entry(source).or_default().insert(0, stem));
    stems
}

fn families<'a>(blocks: impl IntoIterator<Item = Address<'a>>) -> impl Iterator<Item = Vec<Address<'a>>> {
    let mut by_type = HashMap::<_, Vec<_>>::default();
    for block in blocks.into_iter().filter(|block| block.kind.is_repeatable()) {
        by_type.entry(block.type_name).or_default().push(block);
    }
    by_type.into_values()
}

/// `None` if the type alone would not say what the block is for.
fn by_type(noun: &[String]) -> Option<Vec<String>> {
    noun.last().filter(|last| !is_among(CONTAINERS, last)).map(|_| qualified(&[], noun))
}

pub(super) fn without_service(noun: &[String]) -> &[String] {
    match noun {
        [first, .., last] if first == last => &noun[..1],
        [service, rest @ ..] if is_among(SERVICES, service) && !rest.is_empty() => rest,
        _ => noun,
    }
}

/// A block's own words, and as much of its type as they leave to be said.
pub(super) fn qualified(own: &[String], noun: &[String]) -> Vec<String> {
    let noun = without_service(noun);
    let Some(last) = noun.last() else { return own.to_vec() };
    // `log_group_admin` is the `admin_log_group`.
    let (kind, rest) = own.split_at(own.iter().take_while(|word| noun.contains(word)).count());
    if kind.last() == Some(last)
        && rest.first().is_some_and(|first| first.len() > 2 && first.starts_with(char::is_alphabetic))
    {
        return distinct([rest, kind].concat());
    }
    let is_kind = |word: &String| word.trim_end_matches('s').ends_with(last.trim_end_matches('s'));
    let narrower = match last.as_str() {
        "password" => "key salt secret token",
        "queue" => "dlq",
        _ => "",
    };
    let length = match () {
        () if own.last().is_some_and(|word| is_among(narrower, word)) || own.iter().any(is_kind) => 0,
        () if own.is_empty() && noun.len() <= 3 => noun.len(),
        () if own.is_empty() || is_among(VAGUE, last) => 2,
        () => 1,
    };
    // One of the `endpoints` has an `endpoint_id`.
    let as_part = |word: &String| match () {
        () if word.strip_suffix('s') == Some(last) => last.clone(),
        () if length > 0 => attributive(word),
        () => word.clone(),
    };
    distinct(own.iter().map(as_part).chain(noun[noun.len().saturating_sub(length)..].iter().cloned()).collect())
}
