//! The stored form of a baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use seaworthy_policies::{Finding, Severity};
use serde::{Deserialize, Serialize};

use crate::atomic_file;
use crate::files::Files;

/// A finding is matched by its fingerprint, severity and environment. The names of its object and
/// rule are for whoever reviews the file.
#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) namespace: String,
    pub(super) kind: String,
    pub(super) name: String,
    pub(super) rule: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) part: String,
    pub(super) severity: Severity,
    pub(super) fingerprint: String,
    /// With none, it covers every environment.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) environments: BTreeSet<Arc<str>>,
    /// The environments that had the object without the finding. It is new if it appears in one of
    /// them, even if a listed one has gone in the meantime.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) clean_in: BTreeSet<Arc<str>>,
}

/// The namespace, kind and name of an object.
pub(super) type ObjectKey<'a> = [&'a str; 3];

impl Record {
    pub(super) fn of(finding: &Finding<'_>, environment: Option<Arc<str>>) -> Self {
        let id = finding.object.id();
        Self {
            namespace: id.namespace().to_owned(),
            kind: id.kind().to_owned(),
            name: id.name().to_owned(),
            rule: finding.rule.id().to_owned(),
            part: finding.part.clone(),
            severity: finding.severity,
            fingerprint: finding.fingerprint(),
            environments: environment.into_iter().collect(),
            clean_in: BTreeSet::new(),
        }
    }

    pub(super) fn object(&self) -> ObjectKey<'_> {
        [&self.namespace, &self.kind, &self.name]
    }
}

/// Leaves one record for each fingerprint and severity, in order. Each environment is listed at its
/// highest severity. `holders` gives the environments that have a record's object.
pub(super) fn merge(
    found: Vec<Record>,
    holders: impl Fn(&Record) -> BTreeSet<Arc<str>>,
) -> Vec<Record> {
    let mut by_fingerprint: BTreeMap<String, Vec<Record>> = BTreeMap::new();
    for record in found {
        by_fingerprint.entry(record.fingerprint.clone()).or_default().push(record);
    }
    let mut merged: Vec<Record> = Vec::new();
    for mut records in by_fingerprint.into_values() {
        // Within a severity, a record for every environment comes first and makes the rest needless.
        records.sort_by(|a, b| b.severity.cmp(&a.severity).then_with(|| a.cmp(b)));
        let first = merged.len();
        let mut listed = BTreeSet::new();
        for mut record in records {
            if record.environments.is_empty() {
                merged.push(record);
                break;
            }
            record.environments.retain(|environment| listed.insert(environment.clone()));
            match merged[first..].last_mut() {
                Some(last) if last.severity == record.severity => {
                    last.environments.extend(record.environments);
                }
                _ if record.environments.is_empty() => {}
                _ => merged.push(record),
            }
        }
        if !listed.is_empty() {
            merged[first].clean_in = &holders(&merged[first]) - &listed;
        }
    }
    merged.sort();
    merged
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    #[serde(default)]
    findings: Vec<Record>,
}

pub(super) fn read(files: &Files, path: &Path) -> anyhow::Result<Vec<Record>> {
    let Stored { version, findings } = files.read_typed(path)?;
    let name = path.display();
    anyhow::ensure!(version == 1, "{name}: this release reads version 1, not {version}");
    Ok(findings)
}

/// Writes JSON, which is YAML too, with a line for each record so that it diffs well.
pub(crate) fn write(path: &Path, records: &[Record]) -> anyhow::Result<()> {
    let lines =
        records.iter().map(|record| Ok(format!("\n    {}", crate::report::json_line(record)?)));
    let lines = lines.collect::<serde_json::Result<Vec<_>>>()?.join(",");
    let text = format!("{{\n  \"version\": 1,\n  \"findings\": [{lines}\n  ]\n}}\n");
    atomic_file::write(path, text.as_bytes())
        .with_context(|| format!("{}: cannot write", path.display()))
}
