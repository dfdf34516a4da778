//! The ways a merge goes wrong that no comparison of its members shows.

use foldhash::HashSet;

use super::member::Member;
use crate::edit::{Code, Context, Finding, check_none_removed_inside};
use crate::model::{Address, Callee, Declaration, Kind};

pub(super) fn cycle<'a>(context: &Context<'a>, route: &[Address<'a>]) -> Finding {
    let path: Vec<_> = route
        .iter()
        .map(|address| if address.name == "*" { "any output".to_owned() } else { address.to_string() })
        .collect();
    let message = format!("one block would depend on itself, a cycle: {}", path.join(" -> "));
    let help = format!("leave {} out, or remove a link of that chain", route[0]);
    let edges: HashSet<_> = route.windows(2).map(|pair| (pair[0], pair[1])).collect();
    if let Some(feedback) =
        context.model.surroundings().feedback.iter().find(|feedback| edges.contains(&feedback.edge()))
    {
        return Finding::elsewhere(Code::DEPENDENCY_CYCLE, &feedback.call, format!("{message}, closed by this call"))
            .help(help);
    }
    let (block, references) = (&context.index.declarations_of(route[0])[0], context.index.references_from(route[0]));
    let (file, span) = references
        .iter()
        .find(|reference| reference.target == route[1])
        .map_or((block.file, block.span), |reference| (reference.file, reference.span));
    Finding::at(Code::DEPENDENCY_CYCLE, file, span, message).help(help)
}

/// Declines a module call that cannot take `for_each`.
pub(super) fn check_call(context: &Context, call: &Declaration) -> Result<(), Finding> {
    let address = call.address;
    if let Some(site) = context.model.callee(call).and_then(|callee| callee.provider_block.clone()) {
        let message = format!("{address} configures a provider of its own, so it cannot take `for_each`");
        return Err(Finding::elsewhere(Code::MODULE_HAS_PROVIDER, &site, message)
            .help("configure the provider in the caller and pass it in"));
    }
    check_none_removed_inside(context, address)
}

/// Declines module calls whose `varying` inputs cannot come from `for_each`.
pub(super) fn check_inputs<'a>(
    context: &Context<'a>,
    members: &[&Member<'a>],
    callee: &Callee,
    varying: &[String],
) -> Result<(), Finding> {
    let first = &members[0].declaration;
    if let Some(input) = varying.iter().find(|input| callee.early_inputs.contains(*input)) {
        let span = first.block.body.attribute(input).map_or(first.span, |argument| argument.span);
        let message =
            format!("`{input}` differs, and the module needs it before any instance exists, to find a `source`");
        return Err(Finding::at(Code::EARLY_INPUT_DIFFERS, first.file, span, message)
            .help("merge only the calls that agree on it"));
    }
    if !callee.creates_before_destroying && !context.inheritance().may_affect(first.address) {
        return Ok(());
    }
    // Everything in the module depends on its `for_each`, so the setting spreads to what that reads.
    let read = members.iter().flat_map(|member| context.index.references_from(member.declaration.address));
    let has_callers = !context.model.surroundings().callers.is_empty();
    let is_managed = |address: Address| address.kind.has_state() || (has_callers && address.kind == Kind::Variable);
    let mut lifted = read.filter(|reference| {
        varying.iter().any(|input| input == reference.argument)
            && !callee.inputs_created_first.contains(reference.argument)
    });
    let Some(reference) =
        lifted.find(|reference| context.index.graph.upstream([reference.target], |_| false).any(is_managed))
    else {
        return Ok(());
    };
    let message = "in `for_each`, what this reads would inherit `create_before_destroy` from inside the module";
    Err(Finding::at(Code::INHERITED_CREATE_BEFORE_DESTROY, reference.file, reference.span, message)
        .help("merge only the calls that agree on this input"))
}
