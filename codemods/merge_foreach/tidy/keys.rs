//! Keys that say only what tells the members apart.

use std::collections::HashSet;

use super::super::collection::Column;
use super::super::words::{self, DANGLING, SEPARATORS};
use super::{TERM_HEADS, repeats};

/// The names without the words that all share, and without the type's. `texts` are the members' bodies.
pub(in super::super) fn from_names(names: &[&str], texts: &[&str], type_name: &str) -> Vec<String> {
    let shorter = without_inner_type(names, type_name);
    let bare: Vec<_> = shorter.iter().map(|name| without_type(name, type_name)).collect();
    let names = if are_distinct(&bare) && !bare.iter().any(|name| is_number(name)) { &bare } else { names };
    let ranges: Vec<_> = names.iter().map(|name| words::ranges(name)).collect();
    let [leading, trailing] = [false, true].map(|from_end| words::ranges(words::common(names, from_end)).len());
    let cut = |lead: usize, trail: usize| -> Option<Vec<&str>> {
        let kept = names.iter().zip(&ranges).map(|(name, ranges)| {
            let kept = ranges.get(lead..ranges.len().checked_sub(trail)?)?;
            Some(&name[kept.first()?.0..kept.last()?.1])
        });
        kept.collect()
    };
    // Values that spell `cloud_front` and never `cloud_front_logs` show where the term ends.
    let are_spelled = |keys: &[&str]| keys.iter().zip(texts).all(|(key, text)| text.contains(key));
    let is_term = trailing > 0 && cut(0, trailing).is_some_and(|keys| are_spelled(&keys)) && !are_spelled(names);
    let splits_term = |lead: usize| {
        let last_dropped = lead.checked_sub(1).and_then(|at| ranges[0].get(at));
        last_dropped.is_some_and(|&(start, end)| is_term || TERM_HEADS.contains(&&names[0][start..end]))
    };
    let cuts = (0..=trailing).rev().flat_map(|trail| (0..=leading).rev().map(move |lead| (lead, trail)));
    for keys in cuts.filter(|&(lead, _)| !splits_term(lead)).filter_map(|(lead, trail)| cut(lead, trail)) {
        let is_port = |(key, text): &(&&str, &&str)| {
            text.lines().any(|line| {
                line.contains("port")
                    && line.split(|c: char| !c.is_alphanumeric()).any(|word| key.split(SEPARATORS).next() == Some(word))
            })
        };
        let says_nothing = |key: &&str| is_number(key) || *key == "only" || DANGLING.contains(key);
        if !are_distinct(&keys) {
            continue;
        } else if !keys.iter().any(says_nothing) {
            return keys.into_iter().map(str::to_owned).collect();
        } else if keys.iter().zip(texts).filter(|pair| is_number(pair.0) && is_port(pair)).count() * 2 > keys.len() {
            return keys.into_iter().map(|key| if is_number(key) { as_port(key) } else { key.to_owned() }).collect();
        }
    }
    names.iter().map(|&name| name.to_owned()).collect()
}

/// Other spellings of the keys, which may let `each.key` stand for a column.
pub(in super::super) fn from_values(keys: &[String], columns: &[Column]) -> Vec<Vec<String>> {
    const MAY_BE_SECRET: [&str; 7] = ["password", "secret", "token", "key", "value", "content", "input"];
    let spelled = columns.iter().filter_map(|column| {
        let values: Vec<_> = column.cells.iter().map(|cell| as_key(&cell.text)).collect::<Option<_>>()?;
        let count =
            |test: fn(&str, &str) -> bool| values.iter().zip(keys).filter(|(value, key)| test(value, key)).count();
        let are_keys = count(|value, key| words::squashed(value) == words::squashed(key)) == keys.len();
        // A set of roles or of services needs no second name for each.
        let is_list = columns.len() == 1
            && !MAY_BE_SECRET.iter().any(|word| column.name.contains(word))
            && (column.name == "type" || count(words::resembles) * 2 > keys.len());
        (are_keys || is_list).then(|| values.into_iter().map(str::to_owned).collect::<Vec<_>>())
    });
    let dashed: Vec<_> = keys.iter().map(|key| key.replace('_', "-")).collect();
    let is_spelled = |column: &Column| column.cells.iter().zip(&dashed).all(|(cell, key)| cell.text.contains(key));
    let dashed = columns.iter().any(is_spelled).then_some(dashed);
    dashed.into_iter().chain(spelled.take(2)).filter(|other| other != keys && are_distinct(other)).collect()
}

/// A short string with nothing in it that an address would have to escape.
fn as_key(code: &str) -> Option<&str> {
    let text = code.strip_prefix('"')?.strip_suffix('"')?;
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:".contains(c));
    (is_plain && (1..=48).contains(&text.len()) && text.starts_with(char::is_alphabetic)).then_some(text)
}

/// `data_a` and `public_a` for the subnets `data_subnet_a` and `public_subnet_a`.
fn without_inner_type(names: &[&str], type_name: &str) -> Vec<String> {
    let is_inside = |name: &str, word: &str| {
        words::split(name).skip(1).take(words::split(name).count().saturating_sub(2)).any(|own| own == word)
    };
    let gone: Vec<_> = words::split(names[0])
        .filter(|word| repeats(type_name, word) && names.iter().all(|name| is_inside(name, word)))
        .collect();
    let shorter = |name: &&str| {
        name.split_inclusive(SEPARATORS)
            .filter(|word| !word.ends_with(SEPARATORS) || !gone.contains(&word.trim_end_matches(SEPARATORS)))
            .collect()
    };
    names.iter().map(shorter).collect()
}

/// `web` for the `aws_subnet` called `web_subnet`.
fn without_type<'n>(mut name: &'n str, type_name: &str) -> &'n str {
    let mut own = words::split(type_name).skip(1).collect::<Vec<_>>();
    own.truncate(own.iter().rposition(|word| *word == words::noun(type_name)).map_or(0, |at| at + 1));
    let ending = format!("_{}", own[own.len().saturating_sub(2)..].join("_"));
    while let Some((rest, last)) = name.rsplit_once(SEPARATORS)
        && repeats(&ending, last)
        && !rest.is_empty()
    {
        name = rest;
    }
    name
}

/// `port_443` for `443`, and for `443_443`.
fn as_port(key: &str) -> String {
    let mut words: Vec<_> = words::split(key).collect();
    words.dedup();
    format!("port_{}", words.join("_"))
}

fn is_number(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_digit())
}

fn are_distinct(keys: &[impl AsRef<str>]) -> bool {
    keys.iter().map(AsRef::as_ref).collect::<HashSet<_>>().len() == keys.len()
}

#[test]
fn keys_say_only_what_differs() {
    let cases: [(&[&str], &[&str]); 8] = [
        (&["data_subnets_a", "public_subnets_b"], &["data_a", "public_b"]),
        (&["ecr_api", "ecr_dkr"], &["api", "dkr"]),
        (&["web_subnet", "db"], &["web", "db"]),
        (&["cloud_front_logs", "cloud_trail_logs"], &["cloud_front", "cloud_trail"]),
        (&["app_disk_1", "app_disk_2"], &["disk_1", "disk_2"]),
        (&["subnet_1", "subnet_2"], &["subnet_1", "subnet_2"]),
        (&["web", "web_v2"], &["web", "web_v2"]),
        (&["app_read_only", "app_read_write"], &["read_only", "read_write"]),
    ];
    for (names, expected) in cases {
        assert_eq!(from_names(names, &["", ""], "aws_subnet"), expected);
    }
    assert_eq!(from_names(&["in_80", "in_443"], &["port = 80", "port = 443"], "a_rule"), ["port_80", "port_443"]);
}
