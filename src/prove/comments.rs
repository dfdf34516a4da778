//! No comment may be lost.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Cause, Difference};
use crate::model::{Exception, Exceptions};
use crate::text::Span;
use crate::workspace::{Workspace, paths};

/// A comment may move, be said once for several, or gain a `key: ` in front.
pub(crate) fn lost_comment(
    before: &Workspace,
    after: &Workspace,
    changed: &[PathBuf],
    exceptions: Exceptions,
) -> Option<Difference> {
    let new = comments(after, changed, &HashSet::new());
    let unprefixed = new.iter().flat_map(|words| words.match_indices(": ").map(|(at, _)| &words[at + 2..]));
    let kept: HashSet<_> = new.iter().map(String::as_str).chain(unprefixed).collect();
    let deleted = exceptions.all.iter().filter_map(|exception| match exception {
        Exception::Comments { file, spans } => Some((before.resolve(&exceptions.folder.join(file.as_str())), spans)),
        _ => None,
    });
    let deleted = deleted.flat_map(|(path, spans)| spans.iter().map(move |span| (path.clone(), *span)));
    let lost =
        comments(before, changed, &deleted.collect()).into_iter().find(|words| !kept.contains(words.as_str()))?;
    Some(Difference { address: "the module".to_owned(), argument: None, site: None, cause: Cause::LostComment(lost) })
}

fn comments(workspace: &Workspace, paths: &[PathBuf], skipped: &HashSet<(PathBuf, Span)>) -> Vec<String> {
    let mut all = Vec::new();
    for path in paths {
        let Ok(file) = workspace.parse(path, paths::name(path)) else { continue };
        let real = (!skipped.is_empty()).then(|| workspace.resolve(path));
        let counts = |span: &&Span| real.clone().is_none_or(|real| !skipped.contains(&(real, **span)));
        all.extend(file.all_comments().iter().filter(counts).map(|&span| file.comment(span).words().replace('\r', "")));
    }
    all
}
