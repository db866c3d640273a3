//! A file, a line and the text there.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use seaworthy_document::yaml::{Position, Source};
use serde::ser::{Serialize, SerializeStruct, Serializer};

/// Where something is written.
#[derive(Clone, Debug, Default)]
pub struct Location {
    pub(crate) file: Option<Arc<str>>,
    pub(crate) position: Option<Position>,
    pub(crate) excerpt: Option<Excerpt>,
}

impl Location {
    /// As the user would write it. A live object has none.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// From 1. A field of a chart's output has none, since no line of the template is known.
    pub fn line(&self) -> Option<usize> {
        self.position.map(|position| position.line)
    }

    /// The order in which places are listed.
    pub(crate) fn order(&self) -> (Option<&str>, Option<(usize, usize)>) {
        (self.file.as_deref(), self.position.map(|at| (at.line, at.column)))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file.as_deref().unwrap_or("<cluster>"))?;
        self.position.map_or(Ok(()), |Position { line, column }| write!(f, ":{line}:{column}"))
    }
}

impl Serialize for Location {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Location", 3)?;
        fields.serialize_field("file", &self.file)?;
        fields.serialize_field("line", &self.line())?;
        fields.serialize_field("column", &self.position.map(|position| position.column))?;
        fields.end()
    }
}

/// A range of a text. It shares the text, so that it costs nothing unless it is shown.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    pub(crate) source: Arc<Source>,
    pub(crate) range: Range<usize>,
}

impl Excerpt {
    /// How much of a long line, such as minified JSON, is kept on each side of the range's start.
    pub(super) const REACH: usize = 160;

    /// The line on which the range starts, safe to print, and the part of it that the range covers.
    pub(super) fn line(&self) -> (String, Range<usize>) {
        let is_in_line = |character: &char| !matches!(character, '\n' | '\r');
        let (before, after) = self.source.text().split_at(self.range.start);
        let before = before.chars().rev().take(Self::REACH).take_while(is_in_line);
        let mut line: String = before.collect::<Vec<_>>().into_iter().rev().map(visible).collect();
        let start = line.len();
        let mut end = start;
        for (offset, character) in after.char_indices().take(Self::REACH) {
            if !is_in_line(&character) {
                break;
            }
            line.push(visible(character));
            if offset < self.range.len() {
                end = line.len();
            }
        }
        (line, start..end)
    }
}

/// Replaces one character by one, so that columns stay true.
fn visible(character: char) -> char {
    let is_plain = matches!(character, ' '..='~' | '\t')
        || matches!(
            seaworthy_policies::inert(character.encode_utf8(&mut [0; 4])),
            std::borrow::Cow::Borrowed(_)
        );
    if is_plain { character } else { char::REPLACEMENT_CHARACTER }
}
