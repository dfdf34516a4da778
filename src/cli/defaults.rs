//! Runs a codemod's command with the default flags that `tf-mod.toml` gives it.

use std::ffi::OsString;
use std::path::Path;

use super::codemod::{CodemodCommand, NO_DEFAULTS, command};
use super::configuration;
use super::options::Job;
use super::outcome::{Error, Exit};
use crate::model::Shell;
use crate::workspace::paths::shown;

impl CodemodCommand {
    pub fn run(self) -> Result<Exit, Error> {
        let (line, shell) = (std::env::args_os().skip(1).collect(), Shell::new(std::env::vars_os()));
        super::rewrite::run(&self.job_with_defaults(&dunce::canonicalize(".")?, line, shell)?)
    }

    /// As [`CodemodCommand::job`], with the defaults of the nearest `tf-mod.toml` added to the `line` that made it.
    pub fn job_with_defaults(self, current: &Path, line: Vec<OsString>, shell: Shell) -> Result<Job, Error> {
        let file = configuration::nearest(current, &self.paths()).filter(|_| !self.matches.get_flag(NO_DEFAULTS));
        let defaults = file
            .as_ref()
            .map(|file| configuration::defaults(file, &shown(file, current), self.description.name))
            .transpose()?;
        let Some(defaults) = defaults.filter(|flags| !flags.is_empty()) else { return self.job(shell) };
        let line = configuration::with_defaults(line, &defaults);
        let matches =
            command(self.description).try_get_matches_from(line).map_err(|error| Error::Usage(error.to_string()))?;
        let mut job = CodemodCommand { matches, ..self }.job(shell)?;
        job.steps[0].excludes.home = file.and_then(|file| Some(file.parent()?.to_owned()));
        Ok(job)
    }
}
