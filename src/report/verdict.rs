//! What `verify` says about a plan: addresses, actions and the names of attributes, and never a value.

use super::terminal::{BOLD, Verbosity};
use super::{count, inert};
use crate::plan_file::Plan;

pub(crate) fn report(plan: &Plan, verbosity: Verbosity) -> String {
    let moves = plan.moves.iter().filter(|_| verbosity == Verbosity::Verbose);
    let moves = moves.map(|(from, to)| ("move", format!("{from} -> {to}")));
    let others = plan.others.iter().map(|other| match other.attributes.join(", ") {
        names if names.is_empty() => (other.action.as_str(), other.address.clone()),
        names => (other.action.as_str(), format!("{} ({names})", other.address)),
    });
    let mut out: String =
        moves.chain(others).map(|(action, what)| inert(&format!("  {action:<7} {what}")) + "\n").collect();
    if verbosity == Verbosity::Quiet {
        return out;
    }
    let moves = count(plan.moves.len(), "move");
    out += &match (plan.others.len(), plan.moves.len()) {
        (0, _) if plan.discounted > 0 => format!("{BOLD}Passed:{BOLD:#} the plan holds {moves} and no new change.\n"),
        (0, 0) => format!("{BOLD}Passed:{BOLD:#} the plan is empty.\n"),
        (0, _) => format!("{BOLD}Passed:{BOLD:#} the plan holds {moves} and nothing else.\n"),
        (others, _) => format!(
            "{BOLD}Failed:{BOLD:#} the plan holds {moves} and {}.\n\
             Look for a missing `moved` block, and pass a plan of the old code to --baseline.\n",
            count(others, "other change")
        ),
    };
    if plan.discounted > 0 {
        out += &format!("Not counted: {} that the baseline has too.\n", count(plan.discounted, "change"));
    }
    if plan.is_partial {
        out += "The plan covers only part of the configuration, and so does this verdict.\n";
    }
    out
}
