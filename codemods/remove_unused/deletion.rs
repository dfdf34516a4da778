//! What every kind of unused declaration is checked for, and how it is deleted.

use crate::edit::{self, Context, Finding, Removal, Rewrite, markers, rewrite_of};
use crate::model::Declaration;
use crate::syntax::Comment;

/// A deletion, and why it needs `--unsafe` if it does.
pub(super) type Deletion = (Rewrite, Option<String>);

/// A variable's own validations are no readers.
pub(super) fn is_unread<'a>(context: &Context<'a>, declared: &Declaration<'a>) -> bool {
    let (index, address) = (context.index, declared.address);
    index.references_to(address).all(|reference| reference.owner == Some(address)) && index.is_first(declared)
}

/// What the user has asked tf-mod or tflint to leave alone.
pub(super) struct Exemptions<'a, 'c> {
    pub context: &'c Context<'a>,
    /// The comments that switch tflint's rule off, as a file and a line. No line means all of them.
    pub silenced: foldhash::HashSet<(&'a str, Option<usize>)>,
}

impl<'a, 'c> Exemptions<'a, 'c> {
    pub fn new(context: &'c Context<'a>) -> Self {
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

    pub fn lacks(&self, declared: &Declaration<'a>) -> bool {
        let file = declared.file;
        let is_silenced = || {
            let lines = [None, Some(file.excerpt(declared.span).line)];
            lines.iter().any(|line| self.silenced.contains(&(file.name.as_str(), *line)))
        };
        self.context.is_candidate(declared) && (self.silenced.is_empty() || !is_silenced())
    }
}

pub(super) fn silences(comment: Comment, directive: &str) -> bool {
    let rules = comment.words().strip_prefix(directive).unwrap_or_default();
    rules.split([',', ' ']).any(|rule| matches!(rule, "terraform_unused_declarations" | "all"))
}

pub(super) fn check_deletable<'a>(context: &Context<'a>, declared: &Declaration<'a>) -> Result<(), Finding> {
    context.check_replaceable(declared, &[])?;
    edit::foreign_tests::check(context, declared.address)
}

/// `removal` has whatever goes besides the declarations.
pub(super) fn delete<'a>(declarations: &[&Declaration<'a>], mut removal: Removal<'a>) -> Rewrite {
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
