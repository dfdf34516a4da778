//! Names for inputs and outputs: `vpc_id`, `logs_bucket_arn`.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use heck::ToSnakeCase;

use super::port::{Port, Shape};
use super::purpose::is_naming;
use super::stems::{self, Stems, VAGUE, without_service};
use super::uses::Use;
use super::words::{NOUNLESS, distinct, ends_in_noun, is_among, is_plumbing, plural, singular, steps, subject, words};
use crate::model::{Address, Index, Kind};
use crate::syntax::is_identifier;

/// Arguments whose name of one word is enough for an input.
const TELLING: &str = "application image labels location password project region tags zone";
/// What a called module's output may be named for that leaves open which one it is.
const COMMON: &str = "\
    bucket cloudwatch_log_group function iam_role instance key kms_key lambda_function log_group policy queue role \
    s3_bucket secret security_group topic version";
const KINDS: &str = "arn email id name";
/// Words in the name of a local that only say that it holds settings.
const FILLERS: &str = "config configuration data info settings";

/// The ports of one side, which are named together.
pub(super) struct Naming<'n, 'a> {
    index: &'n Index<'a>,
    ports: &'n [Port<'a>],
    is_output: bool,
    stems: Stems<'a>,
    /// How many ports each block or local has.
    counts: HashMap<Address<'a>, usize>,
    /// How many ports take the same attribute of one type, with each block inside as one more.
    alike: HashMap<(&'a str, Option<&'n String>), usize>,
}

impl<'n, 'a> Naming<'n, 'a> {
    /// `inside` are the blocks of the module, and `call` its name. For outputs, `inputs` are the names of those.
    pub fn new(
        index: &'n Index<'a>,
        ports: &'n [Port<'a>],
        inside: &[Address<'a>],
        call: &str,
        inputs: Option<&[&str]>,
    ) -> Self {
        let (mut counts, mut alike) = (HashMap::default(), HashMap::default());
        let own_types: HashSet<_> = inside.iter().map(|block| block.type_name).collect();
        for (port, source) in ports.iter().filter_map(|port| Some((port, port.source?))) {
            let has_namesake = source.kind != Kind::Module && own_types.contains(source.type_name);
            *counts.entry(source).or_default() += 1;
            *alike.entry((source.type_name, port.steps.last())).or_insert(usize::from(has_namesake)) += 1;
        }
        let stems = match inputs {
            Some(inputs) => stems::after_callers(index, ports, stems::of_outputs(inside, call, inputs)),
            None => stems::of_inputs(counts.keys().copied().collect(), inside),
        };
        Naming { index, ports, is_output: inputs.is_some(), stems, counts, alike }
    }

    /// One name for each port, none of them `taken`.
    pub fn choose(&self, mut taken: BTreeSet<String>) -> Vec<String> {
        // The names of the caller's outputs serve a block only if each of its ports has one.
        let is_unshown = |port: &&Port<'a>| port.holder.is_none() && self.shown_as(port).is_none();
        let unshown: Vec<_> = self.ports.iter().filter(is_unshown).collect();
        // Nor does `subnet_id` serve beside a subnet whose name must say which it is.
        let kinds: HashSet<_> =
            unshown.iter().filter_map(|port| Some((port.source?.type_name, port.steps.last()))).collect();
        let uneven = self.ports.iter().filter(|port| {
            is_unshown(port)
                || port.source.is_some_and(|source| {
                    source.kind == Kind::Resource && kinds.contains(&(source.type_name, port.steps.last()))
                })
        });
        let uneven: HashSet<_> = uneven.map(|port| port.source).collect();
        let shown_as = |port: &Port<'a>| Vec::from_iter(self.shown_as(port).filter(|_| !uneven.contains(&port.source)));
        let given: Vec<_> =
            self.ports.iter().map(|port| given(self.index, port).unwrap_or_else(|| shown_as(port))).collect();
        let mut made: Vec<_> = self.ports.iter().map(|port| self.made(port)).collect();
        // `zone_id` says too little beside `external_zone_id`.
        let firsts = given.iter().zip(&made).map(|(given, made)| given.first().unwrap_or(&made[0]));
        let endings = firsts.flat_map(|name| name.match_indices('_').map(|(at, _)| name[at + 1..].to_owned()));
        let endings: HashSet<_> = endings.filter(|_| !self.is_output).collect();
        for (all, _) in made.iter_mut().zip(self.ports).filter(|(_, port)| !is_setting(port)) {
            if all.len() > 3 && endings.contains(&all[0]) {
                all.remove(0);
            }
        }
        let mut wanted = HashMap::<_, usize>::default();
        made.iter().flat_map(BTreeSet::from_iter).for_each(|name| *wanted.entry(name).or_default() += 1);
        let (mut order, mut names) = (Vec::from_iter(0..self.ports.len()), vec![String::new(); self.ports.len()]);
        let is_local = |at: usize| self.ports[at].source.is_some_and(|source| source.kind == Kind::Local);
        order.sort_by_key(|&at| (given[at].is_empty(), is_local(at)));
        for at in order {
            // A name that fits two ports would say too little of either.
            let (mut telling, last) = (made[at].clone(), &made[at][made[at].len() - 1]);
            telling.retain(|name| wanted[name] == 1);
            // The last is the whole address, which any name of the caller's beats.
            let whole = telling.pop_if(|name| name == last);
            let shown_as = self.ports[at].passed_on_by(self.index).map(|output| output.name.to_snake_case());
            let longest = made[at][made[at].len().saturating_sub(2)..].iter().cloned();
            let all = given[at].iter().cloned().chain(telling).chain(shown_as).chain(whole).chain(longest);
            let is_free = |name: &String| {
                is_identifier(name) && !Address::untyped(Kind::Variable, name).is_reserved() && !taken.contains(name)
            };
            names[at] = all.chain((2..).map(|number| format!("{last}_{number}"))).find(is_free).unwrap_or_default();
            taken.insert(names[at].clone());
        }
        names
    }

    /// The name of a caller's output that has just this value, if that says what it is.
    fn shown_as(&self, port: &Port<'a>) -> Option<String> {
        let (source, attribute) = (port.source?, steps(port).pop());
        let attribute = attribute.map(|last| if port.is_plural() { plural(last) } else { last });
        let noun = subject(source).1;
        let says_what = |output: &Address| {
            let all = words(output.name);
            let is_abbreviated = subject(Address { name: output.name, ..source }).0.len() < all.len();
            let says_whose = is_abbreviated || all.iter().any(|word| without_service(&noun).contains(word));
            let is_nounless = NOUNLESS.contains(&source.type_name) && all.len() > 1;
            // A bare `id` says enough where all outputs are about one block.
            (attribute.is_none()
                || (all.last() == attribute.as_ref() && (says_whose || is_nounless || self.counts.len() == 1)))
                && all.first() != words(source.type_name).first()
                && !is_misnamed(port, output.name)
        };
        port.passed_on_by(self.index).find(says_what).map(|output| output.name.to_snake_case())
    }

    /// From the shortest to one that is sure to be an identifier.
    fn made(&self, port: &Port<'a>) -> Vec<String> {
        let Some(source) = port.source else {
            return vec![port.steps.first().map_or("parent_path".to_owned(), |step| words(step).join("_"))];
        };
        if !port.awaited.is_empty() {
            return self.of_bundle(port);
        }
        let written = words(&port.steps.join("_"));
        let mut all = match source.kind {
            Kind::Local | Kind::Variable => self.of_part(port, source),
            _ => self.of_attribute(port, source),
        };
        all = all.into_iter().map(|name| with_kind_of_use(port, source, distinct(name))).collect();
        all.push(distinct([words(source.name), subject(source).1, written.clone()].concat()));
        let is_whole = port.is_plural() && written.iter().all(|word| words(source.name).contains(word));
        all.extend(is_whole.then(|| distinct([words(source.name), subject(source).1, words("details")].concat())));
        all.push([words(&source.to_string()), written].concat());
        let ending = |name: String| match () {
            () if port.is_wait && (port.steps.is_empty() || source.kind == Kind::Module) => {
                format!("{name}_dependency")
            }
            // The output `zone_private` has no plural.
            () if port.shape == Shape::ByKey && source.kind == Kind::Module && !ends_in_noun(&words(&name)) => {
                format!("{name}_by_key")
            }
            () if port.is_plural() => plural(name),
            () => name,
        };
        all.into_iter().filter(|words| !words.is_empty()).map(|words| ending(words.join("_"))).collect()
    }

    /// For what its blocks have in common, or else for the one that waits.
    fn of_bundle(&self, port: &Port<'a>) -> Vec<String> {
        let said = |block: &Address| [subject(*block).0, subject(*block).1].concat();
        let mut shared = distinct(said(&port.awaited[0]));
        shared.retain(|word| port.awaited.iter().all(|block| said(block).contains(word)));
        let shared = &shared[shared.len().saturating_sub(4)..];
        let stems = [shared, &[], &words(port.readers[0].name)];
        stems.map(|stem| [stem, &words("dependencies")].concat().join("_")).to_vec()
    }

    fn of_part(&self, port: &Port, local: Address<'a>) -> Vec<Vec<String>> {
        // A row of `ips` is an `ip`.
        let is_news =
            |word: &String| !is_among(FILLERS, word) && (*word == singular(word) || port.steps != [singular(word)]);
        let prefix = Vec::from_iter(words(local.name).into_iter().filter(is_news));
        // One word in front shows that several parts belong together.
        let is_family =
            prefix == [local.name] && self.counts[&local] > 1 && port.steps.len() == 1 && !port.code.contains("[0]");
        let mut all = if is_family && !is_setting(port) { Vec::new() } else { own_words(port) };
        let prefix = if port.code.ends_with("[terraform.workspace]") { words("workspace") } else { prefix };
        all.extend((!port.steps.is_empty()).then(|| distinct([prefix, words(&port.steps.join("_"))].concat())));
        all
    }

    fn of_attribute(&self, port: &Port<'a>, source: Address<'a>) -> Vec<Vec<String>> {
        let (steps, noun) = (steps(port), subject(source).1);
        let is_alone = self.alike[&(source.type_name, port.steps.last())] == 1;
        let by_use = by_use(port, source).filter(|name| is_alone && (name.len() == 1 || self.counts[&source] == 1));
        let (key, attribute) = steps.split_at(port.key().map_or(0, |key| words(key).len()).min(steps.len()));
        // A long key is cut to its last word, where no other key has to be told from it.
        let key = if is_alone && key.len() > 3 { &key[key.len() - 1..] } else { key };
        // The `bucket` of a bucket is its name.
        let meaning = [("bucket", "name"), ("policy", "document")].into_iter().find(|(kind, _)| steps == [*kind]);
        let meaning = meaning.filter(|_| steps.last() == noun.last()).map(|(_, word)| word.to_owned());
        let by_stem = self.stems.get(&source).into_iter().flatten().map(|stem| {
            // The `key_name` of a key pair needs no more.
            let is_said = attribute.len() > 1 && stem.len() == 2 && stem[0] == attribute[0] && noun.ends_with(stem);
            let mut thing = [key, if is_said { &[] } else { stem }].concat();
            // The `db_name` of the `web_db_instance` is the `web_db_name`.
            let again = thing.iter().position(|word| attribute.len() > 1 && *word == attribute[0]);
            let repeats = |&at: &usize| at > 0 && thing[at + 1..].iter().all(|word| noun.contains(word));
            thing.truncate(again.filter(repeats).unwrap_or(thing.len()));
            // The `subnets` have `subnet_ids`.
            if let Some(last) =
                thing.last_mut().filter(|last| attribute == ["ids"] && last.ends_with('s') && !last.ends_with("ss"))
            {
                last.pop();
            }
            thing.into_iter().chain(attribute.iter().chain(&meaning).cloned()).collect()
        });
        let by_attribute = self.by_attribute(port, source).filter(|_| is_alone || source.kind != Kind::Module);
        by_use.into_iter().chain(by_attribute).chain(by_stem).collect()
    }

    /// Where the attribute says what it is, with little or nothing of its block.
    fn by_attribute(&self, port: &Port, source: Address) -> Option<Vec<String>> {
        let (steps, (own, noun)) = (steps(port), subject(source));
        // `account_id` needs no `caller_identity` before it.
        let is_context =
            source.kind == Kind::Data && own.is_empty() && noun.last().is_some_and(|last| is_among(VAGUE, last));
        let is_named_inside = source.kind == Kind::Module || port.steps.iter().any(|step| is_plumbing(step));
        let is_random = source.type_name.starts_with("random_") && source.type_name != "random_password";
        if port.code.starts_with("jsondecode(") {
            let key = words(port.steps.last()?);
            return Some(if key.len() > 1 { key } else { [own, key].concat() });
        }
        if let [table, key, attribute] = &port.steps[..]
            && source.kind == Kind::Module
            && port.code.contains(&format!("{table}[\""))
        {
            return Some([words(key), words(&singular(table)), words(attribute)].concat());
        }
        let is_secret = own.last().is_some_and(|last| is_among("key password secret token", last));
        match &steps[..] {
            [thing @ .., _] if source.kind == Kind::Module && own.len() <= 4 && is_among(COMMON, &thing.join("_")) => {
                Some([&own, without_service(thing), &steps[thing.len()..]].concat())
            }
            [_, _, ..] if is_context || is_named_inside => Some(steps),
            [_, _, _, ..] if own.is_empty() && noun.len() > 3 => Some(steps),
            _ if source.type_name == "aws_caller_identity" && is_among("id account_id", &steps.join("_")) => {
                Some([own, words("account_id")].concat())
            }
            [only] if is_named_inside && is_among(TELLING, only) => Some(steps),
            [only] if noun == ["region"] && is_among("id name", only) => Some(noun),
            [_, _, ..] if source.type_name == "tls_private_key" => Some([own, steps].concat()),
            // The value of the parameter `api_token` is the API token.
            _ if is_among("insecure_value secret_string value", &steps.join("_"))
                && own.len() > 1
                && own.last().is_some_and(|last| is_among("arn id key password token url username", last)) =>
            {
                Some(own)
            }
            [] if is_random && own.is_empty() => Some(words(source.type_name)),
            // `rg` alone would seem to be the resource group.
            [] if self.is_output
                && (own == ["name"] && is_random
                    || source.type_name == "random_pet" && own.len() == 1 && !is_among("prefix suffix", &own[0])) =>
            {
                Some(distinct([words("random"), own, words("name")].concat()))
            }
            // What is random and only a part of a name is not that name.
            [] if is_random && !self.is_output && !is_secret && port.uses.iter().any(|found| !found.is_whole) => {
                let says_place = own.last().is_some_and(|last| is_among("name postfix prefix suffix", last));
                let is_in_names = port.uses.iter().all(|found| is_naming(found.argument));
                Some([words("random"), if is_in_names && !says_place { words("name_part") } else { own }].concat())
            }
            _ => None,
        }
    }
}

/// The names that the value has already.
fn given<'a>(index: &Index<'a>, port: &Port<'a>) -> Option<Vec<String>> {
    match (port.holder, port.passed()) {
        (Some(holder), _) if is_misnamed(port, holder.address.name) => None,
        (Some(holder), _) => Some(vec![holder.address.name.to_snake_case()]),
        (_, Some(Address { kind: Kind::Variable, name, .. })) => Some(vec![name.to_owned(), format!("parent_{name}")]),
        (_, Some(local)) if !port.is_wait => {
            // A `read_policy` that only names a policy is none.
            let names_it = |found: &Use| {
                found.is_whole && found.argument == "name" && subject(found.owner).1.last() == words(local.name).last()
            };
            let ending = if hides_user_data(port, local.name) { "_user_data" } else { "" };
            let name = local.name.to_snake_case() + if port.uses.iter().any(names_it) { "_name" } else { ending };
            let namesake = Address::untyped(Kind::Variable, local.name);
            let refines = index.references_from(local).iter().any(|read| read.target == namesake);
            let renamed = format!("{}_{name}", if refines { "effective" } else { "local" });
            let shown_as = port.passed_on_by(index).map(|output| output.name.to_snake_case());
            // The output `router_name` says what the local `router` is.
            let (fuller, others): (Vec<_>, Vec<_>) = shown_as.partition(|shown| shown.starts_with(&format!("{name}_")));
            Some([fuller, vec![name], others, vec![renamed]].concat())
        }
        _ => None,
    }
}

/// A `launch_template` that is only the user data of one is no launch template.
fn hides_user_data(port: &Port, name: &str) -> bool {
    let is_user_data = |found: &Use| found.is_whole && found.argument.starts_with("user_data");
    !port.uses.is_empty() && port.uses.iter().all(is_user_data) && !name.contains("data")
}

/// A whole block that the caller gives as `group_name` is no name.
fn is_misnamed(port: &Port, name: &str) -> bool {
    let says_what =
        |(source, last): (Address, String)| subject(source).1.contains(&last) || source.name.contains(&last);
    port.is_whole_block() && !port.source.zip(words(name).last().map(|last| singular(last))).is_some_and(says_what)
}

/// In `settings[var.env].engine`, what comes before the key only names the table.
fn is_setting(port: &Port) -> bool {
    let is_computed = |row: &str| row.ends_with(|c: char| c != '"' && !c.is_ascii_digit());
    let entry = port.code.rsplit_once("].").filter(|(_, last)| !last.contains('.'));
    entry
        .or(port.code.strip_prefix("lookup(").and_then(|call| call.split_once("], ")))
        .is_some_and(|(row, _)| is_computed(row))
}

/// The names that a part of a local may have without the local's own.
fn own_words(port: &Port) -> Vec<Vec<String>> {
    let endings = (0..port.steps.len()).rev().map(|from| words(&port.steps[from..].join("_")));
    let is_enough =
        |name: &Vec<String>| is_setting(port) || name.len() > 1 || name.iter().any(|only| is_among(TELLING, only));
    as_entry(port).into_iter().chain(endings).filter(is_enough).collect()
}

/// For `account_ids["logging"]`, `logging_account_id`.
fn as_entry(port: &Port) -> Option<Vec<String>> {
    let (key, way) = port.steps.split_last()?;
    let mut table = words(way.last().map_or(port.source?.name, String::as_str));
    let last = table.pop().filter(|last| is_among("arns buckets ids keys names roles version versions", last))?;
    let thing = table[table.len().saturating_sub(2)..].to_vec();
    Some(distinct([words(key), thing, vec![last.trim_end_matches('s').to_owned()]].concat()))
}

/// The name of an argument that takes the port as it is, if that says what it holds.
fn by_use(port: &Port, source: Address) -> Option<Vec<String>> {
    let (steps, noun) = (steps(port), subject(source).1);
    let known = [words(source.name), noun.clone(), words(&port.steps.join("_"))].concat();
    let said = match source.kind {
        Kind::Resource => steps.len(),
        Kind::Module => port.steps.last().map_or(0, |output| words(output).len()),
        _ => 0,
    };
    let fits = |name: &Vec<String>| match &name[..] {
        [only] => is_among(TELLING, only) && (steps.last() == Some(only) || steps.is_empty()) && !port.steps.is_empty(),
        _ if steps.is_empty() => !port.steps.is_empty(),
        // `zone_id` would say less than `hosted_zone_id`.
        _ if name.len() < said => false,
        [kind, _] if is_among(VAGUE, kind) && *name != steps => false,
        _ => {
            let says_whose = name.iter().any(|word| noun.iter().any(|kind| kind.starts_with(word.as_str())));
            let is_known =
                |word: &String| known.iter().any(|other| other.trim_end_matches('s') == word || other == word);
            let is_inner = source.kind == Kind::Module
                && port.steps.len() > 1
                && *name == words(&port.steps[port.steps.len() - 1]);
            (says_whose || is_inner) && name.last() == steps.last() && name.iter().all(is_known)
        }
    };
    // What is rendered is seldom passed on as it is, and is still what the argument says.
    let is_rendered = port.steps.last().is_some_and(|step| step == "rendered");
    port.uses.iter().filter(|found| found.is_whole || is_rendered).map(|found| words(found.argument)).find(fits)
}

/// The argument that takes it as it is in every place, if that says what kind of value it is.
fn taken_as(port: &Port) -> Option<Vec<String>> {
    let first = port.uses.first()?.argument;
    let takes = |found: &Use| {
        found.is_whole && found.item == first && found.argument == first && found.owner.kind == Kind::Resource
    };
    let says_kind = first == "email_address" || words(first).last().is_some_and(|last| is_among(KINDS, last));
    (says_kind && port.uses.iter().all(takes)).then(|| words(first))
}

/// An output that is called `security_group`, and is taken as an ID, makes a `security_group_id`.
fn with_kind_of_use(port: &Port, source: Address, mut name: Vec<String>) -> Vec<String> {
    let kind_of = |argument: &str| match words(argument).pop()?.as_str() {
        "id" | "ids" => Some("id"),
        "arn" | "arns" | "resource" | "resources" => Some("arn"),
        _ => (argument == "security_groups").then_some("id"),
    };
    let kinds: HashSet<_> = port.uses.iter().map(|found| kind_of(found.argument)).collect();
    let is_bare = (!matches!(source.kind, Kind::Resource | Kind::Data) || source.type_name == "terraform_remote_state")
        && name.last().is_some_and(|last| is_among("group key role sg subnet", last))
        && port.uses.iter().all(|found| found.is_whole || found.is_element || source.kind == Kind::Module);
    // The setting `internal_alb` is no load balancer, and the output `developer` no person.
    let says_kind =
        name.iter().any(|word| KINDS.split(' ').any(|kind| word.ends_with(kind) || word == &plural(kind.to_owned())));
    if (source.kind == Kind::Local || source.type_name == "terraform_remote_state") && !says_kind {
        // An `admin_key_pair` that is taken as a `key_name` is an `admin_key_pair_name`.
        let added = Vec::from_iter(taken_as(port).into_iter().flatten().filter(|word| !name.contains(word)));
        name.extend(added);
    }
    if hides_user_data(port, &name.concat()) && !name.is_empty() {
        name.extend(words("user_data"));
    }
    if port.is_path() && !name.iter().any(|word| is_among("dir directory file filename folder path template", word)) {
        name.push("path".to_owned());
    }
    name.extend(kinds.iter().flatten().filter(|_| is_bare && kinds.len() == 1).map(|&kind| kind.to_owned()));
    distinct(name)
}
