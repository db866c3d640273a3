//! The counts that close a report.

use std::cmp::Reverse;
use std::io::{self, Write};

use seaworthy_policies::unstable::newest_ruleset;
use seaworthy_policies::{Severity, inert};
use serde::Serialize;

use super::{Listed, Reason, Report, counted};

/// Past this many, the environments with the fewest workloads share a line.
const MOST_ENVIRONMENTS: usize = 10;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    /// Files that gave objects, directly or through a renderer.
    pub(crate) files: usize,
    pub(crate) objects: usize,
    /// The objects with a pod template, counted once for each environment that gets them.
    pub(crate) workloads: usize,
    pub(crate) unchecked: usize,
    /// Custom resources whose fields were not checked, since no CRD for them is in view.
    #[serde(rename = "withoutDefinition")]
    pub(crate) without_definition: usize,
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
    /// Findings that the revision of `--since` had too.
    pub(crate) unchanged: usize,
    /// Its findings that are gone.
    pub(crate) mended: usize,
    #[serde(skip)]
    pub(crate) since: Option<String>,
    #[serde(skip)]
    pub(crate) hidden_notes: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct EnvironmentSummary {
    pub(crate) name: std::sync::Arc<str>,
    pub(crate) workloads: usize,
}

impl Report {
    pub(crate) fn write_summary(&self, listed: Listed, out: &mut dyn Write) -> io::Result<()> {
        const BOLD: anstyle::Style = anstyle::Style::new().bold();
        // The list may be long, so it comes first and the verdict is not scrolled away.
        self.gaps().write(listed, out)?;
        if !self.unchecked.is_empty() {
            writeln!(out)?;
        }
        writeln!(out, "{BOLD}{}{BOLD:#}", self.verdict())?;
        self.write_counts_by_rule(out)?;
        self.write_workloads(out)?;
        for line in self.closing_lines() {
            writeln!(out, "{}", inert(&line))?;
        }
        Ok(())
    }

    pub(super) fn closing_lines(&self) -> Vec<String> {
        let lines = [
            self.since(),
            self.not_yet_failing(),
            self.without_definition(),
            self.left_out(),
            self.not_shown(),
            self.fixes(),
        ];
        lines.into_iter().flatten().collect()
    }

    fn since(&self) -> Option<String> {
        let Summary { since, mended, unchanged, .. } = &self.summary;
        let (revision, new) = (since.as_ref()?, self.findings.len());
        Some(format!(
            "Since {revision}: {new} new or worse, {mended} mended, {unchanged} unchanged."
        ))
    }

    pub(super) fn verdict(&self) -> String {
        let Summary { files, objects, workloads, skipped, .. } = self.summary;
        let current = || self.findings.iter().filter(|finding| finding.once_opted_in.is_none());
        let of = |severity| current().filter(|finding| finding.severity == severity).count();
        let found = list(
            [
                (of(Severity::Error), "error"),
                (of(Severity::Warning), "warning"),
                (of(Severity::Note), "note"),
            ]
            .map(|(count, noun)| (count, counted(count, noun))),
        );
        let mut line = match (&found, objects) {
            (_, 0) => "No Kubernetes objects were checked".to_owned(),
            (Some(found), _) => format!("Found {found} in {}", counted(objects, "object")),
            (None, _) if !self.findings.is_empty() => {
                format!("Nothing fails yet in {}", counted(objects, "object"))
            }
            (None, _) if workloads == 0 => {
                format!("No workloads were checked, only {}", counted(objects, "other object"))
            }
            (None, _) if self.summary.since.is_some() => {
                format!("Nothing is worse in {}", counted(objects, "object"))
            }
            (None, _) => format!("No findings in {}", counted(objects, "object")),
        };
        if files > 0 {
            line += &format!(" from {}", counted(files, "file"));
        }
        if skipped > 0 {
            line += &format!("; skipped {}", counted(skipped, "other file"));
        }
        if !self.findings.is_empty() && objects > 0 && workloads == 0 {
            line += ". No workloads were checked";
        }
        let (errors, entries) = (self.errors.len(), self.gaps().not_errors());
        let expressions = entries.iter().filter(|it| it.reason == Reason::Expression).count();
        let unchecked = entries.len() - expressions;
        if let Some(missing) = list([
            (errors, counted(errors, "input error")),
            (unchecked, format!("{} not checked", counted(unchecked, "source"))),
            (expressions, format!("{} not evaluated", counted(expressions, "expression"))),
        ]) {
            line += &format!(". The check is incomplete: {missing}");
        }
        line + "."
    }

    fn write_workloads(&self, out: &mut dyn Write) -> io::Result<()> {
        let total = self.summary.workloads;
        if total == 0 && self.environments.is_empty() {
            return Ok(());
        }
        let checked = counted(total, "workload");
        let rows = self.environment_rows();
        match rows.as_slice() {
            [] => return writeln!(out, "Checked {checked}."),
            [(_, only)] if only == "." => {
                return writeln!(out, "Checked {checked} in this folder.");
            }
            [(_, only)] => return writeln!(out, "Checked {checked} in {}.", inert(only)),
            _ => writeln!(out, "Checked {checked}:")?,
        }
        let width = total.to_string().len();
        for (workloads, place) in rows {
            writeln!(out, "  {workloads:>width$} in {}", inert(&place))?;
        }
        Ok(())
    }

    /// Counts of workloads from the largest down, each with where they are.
    fn environment_rows(&self) -> Vec<(usize, String)> {
        if self.environments.is_empty() {
            return Vec::new();
        }
        let mut sorted: Vec<_> = self.environments.iter().collect();
        sorted.sort_by_key(|it| (Reverse(it.workloads), &it.name));
        let shown =
            if sorted.len() > MOST_ENVIRONMENTS { MOST_ENVIRONMENTS - 1 } else { sorted.len() };
        let (largest, rest) = sorted.split_at(shown);
        let mut rows: Vec<_> =
            largest.iter().map(|it| (it.workloads, it.name.to_string())).collect();
        if !rest.is_empty() {
            let mut place = counted(rest.len(), "other environment");
            let empty = rest.iter().filter(|it| it.workloads == 0).count();
            if empty > 0 {
                place += &format!(", {empty} of them with none");
            }
            place += " (--format json lists all)";
            rows.push((rest.iter().map(|it| it.workloads).sum(), place));
        }
        let in_environments: usize = rows.iter().map(|(workloads, _)| workloads).sum();
        if self.summary.workloads > in_environments {
            rows.push((self.summary.workloads - in_environments, "plain files".to_owned()));
        }
        rows
    }

    fn not_yet_failing(&self) -> Option<String> {
        let of =
            |severity| self.findings.iter().filter(|it| it.once_opted_in == Some(severity)).count();
        let counts = [(of(Severity::Error), "error"), (of(Severity::Warning), "warning")];
        let found = list(counts.map(|(count, noun)| (count, counted(count, noun))))?;
        let set = newest_ruleset();
        Some(format!(
            "Not yet failing: {found} of rule set {set}. To opt in, pass --ruleset {set} or put \
             `ruleset: {set}` in seaworthy.yaml."
        ))
    }

    fn without_definition(&self) -> Option<String> {
        let count = self.summary.without_definition;
        let resources = counted(count, "custom resource");
        (count > 0).then(|| format!("Passed over: the fields of {resources} with no CRD in view."))
    }

    fn left_out(&self) -> Option<String> {
        let count = self.summary.left_out;
        let kinds = "test data, vendored code, unlisted patches, chart data, templates";
        (count > 0)
            .then(|| format!("Left out: {} that nobody deploys ({kinds}).", counted(count, "file")))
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
