//! The arguments of the codemods for documents.

use clap::{Args, Subcommand};

use super::options::{Options, Paths};
use super::{Error, Job};
use crate::codemods::fix_container_definitions::FixContainerDefinitions;
use crate::codemods::jsonencode::Jsonencode;
use crate::codemods::template_file::TemplateFile;
use crate::rewrite::Codemod;
use crate::rewrite::documents::Request;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Replace `template_file` data sources with `templatefile()`
    #[command(after_help = "Examples:\n  tf-mod template-file --dry-run\n  \
        tf-mod template-file service --unsafe    # also supply the vars that a template lacks")]
    TemplateFile(Arguments),
    /// Mend the shapes and types in ECS container definitions
    #[command(after_help = "Examples:\n  tf-mod fix-container-definitions --dry-run\n  \
        tf-mod fix-container-definitions service --only aws_ecs_task_definition.web")]
    FixContainerDefinitions(Arguments),
    /// Turn JSON heredocs into `jsonencode()`
    #[command(after_help = "Examples:\n  tf-mod jsonencode --dry-run\n  \
        tf-mod jsonencode --unsafe --only aws_sfn_state_machine.orders")]
    Jsonencode(Arguments),
}

#[derive(Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    paths: Paths,
    #[command(flatten)]
    options: Options,
}

impl Command {
    pub fn job(self) -> Result<Job, Error> {
        match self {
            Command::TemplateFile(arguments) => arguments.job(TemplateFile),
            Command::FixContainerDefinitions(arguments) => arguments.job(FixContainerDefinitions),
            Command::Jsonencode(arguments) => arguments.job(Jsonencode),
        }
    }
}

impl Arguments {
    fn job<C: Codemod + 'static>(self, codemod: fn(Request) -> C) -> Result<Job, Error> {
        let request = Request { named: self.options.named() };
        self.options.job(codemod(request), self.paths)
    }
}
