//! The verdicts as a comment on a pull request.

use super::wording::{assumptions, differences, next_step, place, summary, word};
use crate::engine::review::Reviews;
use crate::report::markdown::{cell, code, fitted, folded, prose};
use crate::report::{View, count};

/// GitHub refuses a comment of more than 65,536 characters, so each list has a share of them.
const LIST_BYTES: usize = 12_000;

pub(crate) fn markdown(reviews: &Reviews, view: View) -> String {
    let mut modules: Vec<_> =
        reviews.modules.iter().map(|(folder, review)| (code(&view.shown(folder)), review)).collect();
    modules.sort_by_key(|(_, review)| super::is_same(review));
    let (mut rows, mut found, mut assumed, mut moves) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (module, review) in &modules {
        rows.push(format!("| {} | {} | {} |", cell(module), word(review), review.moves.len()));
        found.extend(differences(review).into_iter().map(|difference| {
            let at = place(difference, view).map_or(module.clone(), |place| code(&place));
            format!("- {at}: {}", prose(&difference.to_string()))
        }));
        assumed.extend(assumptions(review).iter().map(|assumption| format!("- {module}: {}", prose(assumption))));
        moves.extend(review.moves.iter().map(|(from, to)| format!("- {module}: {} → {}", code(from), code(to))));
    }
    let failures = reviews.declined.iter().chain(&reviews.failures);
    let failures =
        failures.map(|failure| format!("- {}: {}", code(&view.shown(&failure.path)), prose(&failure.message)));
    let mut sections = vec![format!("## {}", summary(reviews).trim_end_matches('.'))];
    sections.extend(
        (!rows.is_empty())
            .then(|| format!("| Module | Verdict | Moves |\n|---|---|--:|\n{}", fitted(rows, LIST_BYTES))),
    );
    let lists = [("Differences", found), ("Assumptions", assumed), ("Errors", failures.collect())];
    let lists = lists.into_iter().filter(|(_, lines)| !lines.is_empty());
    sections.extend(lists.map(|(title, lines)| format!("### {title}\n\n{}", fitted(lines, LIST_BYTES))));
    sections.extend((!moves.is_empty()).then(|| folded(&count(moves.len(), "move"), &fitted(moves, LIST_BYTES))));
    sections.extend(next_step(reviews, view));
    sections
        .push("Judged by `tf-mod prove` from the code alone, for states in which the old code is applied.".to_owned());
    sections.join("\n\n") + "\n"
}
