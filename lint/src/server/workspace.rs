//! The open documents, and what the last check found in them.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use lsp_server::Notification;
use serde_json::json;

use super::diagnostics::{self, Published};
use super::documents::{Documents, OpenDocument};
use super::protocol::{ChangeParams, TextDocument, path_of};
use crate::check::Checked;
use crate::files::Files;
use crate::linter::Linter;
use crate::locate::FixTarget;
use crate::options::Options;
use crate::report::{Diagnostic, Location};

pub(super) struct Workspace {
    linter: Linter,
    folders: Vec<PathBuf>,
    documents: Documents,
    checked: Option<Checked>,
    is_stale: bool,
    /// The URIs that have diagnostics now.
    published: BTreeSet<String>,
    /// What has been said that belongs to no file.
    logged: Vec<String>,
}

impl Workspace {
    pub(super) fn new(files: Files, folders: Vec<PathBuf>, cache: Option<PathBuf>) -> Self {
        let options = Options { cache, is_offline: true, previews: true, ..Options::new(["."]) };
        Self {
            linter: Linter::new(files, options),
            folders,
            documents: Documents::default(),
            checked: None,
            is_stale: false,
            published: BTreeSet::new(),
            logged: Vec::new(),
        }
    }

    pub(super) fn files(&self) -> &Files {
        self.linter.files()
    }

    pub(super) fn documents(&self) -> &Documents {
        &self.documents
    }

    fn path_of(&self, uri: &str) -> Option<PathBuf> {
        Some(self.files().real(&path_of(uri)?))
    }

    pub(super) fn open(&mut self, TextDocument { uri, version, text }: TextDocument) {
        let Some(path) = self.path_of(&uri) else { return };
        self.linter.edit(&path, text.as_str());
        self.documents.0.insert(path, OpenDocument { uri, version, text, is_checked: true });
        self.lint_open_files();
    }

    pub(super) fn change(&mut self, mut params: ChangeParams) {
        let Some(path) = self.path_of(&params.text_document.uri) else { return };
        let (Some(document), Some(change)) =
            (self.documents.0.get_mut(&path), params.content_changes.pop())
        else {
            return;
        };
        (document.text, document.version) = (change.text, params.text_document.version);
        // A renderer is too slow to run at each keystroke, so its files wait until they are saved.
        document.is_checked = !self.linter.is_rendered(&path);
        if document.is_checked {
            self.linter.edit(&path, document.text.as_str());
            self.is_stale = true;
        }
    }

    pub(super) fn save(&mut self, uri: &str) {
        if let Some(path) = self.path_of(uri)
            && let Some(document) = self.documents.0.get_mut(&path)
        {
            document.is_checked = true;
            self.linter.edit(&path, document.text.as_str());
        }
        self.refresh();
    }

    pub(super) fn close(&mut self, uri: &str) {
        let Some(path) = self.path_of(uri) else { return };
        self.documents.0.remove(&path);
        self.linter.revert(&path);
        self.lint_open_files();
    }

    /// Other programs change files too, and not every editor tells of that.
    pub(super) fn refresh(&mut self) {
        self.linter.refresh();
        self.is_stale = true;
    }

    /// A file outside the editor's folders is judged with its repository, if it has one.
    fn lint_open_files(&mut self) {
        let files = self.linter.files();
        let mut with: BTreeSet<_> = self.folders.iter().map(|it| files.real(it)).collect();
        for path in self.documents.0.keys() {
            if !with.iter().any(|folder| path.starts_with(folder)) {
                with.extend(files.repository(path).map(Path::to_owned));
            }
        }
        self.linter.set_paths(self.documents.0.keys().cloned().collect(), Vec::from_iter(with));
        self.refresh();
    }

    /// Checks, if anything has changed, and returns what the editor must be told.
    pub(super) fn check(&mut self) -> Vec<Notification> {
        if !std::mem::take(&mut self.is_stale) {
            return Vec::new();
        }
        let outcome = (!self.documents.0.is_empty()).then(|| self.linter.check_in_detail());
        let mut found = Published::new(self.linter.files(), &self.documents);
        self.checked = None;
        match outcome {
            Some(Ok(checked)) => found.add_report(&self.checked.insert(checked).report),
            Some(Err(error)) => found.add_failure(error),
            None => {}
        }
        let Published { mut by_uri, general, .. } = found;
        let now: BTreeSet<_> = by_uri.keys().cloned().collect();
        let open = self.documents.0.values().map(|document| document.uri.clone());
        for uri in std::mem::replace(&mut self.published, now).into_iter().chain(open) {
            by_uri.entry(uri).or_default();
        }
        let mut notifications = Vec::new();
        for (uri, diagnostics) in by_uri {
            let mut params = json!({"uri": uri, "diagnostics": diagnostics});
            match self.documents.0.values().find(|document| document.uri == uri) {
                // The editor has moved the earlier marks along with the text, and we would undo that.
                Some(OpenDocument { is_checked: false, .. }) => {
                    self.published.insert(uri);
                    continue;
                }
                Some(OpenDocument { version: Some(version), .. }) => {
                    params["version"] = (*version).into();
                }
                _ => {}
            }
            notifications.push(Notification::new("textDocument/publishDiagnostics".into(), params));
        }
        for message in general.iter().filter(|message| !self.logged.contains(message)) {
            notifications.push(diagnostics::show_error(message));
        }
        self.logged = general;
        notifications
    }

    /// The findings that are marked on these lines, each with that place and where its fix goes.
    pub(super) fn findings_on(
        &self,
        uri: &str,
        lines: RangeInclusive<usize>,
    ) -> Vec<(&Diagnostic, &Location, Option<&FixTarget>)> {
        let (Some(checked), Some(path)) = (&self.checked, self.path_of(uri)) else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for (finding, target) in checked.report.findings().zip(&checked.targets) {
            for (marked, location) in diagnostics::marks(self.files(), &self.documents, finding) {
                if marked == path && lines.contains(&location.line().map_or(0, |it| it - 1)) {
                    found.push((
                        finding,
                        location,
                        target.as_ref().and_then(|it| it.as_ref().ok()),
                    ));
                }
            }
        }
        found
    }
}
