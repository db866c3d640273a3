use super::{ask, object, pod, workload};
use crate::Object;
use crate::behavior::budget::{Demand, Eviction, PodCounts, Scale, Status, evict};
use crate::behavior::replicas::Replicas;
use crate::behavior::rollout::{Bounds, bounds};
use crate::behavior::scale_down::{DrainabilityRules, OwnerKind, RunningPod, UnremovableReason};
use crate::model::IntOrPercent::{Int, Percent};
use crate::model::{Budget, Phase};

fn budget(spec: &str) -> Object {
    object("policy/v1", "PodDisruptionBudget", &format!("spec: {{{spec}}}"))
}

fn owned_by(kind: &str) -> Object {
    let owner = format!("{{apiVersion: v1, kind: {kind}, name: boss, controller: true}}");
    object("v1", "Pod", &format!("metadata: {{name: web, ownerReferences: [{owner}]}}"))
}

#[test]
fn a_budget_that_the_server_refuses_demands_nothing() {
    let demand = |spec| Demand::of(&budget(spec).downcast::<Budget>().unwrap());
    assert_eq!(demand(""), Some(Demand::Neither));
    assert_eq!(demand("minAvailable: 100%"), Some(Demand::MinAvailable(Percent(100))));
    assert_eq!(demand("maxUnavailable: 0"), Some(Demand::MaxUnavailable(Int(0))));
    for refused in
        ["minAvailable: 101%", "maxUnavailable: -1", "minAvailable: 1, maxUnavailable: 1"]
    {
        assert_eq!(demand(refused), None, "{refused}");
    }
}

#[test]
fn only_a_whole_min_available_works_without_a_scale() {
    let counts = PodCounts { selected: 3, healthy: 3, scale: None };
    for (demand, allowed, sync_failed) in [
        (Demand::MinAvailable(Int(1)), 2, false),
        (Demand::MinAvailable(Percent(1)), 0, true),
        (Demand::MaxUnavailable(Int(1)), 0, true),
        (Demand::Neither, 0, false),
    ] {
        let status = demand.status(counts);
        assert_eq!((status.allowed, status.sync_failed), (allowed, sync_failed), "{demand:?}");
        assert_eq!(demand.needs_scale(), sync_failed);
    }
}

#[test]
fn an_unready_pod_goes_free_only_while_its_budget_is_met() {
    let budget = budget("minAvailable: 2");
    let budget = budget.downcast::<Budget>().unwrap().spec;
    let answer = |phase, ready, desired_healthy, healthy| {
        let status = Status { desired_healthy, healthy, ..Status::default() };
        evict(phase, ready, &[(budget, status)])
    };
    assert_eq!(answer(Phase::Running, false, 2, 2), Eviction::Free);
    assert_eq!(answer(Phase::Running, false, 2, 1), Eviction::Refused);
    assert_eq!(answer(Phase::Running, false, 0, 0), Eviction::Refused);
    assert_eq!(answer(Phase::Running, true, 2, 2), Eviction::Refused);
    assert_eq!(answer(Phase::Pending, false, 2, 0), Eviction::Free);
}

#[test]
fn a_pods_owner_decides_its_scale_and_whether_it_can_be_moved() {
    let mirror = "metadata: {name: web, annotations: {kubernetes.io/config.mirror: x}}";
    for (pod, scale, owner) in [
        (pod(""), Scale::Ownerless, OwnerKind::Unmanaged),
        (object("v1", "Pod", mirror), Scale::Ownerless, OwnerKind::NodeBound),
        (owned_by("Job"), Scale::Missing, OwnerKind::Replicated),
        (owned_by("DaemonSet"), Scale::Missing, OwnerKind::NodeBound),
        (owned_by("Cluster"), Scale::Unknown, OwnerKind::Unmanaged),
    ] {
        assert_eq!((Scale::of(&pod), OwnerKind::of(&pod)), (scale, owner));
    }
}

#[test]
fn a_rollout_rounds_its_surge_up_and_can_always_move() {
    let bounds = |update: &str, replicas| {
        let spec = format!("spec: {{strategy: {{rollingUpdate: {{{update}}}}}}}");
        bounds(&workload(&object("apps/v1", "Deployment", &spec)).update, replicas)
    };
    assert_eq!(bounds("", 3), Some(Bounds { surge: 1, unavailable: 0 }));
    assert_eq!(bounds("maxSurge: 0", 3), Some(Bounds { surge: 0, unavailable: 1 }));
    assert_eq!(bounds("maxUnavailable: 9", 5), Some(Bounds { surge: 2, unavailable: 5 }));
}

#[test]
fn a_daemon_set_has_no_count_and_finished_work_has_no_pods() {
    let spec = "{containers: [{name: app}]}";
    let template = format!("spec: {{template: {{spec: {spec}}}}}");
    let complete = "status: {conditions: [{type: Complete, status: 'True'}]}";
    for (object, lowest) in [
        (object("apps/v1", "DaemonSet", &template), None),
        (object("batch/v1", "Job", &template), Some(1)),
        (object("batch/v1", "Job", &format!("{template}, {complete}")), Some(0)),
        (object("v1", "Pod", &format!("spec: {spec}, status: {{phase: Succeeded}}")), Some(0)),
    ] {
        assert_eq!(ask(&object, Vec::new(), |scope, it, _| Replicas::of(scope, it).lowest), lowest);
    }
}

#[test]
fn annotations_free_a_pods_node_only_from_what_they_name() {
    let blocker = |annotation: &str| {
        let annotations = format!("{{cluster-autoscaler.kubernetes.io/{annotation}}}");
        let spec = "spec: {volumes: [{name: cache, emptyDir: {}}]}";
        let pod = object(
            "v1",
            "Pod",
            &format!("metadata: {{name: web, annotations: {annotations}}}, {spec}"),
        );
        let pod = &workload(&pod).spec.pod;
        RunningPod {
            pod,
            namespace: "shop",
            owner: OwnerKind::Replicated,
            disruptions_allowed: None,
        }
        .blocker(DrainabilityRules { local_storage: true, on_completion: false })
    };
    assert_eq!(blocker("daemonset-pod: 'true'"), None);
    assert_eq!(blocker("safe-to-evict-local-volumes: cache"), None);
    assert_eq!(blocker("safe-to-evict-local-volumes: logs"), Some(UnremovableReason::LocalStorage));
}

#[test]
fn a_pod_is_marked_unhealthy_under_either_name_and_the_current_one_wins() {
    for (annotations, expected) in [
        ("", false),
        ("seaworthy/unhealthy: 'true'", true),
        ("standin/crashloop: 'true'", true),
        ("standin/crashloop: 'true', seaworthy/unhealthy: 'false'", false),
    ] {
        let spec = format!("spec: {{template: {{metadata: {{annotations: {{{annotations}}}}}}}}}");
        let deployment = object("apps/v1", "Deployment", &spec);
        assert_eq!(workload(&deployment).pod.is_marked_unhealthy(), expected, "{annotations}");
    }
}
