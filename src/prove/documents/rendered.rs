//! A local holds what a `template_file` rendered, and is read wherever that was.

use super::super::configuration::Node;
use super::super::expressions::Scope;
use super::super::places::Places;
use super::super::term::{Head, Term};
use super::strings::{
    arguments, call, has_strip, is_hole, is_indented, joined, pieces, rendered_again, string, template,
};
use super::{Side, Unit, Verdict, compare, rebuilt};
use crate::intent::documents::Claim;
use crate::syntax::{Block, ExprKind, FileKind};

pub(super) fn check(old: &Side, new: &Side, claims: &[&Claim]) -> Verdict {
    let (mut places, mut pairs, mut lists) = (Places::default(), Vec::new(), Vec::new());
    let (before, written) = (old.written(), new.written());
    let is_read =
        |units: &[Unit], address: &str| units.iter().any(|unit| unit.term.references().any(|it| it == address));
    for claim in claims {
        let Claim::Rendered { data, local } = claim else { continue };
        if !old.configuration.declares(data) {
            continue;
        } else if old.configuration.declares(local) || is_read(&before, local) {
            return Err(format!("{local} has a meaning already"));
        } else if is_read(&written, data) {
            return Err(format!("the reference to {data} dangles"));
        }
        let (file, block) = old.configuration.block(data)?;
        if !data.starts_with("data.template_file.") || !renders_alike(old, new, file.text(), block, local)? {
            return Err(format!("{local} is not what {data} rendered"));
        }
        let source = Term::leaf(Head::Reference(data.clone()));
        lists.extend(block.body.value("count").map(|_| source.clone()));
        let value = match (block.body.value("count"), block.body.value("for_each")) {
            (None, None) => rendered(source),
            (Some(_), _) => Term::form("splat", vec![rendered(Term::leaf(Head::Bound("*".to_owned()))), source]),
            (None, Some(_)) => Term::form(EACH_RENDERED, vec![source]),
        };
        places.values.insert(local.clone(), value);
        pairs.push((Some(data.as_str()), Some(local.as_str())));
    }
    compare(&before, &new.units(&places), |old, new| {
        let is_same =
            pairs.contains(&(old.address, new.address)) || picked(&old.term, &lists) == picked(&new.term, &lists);
        if is_same { Ok(()) } else { Err(old.changed(new)) }
    })
}

/// The map of all instances' texts, for which the old code had no word.
const EACH_RENDERED: &str = "each rendered";

fn rendered(instance: Term) -> Term {
    Term::form(".rendered", vec![instance])
}

/// The data source, if the term is the list or map of all its texts.
fn source_of(texts: &Term) -> Option<&Term> {
    match texts.parts.as_slice() {
        [source] if texts.is_form(EACH_RENDERED) => Some(source),
        [each, source] if texts.is_form("splat") && *each == rendered(Term::leaf(Head::Bound("*".to_owned()))) => {
            Some(source)
        }
        _ => None,
    }
}

/// Says of the instances what the term says of all their texts. `lists` are the counted sources.
fn picked(term: &Term, lists: &[Term]) -> Term {
    let is_claimed = |texts: &Term, source: &Term| texts.is_form(EACH_RENDERED) || lists.contains(source);
    rebuilt(term, &|term| {
        let whole = |texts: &Term| source_of(texts).filter(|it| is_claimed(texts, it)).cloned();
        let same = match (&term.head, term.parts.as_slice()) {
            (Head::Index, [texts, key]) => {
                source_of(texts).map(|source| rendered(Term::new(Head::Index, vec![source.clone(), key.clone()])))
            }
            (Head::Call(name), [texts]) if name == "length" => whole(texts).map(|source| call("length", source)),
            (Head::Form(form), [body @ .., all]) if form.starts_with("for [") => {
                looped(form, body, all, whole(all), lists)
            }
            _ => None,
        };
        same.unwrap_or(term)
    })
}

/// A loop over the texts of `source` as one over its instances, and one that only lists the texts
/// of a counted source as a splat.
fn looped(form: &str, body: &[Term], all: &Term, source: Option<Term>, lists: &[Term]) -> Option<Term> {
    let name = form.rsplit('"').nth(1)?;
    let binds = |it: &Term| matches!(&it.head, Head::Form(inner) if inner.contains(&format!("{name:?}")));
    if body.iter().flat_map(Term::walk).any(binds) {
        return None;
    }
    let item = Term::leaf(Head::Bound(name.to_owned()));
    let of_instance = |part: &Term| rebuilt(part, &|it| if it == item && source.is_some() { rendered(it) } else { it });
    let mut parts: Vec<_> = body.iter().map(of_instance).collect();
    let all = source.unwrap_or_else(|| all.clone());
    let only_lists = form == format!("for {:?} {:?}", [name], (false, false, false)) && parts == [rendered(item)];
    if only_lists && lists.contains(&all) {
        return Some(Term::form("splat", vec![rendered(Term::leaf(Head::Bound("*".to_owned()))), all]));
    }
    parts.push(all);
    Some(Term::form(form, parts))
}

fn renders_alike(old: &Side, new: &Side, text: &str, source: &Block, local: &str) -> Result<bool, String> {
    let places = Places::default();
    let scope = Scope::new(text, &places);
    let argument = |name| source.body.value(name).map(|it| scope.term(it));
    let (count, for_each, vars) = (argument("count"), argument("for_each"), argument("vars"));
    let known = 1 + usize::from(count.is_some() || for_each.is_some()) + usize::from(vars.is_some());
    let entry = new.configuration.only(local)?;
    let (Node::Attribute(local), Some(template), true) =
        (entry.node, argument("template"), source.body.items.len() == known)
    else {
        return Ok(false);
    };

    // The loop's variables stand for what `count` and `each` were, which now mean nothing.
    let (text, gone) = (entry.file.text(), || Some(Term::form("gone", Vec::new())));
    let inner = Scope::new(text, &places).with("count", gone()).with("each", gone());
    let own = |root: &str, name: &str| Term::form(name, vec![Term::leaf(Head::Builtin(root.to_owned()))]);
    let value = match (&local.value.kind, count, for_each) {
        (_, None, None) => inner.term(&local.value),
        (ExprKind::For(each), count, for_each) if each.condition.is_none() && !each.groups => {
            let (collection, values, key) = match count {
                Some(count) => (Some(call("range", count)), vec![own("count", ".index")], None),
                None => (for_each, vec![own("each", ".key"), own("each", ".value")], Some(own("each", ".key"))),
            };
            if Some(inner.term(&each.collection)) != collection || each.variables.len() != values.len() {
                return Ok(false);
            }
            let bindings = each.variables.iter().zip(values);
            let inner = bindings.fold(inner, |scope, (name, value)| scope.with(&text[*name], Some(value)));
            if each.key.as_ref().map(|it| inner.term(it)) != key {
                return Ok(false);
            }
            inner.term(&each.value)
        }
        _ => return Ok(false),
    };
    let vars = vars.filter(|it| !it.is_literal("null")).unwrap_or(Term::object(Vec::new()));
    Ok(match arguments(&template, "file") {
        Some([path]) => is_same_call(old, path, &vars, &value),
        _ => is_same_string(old, &template, &vars, &value).unwrap_or(false),
    })
}

fn is_same_call(old: &Side, path: &Term, vars: &Term, value: &Term) -> bool {
    let (is_converted, value) = match arguments(value, "tostring") {
        Some([inner]) => (true, inner),
        _ => (false, value),
    };
    let Some([new_path, new_vars]) = arguments(value, "templatefile") else { return false };
    // With no text to read, any var may be told from a string. The rest is the user's assumption.
    let parts = read_template(old, path);
    let can_tell = |name: Option<&str>| parts.as_ref().is_none_or(|parts| parts.iter().any(|part| tells(part, name)));
    let keeps_type = matches!(parts.as_deref(), Some([only]) if is_hole(only));
    let plain = |term: &Term| old.configuration.plain(term);
    let are_vars_alike = match (vars.entries(), new_vars.entries()) {
        (Some(before), Some(after)) => {
            before.len() == after.len()
                && before.iter().zip(after).all(|(&(name, value), (new_name, new_value))| {
                    let is_string = plain(&call("tostring", value.clone())) == plain(new_value);
                    name == new_name && (is_string || (value == new_value && !can_tell(Some(name))))
                })
        }
        _ => (vars == new_vars && !can_tell(None)) || *new_vars == all_as_strings(vars),
    };
    path == new_path && are_vars_alike && (is_converted || !keeps_type)
}

/// `{ for name, value in vars : name => tostring(value) }`
fn all_as_strings(vars: &Term) -> Term {
    let bound = |name: &str| Term::leaf(Head::Bound(name.to_owned()));
    let form = format!("for {:?} {:?}", ["name", "value"], (true, false, false));
    Term::form(form, vec![bound("name"), call("tostring", bound("value")), vars.clone()])
}

/// Whether the var, or with `None` any var, is used for more than being written out.
fn tells(term: &Term, var: Option<&str>) -> bool {
    match &term.head {
        _ if is_hole(term) && matches!(term.parts[0].head, Head::Builtin(_)) => false,
        Head::Builtin(name) | Head::Reference(name) => var.is_none_or(|var| name.split('.').next() == Some(var)),
        _ => term.parts.iter().any(|part| tells(part, var)),
    }
}

fn read_template(old: &Side, path: &Term) -> Option<Vec<Term>> {
    let mut folders = Vec::new();
    let spelled = spelled_out(old, path, 8)?;
    for name in spelled.split('/').filter(|it| !matches!(*it, "" | ".")) {
        if name != ".." || folders.pop_if(|it| *it != "..").is_none() {
            folders.push(name);
        }
    }
    let file = old.module.companions(FileKind::Template).find(|it| it.name.as_str() == folders.join("/"))?;
    template(&file.source, &[])
}

fn spelled_out(old: &Side, path: &Term, steps: usize) -> Option<String> {
    match (&path.head, path.parts.as_slice()) {
        (Head::Text(text), _) => Some(text.clone()),
        (Head::Form(_), [root]) if root.head == Head::Builtin("path".to_owned()) => Some(".".to_owned()),
        (Head::Reference(local), _) => {
            spelled_out(old, old.configuration.only(local).ok()?.written.parts.first()?, steps.checked_sub(1)?)
        }
        (_, [inner]) if is_hole(path) => spelled_out(old, inner, steps),
        _ => pieces(path)?.iter().map(|piece| spelled_out(old, piece, steps)).collect(),
    }
}

fn is_same_string(old: &Side, template: &Term, vars: &Term, value: &Term) -> Option<bool> {
    let plain = |term: &Term| old.configuration.plain(term);
    let vars: Vec<_> = vars.entries()?.into_iter().map(|(name, value)| (name.to_owned(), value.clone())).collect();
    let before: Vec<_> = rendered_again(template, &vars)?.iter().map(plain).collect();
    let after = pieces(value).map(|pieces| pieces.iter().map(plain).collect::<Vec<_>>());
    let is_plain_heredoc = |it: &Term| it.is_form("heredoc false");
    if before.iter().flat_map(Term::walk).any(has_strip) && !(is_plain_heredoc(template) && is_plain_heredoc(value)) {
        return None;
    }
    Some(match (is_indented(template), is_indented(value)) {
        (true, true) => joined(before, true) == joined(after?, true),
        (false, false) => plain(&string(before)) == plain(&after.map_or_else(|| value.clone(), string)),
        _ => false,
    })
}
