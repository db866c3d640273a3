use super::constraint::domain_noun;
use crate::model::pod_labels::{coverage, meets};
use crate::rules::prelude::*;
use crate::wording::is_typo;

pub(super) const RULE: Definition = Definition::new(
    "affinity-selector-mismatch",
    &[Warning],
    include_str!("affinity_selector_mismatch.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let terms = &workload.spec.pod.placement.anti_affinity;
    // One pod has no sibling to avoid, and a DaemonSet's are apart already.
    if terms.is_empty()
        || workload.object.kind == Kind::DaemonSet
        || Replicas::of(scope, workload).highest() == Some(1)
    {
        return;
    }
    // Beside a term for its own pods, one for similar pods is meant for another workload.
    let counts_own =
        |term: &PodTerm| term.selector.as_ref().is_some_and(|it| coverage(it, workload).is_some());
    if terms.iter().any(counts_own) {
        return;
    }
    let required = terms.iter().filter(|term| term.weight.is_none()).count();
    for (at, term) in scope.until_stopped(terms.iter().enumerate()) {
        let is_for_own_namespace = term.namespace_selector.is_none()
            && term.namespaces.iter().all(|name| name == scope.namespace());
        let Some(selector) = term.selector.as_ref().filter(|_| is_for_own_namespace) else {
            continue;
        };
        let Some((wanted, instead)) = near_miss(selector, workload) else { continue };
        if !scope.workloads_of(scope.namespace(), selector).is_empty()
            || scope.has_unread_workload(selector)
        {
            continue;
        }
        let (place, softness) = match term.weight {
            None => (pointer![REQUIRED, at, "labelSelector"], ""),
            Some(_) => {
                (pointer![PREFERRED, at - required, "podAffinityTerm", "labelSelector"], " (soft)")
            }
        };
        let field =
            workload.pod_spec_pointer(pointer!["affinity", "podAntiAffinity"].concat(&place));
        let domain = domain_noun(&term.topology_key);
        let message = format!(
            "the term avoids pods with {wanted}, and these pods have {instead}, so it matches none \
             and they can all land in one {domain}"
        );
        let own = workload.selector.as_ref().cloned().unwrap_or(Selector::of(&workload.pod.labels));
        let mut help = format!("select the workload's own pods: {own}");
        if term.weight.is_none() {
            help += &format!("; each then needs a {domain} to itself");
        }
        out.raise(Warning, field, message)
            .part(format!("{}{softness}", term.topology_key))
            .see(workload.object, workload.pod_metadata_pointer("/labels"), "the pods' labels")
            .resting_on_others()
            .help(help);
    }
}

/// The one requirement that the workload's pods narrowly fail, and what they have in its place.
fn near_miss<'s>(
    selector: &'s Selector,
    workload: Of<'_, Workload>,
) -> Option<(&'s Requirement, String)> {
    let mut unmet = selector.0.iter().filter(|requirement| meets(requirement, workload).is_none());
    let (wanted, None) = (unmet.next()?, unmet.next()) else { return None };
    if wanted.operator != Operator::In || selector.has_placeholder() {
        return None;
    }
    let labels = &workload.pod.labels;
    let is_like = |actual: &str| wanted.values.iter().any(|value| are_alike(value, actual));
    let instead = match labels.get(&wanted.key) {
        Some(actual) if is_like(actual) && !is_placeholder(actual) => {
            format!("{}={actual}", wanted.key)
        }
        Some(_) => return None,
        None => match labels.iter().find(|(_, actual)| wanted.accepts(Some(actual))) {
            Some((key, actual)) => format!("{key}={actual}"),
            None if wanted.accepts(Some(workload.object.id().name())) => {
                format!("no {}", wanted.key)
            }
            None => return None,
        },
    };
    Some((wanted, instead))
}

/// Whether one is the other mistyped, or with a prefix or suffix such as a release's name.
fn are_alike(one: &str, other: &str) -> bool {
    let extends = |long: &str, short: &str| {
        long.strip_prefix(short).is_some_and(|rest| rest.starts_with('-'))
            || long.strip_suffix(short).is_some_and(|rest| rest.ends_with('-'))
    };
    is_typo(one, other) || extends(one, other) || extends(other, one)
}
