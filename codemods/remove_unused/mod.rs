//! Deletes what nothing reads. What only deleted things read goes in a later round.

mod blocks;
mod command;
mod locals;
mod variables;

use crate::edit::inputs::Interface;
use crate::edit::{self, Codemod, Context, Finding, Pattern, Plan, Removal, Rewrite, markers, rewrite_of};
use crate::model::{Declaration, Kind};
use crate::syntax::Comment;

pub(crate) const NAME: &str = "remove-unused";

crate::edit::codes! {
    Declined: UNSURE_CALLER = "unsure-caller";
}

struct RemoveUnused;

/// A deletion, and why it needs `--unsafe` if it does.
type Deletion = (Rewrite, Option<String>);

impl Codemod for RemoveUnused {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        Vec::new()
    }

    fn plan(&self, context: &Context) -> Plan {
        let (index, interface, kept) = (context.index, Interface::new(context), Exemptions::new(context));
        let mut deletions = locals::deletions(context, &kept);
        for declared in
            index.declarations.iter().filter(|declared| is_unread(context, declared) && kept.lacks(declared))
        {
            deletions.extend(match declared.address.kind {
                Kind::Variable => Some(variables::deletion(context, &interface, declared)),
                Kind::Data => blocks::data_source(context, declared),
                _ => None,
            });
        }
        deletions.extend(blocks::aliases(context, &kept));
        let does_anything = |declared: &Declaration| {
            !matches!(declared.address.kind, Kind::Variable | Kind::Local | Kind::Data | Kind::Provider)
        };
        let is_fragment =
            !index.declarations.iter().any(does_anything) && context.model.surroundings().callers.is_empty();
        let fragment =
            "this folder has no resource, module call or output, so its files may be copied into other modules";
        let mut plan = Plan::default();
        for deletion in deletions {
            match deletion {
                Err(declined) => plan.findings.push(declined),
                Ok((rewrite, Some(reason))) => plan.add_unsafe(context, rewrite, &reason),
                Ok((rewrite, None)) if is_fragment => plan.add_unsafe(context, rewrite, fragment),
                Ok((rewrite, None)) => plan.rewrites.push(rewrite),
            }
        }
        plan.checked(context)
    }

    fn frees_work_in_callers(&self) -> bool {
        true
    }

    fn looks_for(&self) -> &'static str {
        "local, variable, data source or provider alias that nothing reads"
    }
}

/// A variable's own validations are no readers.
fn is_unread<'a>(context: &Context<'a>, declared: &Declaration<'a>) -> bool {
    let (index, address) = (context.index, declared.address);
    index.references_to(address).iter().all(|reference| reference.owner == Some(address)) && index.is_first(declared)
}

/// What the user has asked tf-mod or tflint to leave alone.
struct Exemptions<'a, 'c> {
    context: &'c Context<'a>,
    /// The comments that switch tflint's rule off, as a file and a line. No line means all of them.
    silenced: foldhash::HashSet<(&'a str, Option<usize>)>,
}

impl<'a, 'c> Exemptions<'a, 'c> {
    fn new(context: &'c Context<'a>) -> Self {
        let mut silenced = foldhash::HashSet::default();
        for file in context.index.module.files() {
            for comment in file.all_comments().iter().map(|&span| file.comment(span)) {
                let line = || file.excerpt(comment.span).line;
                if silences(comment, "tflint-ignore-file:") {
                    silenced.insert((file.name.as_str(), None));
                } else if silences(comment, "tflint-ignore:") || markers::says(comment, "tf-mod:ignore") {
                    let covers_next = edit::starts_line(file.text(), comment.span.start);
                    silenced.insert((file.name.as_str(), Some(line() + usize::from(covers_next))));
                }
            }
        }
        Exemptions { context, silenced }
    }

    fn lacks(&self, declared: &Declaration<'a>) -> bool {
        let file = declared.file;
        let is_silenced = || {
            let lines = [None, Some(file.excerpt(declared.span).line)];
            lines.iter().any(|line| self.silenced.contains(&(file.name.as_str(), *line)))
        };
        self.context.is_candidate(declared) && (self.silenced.is_empty() || !is_silenced())
    }
}

fn silences(comment: Comment, directive: &str) -> bool {
    let rules = comment.words().strip_prefix(directive).unwrap_or_default();
    rules.split([',', ' ']).any(|rule| matches!(rule, "terraform_unused_declarations" | "all"))
}

fn check_deletable<'a>(context: &Context<'a>, declared: &Declaration<'a>) -> Result<(), Finding> {
    context.check_replaceable(declared, &[])?;
    edit::foreign_tests::check(context, declared.address)
}

/// `removal` has whatever goes besides the declarations.
fn delete<'a>(declarations: &[&Declaration<'a>], mut removal: Removal<'a>) -> Rewrite {
    declarations.iter().for_each(|declared| removal.declaration(declared));
    let (removed, first) = (removal.finish(), declarations[0]);
    let addresses: Vec<_> = declarations.iter().map(|declared| declared.address.to_string()).collect();
    let action = match addresses.len() {
        ..=4 => format!("remove {}", addresses.join(", ")),
        all => format!("remove {} and {} more locals", addresses[..3].join(", "), all - 3),
    };
    let exceptions = removed.exceptions();
    let mut rewrite = rewrite_of(first, action, removed.edits, exceptions);
    rewrite.summary.chosen = addresses;
    rewrite
}
