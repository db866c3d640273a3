//! One line for each finding, in the form that editors and `grep` read.

use std::io::{self, Write};

use seaworthy_policies::inert;

use super::Report;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    report.findings.iter().try_for_each(|entry| {
        let (place, rule) = (&entry.field.place, entry.rule.id());
        let line = format!("{place}: {}[{rule}] {}", entry.severity, entry.headline());
        writeln!(out, "{}", inert(&line))
    })
}
