//! The `-target` and `-replace` flags in a shell script that runs in the module's folder.

use super::readdressing::Readdressing;
use crate::edit::{Code, Finding};
use crate::syntax::FileName;
use crate::text::{Edit, Span};

/// Follows only an address that is spelled out, and that one address takes the place of.
pub(super) fn edits(name: &FileName, script: &str, change: &Readdressing, findings: &mut Vec<Finding>) -> Vec<Edit> {
    if script
        .split_whitespace()
        .any(|word| matches!(word.trim_start_matches(['$', '(']), "cd" | "pushd") || word.starts_with("-chdir"))
    {
        return Vec::new();
    }
    let flags = ["-target", "-replace"]
        .into_iter()
        .flat_map(|flag| script.match_indices(flag).map(|(at, flag)| (at, at + flag.len())));
    let edits = flags.filter_map(|(start, end)| {
        let before = script[..start].rsplit('\n').next()?;
        let rest = script[end..].strip_prefix(['=', ' ']).filter(|_| !before.contains(['"', '\'', '#']))?;
        let word = rest.split(|c: char| c.is_whitespace() || c == ';').next()?;
        let old = shlex::split(word)?.pop().filter(|_| !word.contains(['$', '`']))?;
        let new =
            change.moves.iter().fold(old.clone(), |at, moved| if at == moved.from { moved.to.clone() } else { at });
        let span = Span::new(end + 1, end + 1 + word.len());
        let quoted = shlex::try_quote(&new).ok().filter(|_| new != old)?.into_owned();
        let note = Finding::here(
            Code::OLD_ADDRESS,
            (name.clone(), span),
            &format!("{old} is now {new}, and this line follows"),
        );
        findings.push(note.help("apply once without -target before you run this script again"));
        Some(Edit::new(span, quoted))
    });
    edits.collect()
}
