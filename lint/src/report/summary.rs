//! The counts that close a report.

use std::io::{self, Write};

use seaworthy_policies::Severity;
use serde::Serialize;

use super::{Report, counted};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    /// Files that gave objects, directly or through a renderer.
    pub(crate) files: usize,
    pub(crate) objects: usize,
    /// The objects with a pod template, counted once for each environment that gets them.
    pub(crate) workloads: usize,
    pub(crate) unchecked: usize,
    /// Files that a walk passed over because nobody deploys them.
    #[serde(rename = "leftOut")]
    pub(crate) left_out: usize,
    /// Files that hold no manifest.
    pub(crate) skipped: usize,
    /// Findings silenced by a comment or an annotation.
    pub(crate) suppressed: usize,
    /// Findings that the baseline already holds.
    pub(crate) baselined: usize,
    /// Findings below `--min-severity`.
    pub(crate) hidden: usize,
    pub(crate) fixed: usize,
    #[serde(skip)]
    pub(crate) hidden_notes: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct EnvironmentSummary {
    pub(crate) name: std::sync::Arc<str>,
    pub(crate) workloads: usize,
}

impl Report {
    pub(crate) fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        const BOLD: anstyle::Style = anstyle::Style::new().bold();
        writeln!(out, "{BOLD}{}{BOLD:#}", self.verdict())?;
        for line in [self.not_shown(), self.fixes()].into_iter().flatten() {
            writeln!(out, "{line}")?;
        }
        Ok(())
    }

    fn verdict(&self) -> String {
        let Summary { files, objects, skipped, .. } = self.summary;
        let of =
            |severity| self.findings.iter().filter(|finding| finding.severity == severity).count();
        let found = list(
            [
                (of(Severity::Error), "error"),
                (of(Severity::Warning), "warning"),
                (of(Severity::Note), "note"),
            ]
            .map(|(count, noun)| (count, counted(count, noun))),
        );
        let mut line = match (found, objects) {
            (_, 0) => "No Kubernetes objects were checked".to_owned(),
            (Some(found), _) => format!("Found {found} in {}", counted(objects, "object")),
            (None, _) => format!("No findings in {}", counted(objects, "object")),
        };
        if files > 0 {
            line += &format!(" from {}", counted(files, "file"));
        }
        if skipped > 0 {
            line += &format!("; skipped {}", counted(skipped, "other file"));
        }
        if !self.errors.is_empty() {
            line += &format!(
                ". The check is incomplete: {}",
                counted(self.errors.len(), "input error")
            );
        }
        line + "."
    }

    fn not_shown(&self) -> Option<String> {
        let Summary { hidden, hidden_notes: notes, suppressed, baselined, .. } = self.summary;
        let warnings = hidden - notes;
        let parts = list([
            (warnings, format!("{} (--min-severity warning)", counted(warnings, "warning"))),
            (notes, format!("{} (--min-severity note)", counted(notes, "note"))),
            (suppressed, format!("{suppressed} suppressed")),
            (baselined, format!("{baselined} in the baseline")),
        ])?;
        Some(format!("Not shown: {parts}."))
    }

    fn fixes(&self) -> Option<String> {
        let fixable = self.findings.iter().filter(|finding| finding.is_fixable);
        let fixes = fixable.filter_map(|finding| finding.fix.as_ref());
        let safe = fixes.clone().filter(|fix| fix.safe).count();
        let other = fixes.count() - safe;
        let fixed = self.summary.fixed;
        let parts = list([
            (fixed, format!("{fixed} applied")),
            (safe, format!("{safe} available with --fix")),
            (other, format!("{other} available with --fix --unsafe-fixes")),
        ])?;
        Some(format!("Fixes: {parts}."))
    }
}

/// Joins the phrases whose count is not zero.
fn list(parts: impl IntoIterator<Item = (usize, String)>) -> Option<String> {
    let phrases = parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, phrase)| phrase);
    phrases.reduce(|list, phrase| format!("{list}, {phrase}"))
}
