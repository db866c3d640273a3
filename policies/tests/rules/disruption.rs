use seaworthy_policies::Severity::{Error, Note, Warning};
use seaworthy_policies::{Kind, View, Views};

use crate::support::*;

const BLOCKS: &str = "pdb-blocks-eviction";
const STUCK: &str = "pdb-unhealthy-pods-stuck";
const UNSCALABLE: &str = "pdb-unscalable-owner";
const NOTHING: &str = "pdb-selects-nothing";

#[test]
fn percentages_round_up_and_the_help_gives_the_first_count_that_works() {
    let with = |replicas| world([budget("minAvailable: 80%"), deployment("web", replicas)]);
    with(4).says(BLOCKS, Error, "80% of 4 replicas rounds up to 4, so no pod can ever be evicted. set maxUnavailable: 1, or run at least 5");
    with(5).is_silent(BLOCKS);
    world([budget("maxUnavailable: 1%"), deployment("web", 1)]).is_silent(BLOCKS);
    assert_eq!(with(4).fixed(BLOCKS)["spec"], budget("maxUnavailable: 1")["spec"]);
}

#[test]
fn counts_sum_over_workloads_but_a_job_is_not_always_there() {
    let with = |other: serde_json::Value| {
        world([
            budget("minAvailable: 2"),
            deployment("web", 2),
            other.pod("metadata/labels/app", "web"),
        ])
    };
    with(deployment("canary", 1)).is_silent(BLOCKS);
    with(workload("CronJob", "report")).says(BLOCKS, Error, "2 replicas");
    with(workload("CronJob", "report")).has_no_fix(BLOCKS);
}

#[test]
fn the_autoscalers_floor_is_the_count_unless_the_workload_is_parked() {
    world([budget("minAvailable: 2"), deployment("web", 9), hpa(2, 9)]).says(
        BLOCKS,
        Error,
        "at the autoscaler's floor",
    );
    world([budget("minAvailable: 2"), deployment("web", 1), hpa(3, 9)]).is_silent(BLOCKS);
    world([budget("minAvailable: 2"), deployment("web", 0), hpa(1, 9)]).is_silent(BLOCKS);
    let keda = object("keda.sh/v1alpha1", "ScaledObject", "web")
        .with("/spec", "{scaleTargetRef: {name: web}, minReplicaCount: 0}");
    world([budget("minAvailable: 1"), deployment("web", 0), keda]).says(BLOCKS, Error, "1 replica");
}

#[test]
fn a_budget_of_zero_needs_no_workload_but_spares_parked_ones() {
    for spec in ["maxUnavailable: 0", "maxUnavailable: 0%", "minAvailable: 100%", ""] {
        assert_eq!(
            world([budget(spec)]).map(BLOCKS, |finding| finding.rests_on_another_object),
            [false],
            "{spec}"
        );
        assert_eq!(
            world([budget(spec), deployment("web", 2)])
                .map(BLOCKS, |finding| finding.rests_on_another_object),
            [false]
        );
        world([budget(spec), deployment("web", 0)]).is_silent(BLOCKS);
        world([budget(spec), workload("DaemonSet", "web")]).is_silent(BLOCKS);
    }
}

#[test]
fn an_unknown_count_gives_no_error() {
    world([
        budget("minAvailable: 1"),
        workload("Deployment", "web").with("/spec/replicas", "'${N}'"),
    ])
    .is_silent(BLOCKS);
    world([budget("minAvailable: '${N}'"), deployment("web", 1)]).is_silent(BLOCKS);
    let mut views = Views::all(View::Complete);
    views.set(Kind::HorizontalPodAutoscaler, View::Absent);
    world([budget("minAvailable: 1"), deployment("web", 1)]).views(views).says(
        BLOCKS,
        Warning,
        "unless an autoscaler",
    );
}

#[test]
fn a_rollout_runs_the_template_that_it_borrows() {
    let rollout = |replicas: u32| {
        let spec = format!(
            "{{replicas: {replicas}, selector: {{matchLabels: {{app: web}}}}, workloadRef: {{kind: Deployment, name: web}}}}"
        );
        object("argoproj.io/v1alpha1", "Rollout", "canary").with("/spec", &spec)
    };
    world([budget("minAvailable: 2"), deployment("web", 0), rollout(2)]).says(
        BLOCKS,
        Error,
        "2 replicas",
    );
    world([budget("minAvailable: 2"), rollout(2)]).says(BLOCKS, Error, "2 replicas");
    world([budget("minAvailable: 2"), deployment("web", 1), rollout(2)]).is_silent(BLOCKS);
    let taking_over = rollout(2).with("/spec/workloadRef/scaleDown", "progressively");
    world([budget("minAvailable: 2"), deployment("web", 5), taking_over]).says(
        BLOCKS,
        Error,
        "2 replicas",
    );
    world([deployment("web", 0), rollout(2)]).says("requests-missing", Warning, "BestEffort");
}

#[test]
fn pods_and_replica_sets_that_a_controller_made_are_not_counted_again() {
    let owned = |kind, owner: &str| {
        workload(kind, "web")
            .with("/metadata/name", "web-5d")
            .with("/metadata/ownerReferences", &format!("[{{controller: true, {owner}}}]"))
    };
    let (set, pod) = (
        owned("ReplicaSet", "kind: Deployment, name: web"),
        owned("Pod", "kind: ReplicaSet, name: web-5d"),
    );
    for made in [vec![set, pod.clone()], vec![pod]] {
        let live = world([budget("minAvailable: 1"), deployment("web", 1)]).file("live", made);
        live.says(BLOCKS, Error, "1 replica");
        live.says("requests-missing", Warning, "container app");
    }
}

#[test]
fn unhealthy_pods_are_a_warning_only_with_evidence() {
    let with = |web| world([budget("maxUnavailable: 1"), web]);
    with(deployment("web", 3)).says(STUCK, Note, "fewer than 2 of 3 pods");
    with(deployment("web", 1)).says(STUCK, Note, "while no pod is Ready");
    with(deployment("web", 3).pod("metadata/annotations", "{seaworthy/flaky: 'true'}")).says(
        STUCK,
        Warning,
        "is marked seaworthy/flaky",
    );
    let starved = deployment("web", 3).container("resources/limits/memory", "512Mi");
    with(
        starved.pod("metadata/annotations", r#"{seaworthy/startup: '{"app": {"memory": "1Gi"}}'}"#),
    )
    .says(STUCK, Warning, "can crash-loop");
    let profile = |measured| {
        format!(
            "workloads: [{{namespace: default, kind: Deployment, name: web, container: app, measured: {measured}}}]"
        )
    };
    with(deployment("web", 3)).profiles(&profile("{restarts: 3, oomKills: 1}")).says(
        STUCK,
        Warning,
        "3 restarts and 1 OOM kill",
    );
    with(deployment("web", 3)).profiles(&profile("{restarts: 2}")).says(STUCK, Note, "AlwaysAllow");
    let crashing = workload("Pod", "web")
        .with("/status/containerStatuses", "[{state: {waiting: {reason: CrashLoopBackOff}}}]");
    with(deployment("web", 3)).file("live", [crashing]).says(
        STUCK,
        Warning,
        "Pod web has 1 crash-looping container",
    );
    assert_eq!(
        with(deployment("web", 3)).fixed(STUCK)["spec"]["unhealthyPodEvictionPolicy"],
        "AlwaysAllow"
    );
}

#[test]
fn unhealthy_pods_are_not_mentioned_without_the_field_or_beside_a_worse_cause() {
    world([budget("maxUnavailable: 1")]).config("kubeVersion: 1.26").is_silent(STUCK);
    world([budget("maxUnavailable: 1")]).config("kubeVersion: 1.27").says(STUCK, Note, "too few");
    world([budget("maxUnavailable: 0")]).is_silent(STUCK);
    world([budget("maxUnavailable: 1"), workload("Job", "web")]).is_silent(STUCK);
}

#[test]
fn owners_without_scale_fail_only_budgets_that_need_one() {
    world([budget("maxUnavailable: 1"), workload("Job", "web")])
        .says(UNSCALABLE, Warning, "Job web");
    world([budget("minAvailable: 50%"), workload("Pod", "web")]).says(UNSCALABLE, Error, "Pod web");
    world([budget("minAvailable: 50%"), workload("Pod", "web")]).is_silent(BLOCKS);
    world([budget("maxUnavailable: 1"), workload("DaemonSet", "web")]).says(
        UNSCALABLE,
        Warning,
        "drains skip",
    );
    world([budget("maxUnavailable: 1"), workload("DaemonSet", "web"), deployment("web", 2)]).says(
        UNSCALABLE,
        Error,
        "narrow the selector",
    );
    world([budget("maxUnavailable: 1"), workload("Pod", "web"), deployment("web", 2)])
        .is_silent(UNSCALABLE);
    world([budget("minAvailable: 1"), workload("Job", "web")]).is_silent(UNSCALABLE);
}

#[test]
fn an_overlap_is_reported_once_on_the_broader_budget() {
    let all =
        budget("maxUnavailable: 1").with("/metadata/name", "all").with("/spec/selector", "{}");
    let both = world([budget("maxUnavailable: 1"), all.clone(), deployment("web", 2)]);
    assert_eq!(both.map("pdb-overlap", |finding| finding.object.id().name().to_owned()), ["all"]);
    world([
        budget("maxUnavailable: 1"),
        all.with("/apiVersion", "policy/v1beta1"),
        deployment("web", 2),
    ])
    .is_silent("pdb-overlap");
}

#[test]
fn budgets_on_single_members_of_a_stateful_set_do_not_overlap() {
    let member = |name: &str| {
        let selector = format!("{{statefulset.kubernetes.io/pod-name: {name}}}");
        budget("minAvailable: 3")
            .with("/metadata/name", name)
            .with("/spec/selector/matchLabels", &selector)
    };
    let set = || workload("StatefulSet", "web").with("/spec/replicas", "3");
    for rule in ["pdb-overlap", NOTHING, BLOCKS] {
        world([member("web-0"), member("web-1"), set()]).is_silent(rule);
    }
    world([member("db-0"), set()]).says(NOTHING, Note, "no pod in view");
    world([member("web-0"), budget("maxUnavailable: 1").with("/metadata/name", "whole"), set()])
        .says("pdb-overlap", Error, "500");
}

#[test]
fn invalid_budgets_get_that_one_finding() {
    for spec in [
        "minAvailable: 1, maxUnavailable: 0",
        "minAvailable: -1",
        "minAvailable: 101%",
        "maxUnavailable: '0'",
        "minAvailable: 1.5%",
    ] {
        let invalid = world([budget(spec), deployment("web", 1)]);
        invalid.says("pdb-invalid", Error, "refuses");
        invalid.is_silent(BLOCKS);
    }
    assert_eq!(
        world([budget("minAvailable: '2'")]).fixed("pdb-invalid")["spec"]["minAvailable"],
        2
    );
}

#[test]
fn a_near_miss_is_named() {
    let selecting = |labels| {
        budget("maxUnavailable: 1")
            .with("/metadata/name", "guard")
            .with("/spec/selector/matchLabels", labels)
    };
    world([selecting("{app: chekout}"), deployment("checkout", 2)]).says(
        NOTHING,
        Warning,
        "have app=checkout",
    );
    world([selecting("{App: checkout}"), deployment("checkout", 2)]).says(
        NOTHING,
        Warning,
        "have app=checkout",
    );
    world([selecting("{app: kafka}"), deployment("operator", 2)]).says(
        NOTHING,
        Note,
        "operator or another repository",
    );
    world([selecting("{app: '${APP}'}"), deployment("checkout", 2)]).is_silent(NOTHING);
}

#[test]
fn another_namespace_is_a_warning_only_if_both_are_written() {
    let web = || deployment("web", 2).with("/metadata/namespace", "shop");
    world([budget("maxUnavailable: 1").with("/metadata/namespace", "store"), web()]).says(
        NOTHING,
        Warning,
        "is in namespace shop and not store",
    );
    world([budget("maxUnavailable: 1"), web()]).says(
        NOTHING,
        Note,
        "is in namespace shop and not default",
    );
}

#[test]
fn only_a_missing_selector_is_judged_with_no_workloads_in_view() {
    let alone = |budget| world([budget]).views(Views::all(View::Absent));
    alone(budget("maxUnavailable: 1")).is_silent(NOTHING);
    alone(budget("maxUnavailable: 1").with("/spec/selector", "null")).says(
        NOTHING,
        Warning,
        "no selector",
    );
}
