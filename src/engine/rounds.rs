//! The rounds for one module: plan, apply in memory, prove, and plan again.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::history::{History, Located, Location};
use super::judge::Judge;
pub(crate) use super::judge::World;
use crate::edit::upkeep::{self, Readdressing};
use crate::edit::{self, Codemod, Context, Environment, Finding, Forms, Naming, Plan, Rewrite, Role, Summary};
use crate::eval::{Evaluator, Settings};
use crate::model::{Address, Exception, Index, Kind, Reads, Shell};
use crate::syntax::{File, FileName};
use crate::text::Span;
use crate::workspace::Failure;

pub(super) const OUR_BUG: &str = "this is a bug in tf-mod, and the module was left as it is; please report it";

/// A codemod that needs more rounds than this, and one for each block, is going in circles.
const SPARE_ROUNDS: usize = 1000;

/// What a codemod did to a module. Every location refers to the text before the run.
pub(crate) struct Outcome {
    pub changes: Vec<ProvenChange>,
    pub rewrites: Vec<(Location, Summary)>,
    pub findings: Vec<Located>,
    pub reads: Reads,
}

/// A file's old and new text. Only this module can make one, and it does so only after the proof.
pub(crate) struct ProvenChange {
    pub name: FileName,
    /// `None` for a new file.
    pub before: Option<Arc<str>>,
    /// `None` for a file that has nothing left in it.
    pub after: Option<Arc<str>>,
    pub gains_moves: bool,
    _proven: (),
}

/// One proven rewrite, on top of those accepted before it.
pub(crate) struct Offer<'a> {
    pub location: &'a Location,
    pub summary: &'a Summary,
    pub findings: &'a [Finding],
    pub changes: Vec<ProvenChange>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Answer {
    Accept,
    /// Offer it again with this name and these keys.
    Rename(Naming),
    Refuse,
    /// Keep what was accepted, and offer no more.
    Stop,
}

/// Decides on each rewrite, of which a round then makes one.
pub(crate) type Review<'r> = Option<&'r dyn Fn(Offer) -> Answer>;

/// Makes every rewrite that the codemod plans and the prover accepts.
pub(crate) fn run(
    codemod: &dyn Codemod,
    mut world: World,
    shell: &Shell,
    mut environment: Environment,
    review: Review,
) -> Result<Outcome, Failure> {
    let (history, rewrites, refused) = Default::default();
    let mut rounds = Rounds { codemod, review, history, rewrites, refused, is_stopped: false };
    let mut reads = Reads::default();
    let size: usize = world.module().blocks().map(|(_, block)| 1 + block.body.items.len()).sum();
    for round in 0..SPARE_ROUNDS + size {
        let earlier = rounds.rewrites.len();
        let (next, fruitless) = {
            let model = world.model(shell);
            let evaluator = Evaluator::new(&model, Settings::default());
            let context = Context::new(&evaluator, &environment);
            let mut plan = codemod.plan(&context);
            let fruitless = std::mem::take(&mut plan.fruitless);
            if let Some(inheritance) = context.known_inheritance().filter(|_| round == 0) {
                world.neighbours.learn_from(context.index, context.graph(), inheritance);
            }
            model.reads().failure.map_or(Ok(()), Err)?;
            let next = rounds
                .play(&Judge { world: &world, model: &model, may_assume_values: codemod.may_assume_values() }, plan)?;
            if matches!(next, Next::End) && !rounds.rewrites.is_empty() {
                rounds.keep_up(&context);
            }
            reads.extend(model.reads());
            (next, fruitless)
        };
        environment.fruitless.extend(fruitless);
        match next {
            Next::Build(after) => {
                world = after;
                let made = rounds.rewrites[earlier..].iter().flat_map(|(_, summary)| &summary.chosen);
                environment.rewritten.extend(made.cloned());
            }
            Next::Avoid(addresses) => environment.refused.extend(addresses),
            Next::Simplify(forms) => environment.forms = forms,
            Next::Rename(block, naming) => drop(environment.namings.insert(block, naming)),
            Next::End => {
                let Rounds { history: History { files, findings, .. }, rewrites, .. } = rounds;
                return Ok(Outcome { changes: changes(&files), rewrites, findings, reads });
            }
        }
    }
    Err(Failure::new(&world.module().folder, "the rewrites of this module never come to an end").help(OUR_BUG))
}

enum Next {
    Build(World),
    /// Plan again without the blocks at these addresses.
    Avoid(Vec<String>),
    /// Plan again, with another name and other keys for the rewrite that starts with this block.
    Rename(String, Naming),
    /// Plan again, with each rewrite in these forms.
    Simplify(Forms),
    End,
}

struct Rounds<'r> {
    codemod: &'r dyn Codemod,
    review: Review<'r>,
    history: History,
    rewrites: Vec<(Location, Summary)>,
    /// What stays the same about each refused rewrite from one round to the next.
    refused: HashSet<(FileName, Span, String)>,
    is_stopped: bool,
}

impl Rounds<'_> {
    fn play(&mut self, judge: &Judge, plan: Plan) -> Result<Next, Failure> {
        let model = judge.model;
        let is_open = |rewrite: &&Rewrite| {
            !self.is_stopped && (self.refused.is_empty() || !self.refused.contains(&self.identify(rewrite)))
        };
        let open: Vec<_> =
            plan.rewrites.iter().filter(is_open).take(if self.review.is_some() { 1 } else { usize::MAX }).collect();
        if open.is_empty() {
            self.history.report(model, plan.findings);
            return Ok(self.end());
        }
        let (applied, after) = match judge.sift(&open) {
            Ok(made) => made,
            Err(objections) => {
                if let Some(form) = objections.iter().find_map(|(rewrite, _)| rewrite.plainer_form) {
                    return Ok(Next::Simplify(form));
                }
                let mut addresses = Vec::new();
                for (rewrite, objection) in objections {
                    let declined = objection.into_finding(rewrite).map_err(|reason| {
                        let Location { path, excerpt } =
                            self.history.locate(model, &rewrite.origin.0, rewrite.origin.1);
                        Failure {
                            excerpt: Some(excerpt),
                            ..Failure::new(&path, format!("tf-mod's own rewrite failed its proof: {reason}"))
                                .help(OUR_BUG)
                        }
                    })?;
                    self.history.report(model, [declined]);
                    addresses.extend(self.refuse(rewrite));
                }
                return Ok(if self.codemod.named().is_empty() { Next::Avoid(addresses) } else { self.end() });
            }
        };
        for rewrite in &applied.rewrites {
            let location = self.history.locate(model, &rewrite.origin.0, rewrite.origin.1);
            let mut summary = Summary {
                is_repair: rewrite.exceptions.iter().any(Exception::changes_behaviour),
                ..rewrite.summary.clone()
            };
            let offer = || Offer {
                location: &location,
                summary: &summary,
                findings: &rewrite.findings,
                changes: changes(applied.files.iter().map(|(name, states)| (name, states))),
            };
            match self.review.map_or(Answer::Accept, |review| review(offer())) {
                Answer::Accept => {}
                Answer::Rename(naming) => return Ok(Next::Rename(summary.chosen.swap_remove(0), naming)),
                answer @ (Answer::Refuse | Answer::Stop) => {
                    self.is_stopped = answer == Answer::Stop;
                    return Ok(Next::Avoid(self.refuse(rewrite)));
                }
            }
            let followers = std::mem::take(&mut summary.followers);
            self.rewrites.push((location, summary));
            for ((file, span), summary) in followers {
                self.rewrites.push((self.history.locate(model, &file, span), summary));
            }
            self.history.report(model, rewrite.findings.iter().cloned());
        }
        self.history.add(applied);
        Ok(Next::Build(after))
    }

    /// Brings the docs and scripts beside the module up to date with the finished rewrites.
    fn keep_up(&mut self, context: &Context) {
        let own = self
            .history
            .files
            .iter()
            .filter(|(name, _)| name.folder().is_empty())
            .filter_map(|(_, [first, _])| first.as_ref());
        let declared =
            own.flat_map(|file| file.body().blocks().filter_map(|block| Address::of_block(block, file.text())));
        let (declared, index): (HashSet<_>, &Index) = (declared.collect(), context.index);
        let gone = declared.iter().filter(|&&address| index.declarations_of(address).is_empty());
        let gone: BTreeSet<_> = gone.map(Address::to_string).collect();
        let calls = index.declared(Kind::Module).filter(|call| self.history.files.contains_key(&call.file.name));
        let new_calls = calls.filter(|call| !declared.contains(&call.address)).copied().collect();
        let moves: Vec<_> = self.rewrites.iter().flat_map(|(_, summary)| &summary.moves).collect();
        if moves.is_empty() && gone.is_empty() {
            return;
        }
        let (stored_edits, findings) = upkeep::follow(context, &Readdressing { moves, gone, new_calls });
        let Some((name, _)) = stored_edits.first() else { return };
        let origin = (name.clone(), Span::default());
        let rewrite = Rewrite { stored_edits, ..Rewrite::new(origin, Summary::default()) };
        if let Ok(applied) = edit::apply(context.model, &[&rewrite]) {
            self.history.report(context.model, findings);
            self.history.add(applied);
        }
    }

    /// A named request is all or nothing.
    fn end(&mut self) -> Next {
        if !self.codemod.named().is_empty()
            && self.history.findings.iter().any(|finding| finding.code.role == Role::Declined)
        {
            self.history.undo();
            self.rewrites.clear();
        }
        Next::End
    }

    /// Gives the addresses that later rounds should leave alone.
    fn refuse(&mut self, rewrite: &Rewrite) -> Vec<String> {
        self.refused.insert(self.identify(rewrite));
        let followers = rewrite.summary.followers.iter().flat_map(|(_, follower)| &follower.chosen);
        rewrite.summary.chosen.iter().chain(followers).cloned().collect()
    }

    fn identify(&self, Rewrite { origin: (file, span), summary, .. }: &Rewrite) -> (FileName, Span, String) {
        (file.clone(), self.history.trace(file, *span), summary.action.clone())
    }
}

fn changes<'f>(files: impl IntoIterator<Item = (&'f FileName, &'f [Option<File>; 2])>) -> Vec<ProvenChange> {
    let changes = files.into_iter().map(|(name, [before, after])| {
        let source = |file: &Option<File>| file.as_ref().map(|file| file.source.clone());
        let moves = |file: &Option<File>| file.as_ref().map_or(0, |file| file.body().blocks_of("moved").count());
        ProvenChange {
            name: name.clone(),
            before: source(before),
            after: source(after),
            gains_moves: moves(after) > moves(before),
            _proven: (),
        }
    });
    changes.filter(|change| change.before != change.after).collect()
}
