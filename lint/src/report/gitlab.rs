//! A GitLab Code Quality report.

use std::collections::HashMap;
use std::io::{self, Write};

use seaworthy_policies::{Severity, inert};
use serde_json::{Value, json};

use super::json::{Lazy, write_json};
use super::{Location, Remark, Report};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let gaps = report.gaps();
    let errors = gaps.named_errors();
    let errors = errors.iter().map(|error| {
        issue("input-error", &inert(&error.message), &error.to_string(), "blocker", &error.location)
    });
    let findings = report.findings.iter().zip(distinct_fingerprints(report));
    let findings = findings.map(|(finding, fingerprint)| {
        let severity = match finding.severity {
            Severity::Error => "critical",
            Severity::Warning => "major",
            Severity::Note => "info",
        };
        let description = format!("{}; {}", finding.headline(), finding.help);
        issue(
            finding.rule.id(),
            &inert(&description),
            &fingerprint,
            severity,
            &finding.field.location,
        )
    });
    let mut not_checked = Vec::new();
    for entry in gaps.not_errors() {
        // With no line in it, the fingerprint survives an edit further up the file.
        let (id, file) = (entry.reason.id(), entry.location.file().unwrap_or_default());
        let fingerprint = format!("{id}: {file}: {}", entry.headline());
        let description = entry.description();
        not_checked.push(issue(id, &inert(&description), &fingerprint, "info", &entry.location));
    }
    if let Some(Remark { location, message }) = report.no_workloads() {
        not_checked.push(issue("no-workloads", &message, "no-workloads", "info", &location));
    }
    write_json(&Lazy(errors.chain(findings).chain(not_checked)), out)
}

/// GitLab shows one issue for each fingerprint, and one object can stand in several environments.
fn distinct_fingerprints(report: &Report) -> Vec<String> {
    let mut seen = HashMap::new();
    let fingerprints = report.findings.iter().map(|finding| &finding.fingerprint);
    fingerprints
        .map(|fingerprint| match *seen.entry(fingerprint).and_modify(|n| *n += 1).or_insert(1) {
            1 => fingerprint.to_string(),
            copy => format!("{fingerprint}-{copy}"),
        })
        .collect()
}

fn issue(
    rule: &str,
    description: &str,
    fingerprint: &str,
    severity: &str,
    location: &Location,
) -> Value {
    json!({
        "description": description,
        "check_name": rule,
        "fingerprint": fingerprint,
        "severity": severity,
        // The format requires both. Line 1 stands for the whole file.
        "location": {
            "path": location.file.as_deref().unwrap_or("."),
            "lines": {"begin": location.line().unwrap_or(1)},
        },
    })
}
