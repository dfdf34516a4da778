//! Keys that say only what tells the members apart.

use foldhash::HashSet;

use super::super::collection::Column;
use super::super::words::{self, DANGLING, SEPARATORS};
use super::{TERM_HEADS, repeats};

/// A field with one of these in its name never gives a key, since addresses are printed.
const MAY_BE_SECRET: [&str; 7] = ["password", "secret", "token", "key", "value", "content", "input"];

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
    let spelled = columns.iter().filter_map(|column| {
        let values: Vec<_> = column.cells.iter().map(|cell| as_key(&cell.text)).collect::<Option<_>>()?;
        let count =
            |test: fn(&str, &str) -> bool| values.iter().zip(keys).filter(|(value, key)| test(value, key)).count();
        let are_keys = count(|value, key| words::squashed(value) == words::squashed(key)) == keys.len();
        // A set of roles or of services needs no second name for each.
        let is_list = columns.len() == 1
            && !MAY_BE_SECRET.iter().any(|word| column.name.contains(word))
            && (column.name == "type"
                || count(is_about) == keys.len()
                || (values.iter().all(|value| words::is_public_name(value))
                    && count(words::resembles) * 2 > keys.len()));
        let is_one_style = ['_', '-'].iter().any(|&separator| !values.iter().any(|value| value.contains(separator)));
        ((are_keys || is_list) && is_one_style).then(|| values.into_iter().map(str::to_owned).collect::<Vec<_>>())
    });
    let dashed: Vec<_> = keys.iter().map(|key| key.replace('_', "-")).collect();
    let is_spelled = |column: &Column| column.cells.iter().zip(&dashed).all(|(cell, key)| cell.text.contains(key));
    let dashed = columns.iter().any(is_spelled).then_some(dashed);
    dashed.into_iter().chain(spelled.take(2)).filter(|other| other != keys && are_distinct(other)).collect()
}

/// Whether the value is the key with at most one short word more.
fn is_about(value: &str, key: &str) -> bool {
    let (value, key) = (words::squashed(value), words::squashed(key));
    value.contains(&key) && value.len() <= key.len() + 6
}

/// For keys that merely count, such as `rule_1`: the port if only that differs, else a short value.
pub(in super::super) fn instead_of_counting(keys: &[String], columns: &[Column]) -> Option<Vec<String>> {
    let from_column = |column: &Column| {
        let has_word = |wanted: &[&str]| words::split(&column.name).any(|word| wanted.contains(&word));
        let key = |text: &str| match text.trim_matches('"').parse::<u16>() {
            Ok(port) => (columns.len() == 1 && has_word(&["port"])).then(|| format!("port_{port}")),
            Err(_) => {
                let text = text.strip_prefix('"')?.strip_suffix('"')?;
                let is_words = text.chars().all(|c| c.is_ascii_alphabetic() || " _-".contains(c));
                let is_fit = is_words && text.starts_with(char::is_alphabetic) && text.len() <= 24;
                (is_fit && has_word(&["name", "role"]) && !has_word(&MAY_BE_SECRET))
                    .then(|| text.to_ascii_lowercase().replace(' ', "_"))
            }
        };
        column.cells.iter().map(|cell| key(&cell.text)).collect::<Option<Vec<_>>>().filter(|keys| are_distinct(keys))
    };
    let are_counting = keys.iter().zip(1..).all(|(key, count)| words::counter(key) == Some(count));
    columns.iter().filter(|_| are_counting).find_map(from_column)
}

/// The keys in one case and without the type's words. One that all others start with is `default`.
pub(in super::super) fn polished(keys: &[String], type_name: &str) -> Option<Vec<String>> {
    let mut new = keys.to_vec();
    let mut attempt = |change: &dyn Fn(&str) -> String| {
        let changed: Vec<_> = new.iter().map(|key| change(key)).collect();
        let is_worse =
            |(key, old): (&String, &String)| key != old && (is_number(key) || DANGLING.contains(&key.as_str()));
        if are_distinct(&changed) && !changed.iter().zip(&new).any(is_worse) {
            new = changed;
        }
    };
    let is_camel = |key: &String| {
        key.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    attempt(&|key| {
        let rest =
            key.split_once(SEPARATORS).filter(|(first, _)| repeats(&format!("_{}", words::noun(type_name)), first));
        without_type(rest.map_or(key, |(_, rest)| rest), type_name).to_owned()
    });
    if keys.iter().any(|key| key.contains('_')) {
        attempt(&|key| key.replace('-', "_"));
    }
    let shortest = keys.iter().min_by_key(|key| key.len())?;
    let rest = |key: &str| key.strip_prefix(shortest.as_str())?.strip_prefix(SEPARATORS).map(str::to_owned);
    if keys.iter().all(|key| key == shortest || rest(key).is_some()) {
        attempt(&|key| rest(key).unwrap_or_else(|| if key == shortest { "default" } else { key }.to_owned()));
    }
    if !keys.iter().any(is_camel) {
        let lower: Vec<_> = new.iter().map(|key| key.to_ascii_lowercase()).collect();
        new = if are_distinct(&lower) { lower } else { new };
    }
    (new != keys).then_some(new)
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

#[test]
fn keys_are_in_one_case_and_repeat_nothing() {
    let cases: [(&[&str], &[&str]); 4] = [
        (&["s3_access", "Cloudwatch"], &["s3_access", "cloudwatch"]),
        (&["attach_kms", "ssm_policy"], &["kms", "ssm"]),
        (&["frontend", "frontend_eis"], &["default", "eis"]),
        (&["AmazonSSM", "app_2"], &["AmazonSSM", "app_2"]),
    ];
    for (keys, expected) in cases {
        let keys: Vec<_> = keys.iter().map(|&key| key.to_owned()).collect();
        assert_eq!(polished(&keys, "aws_iam_role_policy_attachment").unwrap_or(keys), expected);
    }
}
