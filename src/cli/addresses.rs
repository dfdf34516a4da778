//! The arguments of the codemods for addresses.

use clap::Subcommand;

use super::{Error, Job};

#[derive(Subcommand)]
pub(super) enum Command {}

impl Command {
    pub fn job(self) -> Result<Job, Error> {
        match self {}
    }
}
