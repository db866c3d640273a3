use crate::behavior::autoscaling::{Overlap, overlaps};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "autoscaler-overlap",
    &[Error],
    include_str!("autoscaler_overlap.md"),
    Check::Autoscaler(check),
);

fn check<'a>(scope: &Scope<'a>, autoscaler: Of<'a, Autoscaler>, out: &mut Findings<'a>) {
    // Where each reaches the other's pods, only the later by name reports it.
    let is_own_to_report = |overlap: &&Overlap<'a>| {
        overlap.other.object.id() < autoscaler.object.id()
            || (overlap.through.is_some() && !reaches(scope, overlap.other, autoscaler))
    };
    let all = overlaps(scope, autoscaler);
    let Some(&Overlap { other, through }) = all.iter().find(is_own_to_report) else { return };
    let target = format!("{} {}", autoscaler.target.kind, autoscaler.target.name);
    let (cause, help) = match through {
        Some(workload) => (
            format!(
                "the selector of {target} also matches the pods of {workload}, which {other} scales"
            ),
            format!(
                "change the labels of {workload} so that only its own selector matches; a selector is immutable"
            ),
        ),
        None if [autoscaler, other].iter().any(|it| it.object.kind == Kind::ScaledObject) => (
            format!("{other} scales {target} too, and KEDA makes an HPA of its own"),
            "keep one ScaledObject, with a trigger for each metric, and delete the other"
                .to_owned(),
        ),
        None => (
            format!("{other} scales {target} too"),
            "list all the metrics in one autoscaler, and delete the other".to_owned(),
        ),
    };
    let message = format!("{cause}, so both stop with AmbiguousSelector and nothing is scaled");
    let finding = out.raise(Error, "/spec/scaleTargetRef", message).help(help);
    finding.because(other.object, "/spec/scaleTargetRef", "reaches the same pods");
    if let Some(workload) = through {
        finding.because(
            workload.object,
            workload.pod_metadata_pointer("/labels"),
            "match both selectors",
        );
    }
}

fn reaches<'a>(scope: &Scope<'a>, one: Of<'a, Autoscaler>, other: Of<'a, Autoscaler>) -> bool {
    overlaps(scope, one).iter().any(|it| it.other.object.id().is_same(other.object.id()))
}
