//! One namespace's findings, in the shape that PolicyReport and OpenReports share.

use std::collections::BTreeMap;

use seaworthy_policies::{Finding, Severity};
use serde::{Deserialize, Serialize};

use crate::text::one_line;

/// With the limit on each text, a report stays under etcd's 1.5 MiB even if all must be escaped.
const MOST_RESULTS: usize = 500;
const LONGEST_TEXT: usize = 400;

pub(super) type Counts = BTreeMap<(&'static str, Severity), i64>;

#[derive(Default)]
pub(super) struct ReportBuilder {
    pub(super) counts: Counts,
    summary: ReportSummary,
    results: BTreeMap<Severity, Vec<ReportResult>>,
}

#[derive(Default, Deserialize, Hash, PartialEq, Serialize)]
#[serde(default)]
pub(super) struct PolicyReport {
    /// Counts every finding, listed or not.
    summary: ReportSummary,
    results: Vec<ReportResult>,
}

#[derive(Default, Deserialize, Hash, PartialEq, Serialize)]
#[serde(default)]
struct ReportSummary {
    fail: u32,
    warn: u32,
    skip: u32,
    error: u32,
}

#[derive(Default, Deserialize, Hash, PartialEq, Serialize)]
#[serde(default)]
struct ReportResult {
    source: String,
    policy: String,
    category: String,
    result: String,
    severity: String,
    message: String,
    resources: Vec<ObjectReference>,
    properties: Properties,
}

#[derive(Default, Deserialize, Hash, PartialEq, Serialize)]
#[serde(default, rename_all = "camelCase")]
struct ObjectReference {
    api_version: String,
    kind: String,
    namespace: String,
    name: String,
}

#[derive(Default, Deserialize, Hash, PartialEq, Serialize)]
#[serde(default)]
struct Properties {
    pointer: String,
    help: String,
    fingerprint: String,
}

impl ReportBuilder {
    pub(super) fn add(&mut self, finding: &Finding<'_>, ignored: bool) {
        if ignored {
            self.summary.skip += 1;
            return;
        }
        match finding.severity {
            Severity::Error => self.summary.fail += 1,
            Severity::Warning | Severity::Note => self.summary.warn += 1,
        }
        *self.counts.entry((finding.rule.id(), finding.severity)).or_default() += 1;
        let results = self.results.entry(finding.severity).or_default();
        if results.len() < MOST_RESULTS {
            results.push(ReportResult::of(finding));
        }
    }

    pub(super) fn add_unchecked(&mut self) {
        self.summary.error += 1;
    }

    /// The worst first. `None` when there is nothing to report.
    pub(super) fn into_report(self) -> Option<PolicyReport> {
        let results = self.results.into_values().rev().flatten().take(MOST_RESULTS).collect();
        (self.summary != ReportSummary::default())
            .then_some(PolicyReport { summary: self.summary, results })
    }
}

impl ReportResult {
    fn of(finding: &Finding<'_>) -> Self {
        let (result, severity) = match finding.severity {
            Severity::Error => ("fail", "high"),
            Severity::Warning => ("warn", "medium"),
            Severity::Note => ("warn", "info"),
        };
        let id = finding.object.id();
        Self {
            source: "seaworthy".to_owned(),
            policy: finding.rule.id().to_owned(),
            category: finding.rule.family().to_owned(),
            result: result.to_owned(),
            severity: severity.to_owned(),
            message: one_line(finding.message.clone(), LONGEST_TEXT),
            resources: vec![ObjectReference {
                api_version: id.api_version().to_owned(),
                kind: id.kind().to_owned(),
                namespace: id.namespace().to_owned(),
                name: id.name().to_owned(),
            }],
            properties: Properties {
                pointer: one_line(finding.pointer.clone(), LONGEST_TEXT),
                help: one_line(finding.help.clone(), LONGEST_TEXT),
                fingerprint: finding.fingerprint(),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use seaworthy_document::Document;
    use seaworthy_policies::{Config, Context, Index, Object};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_report_is_bounded_keeps_the_worst_and_counts_everything() {
        let budget = Document::from_json(&json!({
            "apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
            "metadata": {"namespace": "n".repeat(63), "name": "b".repeat(253)},
            "spec": {"maxUnavailable": 0, "selector": {}},
        }));
        let (config, index) = (Config::default(), Index::default());
        let budget = Object::read(budget.root(), &config).object.unwrap();
        let mut findings = Context::new(&index, &config).check(&budget);
        findings.retain(|finding| finding.severity == Severity::Error);
        let mut note = findings[0].clone();
        (note.severity, note.message, note.help) =
            (Severity::Note, "\"".repeat(9999), "\"".repeat(9999));

        let mut report = ReportBuilder::default();
        for _ in 0..3000 {
            report.add(&note, false);
        }
        report.add(&findings[0], false);
        report.add(&findings[0], true);
        let report = json!(report.into_report().unwrap());
        assert_eq!(report["summary"], json!({"fail": 1, "warn": 3000, "skip": 1, "error": 0}));
        assert_eq!(report["results"].as_array().unwrap().len(), 500);
        assert_eq!(report["results"][0]["result"], "fail");
        assert!(report.to_string().len() < 1536 * 1024);
        assert!(ReportBuilder::default().into_report().is_none());
    }
}
