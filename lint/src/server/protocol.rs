//! The few shapes of the Language Server Protocol that the server needs.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::report::{Excerpt, Location};

#[derive(Debug, Deserialize)]
pub(super) struct TextDocument {
    pub(super) uri: String,
    pub(super) version: Option<i64>,
    #[serde(default)]
    pub(super) text: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DocumentParams {
    pub(super) text_document: TextDocument,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ChangeParams {
    pub(super) text_document: TextDocument,
    pub(super) content_changes: Vec<Change>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Change {
    pub(super) text: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ActionParams {
    pub(super) text_document: TextDocument,
    pub(super) range: Range,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct HoverParams {
    pub(super) text_document: TextDocument,
    pub(super) position: Position,
}

/// Both count from 0, and `character` counts UTF-16 units.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) character: usize,
}

impl Position {
    /// That of a byte of `text`.
    pub(super) fn at(text: &str, offset: usize) -> Self {
        let before = &text[..offset];
        let line = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        Self { line, character: units(last_line(before)) }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Range {
    pub(super) start: Position,
    pub(super) end: Position,
}

impl Range {
    /// It stays on one line. What has no line, such as a field of a chart's output, is put at the
    /// top of its file. `text` serves for a place that holds no excerpt.
    pub(super) fn of(location: &Location, text: Option<&str>) -> Self {
        let Some(at) = location.position else { return Self::default() };
        let line = at.line.saturating_sub(1);
        let (before, marked) = match (&location.excerpt, text) {
            (Some(Excerpt { source, range }), _) => {
                let marked = source.text().get(range.clone()).unwrap_or_default();
                let first_line = marked.split(['\n', '\r']).next().unwrap_or_default();
                (last_line(&source.text()[..range.start]), first_line)
            }
            (None, text) => {
                let written = text.and_then(|text| text.lines().nth(line)).unwrap_or_default();
                let column = written.char_indices().nth(at.column.saturating_sub(1));
                written.split_at(column.map_or(written.len(), |(offset, _)| offset))
            }
        };
        let start = Position { line, character: units(before) };
        Self { start, end: Position { line, character: start.character + units(marked) } }
    }
}

pub(super) fn last_line(text: &str) -> &str {
    text.rsplit(['\n', '\r']).next().unwrap_or_default()
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// `None` for what is no file, such as a buffer that has no name yet.
pub(super) fn path_of(uri: &str) -> Option<PathBuf> {
    Url::parse(uri).ok().filter(|url| url.scheme() == "file")?.to_file_path().ok()
}

pub(super) fn uri_of(path: &Path) -> Option<String> {
    Url::from_file_path(path).ok().map(String::from)
}
