//! A heredoc and the call of `jsonencode` that replaces it hold the same JSON value.

use super::super::configuration::Configuration;
use super::super::term::Term;
use super::strings::{arguments, is_heredoc, pieces};
use super::{Side, Verdict, compare, is_alike, json, rebuilt};
use crate::intent::documents::{Claim, Type};

pub(super) fn check(old: &Side, new: &Side, claims: &[&Claim]) -> Verdict {
    let configuration = &old.configuration;
    let mut is_encoded = |heredoc: &Term, call: &Term| match (arguments(call, "jsonencode"), is_heredoc(heredoc)) {
        (Some([value]), true) => {
            decoded(heredoc).is_some_and(|it| normal(configuration, &it) == normal(configuration, value))
        }
        _ => false,
    };
    compare(&old.written(), &new.written(), |old, new| {
        let is_claimed = claims.contains(&&Claim::Encoded { holder: old.describe() });
        if is_claimed && is_alike(&old.term, &new.term, &mut is_encoded) { Ok(()) } else { Err(old.changed(new)) }
    })
}

fn decoded(string: &Term) -> Option<Term> {
    json::value(&json::tokens(&pieces(string)?)?)
}

fn normal(configuration: &Configuration, value: &Term) -> Term {
    rebuilt(value, &|term| {
        let Some([text]) = arguments(&term, "jsondecode") else { return configuration.simplified(term) };
        match (arguments(text, "jsonencode"), configuration.type_of(text), decoded(text)) {
            (Some([value]), ..) => value.clone(),
            (_, Some(Type::Number | Type::Bool), _) => text.clone(),
            (.., Some(value)) if arguments(&value, "jsondecode").is_none() => normal(configuration, &value),
            _ => term,
        }
    })
}
