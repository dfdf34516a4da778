//! The arguments of the codemods for documents.

use clap::Subcommand;

use super::{Error, Job};

#[derive(Subcommand)]
pub(super) enum Command {}

impl Command {
    pub fn job(self) -> Result<Job, Error> {
        match self {}
    }
}
