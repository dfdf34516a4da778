//! Descriptions for inputs and outputs, as quoted strings.

use foldhash::HashMap;

use super::narrow::{fixed_steps, taking};
use super::port::{Port, Shape};
use super::prose::{named, named_several};
use super::purpose::{OPTIONAL, by_use, readers};
use super::stems::qualified;
use super::values::evaluate;
use super::words::{NOUNLESS, is_among, is_plumbing, phrase, plural, singular, steps, subject, words};
use crate::edit::Context;
use crate::model::{Address, Kind, providers};
use crate::syntax::quote;

/// One for each input. A variable that is passed on keeps its author's words, and ours are never the same for two.
pub(super) fn inputs<'a>(context: &Context<'a>, all: &[(&str, &Port<'a>)]) -> Vec<String> {
    let said = Vec::from_iter(all.iter().map(|(name, port)| input(context, name, port)));
    let mut alike = HashMap::<_, Vec<_>>::default();
    all.iter().zip(&said).for_each(|((name, _), said)| alike.entry(said).or_default().push(words(name)));
    let shared = |names: &Vec<Vec<String>>| {
        Vec::from_iter(names[0].iter().filter(|word| names.iter().all(|name| name.contains(word))).cloned())
    };
    let shared: HashMap<_, _> =
        alike.iter().filter(|(_, names)| names.len() > 1).map(|(said, names)| (*said, shared(names))).collect();
    let describe = |((name, port), said): (&(&str, &Port<'a>), &String)| {
        let own =
            || quote(&shared.get(said).map_or_else(|| said.clone(), |shared| set_apart(said, name, port, shared)));
        port.setting(context.index, "description").map_or_else(own, str::to_owned)
    };
    all.iter().zip(&said).map(describe).collect()
}

/// Adds the words of the name that others with this description lack, or else who reads it.
fn set_apart(description: &str, name: &str, port: &Port, shared: &[String]) -> String {
    let (first, rest) = description.split_at(description.find(". ").unwrap_or(description.trim_end_matches('.').len()));
    let (mut own, said) = (words(name), words(first));
    own.retain(|word| !shared.contains(word) && !said.contains(word));
    match readers(port) {
        _ if first.starts_with("Used ") => {
            sentence(&format!("{}, u{}", phrase(&words(name)), &description[1..].trim_end_matches('.')))
        }
        _ if !own.is_empty() => format!("{first} ({}){rest}", phrase(&own)),
        readers if !first.contains(&readers) => format!("{first}, for {readers}{rest}"),
        _ => description.to_owned(),
    }
}

/// An attribute of a resource is described as that. Of any other value the module knows only
/// what it does with it.
fn input<'a>(context: &Context<'a>, name: &str, port: &Port<'a>) -> String {
    let aliased = aliased(context, port);
    let port = aliased.as_ref().filter(|aliased| is_attribute(aliased)).unwrap_or(port);
    let written = || {
        if is_attribute(port) || port.uses.is_empty() || port.shape == Shape::Count {
            by_source(port)
        } else {
            let is_given = port.source.is_some_and(|source| source.kind.is_repeatable()) && !steps(port).is_empty();
            let origin = is_given.then(|| by_source(&Port { shape: Shape::Single, ..port.clone() }));
            by_use(name, port, &evaluate(context, port.unguarded()), origin.as_deref())
        }
    };
    from_callee(context, port).unwrap_or_else(|| sentence(&written()))
}

fn is_attribute(port: &Port) -> bool {
    port.source.is_some_and(|source| {
        matches!(source.kind, Kind::Resource | Kind::Data)
            && !NOUNLESS.contains(&source.type_name)
            && !port.steps.iter().any(|step| is_plumbing(step))
    })
}

/// What the local that the port passes only stands for.
fn aliased<'a>(context: &Context<'a>, port: &Port<'a>) -> Option<Port<'a>> {
    let local = port.passed().filter(|source| source.kind == Kind::Local && !port.is_wait)?;
    let ([read], (_, value)) = (context.index.references_from(local), context.index.argument(local, local.name)?)
    else {
        return None;
    };
    let is_all = read.whole() == value.span
        && !read.tail.is_empty()
        && fixed_steps(context, read, &|_| false) == read.tail.len();
    is_all.then(|| taking(read, read.tail.len()).port)
}

pub(super) fn output<'a>(context: &Context<'a>, port: &Port<'a>) -> String {
    let Some(holder) = port.holder else {
        let own = || from_callee(context, port).unwrap_or_else(|| sentence(&by_source(port)));
        return quote(&from_caller(context, port).unwrap_or_else(own));
    };
    let said = phrase(&words(holder.address.name));
    let own = || match port.code.split_whitespace().take(2).collect::<String>() {
        _ if port.is_whole_block() => by_source(port),
        start if start.starts_with("{for") => {
            format!("the {}, by key", plural(said.trim_end_matches(" map").to_owned()))
        }
        _ => match port.source.filter(|_| is_among("arn id name", holder.address.name)) {
            Some(source) => format!("{said} of {}", named(source)),
            None => format!("the {said}"),
        },
    };
    holder
        .value("description")
        .map_or_else(|| quote(&sentence(&own())), |text| holder.file.text()[text.span].to_owned())
}

/// An output of the caller that has this very value has its author's words for it.
fn from_caller<'a>(context: &Context<'a>, port: &Port<'a>) -> Option<String> {
    // An output called `id` that gives a name would pass its slip on.
    let is_kind = |word: &String| is_among("arn id name", word);
    let taken = steps(port).pop().filter(is_kind);
    let fits = |output: &Address| {
        taken.is_none() || words(output.name).pop().filter(is_kind).is_none_or(|said| Some(said) == taken)
    };
    port.passed_on_by(context.index).filter(fits).find_map(|output| {
        let (file, description) = context.index.argument(output, "description")?;
        let is_prose = |words: &String| words.split_once(' ').is_some_and(|(first, _)| !first.contains('_'));
        description.as_string(file.text()).filter(is_prose)
    })
}

/// The output of a call is described as its own module does it, unless that speaks of itself.
fn from_callee<'a>(context: &Context<'a>, port: &Port<'a>) -> Option<String> {
    let is_output =
        |source: &Address| source.kind == Kind::Module && port.steps.len() == 1 && !port.is_plural() && !port.is_wait;
    let callee = context.model.called(context.index.declarations_of(port.source.filter(is_output)?).first()?)?;
    let output = callee.declared(Kind::Output).find(|output| output.address.name == port.steps[0])?;
    let description = output.value("description")?.as_string(output.file.text())?;
    let is_about_itself = |word: &String| matches!(word.as_str(), "created" | "inputs" | "module" | "these" | "this");
    (!words(&description).iter().any(is_about_itself)).then_some(description)
}

fn by_source(port: &Port) -> String {
    if !port.awaited.is_empty() {
        let waiters = if port.served.is_empty() { "the caller".to_owned() } else { readers(port) };
        return format!("resources that {waiters} must wait for. Used only in `depends_on`");
    }
    let Some(source) = port.source else {
        return match port.steps.first().and_then(|step| step.rsplit_once('_')) {
            Some((name, "dir")) => format!("folder that holds the `{name}` files").replace("the `files` ", "the "),
            Some(_) => format!("path of `{}`", port.code.trim_matches('"').rsplit('/').next().unwrap_or_default()),
            None => "folder of the calling module".to_owned(),
        };
    };

    let (subject_phrase, mut steps) = match &port.steps[..] {
        [key, rest @ ..] if port.key().is_some() => {
            (format!("{} for `{key}`", named(source)), steps(&Port { steps: rest.to_vec(), ..port.clone() }))
        }
        [index, rest @ ..] if port.code.starts_with(&format!("{source}[{index}]")) => {
            (format!("{} at index {index}", named(source)), steps(&Port { steps: rest.to_vec(), ..port.clone() }))
        }
        _ if port.is_plural() && !(port.is_wait && port.steps.is_empty()) => (named_several(source), steps(port)),
        _ => (named(source), steps(port)),
    };
    let (own, noun) = subject(source);
    // The function name of a function is its name.
    match &steps[..] {
        [only] if matches!(only.as_str(), "bucket" | "partition" | "region") && Some(only) == noun.last() => {
            steps = words("name")
        }
        _ if port.code.starts_with("jsondecode(") => steps = words(&port.steps[port.steps.len() - 1]),
        _ if is_among("insecure_value secret_string", &steps.join("_")) => steps = words("value"),
        _ if steps == ["key", "name"] && source.type_name == "aws_key_pair" => steps = words("name"),
        [only] if only == "policy" && Some(only) == noun.last() => steps = words("document"),
        [_, key, _] if key == "key" && source.type_name == "tls_private_key" => steps.rotate_right(1),
        [only] if only == "address" && Some(only) == noun.last() => steps = words("ip_address"),
        _ => _ = steps.drain(..(1..steps.len()).rfind(|&count| noun.ends_with(&steps[..count])).unwrap_or(0)),
    }
    let attribute = if port.is_plural() && steps.last().is_some_and(|last| singular(last) == *last) {
        plural(phrase(&steps))
    } else {
        phrase(&steps)
    };
    let ending = match port.shape {
        Shape::ByKey => ", by key",
        Shape::Optional(_) if port.code.starts_with("one(") || port.code.ends_with("null)") => OPTIONAL,
        Shape::Optional(_) => ", if it is created",
        _ => "",
    };
    match (source.type_name, attribute.as_str()) {
        (_, "ID" | "IDs") if port.is_wait => {
            format!("{attribute} of {subject_phrase}, for use in `depends_on`")
        }
        _ if port.is_wait => format!("used only in `depends_on`, to wait for {subject_phrase}"),
        _ if port.shape == Shape::Count => {
            format!("number of {}", named_several(source).trim_start_matches("the "))
        }
        _ if source.kind == Kind::Local => format!("the {}", phrase(&[words(source.name), steps].concat())),
        _ if steps.len() > 1 && is_among("has is", &steps[0]) && !port.is_plural() => {
            format!("whether {subject_phrase} {attribute}{ending}")
        }
        _ if port.steps.len() == 2 && providers::is_string_map_attribute(source.type_name, &port.steps[0]) => {
            format!("the `{}` entry of {subject_phrase}{ending}", port.steps[1])
        }
        _ if port.steps.is_empty() => format!("{subject_phrase}, with all attributes{ending}"),
        (random, "") if random.starts_with("random_") && port.is_plural() => {
            format!("the generated {}{ending}", plural(phrase(if own.is_empty() { &noun } else { &own })))
        }
        (random, "") if random.starts_with("random_") && !own.is_empty() => {
            let key = port.key().map(|key| format!(" for `{key}`")).unwrap_or_default();
            format!("the generated {}{key}{ending}", phrase(&qualified(&own, &noun)))
        }
        (random, "") if random.starts_with("random_") => format!("a random {}{ending}", phrase(&noun)),
        (_, "") if port.is_plural() => format!("values of {subject_phrase}{ending}"),
        (_, "") => format!("value of {subject_phrase}{ending}"),
        ("aws_caller_identity", "account ID" | "ID") if own.is_empty() => "ID of the AWS account".to_owned(),
        ("aws_caller_identity", "account ID" | "ID") => format!("ID of the `{}` AWS account", source.name),
        ("aws_region" | "aws_partition", "ID" | "name") => format!("name of the AWS {}", phrase(&noun)),
        ("aws_acm_certificate_validation", "certificate ARN") => format!("ARN of the validated certificate{ending}"),
        ("terraform_remote_state", _) => format!("{attribute} from {subject_phrase}"),
        _ if source.kind == Kind::Module => format!("{attribute} from {subject_phrase}{ending}"),
        _ if steps == noun => format!("{subject_phrase}{ending}"),
        (_, "version") => format!("version of {}{ending}", subject_phrase.trim_end_matches(" version")),
        _ => format!("{attribute} of {subject_phrase}{ending}"),
    }
}

fn sentence(phrase: &str) -> String {
    // The names of a block's type and of its attribute may end and start with one word.
    let mut all = Vec::from_iter(phrase.split(' ').rev());
    all.dedup_by(|earlier, later| {
        let [one, other] =
            [*earlier, later.trim_end_matches([',', '.'])].map(|word| singular(word).replace("iz", "is"));
        earlier.len() > 3 && one == other
    });
    all.reverse();
    let phrase = all.join(" ");
    let mut letters = phrase.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
