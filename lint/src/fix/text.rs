//! Lines, columns and comments in the text of one part, and edits to it.

use std::ops::Range;

use seaworthy_document::yaml::Source;

const BREAKS: [char; 2] = ['\n', '\r'];
const BLANKS: [char; 2] = [' ', '\t'];

/// Replacements of ranges, in order.
#[derive(Debug, Clone, Default)]
pub(super) struct TextEdit(Vec<(Range<usize>, String)>);

impl TextEdit {
    pub(super) fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self(vec![(range, text.into())])
    }

    pub(super) fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub(super) fn delete(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }

    pub(super) fn then(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self
    }

    /// `None` if the ranges overlap.
    pub(super) fn apply(&self, text: &str) -> Option<String> {
        let (mut edited, mut copied) = (String::new(), 0);
        for (range, replacement) in &self.0 {
            edited.push_str(text.get(copied..range.start)?);
            edited.push_str(replacement);
            copied = range.end;
        }
        Some(edited + text.get(copied..)?)
    }
}

/// The text of a part as edited so far. Offsets count from the start of the part.
pub(super) struct DraftText<'a> {
    source: &'a Source,
    /// Where the part starts in its file.
    pub(super) start: usize,
    text: &'a str,
}

impl<'a> DraftText<'a> {
    pub(super) fn new(source: &'a Source, start: usize, text: &'a str) -> Self {
        Self { source, start, text }
    }

    pub(super) fn get(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    pub(super) fn from(&self, at: usize) -> &'a str {
        self.get(at..self.text.len())
    }

    pub(super) fn line_start(&self, at: usize) -> usize {
        self.get(0..at).rfind(BREAKS).map_or(0, |found| found + 1)
    }

    /// The end of the line, before its break.
    pub(super) fn line_end(&self, at: usize) -> usize {
        self.from(at).find(BREAKS).map_or(self.text.len(), |found| at + found)
    }

    /// The column at which the part starts. It is not 0 for an item of a large List, which starts
    /// after its dash.
    fn first_column(&self) -> usize {
        let is_fresh_line = self.source.text()[..self.start].ends_with(['\n', '\r', '\u{FEFF}']);
        if self.start == 0 || is_fresh_line {
            0
        } else {
            self.source.position(self.start).column - 1
        }
    }

    pub(super) fn column(&self, at: usize) -> usize {
        let line_start = self.line_start(at);
        let cut_off = if line_start == 0 { self.first_column() } else { 0 };
        cut_off + self.get(line_start..at).chars().count()
    }

    /// The blanks before `at`, if nothing else is before it on its line.
    pub(super) fn indentation(&self, at: usize) -> Option<&'a str> {
        let line_start = self.line_start(at);
        let before = self.get(line_start..at);
        let is_whole_line = line_start > 0 || self.first_column() == 0;
        (is_whole_line && before.trim_matches(BLANKS).is_empty()).then_some(before)
    }

    /// The break that ends this line or else the one above, since a file may mix them.
    pub(super) fn line_break(&self, at: usize) -> &'static str {
        let above = self.get(0..self.line_start(at));
        match self.from(self.line_end(at)).as_bytes() {
            [b'\r', b'\n', ..] => "\r\n",
            [b'\r', ..] => "\r",
            [] if above.ends_with("\r\n") => "\r\n",
            [] if above.ends_with('\r') => "\r",
            _ => "\n",
        }
    }

    /// The whole lines that a range touches, with the line break after them. At the end of the text
    /// there is none, so the break before them is included instead.
    pub(super) fn whole_lines(&self, range: Range<usize>) -> Range<usize> {
        let (start, end) = (self.line_start(range.start), self.line_end(range.end));
        if end < self.text.len() {
            return start..end + self.line_break(end).len();
        }
        self.line_end_above(start)..end
    }

    fn line_end_above(&self, line_start: usize) -> usize {
        let above = self.get(0..line_start);
        above.strip_suffix("\r\n").or_else(|| above.strip_suffix(BREAKS)).unwrap_or(above).len()
    }

    pub(super) fn skip_blanks(&self, at: usize) -> usize {
        self.text.len() - self.from(at).trim_start_matches(BLANKS).len()
    }

    pub(super) fn skip_blanks_back(&self, at: usize) -> usize {
        self.get(0..at).trim_end_matches(BLANKS).len()
    }

    /// The next character that is not white space or in a comment.
    pub(super) fn next_token(&self, mut at: usize) -> usize {
        loop {
            at = self.text.len() - self.from(at).trim_ascii_start().len();
            if !self.from(at).starts_with('#') {
                return at;
            }
            at = self.line_end(at);
        }
    }

    /// Whether only blanks follow on this line.
    pub(super) fn ends_line(&self, at: usize) -> bool {
        self.skip_blanks(at) == self.line_end(at)
    }

    /// The end of the last blank line after this one, or of this one if there is none.
    pub(super) fn end_of_blank_lines(&self, at: usize) -> usize {
        let next = self.text.len() - self.from(self.line_end(at)).trim_ascii_start().len();
        self.line_end_above(self.line_start(next)).max(self.line_end(at))
    }
}
