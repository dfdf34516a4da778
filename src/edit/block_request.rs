//! A request to change the instances of one block, and the values that it may rest on.

use std::path::PathBuf;

use super::arguments::{MovedFile, variables_file};
use super::rewrite::{Rewrite, Summary};
use super::{Code, Context, Finding, Pattern, Relocation, check_in_sight, check_movable};
use crate::eval::{Frame, Value};
use crate::model::{Address, Declaration};
use crate::syntax::FileName;
use crate::text::Edit;

#[derive(clap::Args)]
pub(crate) struct BlockRequest {
    /// The resource, data source or module call, such as aws_instance.web
    #[arg(value_parser = block_address)]
    pub address: Pattern,
    /// The variables file that is in use; repeat it as you would for `terraform plan`
    #[arg(long = "var-file", id = "var_file", value_name = "FILE", value_parser = |path: &str| variables_file(&path.into()))]
    pub var_files: Vec<PathBuf>,
    #[command(flatten)]
    moved_file: MovedFile,
}

fn block_address(written: &str) -> Result<Pattern, &'static str> {
    let is_block = |pattern: &Pattern| {
        let address = Address::parse(pattern.as_str()).filter(|address| address.kind.is_repeatable());
        pattern.is_exact() && address.is_some_and(|address| pattern.matches(address))
    };
    written
        .parse()
        .ok()
        .filter(is_block)
        .ok_or("give one resource, data source or module call, with no wildcard and no instance key")
}

impl BlockRequest {
    pub fn block<'c, 'a>(&self, context: &'c Context<'a>) -> Option<&'c Declaration<'a>> {
        let is_asked = |block: &&Declaration| {
            self.address.matches(block.address) && context.environment.is_chosen(&block.file.name)
        };
        context.index.declarations.iter().filter(is_asked).min_by_key(|block| block.file.name.is_override())
    }

    /// The edits with their `moved` blocks.
    pub fn rewrite<'a>(
        &self,
        context: &Context<'a>,
        block: &Declaration<'a>,
        action: String,
        relocations: &[Relocation],
        edits: Vec<(FileName, Edit)>,
    ) -> Result<Rewrite, Finding> {
        check_in_sight(context, &edits)?;
        let stored = relocations.iter().filter(|relocation| relocation.address.kind.has_state());
        let owner = stored
            .clone()
            .next()
            .and_then(|first| context.index.declarations.iter().find(|block| block.address == first.address));
        let owner = owner.unwrap_or(block);
        let findings = Vec::from_iter(check_movable(context, owner.address)?);
        let summary = Summary {
            action,
            subject: block.address.to_string(),
            chosen: relocations.iter().map(|relocation| relocation.address.to_string()).collect(),
            moves: stored.flat_map(Relocation::moves).collect(),
            ..Summary::default()
        };
        Rewrite { edits, findings, ..Rewrite::at(block, summary) }.with_moves(
            context,
            owner,
            self.moved_file.name.as_ref(),
        )
    }
}

/// Why a value may not be what a rewrite needs.
pub(crate) enum Doubt {
    /// It is something else in the run with this label.
    Differs(String),
    /// It cannot be worked out, for this reason.
    Unknown(String),
}

impl<'a> Context<'a> {
    /// Checks a value for any inputs, or else in each run. In that case the user should hear so.
    pub fn check_always(
        &self,
        block: &Declaration,
        wanted: &Value,
        value_in: &dyn Fn(&'a Frame<'a>) -> Value,
    ) -> Result<Option<Finding>, Doubt> {
        match value_in(self.evaluator.home()).revealed() {
            always if always == *wanted => return Ok(None),
            always if always.is_known() => return Err(Doubt::Differs("any values".to_owned())),
            _ => {}
        }
        for run in self.deployments().map_err(Doubt::Unknown)? {
            match value_in(run.frame).revealed() {
                value if value == *wanted => {}
                value if value.is_known() => return Err(Doubt::Differs(run.label)),
                _ => {
                    return Err(Doubt::Unknown(format!(
                        "for {} it depends on values that the repository does not hold",
                        run.label
                    )));
                }
            }
        }
        Ok(Some(assumed_values(block)))
    }
}

pub(crate) fn assumed_values(block: &Declaration) -> Finding {
    let message = format!("{} keeps its objects for the values that the repository gives its variables", block.address);
    Finding::at(Code::ASSUMED_VALUES, block.file, block.span, message)
        .help("check that nothing outside the repository gives them others")
}
