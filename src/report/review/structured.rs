//! The verdicts as JSON, whose fields are a promise to users' scripts, and as SARIF.

use serde_json::{Value, json};

use super::wording::{assumptions, differences, lacks_move, word};
use crate::engine::review::Reviews;
use crate::prove::Difference;
use crate::report::json::{change, error};
use crate::report::sarif::{artifact, log, message, region};
use crate::report::{Masking, View};

const RULES: [(&str, &str); 3] = [
    ("missing-move", "An object has a new address and no `moved` block"),
    ("differs", "The change creates, destroys, changes or breaks something"),
    ("unknown", "The code does not show whether the change has an effect"),
];

pub(crate) fn json(reviews: &Reviews, view: View) -> String {
    let moved = |from: &str, to: &str| json!({ "from": from, "to": to });
    let difference = |difference: &Difference| {
        json!({
            "kind": rule(difference),
            "address": difference.address,
            "argument": difference.argument,
            "file": difference.site.as_ref().map(|site| view.shown(&site.path)),
            "line": difference.site.as_ref().map(|site| site.excerpt.line),
            "message": difference.to_string(),
        })
    };
    let modules = reviews.modules.iter().map(|(folder, review)| {
        json!({
            "module": view.shown(folder),
            "verdict": word(review),
            "moves": Value::from_iter(review.moves.iter().map(|(from, to)| moved(from, to))),
            "missing_moves": Value::from_iter(review.missing_moves.iter().map(|missing| moved(&missing.from, &missing.to))),
            "differences": Value::from_iter(differences(review).into_iter().map(difference)),
            "assumptions": assumptions(review),
        })
    });
    let masking = Masking::of_changes(&[], &reviews.changes);
    let report = json!({
        "version": 1,
        "modules": Value::from_iter(modules),
        "changes": Value::from_iter(reviews.changes.iter().map(|fixed| change(fixed, view, &masking))),
        "errors": Value::from_iter(reviews.declined.iter().chain(&reviews.failures).map(|failure| error(failure, view))),
    });
    format!("{report:#}\n")
}

pub(crate) fn sarif(reviews: &Reviews, view: View) -> String {
    let all = reviews
        .modules
        .iter()
        .flat_map(|(folder, review)| differences(review).into_iter().map(move |found| (folder, found)));
    let results = all.map(|(folder, difference)| {
        let place = match &difference.site {
            Some(site) => json!({ "artifactLocation": artifact(&site.path, view), "region": region(&site.excerpt) }),
            None => json!({ "artifactLocation": artifact(folder, view) }),
        };
        json!({
            "ruleId": rule(difference),
            "level": if difference.cause.is_certain() { "error" } else { "warning" },
            "message": message(&difference.to_string()),
            "locations": [{ "physicalLocation": place }],
        })
    });
    let rules = RULES.map(|(id, title)| json!({ "id": id, "shortDescription": { "text": title } }));
    log(rules.into(), results.collect(), &reviews.failures, view)
}

fn rule(difference: &Difference) -> &'static str {
    match difference.cause.is_certain() {
        _ if lacks_move(difference) => "missing-move",
        true => "differs",
        false => "unknown",
    }
}
