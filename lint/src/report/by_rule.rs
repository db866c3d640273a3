//! The findings in groups of one rule and severity.

use std::cmp::Reverse;
use std::io::{self, Write};

use seaworthy_policies::{Severity, inert};

use super::{Diagnostic, Report};

/// Of each rule's errors, the summary repeats this many places.
const MOST_PLACES: usize = 3;

impl Report {
    /// The worst come first, and among those the rarest, since many of one kind would bury them.
    pub(super) fn by_rule(&self) -> Vec<Vec<&Diagnostic>> {
        let key = |finding: &Diagnostic| (finding.rank(), finding.rule.id());
        let mut findings: Vec<_> = self.findings().collect();
        findings.sort_by_key(|finding| key(finding));
        let mut groups: Vec<_> =
            findings.chunk_by(|a, b| key(a) == key(b)).map(Vec::from).collect();
        groups.sort_by_key(|group| (group[0].rank(), group.len()));
        groups
    }

    pub(super) fn write_counts_by_rule(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.findings.len() < 2 {
            return Ok(());
        }
        let mut groups = self.by_rule();
        groups.sort_by_key(|group| (group[0].rank(), Reverse(group.len())));
        let width = self.findings.len().to_string().len();
        for group in groups {
            let (count, first) = (group.len(), group[0]);
            let severity = first.once_opted_in.unwrap_or(first.severity).to_string();
            let mut line = format!("  {count:>width$} {severity:<7} {}", first.rule.id());
            if first.once_opted_in.is_some() {
                line += " (not yet failing)";
            } else if first.severity == Severity::Error {
                // The screen may have scrolled past them.
                let places = group.iter().take(MOST_PLACES).map(|it| it.field.location.to_string());
                line += &format!(" at {}", places.collect::<Vec<_>>().join(", "));
                if count > MOST_PLACES {
                    line += &format!(" and {} more", count - MOST_PLACES);
                }
            }
            writeln!(out, "{}", inert(&line))?;
        }
        Ok(())
    }
}
