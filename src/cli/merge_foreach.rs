//! The arguments of `merge-foreach`.

use clap::Args;

use super::options::{Options, Paths};
use super::{Error, Job};
use crate::codemods::merge_foreach::{MergeForeach, Selection};
use crate::rewrite::Pattern;
use crate::syntax::{FileKind, FileName, is_identifier};

/// Merge sibling blocks into one `for_each` block, with `moved` blocks
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tf-mod merge-foreach --dry-run\n  tf-mod merge-foreach network --members 'aws_subnet.app_*'"
)]
pub(super) struct Arguments {
    #[command(flatten)]
    paths: Paths,
    /// Merge just these addresses or globs; repeat it for more groups
    #[arg(long, value_name = "A,B", value_parser = members)]
    members: Vec<Members>,
    /// Merge every group that is safe, whether or not its blocks have one role
    #[arg(long, conflicts_with = "members")]
    all: bool,
    /// The merged block's name, with one --members
    #[arg(long, value_parser = block_name)]
    name: Option<String>,
    /// The members' keys in the order they are named, with one --members
    #[arg(long, value_name = "K1,K2", value_delimiter = ',', value_parser = clap::builder::NonEmptyStringValueParser::new())]
    keys: Vec<String>,
    /// Leave the words that all members share out of the keys
    #[arg(long, conflicts_with = "keys")]
    short_keys: bool,
    /// Put the `moved` blocks in this file of each module
    #[arg(long, value_name = "FILE", value_parser = moved_file)]
    moved_file: Option<FileName>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone)]
pub(super) struct Members(pub Vec<Pattern>);

impl Arguments {
    pub fn job(self) -> Result<Job, Error> {
        if (self.name.is_some() || !self.keys.is_empty()) && self.members.len() != 1 {
            return Err(Error::Usage("--name and --keys go with exactly one --members".to_owned()));
        }
        let selection = match self.options.named() {
            _ if !self.members.is_empty() => Selection::Members(self.members.into_iter().map(|it| it.0).collect()),
            named if !named.is_empty() => Selection::Only(named),
            _ if self.all => Selection::All,
            _ => Selection::Runs,
        };
        let is_indiscriminate = matches!(selection, Selection::All);
        let codemod = MergeForeach {
            selection,
            name: self.name,
            keys: self.keys,
            short_keys: self.short_keys,
            moved_file: self.moved_file,
        };
        let mut job = self.options.job(codemod, self.paths)?;
        job.steps[0].caution = is_indiscriminate
            .then_some("--all may have merged blocks with unrelated roles. To choose, use --only or -i.");
        Ok(job)
    }
}

/// A comma inside `{a,b}` belongs to its glob.
pub(super) fn members(written: &str) -> Result<Members, globset::Error> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    written.split_terminator(is_separator).map(str::parse).collect::<Result<_, _>>().map(Members)
}

fn block_name(name: &str) -> Result<String, &'static str> {
    is_identifier(name)
        .then(|| name.to_owned())
        .ok_or("a name has letters, digits, `_` and `-`, and starts with a letter or `_`")
}

pub(super) fn moved_file(name: &str) -> Result<FileName, &'static str> {
    let file = FileName::new(name);
    let is_plain =
        file.kind() == FileKind::Configuration && !name.contains(['/', '\\']) && !file.is_json() && !file.is_override();
    is_plain.then_some(file).ok_or("give a plain `.tf` or `.tofu` name with no folder, such as moved.tf")
}
