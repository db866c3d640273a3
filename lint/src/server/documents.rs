//! The files that the editor has open.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::protocol::uri_of;

pub(super) struct OpenDocument {
    /// As the editor spells it.
    pub(super) uri: String,
    pub(super) version: Option<i64>,
    pub(super) text: String,
    /// Whether the linter has this very text.
    pub(super) is_checked: bool,
}

/// By canonical path.
#[derive(Default)]
pub(super) struct Documents(pub(super) BTreeMap<PathBuf, OpenDocument>);

impl Documents {
    pub(super) fn uri(&self, path: &Path) -> Option<String> {
        self.0.get(path).map(|document| document.uri.clone()).or_else(|| uri_of(path))
    }

    pub(super) fn text(&self, path: &Path) -> Option<&str> {
        self.0.get(path).map(|document| document.text.as_str())
    }

    /// Whether the editor has text that the findings are not about.
    pub(super) fn is_ahead(&self, path: &Path) -> bool {
        self.0.get(path).is_some_and(|document| !document.is_checked)
    }
}
