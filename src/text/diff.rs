//! Which lines differ between two texts.

use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};

/// Some lines of the old text, and those that take their place. Either may be empty.
pub(crate) struct Replacement {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// In order. As in git, one that could stand higher or lower is placed by the indentation around it.
pub(crate) fn replacements(old: &[&str], new: &[&str]) -> Vec<Replacement> {
    let mut input = InternedInput::default();
    input.reserve(old.len() as u32, new.len() as u32);
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    // The histogram algorithm takes quadratic time on changes that are spread evenly.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let wide = |lines: Range<u32>| lines.start as usize..lines.end as usize;
    diff.hunks().map(|hunk| Replacement { old: wide(hunk.before), new: wide(hunk.after) }).collect()
}
