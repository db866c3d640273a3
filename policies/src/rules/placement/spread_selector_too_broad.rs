use super::constraint::Constraint;
use crate::behavior::image::Image;
use crate::behavior::replicas::is_long_running;
use crate::model::pod_labels::Coverage;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "spread-selector-too-broad",
    &[Warning, Note],
    include_str!("spread_selector_too_broad.md"),
    Check::Pods(check),
)
.needing(&[Kind::Deployment]);

/// How many matching workloads are looked at. A message names only a few, and thousands of
/// workloads may share a label.
const MOST_EXAMINED: usize = 32;

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for constraint in
        Constraint::all(workload).filter(|it| it.counts_own_pods() && !it.is_per_revision())
    {
        let Some(selector) = constraint.selector() else { continue };
        // A single pod has nothing to be spread from.
        if Replicas::of(scope, workload).highest() == Some(1) {
            return;
        }
        let is_unrelated = |other: &Of<'a, Workload>| {
            !other.object.id().is_same(workload.object.id())
                && is_long_running(*other)
                && !scope.is_derived(other.object)
                && runs_pods(scope, *other)
                && scope.is_meant_for(other.object, workload.object)
                && !is_one_pool(*other, workload, constraint.spread)
        };
        let matches = scope
            .matching(scope.namespace(), &selector)
            .filter(|(_, coverage)| *coverage == Coverage::All);
        let mut others: Vec<_> =
            matches.take(MOST_EXAMINED).map(|(other, _)| other).filter(is_unrelated).collect();
        if others.is_empty() {
            continue;
        }
        others.sort_by_key(|other| other.object.id());
        let message = format!(
            "{selector} also counts the pods of {}, so the total can be even while this \
             workload's pods share one {}",
            list(&others),
            constraint.domain(),
        );
        // Files in unrelated folders that name no namespace are often separate examples.
        let is_sure = |other: &Of<'a, Workload>| {
            let (one, other) = (workload.object, other.object);
            !(one.namespace_assumed && other.namespace_assumed)
                || scope.is_applied_with(one, other)
                || scope.is_applied_with(other, one)
        };
        let severity = if others.iter().any(is_sure) { Warning } else { Note };
        let finding = out.raise(severity, constraint.field("/labelSelector"), message);
        finding
            .part(constraint.name())
            .help("add a label that only this workload's pods have to the selector");
        for other in others.iter().take(3) {
            finding.because(other.object, other.pod_metadata_pointer("/labels"), "counted too");
        }
    }
}

/// Workloads that run one program under one constraint, like a canary and its stable set, are
/// spread together on purpose.
fn is_one_pool(other: Of<'_, Workload>, workload: Of<'_, Workload>, spread: &Spread) -> bool {
    let is_same = |theirs: &Spread| {
        theirs.topology_key == spread.topology_key && theirs.selector == spread.selector
    };
    other.pod.placement.spread.iter().any(is_same)
        && programs(&other.pod).eq(programs(&workload.pod))
}

fn programs(pod: &Pod) -> impl Iterator<Item = (&str, &[CompactString])> {
    pod.long_running().map(|container| (Image::parse(&container.image).path, &*container.command))
}
