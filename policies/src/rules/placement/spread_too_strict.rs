use super::constraint::Constraint;
use super::spread_key_unknown::is_unknown_key;
use crate::behavior::volumes::{Access, accesses};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "spread-too-strict",
    &[Warning, Note],
    include_str!("spread_too_strict.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let strict = |constraint: &Constraint<'_>| {
        constraint.spread.is_hard && constraint.spread.max_skew == Setting::Is(1)
    };
    for constraint in Constraint::all(workload).filter(strict).filter(Constraint::counts_own_pods) {
        let (spread, domain, replicas) =
            (constraint.spread, constraint.domain(), Replicas::of(scope, workload));
        // A single pod can never exceed the skew, and a DaemonSet's pods do not move between nodes.
        if replicas.highest() == Some(1)
            || workload.object.kind == Kind::DaemonSet
            || is_unknown_key(scope, spread)
        {
            continue;
        }
        if is_held_by_volumes(scope, workload, spread) {
            let message = format!(
                "with maxSkew 1 and DoNotSchedule, the pods of a lost {domain} stay Pending, but \
                 their volumes probably hold them to that {domain} anyway"
            );
            out.raise(Note, constraint.field("/whenUnsatisfiable"), message)
                .part(constraint.name())
                .help(format!(
                    "keep the constraint, unless the volumes can be used from another {domain}"
                ));
            continue;
        }
        let has_min_domains = spread.min_domains.or(1) != Some(1);
        let others = format!("once each other {domain} has a pod");
        let (severity, event, alternative) = if spread.honors_taints && !has_min_domains {
            (
                Note,
                format!(
                    "a {domain} with no room holds the minimum, and pods that would put others 2 \
                     ahead stay Pending"
                ),
                "raise maxSkew",
            )
        } else if spread.honors_taints {
            (
                Warning,
                format!(
                    "a lost {domain} that leaves fewer than minDomains sets the minimum to 0, so \
                     replacements stay Pending {others}"
                ),
                "remove minDomains",
            )
        } else {
            let emptied = if domain == "node" {
                "a drained node".to_owned()
            } else {
                format!("a lost or cordoned {domain}")
            };
            (
                Warning,
                format!(
                    "{emptied} still counts, with 0 pods, so replacements stay Pending {others}"
                ),
                "set nodeTaintsPolicy: Honor, or raise maxSkew",
            )
        };
        let example = match replicas.lowest {
            Some(lowest) if severity == Warning => example(lowest, domain).unwrap_or_default(),
            _ => String::new(),
        };
        let pointer = constraint.field("/whenUnsatisfiable");
        let edits = make_soft(workload, constraint);
        out.raise(severity, pointer, format!("with maxSkew 1 and DoNotSchedule, {event}{example}"))
            .part(constraint.name())
            .see(
                workload.object,
                constraint.field("/maxSkew"),
                format!("no {domain} may be 2 pods ahead of another"),
            )
            .help(format!("use ScheduleAnyway, or {alternative}"))
            .unsafe_fix(edits);
    }
}

/// Whether a pod could not leave its domain even with no constraint. A disk is usually in one zone,
/// but can move between the nodes there.
fn is_held_by_volumes<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, spread: &Spread) -> bool {
    let is_over_zones = ["zone", "region"].iter().any(|word| spread.topology_key.contains(word));
    accesses(scope, workload).into_iter().any(|access| match access {
        Access::NodeLocal => true,
        Access::Attached | Access::Unknown => is_over_zones,
        Access::Shared => false,
    })
}

/// The edits that turn the constraint into `ScheduleAnyway`, or none if that would be refused.
fn make_soft(workload: Of<'_, Workload>, constraint: Constraint<'_>) -> Vec<Edit> {
    let spread = constraint.spread;
    // The API server refuses two soft constraints on one key.
    let mut others = workload.pod.placement.spread.iter();
    if others.any(|other| !other.is_hard && other.topology_key == spread.topology_key) {
        return Vec::new();
    }
    let mut edits = vec![Edit::replace(constraint.field("/whenUnsatisfiable"), "ScheduleAnyway")];
    // It also refuses minDomains on a soft constraint.
    if !spread.min_domains.is_unset() {
        edits.push(Edit::remove(constraint.field("/minDomains")));
    }
    edits
}

/// A worked case for the message. When every domain has a pod, all the pods of the domain that is
/// emptied stay Pending.
fn example(replicas: u32, domain: &str) -> Option<String> {
    let domains = replicas.min(3);
    (domains >= 2).then(|| {
        format!(
            " ({replicas} replicas on {domains} {domain}s: {} Pending)",
            replicas.div_ceil(domains)
        )
    })
}
