//! The findings of an earlier revision, which today's must be worse than.

use std::collections::{HashMap, HashSet};

use seaworthy_policies::unstable::severity_once_opted_in;
use seaworthy_policies::{Finding, Object, ObjectId, Severity};

use crate::inputs::Inputs;

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
enum Subject {
    /// The tag of an object of the earlier revision.
    Rendered(u64),
    /// A node, which no revision renders.
    Other(ObjectId),
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(super) struct Key {
    subject: Subject,
    rule: &'static str,
    part: String,
}

#[derive(Debug)]
pub(super) struct EarlierFinding {
    key: Key,
    severity: Severity,
    /// Set if it would have been shown. Environments that share a finding share this.
    shown_as: Option<String>,
}

impl EarlierFinding {
    pub(super) fn new(inputs: &Inputs, finding: &Finding<'_>, is_shown: bool) -> Self {
        let key = key(finding, inputs.settings_of(finding.object).map(|_| finding.object));
        Self { key, severity: weight(finding), shown_as: is_shown.then(|| finding.fingerprint()) }
    }
}

fn key(finding: &Finding<'_>, rendered: Option<&Object>) -> Key {
    let subject = match rendered {
        Some(object) => Subject::Rendered(object.tag()),
        None => Subject::Other(finding.object.id().clone()),
    };
    Key { subject, rule: finding.rule.id(), part: finding.part.clone() }
}

/// Opting into a rule set makes nothing worse.
fn weight(finding: &Finding<'_>) -> Severity {
    severity_once_opted_in(finding).unwrap_or(finding.severity)
}

#[derive(Debug, Default)]
pub(crate) struct EarlierFindings(HashMap<Key, EarlierFinding>);

impl EarlierFindings {
    pub(super) fn new(mut findings: Vec<EarlierFinding>) -> Self {
        // Of several with one key, the last stays.
        findings.sort_by_key(|finding| finding.severity);
        Self(findings.into_iter().map(|finding| (finding.key.clone(), finding)).collect())
    }

    /// Whether it was there already, and no less severe. Adds its key to `remaining` if it was there
    /// at all.
    pub(super) fn had(
        &self,
        inputs: &Inputs,
        finding: &Finding<'_>,
        remaining: &mut Vec<Key>,
    ) -> bool {
        let mut key = key(finding, inputs.earlier_object(finding.object));
        if !self.0.contains_key(&key) {
            key.part = renamed_part(inputs, finding);
        }
        let Some(earlier) = self.0.get(&key) else { return false };
        remaining.push(key);
        earlier.severity >= weight(finding)
    }

    /// How many of those that were shown are gone.
    pub(super) fn count_mended(&self, remaining: &[Key]) -> usize {
        let remaining: HashSet<_> = remaining.iter().collect();
        let gone = self.0.values().filter(|finding| !remaining.contains(&finding.key));
        gone.filter_map(|finding| finding.shown_as.as_ref()).collect::<HashSet<_>>().len()
    }
}

/// A part can name the objects that a finding involves, or a container that is named after one.
fn renamed_part(inputs: &Inputs, finding: &Finding<'_>) -> String {
    let involved = finding.related.iter().map(|related| related.object).chain([finding.object]);
    let renames: HashMap<_, _> = involved
        .filter_map(|it| Some((it.id().name(), inputs.earlier_object(it)?.id().name())))
        .collect();
    let pieces = finding.part.split('/').map(|piece| renames.get(piece).copied().unwrap_or(piece));
    pieces.collect::<Vec<_>>().join("/")
}
