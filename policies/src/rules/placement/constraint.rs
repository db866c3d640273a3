//! A topology spread constraint together with the workload that has it.

use crate::model::pod_labels::{coverage, marks_revision};
use crate::rules::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Constraint<'a> {
    pub(super) spread: &'a Spread,
    workload: Of<'a, Workload>,
    position: usize,
}

impl<'a> Constraint<'a> {
    pub(super) fn all(workload: Of<'a, Workload>) -> impl Iterator<Item = Self> {
        workload.spec.pod.placement.spread.iter().enumerate().map(move |(position, spread)| Self {
            spread,
            workload,
            position,
        })
    }

    pub(super) fn field(&self, rest: impl AsPointer) -> PointerBuf {
        let constraint = pointer!["topologySpreadConstraints", self.position];
        self.workload.pod_spec_pointer(constraint.concat(rest.as_pointer()))
    }

    /// The `part` of a finding on it. The key alone would not do, since a pod may have a hard and a
    /// soft constraint on one key.
    pub(super) fn name(&self) -> String {
        format!("{}{}", self.spread.topology_key, if self.spread.is_hard { "" } else { " (soft)" })
    }

    /// What people call one of its domains.
    pub(super) fn domain(&self) -> &'a str {
        domain_noun(&self.spread.topology_key)
    }

    /// The selector with the pod's own `matchLabelKeys` values added; `None` when it counts
    /// nothing.
    pub(super) fn selector(&self) -> Option<Selector> {
        let own =
            self.spread.match_label_keys.iter().filter_map(|key| {
                Some(Requirement::equals(key, self.workload.pod.labels.get(key)?))
            });
        let selector =
            Selector(self.spread.selector.as_ref()?.0.iter().cloned().chain(own).collect());
        (!selector.is_empty() || self.is_per_revision()).then_some(selector)
    }

    /// Whether it counts only pods of the pod's own revision, and so of its own workload.
    pub(super) fn is_per_revision(&self) -> bool {
        self.spread
            .match_label_keys
            .iter()
            .any(|key| marks_revision(key, self.workload.object.kind))
    }

    pub(super) fn counts_own_pods(&self) -> bool {
        self.selector().is_some_and(|selector| coverage(&selector, self.workload).is_some())
    }
}

pub(super) fn domain_noun(topology_key: &str) -> &'static str {
    match topology_key.rsplit('/').next() {
        Some("hostname") => "node",
        Some("zone") => "zone",
        Some("region") => "region",
        _ => "domain",
    }
}
