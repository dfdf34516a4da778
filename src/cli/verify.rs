//! `tf-mod verify`: lets a real plan judge a rewrite.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use anstream::AutoStream;
use clap::{Args, ColorChoice};

use super::options;
use super::outcome::{Error, Exit};
use crate::model::Shell;
use crate::plan_file::Engine;
use crate::report::verdict;

/// Flags of `plan` that would defeat the check, and why.
const REFUSED_FLAGS: [(&str, &str); 5] = [
    ("out", "save the plan yourself, and pass it to --plan"),
    ("generate-config-out", "verify writes no file"),
    ("refresh-only", "such a plan hides what the configuration would change"),
    ("detailed-exitcode", "verify has exit codes of its own"),
    ("json", "it would hide the engine's errors"),
];

/// Check that a real plan holds nothing but moves
#[derive(Args)]
#[command(after_help = "Examples:\n  tf-mod verify network -- -var-file=prod.tfvars\n  tf-mod verify --plan plan.json")]
pub(super) struct Arguments {
    /// The root module, after `terraform init`
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Check this saved plan or its JSON instead of planning; `-` is JSON on stdin
    #[arg(long, value_name = "FILE", conflicts_with = "plan_arguments")]
    plan: Option<PathBuf>,
    /// A saved plan of the old code, or its JSON; changes that it already had, such as drift, are not counted
    #[arg(long, value_name = "PLAN")]
    baseline: Option<PathBuf>,
    /// The program to run [default: terraform or tofu, from PATH]
    #[arg(long, value_name = "PROGRAM")]
    engine: Option<PathBuf>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
    /// Print only the changes that are not moves
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,
    /// Print every move too
    #[arg(short, long)]
    verbose: bool,
    /// More arguments for `plan`, which runs in DIR
    #[arg(last = true, value_name = "PLAN ARGUMENT")]
    plan_arguments: Vec<OsString>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit, Error> {
        if !self.folder.is_dir() {
            let folder = self.folder.display();
            return Err(Error::Usage(format!("{folder} is not a folder; a saved plan goes after --plan")));
        }
        check_flags(self.plan_arguments.iter().map(|os_string| os_string.to_string_lossy().into_owned()), "")?;
        // The engines add these to the arguments of `plan`.
        for name in ["TF_CLI_ARGS", "TF_CLI_ARGS_plan"].into_iter().filter(|_| self.plan.is_none()) {
            let line = std::env::var_os(name).unwrap_or_default().to_string_lossy().into_owned();
            check_flags(Shell::words(&line), &format!(", which {name} holds"))?;
        }
        let engine = Engine { folder: &self.folder, program: self.engine.as_deref() };
        let baseline = self.baseline.as_ref().map(|file| engine.read(file)).transpose()?;
        let mut plan = match &self.plan {
            Some(file) => engine.read(file)?,
            None => engine.plan(&self.plan_arguments)?,
        };
        baseline.iter().for_each(|baseline| plan.discount(baseline));
        let report = verdict::report(&plan, options::verbosity(self.quiet, self.verbose));
        AutoStream::new(io::stderr(), options::color(self.color)).write_all(report.as_bytes())?;
        Ok(if plan.others.is_empty() { Exit::Finished } else { Exit::Found })
    }
}

fn check_flags(arguments: impl IntoIterator<Item = String>, origin: &str) -> Result<(), Error> {
    for argument in arguments {
        let flag = argument.strip_prefix('-').and_then(|rest| rest.trim_start_matches('-').split('=').next());
        if let Some((flag, reason)) = REFUSED_FLAGS.iter().find(|(refused, _)| Some(*refused) == flag) {
            return Err(Error::Usage(format!("verify does not take -{flag}{origin}: {reason}")));
        }
    }
    Ok(())
}
