//! Turns a report into each file's diagnostics.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use lsp_server::Notification;
use seaworthy_policies::{Severity, inert};
use serde_json::{Value, json};

use super::documents::Documents;
use super::protocol::Range;
use crate::files::Files;
use crate::report::{Diagnostic, Location, Remark, Report};

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;

fn path_of(files: &Files, location: &Location) -> Option<PathBuf> {
    Some(files.real(Path::new(location.file()?)))
}

/// A finding is marked at its own place, and once in each other open file that it involves.
pub(super) fn marks<'a>(
    files: &Files,
    documents: &Documents,
    finding: &'a Diagnostic,
) -> Vec<(PathBuf, &'a Location)> {
    let own = &finding.field.location;
    let mut marks = Vec::from_iter(path_of(files, own).map(|path| (path, own)));
    for location in finding.related.iter().map(|related| &related.field.location) {
        if let Some(path) = path_of(files, location)
            && documents.0.contains_key(&path)
            && marks.iter().all(|(marked, _)| *marked != path)
        {
            marks.push((path, location));
        }
    }
    marks
}

pub(super) struct Published<'a> {
    files: &'a Files,
    documents: &'a Documents,
    pub(super) by_uri: BTreeMap<String, Vec<Value>>,
    /// The errors that belong to no file.
    pub(super) general: Vec<String>,
}

impl<'a> Published<'a> {
    pub(super) fn new(files: &'a Files, documents: &'a Documents) -> Self {
        Self { files, documents, by_uri: BTreeMap::new(), general: Vec::new() }
    }

    pub(super) fn add_report(&mut self, report: &Report) {
        for finding in report.findings() {
            for (path, location) in marks(self.files, self.documents, finding) {
                self.add(&path, self.diagnostic(finding, location));
            }
        }
        let gaps = report.gaps();
        for error in gaps.named_errors() {
            self.add_remark(&error, ERROR);
        }
        for entry in gaps.not_errors() {
            let message = format!("not checked: {}", entry.headline());
            self.add_remark(&Remark { location: entry.location.clone(), message }, INFORMATION);
        }
        // Those with a line are about something that can be mended there, such as an unused comment.
        for notice in report.notices.iter().filter(|notice| notice.location.line().is_some()) {
            self.add_remark(notice, INFORMATION);
        }
    }

    /// Nothing could be checked. Each open file says so, since it would otherwise look clean.
    pub(super) fn add_failure(&mut self, error: anyhow::Error) {
        let message = format!("not checked: {error:#}");
        let mut cause = None;
        if let Ok(remark) = error.downcast::<Remark>() {
            self.add_remark(&remark, ERROR);
            cause = path_of(self.files, &remark.location);
        }
        for path in self.documents.0.keys().filter(|path| Some(*path) != cause.as_ref()) {
            self.add(path, plain(Range::default(), WARNING, &message));
        }
    }

    fn add_remark(&mut self, remark: &Remark, severity: u8) {
        let path = path_of(self.files, &remark.location);
        let Some(path) = path.filter(|path| self.files.is_file(path)) else {
            if severity == ERROR {
                self.general.push(remark.to_string());
            }
            return;
        };
        if severity == ERROR || self.documents.0.contains_key(&path) {
            let range = Range::of(&remark.location, self.documents.text(&path));
            self.add(&path, plain(range, severity, &remark.message));
        }
    }

    fn add(&mut self, path: &Path, diagnostic: Value) {
        if let Some(uri) = self.documents.uri(path) {
            self.by_uri.entry(uri).or_default().push(diagnostic);
        }
    }

    /// The finding as it is marked at `place`.
    pub(super) fn diagnostic(&self, finding: &Diagnostic, place: &Location) -> Value {
        let severity = match finding.severity {
            Severity::Error => ERROR,
            Severity::Warning => WARNING,
            Severity::Note => INFORMATION,
        };
        let mut message = finding.headline();
        if let Some(later) = finding.once_opted_in {
            message = format!("not yet failing ({later}): {message}");
        }
        let mut diagnostic = plain(Range::of(place, None), severity, "");
        diagnostic["message"] =
            format!("{}\nhelp: {}", inert(&message), inert(&finding.help)).into();
        diagnostic["code"] = finding.rule.id().into();

        let own = (&finding.field, &*finding.message);
        let others = finding.related.iter().map(|related| (&related.field, &*related.message));
        let mut related = Vec::new();
        for (field, message) in [own].into_iter().chain(others) {
            let uri = path_of(self.files, &field.location).and_then(|it| self.documents.uri(&it));
            if let Some(uri) = uri.filter(|_| !std::ptr::eq(&field.location, place)) {
                let location = json!({"uri": uri, "range": Range::of(&field.location, None)});
                let message = format!("{}: {message}", field.object);
                related.push(json!({"location": location, "message": inert(&message)}));
            }
        }
        diagnostic["relatedInformation"] = related.into();
        diagnostic
    }
}

fn plain(range: Range, severity: u8, message: &str) -> Value {
    json!({"range": range, "severity": severity, "source": "seaworthy", "message": inert(message)})
}

/// For a fault that belongs to no file.
pub(super) fn show_error(message: &str) -> Notification {
    Notification::new("window/showMessage".into(), json!({"type": ERROR, "message": message}))
}
