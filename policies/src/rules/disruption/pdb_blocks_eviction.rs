use super::covered::{Covered, MOST_CITED, Member, demand_pointer, is_job};
use crate::behavior::budget::{Demand, PodCounts};
use crate::rules::prelude::*;
use crate::wording::list_of;

pub(super) const RULE: Definition = Definition::new(
    "pdb-blocks-eviction",
    &[Error, Warning],
    include_str!("pdb_blocks_eviction.md"),
    Check::Budget(check),
);

fn check<'a>(scope: &Scope<'a>, budget: Of<'a, Budget>, out: &mut Findings<'a>) {
    let (Some(demand), Some(_)) = (Demand::of(&budget), &budget.selector) else { return };
    let covered = Covered::by(scope, budget);
    if !covered.is_blocked(demand) {
        return;
    }
    if covered.holds_only_jobs() {
        return waits_for_jobs(scope, &covered, demand, out);
    }
    let pods = covered.pod_counts().map(|counts| counts.healthy);
    let at_floor = !demand.is_always_zero() && covered.totals.autoscaled > 0;
    let is_from_pause = covered.unpaused(scope, budget).is_some_and(|it| !it.is_blocked(demand));
    let consequence = if is_from_pause {
        "no pod can be evicted while KEDA is paused"
    } else if at_floor {
        "at the autoscaler's floor no pod can be evicted"
    } else {
        "no pod can ever be evicted"
    };
    // An autoscaler that cannot be seen may keep more pods running than `replicas` says.
    let may_be_scaled =
        !demand.is_always_zero() && scope.view(Kind::HorizontalPodAutoscaler) == View::Absent;
    let (severity, proviso) =
        if may_be_scaled { (Warning, ", unless an autoscaler adds replicas") } else { (Error, "") };

    let message = format!("{}, so {consequence}{proviso}", arithmetic(demand, pods.unwrap_or(0)));
    let finding = out.raise(severity, demand_pointer(demand), message);
    if is_from_pause {
        finding.since_ruleset(2);
    }
    let can_scale = covered.totals.scalable == covered.totals.members;
    finding.help(help(demand, pods, can_scale));
    if can_scale {
        finding.unsafe_fix(fix(demand));
    }
    for member in covered.members_where(scope, "members", |_| true).take(MOST_CITED) {
        let (object, field) = member.replicas.source();
        if demand.is_always_zero() {
            finding.see(object, field, describe(&member));
        } else {
            finding.because(object, field, describe(&member));
        }
        if !std::ptr::eq(object, member.workload.object) {
            finding.see(
                member.workload.object,
                member.workload.pod_metadata_pointer("/labels"),
                "the budget selects these pods",
            );
        }
    }
}

/// A budget on Jobs alone holds a node only while they run, which is often the point of it.
fn waits_for_jobs<'a>(
    scope: &Scope<'a>,
    covered: &Covered<'a>,
    demand: Demand,
    out: &mut Findings<'a>,
) {
    let jobs = covered.members_where(scope, "jobs", |member| is_job(member.workload));
    let cited: Vec<_> = jobs.take(MOST_CITED).map(|member| member.workload).collect();
    let setting = match demand {
        Demand::MinAvailable(amount) => format!("minAvailable {amount}"),
        Demand::MaxUnavailable(amount) => format!("maxUnavailable {amount}"),
        Demand::Neither => "a budget with neither minAvailable nor maxUnavailable".to_owned(),
    };
    let message = format!(
        "{setting} allows no eviction of the pods of {}, so drains wait until the run ends",
        list_of(covered.totals.jobs, &cited)
    );
    let finding = out.raise(Warning, demand_pointer(demand), message).help(
        "if a run must not be interrupted, bound the wait with activeDeadlineSeconds; otherwise \
         remove the budget",
    );
    for job in cited {
        let labels = job.pod_metadata_pointer("/labels");
        if demand.is_always_zero() {
            finding.see(job.object, labels, "the budget selects these pods");
        } else {
            finding.because(job.object, labels, "the budget selects these pods");
        }
    }
}

fn arithmetic(demand: Demand, pods: u32) -> String {
    let replicas = count(pods, "replica");
    match demand {
        Demand::Neither => "with neither minAvailable nor maxUnavailable the budget allows 0 \
                            disruptions"
            .to_owned(),
        Demand::MaxUnavailable(amount) => format!("maxUnavailable is {amount}"),
        Demand::MinAvailable(IntOrPercent::Percent(100)) => "minAvailable is 100%".to_owned(),
        Demand::MinAvailable(amount @ IntOrPercent::Percent(_)) => {
            format!("minAvailable {amount} of {replicas} rounds up to {}", amount.rounded_up(pods))
        }
        Demand::MinAvailable(amount) => {
            format!("minAvailable {amount} with {replicas} leaves none to spare")
        }
    }
}

fn describe(member: &Member<'_>) -> String {
    let Some(lowest) = member.replicas.lowest else {
        return format!("pods of {}", member.workload);
    };
    let replicas = count(lowest, "replica");
    match member.replicas.autoscaler {
        Some(_) if member.replicas.is_paused() => {
            format!("holds {} at {replicas}", member.workload)
        }
        Some(_) => format!("scales {} down to {replicas}", member.workload),
        None if member.workload.object.kind == Kind::Pod => "1 pod".to_owned(),
        None if member.replicas.holder.replicas.is_unset() => format!("{replicas}, by default"),
        None => replicas,
    }
}

fn help(demand: Demand, pods: Option<u32>, can_scale: bool) -> String {
    if !can_scale {
        return match pods {
            Some(pods @ 2..) => format!("set minAvailable: {}", pods - 1),
            _ => "use an integer minAvailable below the number of pods, or remove the budget"
                .to_owned(),
        };
    }
    // Find the fewest replicas that allow an eviction. Even 99% allows one of 100, so the search
    // need go no further.
    let first_try =
        if let Demand::MinAvailable(amount) = demand { amount.rounded_up(0) + 1 } else { 1 };
    let enough = (first_try..first_try + 100)
        .find(|replicas| demand.status(PodCounts::all_healthy(*replicas)).allowed > 0);
    match enough {
        Some(replicas) => format!("set maxUnavailable: 1, or run at least {replicas} replicas"),
        None => "set maxUnavailable: 1".to_owned(),
    }
}

fn fix(demand: Demand) -> Vec<Edit> {
    let target = "/spec/maxUnavailable";
    match demand {
        Demand::MinAvailable(_) => {
            vec![Edit::rename("/spec/minAvailable", target), Edit::replace(target, 1)]
        }
        Demand::MaxUnavailable(_) => vec![Edit::replace(target, 1)],
        Demand::Neither => vec![Edit::add(target, 1)],
    }
}
