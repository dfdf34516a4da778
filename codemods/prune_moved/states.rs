//! Finds the module in the states, which are those of root modules and do not say of which.

use std::collections::BTreeSet;

use super::judgement::Judgement;
use super::pending;
use crate::edit::inputs::Interface;
use crate::edit::{Code, Context, Finding};
use crate::model::{Address, Index, Key, Kind, State, Target, Way};

/// No engine nests calls deeper, unless modules call each other.
const MAX_CALLS: usize = 64;

/// The calls that lead from a root to the module, each with the module that makes it.
type Route<'a> = Vec<(&'a Index<'a>, &'a str)>;

/// `None` for a module that is in none of the states, and that the user did not name.
pub(super) fn judge<'a>(context: &Context<'a>, states: &[State]) -> Result<Option<Judgement>, Finding> {
    let mut judged = Judged { context, states, is_pending: None, doubt: None };
    judged.add_routes_to(context.index, Vec::new());
    let Some(is_pending) = judged.is_pending else {
        let first = &context.index.statements[0];
        let message = format!("most of what {} holds is not in this module, so it is not its state", states[0].name);
        let declined = Finding::at(Code::OTHER_STATE, first.file, first.block.header(), message);
        let help = "pass the state of this root module, or of one that calls it";
        return if (context.environment.is_named)(context.model.folder()) {
            Err(declined.help(help))
        } else {
            Ok(None)
        };
    };
    let gap = || {
        Interface::new(context).gap().filter(|_| !context.model.surroundings().callers.is_empty()).map(str::to_owned)
    };
    let doubt = judged.doubt.or_else(gap).map(|reason| format!("another state may still need these blocks: {reason}"));
    Ok(Some(Judgement { is_pending, doubt }))
}

struct Judged<'a, 'j> {
    context: &'j Context<'a>,
    states: &'j [State],
    /// `None` until a state has been found to hold the module.
    is_pending: Option<Vec<bool>>,
    doubt: Option<String>,
}

impl<'a> Judged<'a, '_> {
    /// `below` leads from `module` to the home module.
    fn add_routes_to(&mut self, module: &'a Index<'a>, below: Route<'a>) {
        let users = &self.context.model.users(module).all;
        let is_called = users.iter().any(|user| user.way == Way::Call);
        let runs = users.iter().filter(|user| matches!(user.way, Way::Terragrunt | Way::Component)).count();
        let is_given = (self.context.environment.is_named)(&module.module.folder);
        if !is_called
            || runs > 0
            || module.has_backend()
            || (is_given && self.states.iter().any(|state| fits(state, module)))
        {
            self.add_root(module, &below, runs);
        }
        for (caller, call) in users.iter().filter(|user| user.way == Way::Call).filter_map(|user| user.call) {
            if below.len() < MAX_CALLS && below.iter().all(|(earlier, _)| !std::ptr::eq(*earlier, caller)) {
                self.add_routes_to(caller, [&[(caller, call.address.name)], &below[..]].concat());
            }
        }
    }

    /// `runs` is how many Terragrunt units and components run it.
    fn add_root(&mut self, root: &'a Index<'a>, route: &Route<'a>, runs: usize) {
        let (context, model) = (self.context, self.context.model);
        let is_given = (context.environment.is_named)(&root.module.folder);
        let name =
            || Some(model.name_of(&root.module.folder).to_string()).filter(|way| !way.is_empty()).unwrap_or(".".into());
        let fitting: Vec<_> = self.states.iter().filter(|state| fits(state, root)).collect();
        let doubt = match fitting.len() {
            0 => Some(format!("none of the states is that of the root module in {}", name())),
            given if runs > given => {
                Some(format!("{runs} units or components run {}, and {given} states are given", name()))
            }
            given if !is_given && self.count_roots(&fitting, given + 1) > given => {
                Some("the states fit more than one root module, so name the folder that they belong to".to_owned())
            }
            _ => None,
        };
        self.doubt = self.doubt.take().or(doubt);
        // A state that has little in common with the code may be one that is far behind it.
        let all = if is_given && !fitting.is_empty() { self.states.iter().collect() } else { fitting };
        for state in all {
            let found = pending_at_end(context, state, route);
            let known = self.is_pending.get_or_insert_with(|| vec![false; found.len()]);
            known.iter_mut().zip(found).for_each(|(is_pending, here)| *is_pending |= here);
        }
    }

    /// How many uncalled modules one of the states fits, up to `most`.
    fn count_roots(&self, states: &[&State], most: usize) -> usize {
        let model = self.context.model;
        let folders: BTreeSet<_> = model.workspace.surveys(model.folder()).flat_map(|survey| &survey.modules).collect();
        let roots = folders.into_iter().filter(|folder| model.neighbours.surroundings(folder).callers.is_empty());
        let roots = roots.filter_map(|folder| model.index(folder));
        roots.filter(|root| states.iter().any(|state| fits(state, root))).take(most).count()
    }
}

/// Whether the module declares, or once had, at least half of the state's top-level blocks.
fn fits<'a>(state: &'a State, module: &Index<'a>) -> bool {
    let stored = state.instances().map(|instance| pending::outermost(&instance));
    let blocks: BTreeSet<_> = stored.filter(|address| address.kind != Kind::Data).collect();
    let is_known = |address: &&Address<'a>| {
        !module.declarations_of(**address).is_empty()
            || module.statements_about(**address).next().is_some()
            || (address.kind == Kind::Module && module.statements_inside(address.name).next().is_some())
    };
    !blocks.is_empty() && blocks.iter().filter(is_known).count() * 2 >= blocks.len()
}

/// For each statement of the home module, whether the state needs it there.
fn pending_at_end<'a>(context: &Context<'a>, state: &State, route: &Route<'a>) -> Vec<bool> {
    let mut instances: Vec<_> = state.instances().collect();
    for (caller, call) in route {
        // An object that a caller has yet to move in here may need any of the module's own blocks.
        let leads_in = |to: &Target| pending::outermost(to) == Address::untyped(Kind::Module, call);
        let mut statements = caller.statements.iter().zip(pending::in_state(caller, &instances, &|_| None));
        if statements
            .any(|(moved, is_pending)| is_pending && moved.from.is_some() && moved.to.as_ref().is_some_and(leads_in))
        {
            return vec![true; context.index.statements.len()];
        }
        instances.retain(|instance| instance.calls.first().is_some_and(|first| first.name == *call));
        instances.iter_mut().for_each(|instance| drop(instance.calls.remove(0)));
    }
    pending::in_state(context.index, &instances, &|to| keys_of(context, to))
}

/// Every key that the block has in some run, if they are all known.
fn keys_of(context: &Context, block: &Target) -> Option<Vec<Option<Key>>> {
    let address =
        context.index.declarations.iter().map(|declared| declared.address).find(|own| block.local() == Some(*own))?;
    let scenarios = context.evaluator.scenarios(context.index);
    let runs = scenarios.all.iter().filter(|scenario| scenario.way != Way::Test);
    let keys: Vec<_> = runs.flat_map(|run| run.frame.instances(address)).map(|instance| instance.key.clone()).collect();
    (scenarios.gap.is_none() && !keys.is_empty() && !keys.contains(&Some(Key::Any))).then_some(keys)
}
