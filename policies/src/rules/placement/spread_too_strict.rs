use super::constraint::Constraint;
use super::spread_key_unknown::is_unknown_key;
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
        // A lone pod always finds a domain at the minimum, and a DaemonSet's pods have one node each.
        if replicas.highest() == Some(1)
            || workload.object.kind == Kind::DaemonSet
            || is_unknown_key(scope, spread)
        {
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
        let example = replicas
            .lowest
            .filter(|_| severity == Warning)
            .and_then(|lowest| example(lowest, domain))
            .unwrap_or_default();
        let pointer = constraint.field("/whenUnsatisfiable");
        let has_soft_twin = Constraint::all(workload)
            .any(|other| !other.spread.is_hard && other.spread.topology_key == spread.topology_key);
        // The API server refuses minDomains on a soft constraint, and two soft ones on one key.
        let drop_min_domains =
            (!spread.min_domains.is_unset()).then(|| Edit::remove(constraint.field("/minDomains")));
        let edits = [Edit::replace(&pointer, "ScheduleAnyway")]
            .into_iter()
            .chain(drop_min_domains)
            .filter(|_| !has_soft_twin);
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

/// With a pod in every domain, all that the emptied one held go Pending.
fn example(replicas: u32, domain: &str) -> Option<String> {
    let domains = replicas.min(3);
    (domains >= 2).then(|| {
        format!(
            " ({replicas} replicas on {domains} {domain}s: {} Pending)",
            replicas.div_ceil(domains)
        )
    })
}
