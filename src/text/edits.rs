//! Byte-range replacements, kept sorted and disjoint.

use super::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Edit { span, text: text.into() }
    }
}

/// Edits to one text. Insertions at one offset keep the order in which they were added.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edits(Vec<Edit>);

impl Edits {
    /// Whether an edit of `span` would leave every other edit whole.
    pub fn has_room_for(&self, span: Span) -> bool {
        let at = self.position(span);
        let clear_before = at == 0 || self.0[at - 1].span.end <= span.start;
        clear_before && self.0.get(at).is_none_or(|next| span.end <= next.span.start)
    }

    /// Adds the edit unless it overlaps another, and says whether it did.
    pub fn add(&mut self, edit: Edit) -> bool {
        let fits = self.has_room_for(edit.span);
        if fits {
            self.0.insert(self.position(edit.span), edit);
        }
        fits
    }

    pub fn iter(&self) -> impl Iterator<Item = &Edit> {
        self.0.iter()
    }

    pub fn apply(&self, text: &str) -> String {
        self.apply_within(text, Span::new(0, text.len()))
    }

    /// The text of `span` with the edits that lie wholly inside it.
    pub fn apply_within(&self, text: &str, span: Span) -> String {
        let mut result = String::with_capacity(span.len());
        let mut copied = span.start;
        for edit in self.within(span) {
            result.push_str(&text[copied..edit.span.start]);
            result.push_str(&edit.text);
            copied = edit.span.end;
        }
        result + &text[copied..span.end]
    }

    pub fn within(&self, span: Span) -> impl Iterator<Item = &Edit> {
        let first = self.0.partition_point(|edit| edit.span.start < span.start);
        self.0[first..].iter().take_while(move |edit| edit.span.end <= span.end)
    }

    /// Where a span of the edited text came from. New text maps to all that it replaced.
    pub fn origin(&self, span: Span) -> Span {
        let start = self.origin_of(span.start).start;
        Span::new(start, self.origin_of(span.end).end.max(start))
    }

    fn origin_of(&self, offset: usize) -> Span {
        let (mut old, mut new) = (0, 0);
        for edit in &self.0 {
            let start = new + edit.span.start - old;
            if offset < start {
                break;
            }
            (old, new) = (edit.span.end, start + edit.text.len());
            if offset < new {
                return edit.span;
            }
        }
        Span::empty(old + offset - new)
    }

    fn position(&self, span: Span) -> usize {
        self.0.partition_point(|edit| edit.span <= span)
    }
}

/// Of two edits that overlap, the first is kept.
impl Extend<Edit> for Edits {
    fn extend<I: IntoIterator<Item = Edit>>(&mut self, edits: I) {
        for edit in edits {
            self.add(edit);
        }
    }
}

impl FromIterator<Edit> for Edits {
    fn from_iter<I: IntoIterator<Item = Edit>>(edits: I) -> Self {
        let mut all = Edits::default();
        all.extend(edits);
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(start: usize, end: usize, text: &str) -> Edit {
        Edit::new(Span::new(start, end), text)
    }

    #[test]
    fn overlapping_edits_are_refused_and_touching_ones_are_not() {
        let mut edits = Edits::default();
        assert!(edits.add(edit(2, 4, "X")));
        for (start, end) in [(3, 5), (1, 3), (2, 4), (3, 3), (0, 6)] {
            assert!(!edits.add(edit(start, end, "no")), "{start}..{end}");
        }
        assert!(edits.add(edit(4, 4, "1")) && edits.add(edit(4, 4, "2")));
        assert!(edits.add(edit(0, 2, "")));
        assert_eq!(edits.apply("abcdef"), "X12ef");
    }

    #[test]
    fn spans_map_back_to_the_original() {
        let edits: Edits = [edit(1, 2, "long"), edit(3, 5, "")].into_iter().collect();
        assert_eq!(edits.apply("abcdefg"), "alongcfg");
        assert_eq!(edits.origin(Span::new(6, 8)), Span::new(5, 7));
        assert_eq!(edits.origin(Span::new(2, 3)), Span::new(1, 2));
    }
}
