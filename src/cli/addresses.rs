//! The arguments of the codemods that change addresses.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::merge_foreach::moved_file;
use super::options::{Options, Paths};
use super::{Error, Job};
use crate::codemods::count_to_foreach::CountToForeach;
use crate::codemods::rename::Rename;
use crate::codemods::split_foreach::SplitForeach;
use crate::rewrite::Pattern;
use crate::syntax::{FileKind, FileName, is_identifier};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Turn the instances of a `for_each` block into blocks of their own
    #[command(after_help = "Example:\n  tf-mod split-foreach --only aws_sqs_queue.job --keys invoices")]
    SplitForeach {
        /// Take out just these instances
        #[arg(long, value_name = "K1,K2", value_delimiter = ',')]
        keys: Vec<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Turn `count` over a list into `for_each`, with `moved` blocks
    #[command(after_help = "Example:\n  tf-mod count-to-foreach --var-file prod.tfvars --key name")]
    CountToForeach {
        /// The variables file that is in use; repeat it as you would for `terraform plan`
        #[arg(long, value_name = "FILE")]
        var_file: Vec<PathBuf>,
        /// The attribute that keys a list of objects
        #[arg(long, value_name = "ATTR")]
        key: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Rename a resource, data source, module call, variable, local or output
    #[command(
        after_help = "Examples:\n  tf-mod rename aws_instance.web aws_instance.frontend\n  tf-mod rename var.taglist var.tags modules/fleet"
    )]
    Rename {
        /// The address now, such as aws_instance.web, module.db, var.size, local.tags or output.id
        old: Pattern,
        /// The new address, or just its last name
        new: String,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
pub(super) struct Common {
    #[command(flatten)]
    paths: Paths,
    /// Put the `moved` blocks in this file of each module
    #[arg(long, value_name = "FILE", value_parser = moved_file)]
    moved_file: Option<FileName>,
    #[command(flatten)]
    options: Options,
}

impl Command {
    pub fn job(self) -> Result<Job, Error> {
        let usage = |message: &str| Err(Error::Usage(message.to_owned()));
        match self {
            Command::SplitForeach { common, .. } if common.options.only.is_empty() => {
                usage("name the block to split with --only")
            }
            Command::SplitForeach { keys, common: Common { paths, moved_file, options } } => {
                let named = options.named();
                options.job(SplitForeach { named, keys, moved_file }, paths)
            }
            Command::CountToForeach { key: Some(key), .. } if !is_identifier(&key) => {
                usage("--key takes the name of one attribute")
            }
            Command::CountToForeach { var_file, key, common: Common { paths, moved_file, options } } => {
                let names = std::env::vars_os()
                    .filter_map(|(name, _)| Some(name.to_str()?.strip_prefix("TF_VAR_")?.to_owned()));
                let (named, var_files) =
                    (options.named(), var_file.iter().map(variables_file).collect::<Result<_, _>>()?);
                options.job(
                    CountToForeach { named, var_files, key, set_by_environment: names.collect(), moved_file },
                    paths,
                )
            }
            Command::Rename { old, .. } if !old.is_exact() => {
                usage("rename takes one address, with no wildcard and no instance key")
            }
            Command::Rename { old, new, common: Common { paths, moved_file, options } } => {
                options.job(Rename { old, new, moved_file }, paths)
            }
        }
    }
}

fn variables_file(path: &PathBuf) -> Result<String, Error> {
    let fail = |reason: String| Error::Usage(format!("--var-file {}: {reason}", path.display()));
    let whole = dunce::canonicalize(path).map_err(|error| fail(error.to_string()))?.to_string_lossy().into_owned();
    if FileName::new(&whole).kind() == FileKind::Variables {
        Ok(whole)
    } else {
        Err(fail("the name must end in .tfvars or .tfvars.json".to_owned()))
    }
}
