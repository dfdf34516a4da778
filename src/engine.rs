//! The round loop for one module: plan, apply in memory, prove, and plan again.

use std::sync::Arc;

use crate::prove;
use crate::rewrite::{self, Code, Codemod, Context, Environment, Finding, Place, Rewrite, Role, Summary};
use crate::syntax::{FileName, Module};
use crate::text::{Edits, Excerpt, Span};

/// What a codemod did to a module. Every location refers to the text before the run.
#[derive(Default)]
pub(crate) struct Outcome {
    pub changes: Vec<ProvenChange>,
    pub rewrites: Vec<(Location, Summary)>,
    pub findings: Vec<Located>,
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

pub(crate) struct Located {
    pub code: Code,
    pub location: Location,
    pub message: String,
    pub help: String,
    pub weight: isize,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Location {
    /// Absolute, or relative to the module's folder.
    pub path: std::path::PathBuf,
    pub excerpt: Excerpt,
}

/// A codemod's rewrite failed its proof, which is a bug in tf-mod.
pub(crate) struct Rejection {
    pub location: Location,
    pub reason: String,
}

/// One proven rewrite, on top of those accepted before it.
pub(crate) struct Offer<'a> {
    pub location: &'a Location,
    pub summary: &'a Summary,
    pub findings: &'a [Finding],
    pub changes: Vec<ProvenChange>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    Accept,
    Refuse,
    /// Keep what was accepted, and offer no more.
    Stop,
}

/// Makes every rewrite that the codemod plans.
pub(crate) fn run(
    codemod: &dyn Codemod,
    original: &Module,
    environment: &dyn Environment,
) -> Result<Outcome, Rejection> {
    rounds(codemod, original, environment, None)
}

/// Makes one rewrite a round, and only if `review` accepts it.
pub(crate) fn run_reviewed(
    codemod: &dyn Codemod,
    original: &Module,
    environment: &dyn Environment,
    review: &dyn Fn(Offer) -> Answer,
) -> Result<Outcome, Rejection> {
    rounds(codemod, original, environment, Some(review))
}

fn rounds(
    codemod: &dyn Codemod,
    original: &Module,
    environment: &dyn Environment,
    review: Option<&dyn Fn(Offer) -> Answer>,
) -> Result<Outcome, Rejection> {
    let mut history = History { original, steps: Vec::new() };
    let mut outcome = Outcome::default();
    let mut module = original.clone();
    let (mut refused, mut is_stopped) = (Vec::new(), false);
    loop {
        let mut plan = codemod.plan(&Context::new(&module, environment));
        if review.is_some() {
            let is_open = |it: &Rewrite| !is_stopped && !refused.contains(&history.identify(it));
            plan.rewrites = plan.rewrites.into_iter().find(is_open).into_iter().collect();
        }
        let Some(first) = plan.rewrites.first() else {
            if !codemod.named().is_empty() && plan.findings.iter().any(|it| it.code.role == Role::Declined) {
                (outcome, module) = (Outcome::default(), original.clone());
            }
            history.report(plan.findings, &mut outcome.findings);
            outcome.changes = changes(original, &module);
            return Ok(outcome);
        };
        let origin = first.origin.clone();
        let reject = |reason| Rejection { location: history.locate(&origin.0, origin.1), reason };
        let applied = rewrite::apply(&module, plan.rewrites).map_err(reject)?;
        let intents: Vec<_> = applied.rewrites.iter().flat_map(|rewrite| rewrite.intents.clone()).collect();
        let callees = |call: &str, source: &str| environment.called_module(call, source);
        prove::prove(&module, &applied.module, &intents, &callees).map_err(reject)?;
        if let Some((review, rewrite)) = review.zip(applied.rewrites.first()) {
            let (identity, changes) = (history.identify(rewrite), changes(&module, &applied.module));
            let answer = review(Offer {
                location: &identity.0,
                summary: &rewrite.summary,
                findings: &rewrite.findings,
                changes,
            });
            if answer != Answer::Accept {
                refused.push(identity);
                is_stopped = answer == Answer::Stop;
                continue;
            }
        }
        for rewrite in applied.rewrites {
            outcome.rewrites.push((history.locate(&rewrite.origin.0, rewrite.origin.1), rewrite.summary));
            history.report(rewrite.findings, &mut outcome.findings);
        }
        history.steps.extend(applied.steps);
        module = applied.module;
    }
}

struct History<'a> {
    original: &'a Module,
    steps: Vec<(FileName, Edits)>,
}

impl History<'_> {
    fn locate(&self, name: &FileName, span: Span) -> Location {
        let steps = self.steps.iter().rev().filter(|(edited, _)| edited == name);
        let span = steps.fold(span, |span, (_, edits)| edits.origin(span));
        let excerpt = match self.original.file(name) {
            Some(file) => Excerpt::new(&file.source, span),
            None => Excerpt::new("", Span::default()),
        };
        Location { path: name.as_str().into(), excerpt }
    }

    /// What stays the same about a rewrite from one round to the next.
    fn identify(&self, rewrite: &Rewrite) -> (Location, String) {
        (self.locate(&rewrite.origin.0, rewrite.origin.1), rewrite.summary.action.clone())
    }

    /// Adds the findings that an earlier round has not made already.
    fn report(&self, findings: Vec<Finding>, reported: &mut Vec<Located>) {
        for Finding { code, place, message, help, weight } in findings {
            let location = match place {
                Place::Here(name, span) => self.locate(&name, span),
                Place::Elsewhere(site) => Location { path: site.path, excerpt: site.excerpt },
            };
            if !reported.iter().any(|it| it.code == code && it.location == location && it.message == message) {
                reported.push(Located { code, location, message, help, weight });
            }
        }
    }
}

fn changes(before: &Module, after: &Module) -> Vec<ProvenChange> {
    let names: std::collections::BTreeSet<_> =
        before.all_files().chain(after.all_files()).map(|file| &file.name).collect();
    let changes = names.into_iter().map(|name| {
        let source = |module: &Module| module.file(name).map(|file| file.source.clone());
        let moves = |module: &Module| module.file(name).map_or(0, |file| file.body.blocks_of("moved").count());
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
