use super::covered::{Covered, Member};
use crate::behavior::budget::Demand;
use crate::behavior::startup::measurement::profile_of;
use crate::rules::prelude::*;
use crate::rules::startup::crash_loop::predicted_crash_loop;

pub(super) const RULE: Definition = Definition::new(
    "pdb-unhealthy-pods-stuck",
    &[Warning, Note],
    include_str!("pdb_unhealthy_pods_stuck.md"),
    Check::Budget(check),
);

const POLICY: &str = "/spec/unhealthyPodEvictionPolicy";
const FIELD_ON_BY_DEFAULT: KubeVersion = KubeVersion::minor(27);

fn check<'a>(scope: &Scope<'a>, budget: Of<'a, Budget>, out: &mut Findings<'a>) {
    let has_field = scope.context.version >= FIELD_ON_BY_DEFAULT
        && budget.object.id().api_version() == "policy/v1";
    let (Some(demand), Some(_)) = (Demand::of(&budget), &budget.spec.selector) else {
        return;
    };
    if !has_field || budget.always_allow.or(false) != Some(false) {
        return;
    }
    let covered = Covered::by(scope, budget);
    if !covered.is_drained() || covered.is_blocked(demand) || covered.unscalable(demand).is_some() {
        return;
    }

    let needed =
        covered.pod_counts().map(|counts| (demand.status(counts).desired_healthy, counts.selected));
    let stuck = match needed {
        Some((0 | 1, _)) => "while no pod is Ready, none can be evicted".to_owned(),
        Some((needed, pods)) => format!(
            "while fewer than {needed} of {pods} pods are Ready, the unready ones cannot be \
             evicted"
        ),
        None => "while too few pods are Ready, the unready ones cannot be evicted".to_owned(),
    };
    let evidence = own_annotation(budget.object)
        .or_else(|| {
            let evidence = |member: &Member<'a>| workload_evidence(scope, member.workload);
            evidence(
                &covered.members_where(scope, "may crash", |it| evidence(it).is_some()).next()?,
            )
        })
        .or_else(|| live_evidence(scope, &covered));
    let finding = match evidence {
        Some(Evidence { object, pointer, reason }) => out
            .raise(
                Warning,
                POLICY,
                format!("{stuck}, so a crash loop holds their nodes, and {} {reason}", object.id()),
            )
            .because(object, pointer, reason),
        None => out.raise(Note, POLICY, format!("{stuck}, so a crash loop would hold their nodes")),
    };
    // Rule set 1 knows of no pause, and so takes this budget to block every eviction.
    if covered.unpaused(scope, budget).is_some_and(|it| it.is_blocked(demand)) {
        finding.since_ruleset(2);
    }
    finding
        .help("set unhealthyPodEvictionPolicy: AlwaysAllow")
        .unsafe_fix([Edit::add(POLICY, "AlwaysAllow")]);
}

/// A reason to expect crash loops.
struct Evidence<'a> {
    object: &'a Object,
    pointer: PointerBuf,
    reason: String,
}

fn annotation<'a>(
    object: &'a Object,
    annotations: &Labels,
    metadata: impl AsPointer,
) -> Option<Evidence<'a>> {
    (annotations.get("seaworthy/flaky") == Some("true")).then(|| Evidence {
        object,
        pointer: metadata.as_pointer().concat(&pointer!["annotations", "seaworthy/flaky"]),
        reason: "is marked seaworthy/flaky".to_owned(),
    })
}

fn own_annotation(object: &Object) -> Option<Evidence<'_>> {
    annotation(object, &object.annotations, "/metadata")
}

fn workload_evidence<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Option<Evidence<'a>> {
    let object = workload.object;
    let profiled = || {
        workload.pod.containers.iter().find_map(|container| {
            let measured = &profile_of(scope, workload, container)?.measured;
            let health = Health {
                restarts: measured.restarts.unwrap_or(0),
                oom_kills: measured.oom_kills.unwrap_or(0),
                crash_looping: 0,
            };
            Some((
                workload.container_pointer(container, ""),
                format!("has {} in its profile", describe_health(scope, health)?),
            ))
        })
    };
    let predicted = || {
        predicted_crash_loop(scope, workload)
            .map(|(pointer, cause)| (pointer, format!("can crash-loop: {cause}")))
    };
    let running = || {
        describe_health(scope, scope.context.index.health(object.id()))
            .map(|seen| (pointer!["kind"], format!("has {seen} in its pods")))
    };
    own_annotation(object)
        .or_else(|| {
            annotation(object, &workload.pod.annotations, workload.pod_metadata_pointer(""))
        })
        .or_else(|| {
            running().or_else(profiled).or_else(predicted).map(|(pointer, reason)| Evidence {
                object,
                pointer,
                reason,
            })
        })
}

fn live_evidence<'a>(scope: &Scope<'a>, covered: &Covered<'a>) -> Option<Evidence<'a>> {
    let health = |pod: Of<'a, Workload>| describe_health(scope, pod.status()?.health);
    let unhealthy = covered.selected.filter(scope, "unhealthy", |(pod, _)| health(pod).is_some());
    let (pod, _) = unhealthy.into_iter().next()?;
    let seen = health(pod)?;
    Some(Evidence {
        object: pod.object,
        pointer: pointer!["status", "containerStatuses"],
        reason: format!("has {seen}"),
    })
}

fn describe_health(scope: &Scope<'_>, health: Health) -> Option<String> {
    let restarts = if health.restarts >= scope.context.config.options.flaky_restarts {
        health.restarts
    } else {
        0
    };
    let counts = [
        (health.crash_looping, "crash-looping container"),
        (restarts, "restart"),
        (health.oom_kills, "OOM kill"),
    ];
    let seen = list(
        counts
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| count(number, noun)),
    );
    (!seen.is_empty()).then_some(seen)
}
