//! One line for each finding and each unchecked source, in the form that editors and `grep` read.

use std::io::{self, Write};

use seaworthy_policies::inert;

use super::Report;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for finding in &report.findings {
        let (location, rule) = (&finding.field.location, finding.rule.id());
        let line = format!("{location}: {}[{rule}] {}", finding.severity, finding.headline());
        writeln!(out, "{}", inert(&line))?;
    }
    for entry in report.gaps().not_errors() {
        let line = entry.placed(&format!("note[{}] {}", entry.reason.id(), entry.headline()));
        writeln!(out, "{}", inert(&line))?;
    }
    Ok(())
}
