//! Pods that admission refuses, and the agreement of `lint` and `simulate` on them.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use seaworthy_policies::Severity;
use seaworthy_policies::simulate::{Event, Outcome};

use crate::support::*;

fn limit_range(item: &str) -> String {
    object(
        "v1",
        "LimitRange",
        "bounds",
        &format!("spec: {{limits: [{{type: Container, {item}}}]}}"),
    )
}

fn enforcing(level: &str) -> String {
    let labels = format!("{{pod-security.kubernetes.io/enforce: {level}}}");
    format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: default, labels: {labels}}}}}")
}

#[test]
fn a_refused_pod_is_missing_in_the_servers_words() {
    for (limit, pod, words) in [
        (quota("limits.cpu: 4"), "", "failed quota: team: must specify limits.cpu for: app"),
        (
            quota("pods: 0"),
            "",
            "exceeded quota: team, requested: pods=1, used: pods=0, limited: pods=0",
        ),
        (
            limit_range("min: {cpu: 200m}"),
            "",
            "minimum cpu usage per Container is 200m, but request is 100m",
        ),
        (limit_range("default: {cpu: 50m}"), "", "must be less than or equal to cpu limit of 50m"),
        (
            enforcing("baseline"),
            "hostPID: true",
            "\"baseline:latest\": host namespaces (spec.hostPID=true)",
        ),
        (quota(""), "serviceAccountName: web", "serviceaccount \"web\" not found"),
        (quota(""), "priorityClassName: high", "no PriorityClass with name high was found"),
        (quota(""), "runtimeClassName: kata", "pod rejected: RuntimeClass \"kata\" not found"),
    ] {
        let cluster = Cluster::of(&["a1"]).live().with(limit).with(deployment("web", 2, pod));
        let report = cluster.play(Event::Apply);
        assert_eq!(full_result(&report), "pending 0 2", "{words}");
        assert_says(&trouble(&report), words);
    }
}

#[test]
fn without_a_complete_view_a_reference_is_assumed_and_named() {
    let web = deployment("web", 2, "serviceAccountName: shop");
    let report = Cluster::of(&["a1"]).with(web).play(Event::Apply);
    assert_eq!(full_result(&report), "schedules 0 0");
    assert_says(&report.assumptions.join("\n"), "ServiceAccount shop");
}

#[test]
fn a_replacement_is_admitted_once_the_old_pod_has_given_its_quota_back() {
    let cluster = Cluster::of(&["a1", "b1"]).with(quota("pods: 2")).with(deployment("web", 2, ""));
    assert_eq!(full_result(&cluster.drain("a1")), "completes 0 0");
    assert_eq!(full_result(&cluster.rollout("web")), "stalls 0 1");
}

#[test]
fn a_quota_counts_claims_bare_pods_and_the_surge_of_a_daemon_set() {
    let with = |hard, workload: String| Cluster::of(&["a1", "b1"]).with(quota(hard)).with(workload);
    let spec = "replicas: 3, volumeClaimTemplates: [{metadata: {name: data}}]";
    let database = with("persistentvolumeclaims: 2", workload("StatefulSet", "db", spec, ""));
    assert_eq!(full_result(&database.play(Event::Apply)), "pending 0 1");
    assert_eq!(full_result(&database.drain("a1")), "completes-pending 0 1");
    assert_eq!(
        full_result(&with("pods: 0", pod("tool", "a1", "", "")).play(Event::Apply)),
        "pending 0 1"
    );
    let surge = "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}";
    let agent = with("pods: 2", workload("DaemonSet", "agent", surge, ""));
    assert_eq!(full_result(&agent.rollout("agent")), "stalls 0 1");
}

fn is_reported(cluster: &Cluster, rules: &[&str]) -> bool {
    cluster.in_context(|context| {
        let mut findings = context.index.objects().flat_map(|object| context.check(object));
        findings.any(|it| it.severity >= Severity::Warning && rules.contains(&it.rule.id()))
    })
}

/// At most one each of a Namespace, a quota and a LimitRange.
fn any_limits() -> impl Strategy<Value = Vec<String>> {
    let levels = ["baseline", "baseline", "restricted"].map(enforcing);
    let quotas = ["pods: 2", "pods: 4", "requests.cpu: 1", "requests.cpu: 3", "limits.cpu: 8"];
    let ranges = ["max: {cpu: 600m}", "min: {cpu: 300m}", "default: {cpu: 400m}"];
    let maybe = |choices: &[String]| proptest::option::of(select(choices.to_vec()));
    [maybe(&levels), maybe(&quotas.map(quota)), maybe(&ranges.map(limit_range))]
        .prop_map(|limits| limits.into_iter().flatten().collect())
}

fn in_rule_set_2(nodes: &[&str]) -> Cluster {
    Cluster::of(nodes).configured("ruleset: 2")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn lint_and_simulate_agree_on_pods_that_are_refused(
        limits in any_limits(),
        kind in select(vec!["Deployment", "StatefulSet"]),
        replicas in 1..5_u32,
        cpu in select(vec!["100m", "500m", "1"]),
        rest in select(vec!["", "", "hostPID: true"]),
    ) {
        let pod = format!("{}, {rest}", requests(cpu, "1Gi"));
        let cluster = limits.into_iter().fold(in_rule_set_2(&["a1", "b1"]), Cluster::with);
        let cluster = cluster.with(workload(kind, "web", &format!("replicas: {replicas}"), &pod));
        let rules = ["quota-rejects-pod", "pod-security-violated", "requests-exceed-limits"];
        prop_assert_eq!(is_reported(&cluster, &rules), cluster.play(Event::Apply).missing > 0);
    }

    #[test]
    fn lint_and_simulate_agree_on_rollouts_that_stall(
        replicas in 1..4_u32,
        spare_pods in 0..3_u32,
        bounds in select(vec![(1, 0), (0, 1), (1, 1), (2, 0)]),
        obstacle in 0..4_usize,
    ) {
        let claim = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], containers: \
                     [{name: app, image: app, volumeMounts: [{name: data, mountPath: /d}]}]";
        let port = "containers: [{name: app, image: app, ports: [{containerPort: 80, hostPort: 80}]}]";
        let pod = ["", &apart("web"), port, claim][obstacle].to_owned();
        let replicas = if pod == claim { 1 } else { replicas };
        let (surge, unavailable) = bounds;
        let spec = format!(
            "replicas: {replicas}, strategy: {{rollingUpdate: {{maxSurge: {surge}, maxUnavailable: {unavailable}}}}}"
        );
        let cluster = in_rule_set_2(&["a1", "b1", "c1"])
            .with(quota(&format!("pods: {}", replicas + spare_pods)))
            .with(object("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOncePod]}"))
            .with(workload("Deployment", "web", &spec, &pod));
        let stalls = cluster.rollout("web").outcome == Outcome::Stalls;
        prop_assert_eq!(is_reported(&cluster, &["rollout-deadlock"]), stalls);
    }
}
