//! How long each statement has been on the current branch.

use super::judgement::Judgement;
use super::pending;
use crate::edit::{Code, Context, Finding};
use crate::syntax::File;
use crate::text::line_breaks;
use crate::workspace::git::Git;

/// A statement stays if any of its lines was committed at `time` or later.
pub(super) fn judge(context: &Context, time: u64) -> Result<Judgement, Finding> {
    let mut is_pending = Vec::new();
    for statements in context.index.statements.chunk_by(|left, right| left.file.name == right.file.name) {
        let file = statements[0].file;
        let times = line_times(context, file).ok_or_else(|| {
            Finding::at(
                Code::NO_HISTORY,
                file,
                statements[0].block.header(),
                format!("git has no history of {}", file.name),
            )
            .help("run in a git repository that tracks the file, or pass --state")
        })?;
        let (mut line, mut counted) = (0, 0);
        for statement in statements {
            // In JSON, a block's place is known only roughly.
            let lines = file.is_native().then(|| {
                line += line_breaks(&file.text()[counted..statement.block.span.start]);
                counted = statement.block.span.start;
                line..line + line_breaks(&file.text()[statement.block.span]) + 1
            });
            let own = times.get(lines.unwrap_or(0..times.len()));
            is_pending.push(own.is_none_or(|own| own.iter().any(|committed| *committed >= time)));
        }
    }
    pending::keep_followers(context.index, &mut is_pending);
    let doubt = "age only suggests that every environment has applied these blocks; --state would show it";
    Ok(Judgement { is_pending, doubt: Some(doubt.to_owned()) })
}

/// When each line was committed or merged. One that is not committed has the present time.
fn line_times(context: &Context, file: &File) -> Option<Vec<u64>> {
    let workspace = context.model.workspace;
    let path = workspace.resolve(&context.model.locate(file.name.as_str().as_ref()));
    let git = Git::at(workspace.repository(&path)?)?;
    let arguments = ["blame", "--line-porcelain", "--first-parent", "--contents", "-", "--", &git.name(&path)];
    let blame = git.feed(&arguments, &file.source).ok()?;
    blame.lines().filter_map(|line| line.strip_prefix("committer-time ")).map(|time| time.parse().ok()).collect()
}
