use crate::behavior::flagger::has_primary_budget;
use crate::behavior::replicas::is_long_running;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "protection-removed",
    &[Warning],
    include_str!("protection_removed.md"),
    Check::Pods(check),
)
.for_files_only();

/// A workload at one revision of the files.
#[derive(Clone, Copy)]
struct Revision<'s, 'a> {
    scope: &'s Scope<'a>,
    workload: Of<'a, Workload>,
}

impl<'a> Revision<'_, 'a> {
    fn replicas(&self) -> Replicas<'a> {
        Replicas::of(self.scope, self.workload)
    }

    /// The container that `later` was. A pod's only container may have been renamed.
    fn version_of(&self, later: &Container, later_pod: &Pod) -> Option<&'a Container> {
        let containers = &self.workload.spec.pod.containers;
        let is_only = containers.len() == 1 && later_pod.containers.len() == 1;
        containers.iter().find(|container| is_only || container.name == later.name)
    }
}

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let Some(earlier) = scope.earlier() else { return };
    let Some(was) = earlier.subject.downcast().filter(|it| runs_pods(&earlier, *it)) else {
        return;
    };
    let (before, now) = (Revision { scope: &earlier, workload: was }, Revision { scope, workload });
    let first = out.found.len();
    if is_long_running(workload) {
        check_replicas(before, now, out);
        check_budget(before, now, out);
        check_spread(before, now, out);
        check_readiness(before, now, out);
    }
    check_requests(before, now, out);
    // No pipeline that was written for rule set 1 compares with an earlier revision.
    for finding in &mut out.found[first..] {
        finding.since_ruleset(1);
    }
}

fn check_replicas<'a>(before: Revision<'_, 'a>, now: Revision<'_, 'a>, out: &mut Findings<'a>) {
    let replicas = now.replicas();
    let (Some(had @ 2..), Some(1)) = (before.replicas().lowest, replicas.lowest) else { return };
    // The count may have moved to an autoscaler in a chart that could not be rendered.
    if now.workload.replicas.is_unset() && now.scope.has_unread_source() {
        return;
    }
    let least = if replicas.autoscaler.is_some() { "the fewest " } else { "" };
    let message = format!(
        "{least}replicas fell from {had} to 1, so each drain or crash now leaves no pod running"
    );
    let (source, pointer) = replicas.source();
    let finding = out.raise(Warning, now.workload.replicas_pointer(), message);
    finding.part("replicas").help("run at least 2 replicas");
    if !std::ptr::eq(source, now.workload.object) {
        finding.because(source, pointer, "sets the count");
    }
}

fn check_budget<'a>(before: Revision<'_, 'a>, now: Revision<'_, 'a>, out: &mut Findings<'a>) {
    // Over one pod, a budget either blocks every drain or does nothing.
    let Some(2..) = before.replicas().lowest else { return };
    let Some((budget, _)) = before.scope.budgets_of(before.workload).iter().next() else { return };
    let Revision { scope, workload } = now;
    if !scope.budgets_of(workload).is_empty()
        || scope.has_unread_budget(workload)
        || scope.has_unread_source()
        || has_primary_budget(scope, workload)
    {
        return;
    }
    let id = budget.object.id();
    let remaining = scope.find(Kind::PodDisruptionBudget, scope.namespace(), id.name());
    let cause = if remaining.is_some() { "no longer selects these pods" } else { "is gone" };
    let message = format!("{id} {cause}, so drains may evict every replica at once");
    let finding = out.raise(Warning, workload.replicas_pointer(), message);
    finding.part("budget").help("keep a PodDisruptionBudget that selects these pods");
    if let Some(remaining) = remaining {
        finding.because(remaining, "/spec/selector", "does not match their labels");
    }
}

fn check_spread<'a>(before: Revision<'_, 'a>, now: Revision<'_, 'a>, out: &mut Findings<'a>) {
    let (had, has) = (&before.workload.pod.placement, &now.workload.pod.placement);
    if !has.spread.is_empty() || !has.anti_affinity.is_empty() {
        return;
    }
    let (lost, field) = match (had.spread.is_empty(), had.anti_affinity.is_empty()) {
        (false, _) => ("topology spread", "/topologySpreadConstraints"),
        (_, false) => ("anti-affinity", "/affinity/podAntiAffinity"),
        _ => return,
    };
    let Some(2..) = now.replicas().highest() else { return };
    let message = format!("the pods lost their {lost}, so one node or zone may hold them all");
    out.raise(Warning, now.workload.pod_spec_pointer(field), message).part("spread").help(
        "keep it; if it left pods Pending, use a topologySpreadConstraint with ScheduleAnyway",
    );
}

fn check_readiness<'a>(before: Revision<'_, 'a>, now: Revision<'_, 'a>, out: &mut Findings<'a>) {
    let pod = &now.workload.pod;
    for container in pod.long_running().filter(|container| container.readiness.is_none()) {
        if before.version_of(container, pod).is_none_or(|was| was.readiness.is_none()) {
            continue;
        }
        let message = format!(
            "{container} lost its readiness probe, so it counts as ready whether or not it can \
             answer"
        );
        out.raise(Warning, now.workload.container_pointer(container, "/readinessProbe"), message)
            .part(format!("readiness/{}", container.name))
            .help("keep the readinessProbe");
    }
}

fn check_requests<'a>(before: Revision<'_, 'a>, now: Revision<'_, 'a>, out: &mut Findings<'a>) {
    if now.scope.has_unread_kind(Kind::LimitRange) {
        return;
    }
    let lacks = |Revision { scope, workload }: Revision<'_, 'a>, container, resource| {
        let defaults = Defaults::of(scope, scope.namespace());
        defaults.request(container, resource).is_unset()
            && !defaults.pod_resources(&workload.pod).has_request(resource)
    };
    let pod = &now.workload.spec.pod;
    for container in pod.long_running() {
        let Some(was) = before.version_of(container, pod) else { continue };
        let mut lost = vec![CPU, MEMORY];
        lost.retain(|resource| lacks(now, container, resource) && !lacks(before, was, resource));
        if lost.is_empty() {
            continue;
        }
        let message = format!(
            "{container} lost its {} request, so the scheduler reserves nothing for that use",
            lost.join(" and ").replace(CPU, "CPU")
        );
        let requests = now.workload.container_pointer(container, "/resources/requests");
        out.raise(Warning, requests, message)
            .part(format!("requests/{}", container.name))
            .help(format!("keep resources.requests.{}", list(&lost)));
    }
}
