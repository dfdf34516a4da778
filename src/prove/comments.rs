//! No comment may be lost.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{Cause, Difference};
use crate::model::Exception;
use crate::syntax::{File, FileName};

/// `files` are the edited ones, each as it was and as it is. A comment may move, be said once for
/// several, or gain a `key: ` in front.
pub(crate) fn lost_comment(files: &[(FileName, [Option<File>; 2])], exceptions: &[Exception]) -> Option<Difference> {
    let comments = |side: usize| {
        let files = files.iter().filter_map(move |(name, states)| Some((name, states[side].as_ref()?)));
        files.flat_map(|(name, file)| {
            file.all_comments().iter().map(move |&span| ((name, span), without_returns(file.comment(span).words())))
        })
    };
    let new: Vec<_> = comments(1).map(|(_, words)| words).collect();
    let unprefixed = new.iter().flat_map(|words| words.match_indices(": ").map(|(at, _)| &words[at + 2..]));
    let kept: HashSet<_> = new.iter().map(Cow::as_ref).chain(unprefixed).collect();
    let deleted = exceptions.iter().filter_map(|exception| match exception {
        Exception::Comments { file, spans } => Some(spans.iter().map(move |&span| (file, span))),
        _ => None,
    });
    let deleted: HashSet<_> = deleted.flatten().collect();
    let (_, lost) = comments(0).find(|(place, words)| !kept.contains(&**words) && !deleted.contains(place))?;
    Some(Difference {
        address: "the module".to_owned(),
        argument: None,
        site: None,
        cause: Cause::LostComment(lost.into_owned()),
    })
}

fn without_returns(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace('\r', "").into() } else { text.into() }
}
