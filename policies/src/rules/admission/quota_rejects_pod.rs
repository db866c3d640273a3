use super::limit_range_breach;
use crate::behavior::admission::has_been_admitted;
use crate::behavior::limit_range::breaches;
use crate::behavior::quota::{Charge, Counted, charges, holds_quota, times};
use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "quota-rejects-pod",
    &[Error, Warning],
    include_str!("quota_rejects_pod.md"),
    Check::Pods(check),
)
.mostly_needing(&[Kind::ResourceQuota, Kind::LimitRange]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    // A LimitRange that is out of sight may give the pods any amount that they lack.
    let knows_amounts = Defaults::are_known(scope)
        && !workload.pod.containers.iter().any(|container| container.has_misspelt_resources);
    if has_been_admitted(workload.object) || workload.is_patch() || !knows_amounts {
        return;
    }
    let defaults = Defaults::of(scope, scope.namespace());
    for range in scope.all::<LimitRange>(Kind::LimitRange, scope.namespace()) {
        if scope.governs(range.object, workload.object) {
            for breach in breaches(range, workload, &defaults) {
                limit_range_breach::report(workload, range.object, &breach, out);
            }
        }
    }
    for charge in charges(scope, workload) {
        let unset = charge.unset_in(workload, &defaults);
        if unset.is_empty() {
            check_room(scope, workload, charge, out);
        } else {
            report_unset(workload, charge, &unset, out);
        }
    }
}

fn report_unset<'a>(
    workload: Of<'a, Workload>,
    charge: Charge<'a>,
    containers: &[&Container],
    out: &mut Findings<'a>,
) {
    let (key, resource) = match charge.counted {
        Counted::Requests(resource) => ("requests", resource),
        Counted::Limits(resource) => ("limits", resource),
        _ => return,
    };
    let field = workload.container_pointer(containers[0], pointer!["resources", key, resource]);
    let verb = if containers.len() == 1 { "sets" } else { "set" };
    let message = format!(
        "{} {verb} no {key}.{resource}, which {} counts, so every pod is refused",
        list(containers),
        charge.quota
    );
    out.raise(Error, field, message)
        .part(format!("{}/{}/unset", charge.quota.object.id().name(), charge.name))
        .because(charge.quota.object, charge.pointer(), "makes every container set it")
        .help(format!("set resources.{key}.{resource}, or add a LimitRange that gives a default"));
}

fn check_room<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    charge: Charge<'a>,
    out: &mut Findings<'a>,
) {
    let Some((hard, per_pod)) = charge.hard.zip(charge.per_pod) else { return };
    if per_pod == Quantity::ZERO {
        return;
    }
    // A Job's pods can take turns, and a DaemonSet's count is not known.
    let counts = Replicas::of(scope, workload);
    let lowest = counts.lowest.filter(|_| is_long_running(workload));
    let replicas = lowest.unwrap_or(1);
    let own = times(per_pod, replicas);
    let (quota, name, show) = (charge.quota, charge.name, |it| charge.counted.display(it));
    let sum = |pods: u32| match (pods, charge.counted) {
        (_, Counted::Pods) => count(pods, "pod"),
        (1, _) => format!("{} of {name}", show(per_pod)),
        _ => format!("{pods} × {} = {} of {name}", show(per_pod), show(times(per_pod, pods))),
    };
    let allows = format!("{quota} allows {}", show(hard));

    let usage = (lowest.is_some() && holds_quota(scope, workload)).then(|| charge.usage(scope));
    let total = usage.as_ref().map_or(own, |usage| usage.total.max(own));
    let with_others = |needed: Quantity| match total == own {
        true => String::new(),
        false => format!(", or {} with the namespace's other workloads", show(needed)),
    };
    let (severity, message, needed, case) = if own > hard {
        let fitting = hard.millis().max(0) / per_pod.millis().max(1);
        let outcome = match fitting {
            0 => "every pod is refused".to_owned(),
            _ => format!("at most {fitting} can be created"),
        };
        (Error, format!("it needs {}, and {allows}, so {outcome}", sum(replicas)), total, "")
    } else if total > hard {
        // Any of the workloads may be the one that goes short, and one finding is enough.
        let is_largest = usage.is_some_and(|it| it.largest.as_ref() == Some(workload.object.id()));
        if !is_largest && scope.context.index.holds(workload.object) {
            return;
        }
        let (own, others) = (sum(replicas), with_others(total));
        (
            Error,
            format!("it needs {own}{others}, and {allows}, so some pods are refused"),
            total,
            "",
        )
    } else {
        let Some(ceiling) = counts.highest().filter(|it| lowest.is_some() && *it > replicas) else {
            return;
        };
        let needed = total - own + times(per_pod, ceiling);
        if needed <= hard {
            return;
        }
        let reached = i128::from(replicas) + (hard - total).millis() / per_pod.millis().max(1);
        let (own, others) = (sum(ceiling), with_others(needed));
        let message = format!(
            "at its autoscaler's ceiling it needs {own}{others}, and {allows}, so it stops at {reached}"
        );
        (Warning, message, needed, "/ceiling")
    };

    let finding = out.raise(severity, workload.replicas_pointer(), message);
    finding
        .part(format!("{}/{name}{case}", quota.object.id().name()))
        .because(quota.object, charge.pointer(), "the quota")
        .help(format!("raise {name} in the quota to {}, or ask for less", show(needed)));
    if let Some(autoscaler) = counts.autoscaler {
        finding.because(autoscaler.object, "/spec", "sets the number of pods");
    }
}
