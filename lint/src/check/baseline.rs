//! The findings that a team has accepted for now, known by identity and never by file or line.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use seaworthy_policies::{Finding, Rule, Severity};
use serde::{Deserialize, Serialize};

use crate::atomic_file;
use crate::files::Files;
use crate::options::Options;
use crate::report::Remark;

/// Only the fingerprint and the severity are matched. The rest is for whoever reviews the file.
#[derive(Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub(crate) struct Record {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    namespace: String,
    kind: String,
    name: String,
    rule: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    part: String,
    severity: Severity,
    fingerprint: String,
}

impl Record {
    pub(super) fn of(finding: &Finding<'_>) -> Self {
        let id = finding.object.id();
        Self {
            namespace: id.namespace().to_owned(),
            kind: id.kind().to_owned(),
            name: id.name().to_owned(),
            rule: finding.rule.id().to_owned(),
            part: finding.part.clone(),
            severity: finding.severity,
            fingerprint: finding.fingerprint(),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    #[serde(default)]
    findings: Vec<Record>,
}

#[derive(Debug)]
pub(crate) struct Baseline {
    name: Arc<str>,
    records: Vec<Record>,
    by_fingerprint: HashMap<String, usize>,
}

impl Baseline {
    pub(crate) fn read(files: &Files, path: &Path) -> anyhow::Result<Self> {
        let name: Arc<str> = path.to_string_lossy().into();
        let Stored { version, findings: mut records } = files.read_typed(path)?;
        anyhow::ensure!(version == 1, "{name}: this release reads version 1, not {version}");
        sort_and_dedup(&mut records);
        let by_fingerprint =
            records.iter().map(|record| record.fingerprint.clone()).zip(0..).collect();
        Ok(Self { name, records, by_fingerprint })
    }

    /// The number of the finding's record, and the severity at which it was accepted.
    pub(super) fn find(&self, finding: &Finding<'_>) -> Option<(usize, Severity)> {
        let number = *self.by_fingerprint.get(&finding.fingerprint())?;
        Some((number, self.records[number].severity))
    }

    /// A notice for each record whose number is not in `matched`.
    pub(super) fn stale(&self, options: &Options, matched: &[usize]) -> Vec<Remark> {
        // Such a run looks at a few files, and so cannot tell what is gone.
        if !options.with.is_empty() {
            return Vec::new();
        }
        let matched: HashSet<_> = matched.iter().collect();
        let mut notices = Vec::new();
        for (number, record) in self.records.iter().enumerate() {
            let Record { namespace, kind, name, rule, part, .. } = record;
            let did_not_run = Rule::named(rule).is_ok_and(|rule| !options.runs(rule));
            if matched.contains(&number) || did_not_run {
                continue;
            }
            let slash = if namespace.is_empty() { "" } else { "/" };
            let part = if part.is_empty() { String::new() } else { format!(" ({part})") };
            let message = format!(
                "stale entry: {rule} is no longer found on {kind} {namespace}{slash}{name}{part}"
            );
            notices.push(Remark::about(self.name.clone(), message));
        }
        notices
    }
}

/// Sorts, and keeps for each identity its highest severity.
fn sort_and_dedup(records: &mut Vec<Record>) {
    records.sort_by(|a, b| b.cmp(a));
    records.dedup_by(|a, b| a.fingerprint == b.fingerprint);
    records.reverse();
}

/// Writes JSON, which is YAML too, with a line for each record so that it diffs well. Returns their count.
pub(crate) fn write(path: &Path, records: &mut Vec<Record>) -> anyhow::Result<usize> {
    sort_and_dedup(records);
    let lines =
        records.iter().map(|record| Ok(format!("\n    {}", serde_json::to_string(record)?)));
    let lines = lines.collect::<serde_json::Result<Vec<_>>>()?.join(",");
    let text = format!("{{\n  \"version\": 1,\n  \"findings\": [{lines}\n  ]\n}}\n");
    atomic_file::write(path, text.as_bytes())
        .with_context(|| format!("{}: cannot write", path.display()))?;
    Ok(records.len())
}
