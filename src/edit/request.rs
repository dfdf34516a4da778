//! Which blocks the user asked for, and whether they may change.

use crate::edit::{Code, Context, Finding, Pattern};
use crate::model::{Declaration, Requirement, Version};
use crate::syntax::{File, FileName};
use crate::text::Span;

#[derive(Default)]
pub(crate) struct Request {
    /// Empty unless the user named addresses.
    pub named: Vec<Pattern>,
}

impl Request {
    /// A named block is taken even if a comment protects it, so that the user hears why not.
    pub fn takes(&self, context: &Context, block: &Declaration) -> bool {
        match self.named.as_slice() {
            [] => context.is_candidate(block),
            named => named.iter().any(|pattern| pattern.matches(block.address)),
        }
    }

    pub fn check_replaceable<'a>(&self, context: &Context<'a>, block: &Declaration<'a>) -> Result<(), Finding> {
        context.check_addresses()?;
        context.check_replaceable(block, &self.files(context))
    }

    pub fn check_editable(&self, context: &Context, file: &File, span: Span) -> Result<(), Finding> {
        context.check_editable(file, span, &self.files(context))
    }

    fn files<'a>(&self, context: &Context<'a>) -> Vec<&'a FileName> {
        let named = |declared: &&Declaration| self.named.iter().any(|pattern| pattern.matches(declared.address));
        context.index.declarations.iter().filter(named).map(|declared| &declared.file.name).collect()
    }
}

/// Declines a module that is pinned to a Terraform with no expressions outside strings.
pub(crate) fn check_modern(context: &Context) -> Result<(), Finding> {
    match Requirement::all(context.index.module)
        .into_iter()
        .find(|requirement| !requirement.allows_at_least([0, 12, 0]))
    {
        Some(Requirement { file, attribute, .. }) => {
            Err(Finding::at(Code::OLD_TERRAFORM, file, attribute.span, "this rewrite needs Terraform 0.12 or later")
                .help("raise `required_version` first"))
        }
        None => Ok(()),
    }
}

/// Declines if a `required_version` rules out the release that brought a feature.
pub(crate) fn check_version(context: &Context, since: Version, feature: &str) -> Result<(), Finding> {
    let Some(old) = context.requirements().iter().find(|requirement| !requirement.allows_at_least(since)) else {
        return Ok(());
    };
    let release = format!("Terraform {}.{}", since[0], since[1]);
    let message = format!("{feature} need {release}, which this `required_version` rules out");
    Err(Finding::at(Code::OLD_TERRAFORM, old.file, old.attribute.span, message)
        .help(format!("upgrade to {release} or later and raise the constraint")))
}
