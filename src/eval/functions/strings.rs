//! The functions of text.

use unicode_segmentation::UnicodeSegmentation;

use super::parameters::{Folded, Stuck, integer, known, parameter, text};
use super::patterns;
use crate::eval::{Type, Value};

/// `replace` makes no longer text.
const MAX_GROWTH: usize = 1 << 24;

pub(super) fn fold(name: &str, arguments: &[Value]) -> Folded {
    match (name, arguments) {
        ("format", [specification, values @ ..]) => format(&text(specification)?, values),
        ("formatlist", [specification, values @ ..]) => format_each(&text(specification)?, values),
        ("join", [separator, list]) => join(separator, list),
        ("substr", [whole, offset, length]) => substring(&text(whole)?, integer(offset)?, integer(length)?),
        ("chomp" | "lower" | "trimspace" | "upper", [_])
        | ("endswith" | "split" | "startswith" | "strcontains" | "trim" | "trimprefix" | "trimsuffix", [_, _])
        | ("replace", [_, _, _]) => of_texts(name, &arguments.iter().map(text).collect::<Result<Vec<_>, _>>()?),
        _ => Err(Stuck::Symbolic),
    }
}

fn of_texts(name: &str, texts: &[String]) -> Folded {
    let text = |text: &str| Ok(Value::text(text));
    match (name, texts) {
        ("chomp", [whole]) => text(whole.trim_end_matches(['\r', '\n'])),
        ("trimspace", [whole]) => text(whole.trim()),
        // Beyond ASCII, the engines change case by other rules than Rust does.
        ("lower", [whole]) if whole.is_ascii() => text(&whole.to_ascii_lowercase()),
        ("upper", [whole]) if whole.is_ascii() => text(&whole.to_ascii_uppercase()),
        ("trim", [whole, cut]) => text(whole.trim_matches(|c| cut.contains(c))),
        ("trimprefix", [whole, start]) => text(whole.strip_prefix(start).unwrap_or(whole)),
        ("trimsuffix", [whole, end]) => text(whole.strip_suffix(end).unwrap_or(whole)),
        ("startswith", [whole, start]) => Ok(Value::bool(whole.starts_with(start))),
        ("endswith", [whole, end]) => Ok(Value::bool(whole.ends_with(end))),
        ("strcontains", [whole, part]) => Ok(Value::bool(whole.contains(part))),
        ("split", [separator, whole]) if !separator.is_empty() => {
            Ok(Value::list(Type::String, whole.split(separator).map(Value::text)))
        }
        ("replace", [whole, old, new]) if is_pattern(old) => patterns::replace(whole, &old[1..old.len() - 1], new),
        ("replace", [whole, old, new]) if whole.len().saturating_mul(new.len()) < MAX_GROWTH => {
            text(&whole.replace(old, new))
        }
        _ => Err(Stuck::Symbolic),
    }
}

fn is_pattern(text: &str) -> bool {
    text.len() > 1 && text.starts_with('/') && text.ends_with('/')
}

/// Knows the verbs that a template can say too, and zeros before a whole number.
fn format(specification: &str, values: &[Value]) -> Folded {
    let (mut pieces, mut rest, mut values) = (Vec::new(), specification, values.iter());
    while let Some((before, verb)) = rest.split_once('%') {
        let letter = known(verb.find(|c: char| !c.is_ascii_digit()).filter(|&at| verb.is_char_boundary(at + 1)))?;
        let mut next = || values.next().ok_or(Stuck::Fails);
        let piece = match (&verb[..letter], &verb[letter..=letter]) {
            ("", "%") => Value::text("%"),
            ("", "s") => parameter(known(Some(next()?).filter(|value| !value.is_null()))?, &Type::String)?,
            ("", "v") => known(Some(next()?).filter(|value| {
                value.as_text().is_some() || value.as_integer().is_some_and(|number| number.abs() < 1_000_000)
            }))?
            .clone(),
            ("", "d") => Value::number(integer(next()?)?),
            (width, "d") if width.starts_with('0') => {
                Value::text(&format!("{:01$}", integer(next()?)?, usize::from(known(width.parse::<u8>().ok())?)))
            }
            _ => return Err(Stuck::Symbolic),
        };
        pieces.extend([Value::text(before), piece]);
        rest = &verb[letter + 1..];
    }
    pieces.push(Value::text(rest));
    if values.next().is_some() { Err(Stuck::Fails) } else { Ok(Value::join(pieces)) }
}

/// Only where at least one value is a list, and all the lists have one length.
fn format_each(specification: &str, values: &[Value]) -> Folded {
    known(values.iter().all(|value| value.is_plain() && !value.is_null()).then_some(()))?;
    let mut lengths = values.iter().filter_map(|value| Some(value.as_sequence()?.len()));
    let length = known(lengths.next().filter(|first| *first > 0 && lengths.all(|other| other == *first)))?;
    let row = |at: usize| {
        values.iter().map(|value| value.as_sequence().map_or(value, |items| &items[at]).clone()).collect::<Vec<_>>()
    };
    Ok(Value::list(Type::String, (0..length).map(|at| format(specification, &row(at))).collect::<Result<Vec<_>, _>>()?))
}

fn join(separator: &Value, list: &Value) -> Folded {
    let (separator, list) = (parameter(separator, &Type::String)?, parameter(list, &Type::list(Type::String))?);
    let pieces = known(list.as_sequence())?.iter().flat_map(|item| [separator.clone(), item.clone()]);
    Ok(Value::join(pieces.skip(1).collect()))
}

fn substring(whole: &str, offset: i64, length: i64) -> Folded {
    let characters: Vec<_> = whole.graphemes(true).collect();
    let start =
        known(usize::try_from(if offset < 0 { offset.saturating_add(characters.len() as i64) } else { offset }).ok())?;
    known((length != 0 || offset >= 0).then_some(()))?;
    Ok(Value::text(
        &characters.into_iter().skip(start).take(usize::try_from(length).unwrap_or(usize::MAX)).collect::<String>(),
    ))
}
