//! Indents and aligns as `terraform fmt` does, in the conventions of the file at hand.
//! Spacing within a line is never changed.

use unicode_segmentation::UnicodeSegmentation;

use crate::syntax::{Block, File, Token, TokenKind, scan};
use crate::text::{Edit, Edits, Span, line_ending, line_start};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Style<'a> {
    /// One level.
    pub indent: &'a str,
    line_ending: &'static str,
}

impl<'a> Style<'a> {
    pub fn of_file(file: &'a File) -> Self {
        let indent = file.body().blocks().find_map(|block| indent_of(file, block));
        Style { indent: indent.unwrap_or("  "), line_ending: line_ending(file.text()) }
    }

    /// The file's style, with the indentation that one of its blocks has.
    pub fn of_block(self, file: &'a File, block: &Block) -> Self {
        Style { indent: indent_of(file, block).unwrap_or(self.indent), ..self }
    }

    /// Indents every line of `code`, which stands `depth` levels deep.
    pub fn indented(&self, code: &str, depth: usize) -> String {
        let tokens = tokens(code);
        let mut open_levels: Vec<isize> = Vec::new();
        let mut edits = Edits::default();
        for line in lines(&tokens) {
            let mut change = line.bracket_change();
            while change < 0
                && let Some(open) = open_levels.pop()
            {
                change += open;
                open_levels.extend((change > 0).then_some(change));
                change = change.min(0);
            }
            let (margin, levels) = (&code[line.margin()], depth + open_levels.len());
            if margin.len() != levels * self.indent.len() || !margin.trim_start_matches(self.indent).is_empty() {
                edits.add(Edit::new(line.margin(), self.indent.repeat(levels)));
            }
            open_levels.extend((change > 0).then_some(change));
        }
        edits.apply(code)
    }

    /// Whether a top-level block is indented, and whether it is aligned, as `terraform fmt` would.
    pub fn tidiness(&self, block: &str) -> [bool; 2] {
        [self.indented(block, 0) == block, aligned(block) == block]
    }

    /// Indents and aligns top-level `code`, each if the block that it replaces had that `tidiness`.
    pub fn tidied(&self, [is_indented, is_aligned]: [bool; 2], code: &str) -> String {
        let code = if is_indented { self.indented(code, 0) } else { code.to_owned() };
        if is_aligned { aligned(&code) } else { code }
    }

    /// As [`Style::tidied`], given the text of that block.
    pub fn as_tidy_as(&self, old: &str, code: &str) -> String {
        self.tidied(self.tidiness(old), code)
    }

    /// Gives `code` the file's line endings. A heredoc's are part of its value, and stay.
    pub fn end_lines(&self, code: &str) -> String {
        if self.line_ending == "\n" && !code.contains('\r') {
            return code.to_owned();
        }
        let breaks =
            tokens(code).into_iter().filter(|token| matches!(token.kind, TokenKind::Newline | TokenKind::Comment));
        let converted = |span: Span| code[span].replace("\r\n", "\n").replace('\n', self.line_ending);
        breaks.map(|token| Edit::new(token.span, converted(token.span))).collect::<Edits>().apply(code)
    }
}

fn indent_of<'a>(file: &'a File, block: &Block) -> Option<&'a str> {
    let first = block.body.items.first()?.span().start;
    let margin = &file.text()[line_start(file.text(), first)..first];
    (!margin.is_empty() && margin.trim().is_empty()).then_some(margin)
}

/// Aligns every `=` and trailing comment of `code`.
pub(crate) fn aligned(code: &str) -> String {
    alignment(code).apply(code)
}

/// The edits that [`aligned`] makes. There are none in code that is aligned already.
pub(super) fn alignment(code: &str) -> Edits {
    let (mut edits, tokens) = (Edits::default(), tokens(code));
    let lines = lines(&tokens);
    // A value that goes on below takes no part in any run.
    for line in lines.iter().filter(|line| line.assignment(code).is_none()) {
        let gap = line.equals_sign(code).map(|at| line.cell(at).gap);
        edits.extend(gap.filter(|gap| &code[*gap] != " ").map(|gap| Edit::new(gap, " ")));
    }
    align(code, &lines, &mut edits, |_, _| true);
    edits
}

/// Adds the edits that keep columns aligned where `edits` change the width of a line. A run of
/// lines that was not aligned is left as it was.
pub(super) fn realign(text: &str, edits: &mut Edits) {
    let untouched = Edits::default();
    align(text, &lines(&tokens(text)), edits, |run, edits| {
        let is_touched = run.iter().any(|cell| edits.within(cell.left).next().is_some());
        is_touched && padding(text, run, &untouched).is_empty()
    });
}

/// Finds the token of a line that aligns.
type Column = fn(&Line, &str) -> Option<usize>;

/// The text of a line up to something that aligns, and the space between the two.
struct Cell {
    left: Span,
    gap: Span,
}

fn align(text: &str, lines: &[Line], edits: &mut Edits, is_wanted: impl Fn(&[Cell], &Edits) -> bool) {
    // Comments align after `=` has taken its place.
    let columns: [Column; 2] = [|line, text| line.assignment(text), |line, text| line.comment(text)];
    let mut run = Vec::new();
    for column in columns {
        for (at, line) in lines.iter().enumerate() {
            let cell = column(line, text).map(|token| line.cell(token));
            let goes_on = cell.is_some() && lines.get(at + 1).is_some_and(|next| !next.follows_blank);
            run.extend(cell);
            if !goes_on && !run.is_empty() {
                if is_wanted(&run, edits) {
                    // An edit that does not fit lies in text that is being replaced anyway.
                    edits.extend(padding(text, &run, edits));
                }
                run.clear();
            }
        }
    }
}

/// Only for the gaps that are not right yet.
fn padding(text: &str, run: &[Cell], edits: &Edits) -> Vec<Edit> {
    let width = |cell: &Cell| match edits.within(cell.left).next() {
        None if text[cell.left].is_ascii() && !text[cell.left].contains('\r') => cell.left.len(),
        _ => edits.apply_within(text, cell.left).graphemes(true).count(),
    };
    let widest = run.iter().map(width).max().unwrap_or(0);
    let gaps = run.iter().map(|cell| (cell.gap, widest - width(cell) + 1));
    let is_wrong = |&(gap, spaces): &(Span, usize)| gap.len() != spaces || text[gap].bytes().any(|byte| byte != b' ');
    gaps.filter(is_wrong).map(|(gap, spaces)| Edit::new(gap, " ".repeat(spaces))).collect()
}

/// Code that does not scan is left as it is, for the prover to reject.
fn tokens(code: &str) -> Vec<Token> {
    scan(code).unwrap_or_default()
}

/// A line with at least one token. A heredoc's text belongs to the line that opens it.
struct Line<'t> {
    start: usize,
    tokens: &'t [Token],
    follows_blank: bool,
}

fn lines(tokens: &[Token]) -> Vec<Line<'_>> {
    let (mut lines, mut start, mut follows_blank) = (Vec::new(), 0, false);
    for line in tokens.split_inclusive(|token| token.kind == TokenKind::Newline) {
        let last = line[line.len() - 1];
        let tokens = &line[..line.len() - usize::from(last.kind == TokenKind::Newline)];
        if !tokens.is_empty() {
            lines.push(Line { start, tokens, follows_blank });
        }
        (start, follows_blank) = (last.span.end, tokens.is_empty());
    }
    lines
}

impl Line<'_> {
    fn margin(&self) -> Span {
        Span::new(self.start, self.tokens[0].span.start)
    }

    fn cell(&self, at: usize) -> Cell {
        let end = self.tokens[at - 1].span.end;
        Cell { left: Span::new(self.start, end), gap: Span::new(end, self.tokens[at].span.start) }
    }

    fn bracket_change(&self) -> isize {
        bracket_change(self.tokens)
    }

    fn equals_sign(&self, text: &str) -> Option<usize> {
        self.tokens
            .iter()
            .position(|token| token.kind == TokenKind::Symbol && &text[token.span] == "=")
            .filter(|&at| at > 0)
    }

    /// The first `=`, if the value after it ends on this line.
    fn assignment(&self, text: &str) -> Option<usize> {
        self.equals_sign(text).filter(|&at| bracket_change(&self.tokens[at..]) == 0)
    }

    fn comment(&self, text: &str) -> Option<usize> {
        let at = self.tokens.len() - 1;
        let last = self.tokens[at];
        (at > 0 && last.kind == TokenKind::Comment && !text[last.span].starts_with("/*")).then_some(at)
    }
}

fn bracket_change(tokens: &[Token]) -> isize {
    let outside_heredoc = tokens.iter().take_while(|token| token.kind != TokenKind::HeredocOpen);
    outside_heredoc
        .map(|token| isize::from(token.kind == TokenKind::Open) - isize::from(token.kind == TokenKind::Close))
        .sum()
}
