//! Names and descriptions for inputs and outputs: `vpc_id`, `logs_bucket_arn`.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::port::Port;
use crate::model::{Address, Kind};
use crate::syntax::is_identifier;

/// Names that tell one block from no other.
const GENERIC: [&str; 10] =
    ["this", "main", "default", "current", "example", "self", "selected", "available", "test", "my"];
/// Types that say nothing of what a block is for.
const NOUNLESS: [&str; 8] = [
    "null_resource",
    "random_id",
    "random_integer",
    "random_pet",
    "random_string",
    "template_file",
    "terraform_data",
    "terraform_remote_state",
];
/// Last words of a type that mean little without the word before.
const VAGUE: [&str; 16] = [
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
    "profile",
    "rule",
    "set",
    "vault",
    "version",
];
const ACRONYMS: [&str; 40] = [
    "ca", "pem", "ssh", "ssl", "tls", "vm", "acl", "acm", "alb", "ami", "api", "arn", "aws", "cidr", "db", "dns",
    "ebs", "ec2", "ecr", "ecs", "efs", "eip", "eks", "fqdn", "iam", "id", "ip", "json", "kms", "lb", "nat", "rds",
    "s3", "sns", "sql", "sqs", "ssm", "uri", "url", "vpc",
];

/// One name for each port, none of them `taken`. `implied` is a name whose words go without saying.
pub(super) fn choose(ports: &[Port], mut taken: BTreeSet<String>, implied: &str) -> Vec<String> {
    let candidates: Vec<_> = ports.iter().map(|port| candidates(port, implied)).collect();
    let rank = |at: usize| match ports[at].source.map(|source| source.kind) {
        Some(Kind::Variable) => 0,
        Some(Kind::Local) if ports[at].steps.is_empty() => 1,
        _ => 2,
    };
    let mut wanted = HashMap::<_, usize>::default();
    candidates.iter().flat_map(BTreeSet::from_iter).for_each(|name| *wanted.entry(name).or_default() += 1);
    let (mut order, mut names) = (Vec::from_iter(0..ports.len()), vec![String::new(); ports.len()]);
    order.sort_by_key(|&at| rank(at));
    for at in order {
        // A name that fits two ports would say too little of either.
        let telling = candidates[at].iter().filter(|name| rank(at) < 2 || wanted[name] == 1);
        let last = &candidates[at][candidates[at].len() - 1];
        let mut all = telling.chain([last]).cloned().chain((2..).map(|number| format!("{last}_{number}")));
        let is_free = |name: &String| {
            is_identifier(name) && !Address::untyped(Kind::Variable, name).is_reserved() && !taken.contains(name)
        };
        names[at] = all.find(is_free).unwrap_or_default();
        taken.insert(names[at].clone());
    }
    names
}

/// From the shortest to one that is sure to be an identifier.
fn candidates(port: &Port, implied: &str) -> Vec<String> {
    let Some(source) = port.source else { return vec!["parent_path".to_owned()] };
    let (steps, written) = (steps(port), words(&port.steps.join("_")));
    let mut all = match source.kind {
        Kind::Variable => return vec![source.name.to_owned(), format!("parent_{}", source.name)],
        Kind::Local if written.is_empty() => return vec![source.name.to_owned(), format!("{}_value", source.name)],
        Kind::Local => {
            let endings = (0..port.steps.len()).rev().map(|from| words(&port.steps[from..].join("_")));
            endings
                .filter(|words| words.len() > 1)
                .chain([distinct([words(source.name), written.clone()].concat())])
                .collect()
        }
        _ => {
            let (own, noun) = subject(source);
            let brief: Vec<_> = own.iter().filter(|word| !words(implied).contains(word)).cloned().collect();
            // `account_id` needs no `caller_identity` before it.
            let is_context = source.kind == Kind::Data
                && own.is_empty()
                && noun.last().is_some_and(|last| VAGUE.contains(&last.as_str()));
            let alone = (steps.len() > 1 && (is_context || source.type_name == "terraform_remote_state"))
                .then(|| steps.clone());
            let named = [if noun.is_empty() { &own } else { &brief }, &own]
                .map(|own| [&own[..], head(own, &noun), &steps].concat());
            let full = [words(source.name), noun.clone(), written.clone()].concat();
            alone.into_iter().chain(named).chain([full]).map(distinct).collect::<Vec<_>>()
        }
    };
    all.push([words(&source.to_string()), written].concat());
    let ending = |name: String| if port.is_wait { format!("{name}_dependency") } else { plural(name, port) };
    all.into_iter().filter(|words| !words.is_empty()).map(|words| ending(words.join("_"))).collect()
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

/// What the port holds, as far as its source tells.
pub(super) fn description(port: &Port) -> Option<String> {
    let Some(source) = port.source else { return Some("Folder of the calling module.".to_owned()) };
    let ((own, noun), name) = (subject(source), source.name);
    let subject = match source.kind {
        Kind::Variable => return None,
        Kind::Local => return Some(sentence(&of_local(name, &port.steps))),
        Kind::Module => format!("the `{name}` module"),
        _ if source.type_name == "terraform_remote_state" => format!("the `{name}` remote state"),
        _ if noun.is_empty() || NOUNLESS.contains(&source.type_name) => format!("`{source}`"),
        _ if own.iter().all(|word| noun.contains(word)) => format!("the {}", phrase(&noun)),
        _ => format!("the `{name}` {}", phrase(&noun)),
    };
    let (steps, each) = (steps(port), if port.is_plural { "each instance of " } else { "" });
    let is_output = source.kind == Kind::Module || source.type_name == "terraform_remote_state";
    Some(sentence(&match () {
        () if port.is_wait => format!("only for `depends_on`, to wait for {subject}"),
        () if port.steps.is_empty() => format!("all attributes of {each}{subject}"),
        () if steps.is_empty() => format!("value of {each}{subject}"),
        () => format!("{} {} {each}{subject}", phrase(&steps), if is_output { "from" } else { "of" }),
    }))
}

fn of_local(name: &str, steps: &[String]) -> String {
    match (words(steps.last().map_or(name, String::as_str)).as_slice(), steps) {
        ([is, rest @ ..], _) if is == "is" && !rest.is_empty() => format!("whether this is {}", phrase(rest)),
        (all @ [.., last], []) if last == "tags" || last == "labels" => {
            format!("{} to put on the resources", phrase(all))
        }
        (all, []) => format!("the {}", phrase(all)),
        (all, _) => format!("{} from the {}", phrase(all), phrase(&words(name))),
    }
}

fn sentence(phrase: &str) -> String {
    let mut letters = phrase.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

/// The telling words of a block's name, and those of its type.
fn subject(source: Address) -> (Vec<String>, Vec<String>) {
    let mut noun: Vec<_> = words(source.type_name).into_iter().skip(1).collect();
    noun.pop_if(|last| last == "document" && source.type_name.ends_with("policy_document"));
    let initials = |noun: &[String]| noun.iter().filter_map(|word| word.chars().next()).collect::<String>();
    let is_telling = |word: &String| !GENERIC.contains(&word.as_str()) && (noun.len() < 2 || *word != initials(&noun));
    let own: Vec<_> = words(source.name).into_iter().filter(is_telling).collect();
    if NOUNLESS.contains(&source.type_name) && !own.is_empty() {
        noun.clear();
    }
    (own, noun)
}

/// Without the steps that only lead to the value.
fn steps(port: &Port) -> Vec<String> {
    let is_empty = |step: &str| step == "result" || (step == "outputs" && port.steps.len() > 1);
    port.steps.iter().filter(|step| !is_empty(step)).flat_map(|step| words(step)).collect()
}

fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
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

fn plural(name: String, port: &Port) -> String {
    match name.strip_suffix('y') {
        _ if !port.is_plural => name,
        _ if name.ends_with("ss") => name + "es",
        _ if name.ends_with(['s', 'x']) || name.ends_with("ed") => name,
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ => name + "s",
    }
}

fn phrase(words: &[String]) -> String {
    let spelled = |word: &String| match word.strip_suffix('s').filter(|stem| ACRONYMS.contains(stem)) {
        _ if ACRONYMS.contains(&word.as_str()) => word.to_uppercase(),
        Some(stem) => format!("{}s", stem.to_uppercase()),
        None => word.clone(),
    };
    words.iter().map(spelled).collect::<Vec<_>>().join(" ")
}
