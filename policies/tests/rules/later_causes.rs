//! What rule set 2 adds on drains, placement and references.

use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::Value;

use crate::support::*;

fn avoiding(replicas: u32, labels: &str) -> Value {
    let term = format!(
        "[{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {labels}}}}}]"
    );
    deployment("web", replicas)
        .pod("spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution", &term)
}

#[test]
fn an_operators_budget_blocks_only_one_instance_that_keeps_it() {
    const RULE: &str = "operator-budget-blocks-eviction";
    let cluster = |spec| object("postgresql.cnpg.io/v1", "Cluster", "db").with("/spec", spec);
    latest([cluster("{}")]).says(RULE, Warning, "budget db-primary");
    latest([cluster("{nodeMaintenanceWindow: {inProgress: true, reusePVC: false}}")]).says(
        RULE,
        Warning,
        "never be drained",
    );
    for spec in [
        "{instances: 2}",
        "{instances: '${N}'}",
        "{enablePDB: false}",
        "{nodeMaintenanceWindow: {inProgress: true}}",
    ] {
        latest([cluster(spec)]).is_silent(RULE);
    }
    let zalando =
        || object("acid.zalan.do/v1", "postgresql", "db").with("/spec/numberOfInstances", "1");
    latest([zalando()]).says(RULE, Warning, "budget postgres-db-pdb");
    let off = object("acid.zalan.do/v1", "OperatorConfiguration", "c")
        .with("/configuration/kubernetes/enable_pod_disruption_budget", "false");
    latest([zalando(), off]).is_silent(RULE);
}

#[test]
fn only_a_toleration_that_covers_the_cordon_brings_a_pod_back() {
    const RULE: &str = "tolerates-cordon";
    let tolerating = |kind, toleration| {
        workload(kind, "web").pod("spec/tolerations", &format!("[{toleration}]"))
    };
    latest([tolerating("StatefulSet", "{operator: Exists, effect: NoSchedule}")]).says(
        RULE,
        Warning,
        "with no key",
    );
    latest([tolerating("Deployment", "{key: node.kubernetes.io/unschedulable}")]).says(
        RULE,
        Warning,
        "remove this",
    );
    for harmless in [
        tolerating("Deployment", "{operator: Exists, effect: NoExecute}"),
        tolerating("Deployment", "{key: dedicated, operator: Exists}"),
        tolerating("DaemonSet", "{operator: Exists}"),
        tolerating("Job", "{operator: Exists}"),
    ] {
        latest([harmless]).is_silent(RULE);
    }
}

#[test]
fn anti_affinity_is_reported_only_for_a_near_miss_that_matches_nothing() {
    const RULE: &str = "affinity-selector-mismatch";
    for labels in ["{app: prod-web}", "{app: Web}", "{app.kubernetes.io/name: web}"] {
        latest([avoiding(3, labels)]).says(RULE, Warning, "these pods have app=web");
    }
    for (replicas, labels) in
        [(3, "{app: web}"), (3, "{app: database}"), (3, "{app: '${APP}'}"), (1, "{app: prod-web}")]
    {
        latest([avoiding(replicas, labels)]).is_silent(RULE);
    }
    latest([avoiding(3, "{app: web-db}"), deployment("web-db", 1)]).is_silent(RULE);
}

#[test]
fn a_daemon_set_cannot_surge_on_a_host_port() {
    const RULE: &str = "rollout-deadlock";
    let surging = |surge| {
        workload("DaemonSet", "web").with("/spec/updateStrategy/rollingUpdate/maxSurge", surge)
    };
    let with_port =
        |surge| surging(surge).container("ports", "[{containerPort: 80, hostPort: 80}]");
    let on_host = || surging("10%").pod("spec/hostNetwork", "true");
    latest([on_host().container("ports", "[{containerPort: 80}]")]).says(
        RULE,
        Warning,
        "host port 80",
    );
    latest([on_host()]).says(RULE, Note, "if the program listens");
    world([with_port("1")]).says(RULE, Note, "host port 80");
    latest([with_port("1")]).fixed(RULE);
    latest([with_port("0%")]).is_silent(RULE);
    latest([surging("1")]).is_silent(RULE);
}

#[test]
fn replicas_and_volumes_need_nodes_too() {
    const RULE: &str = "pods-unschedulable";
    let on_nodes = |objects: Vec<Value>| {
        latest(objects).file("nodes.yaml", [node("one", "a"), node("two", "b")])
    };
    on_nodes(vec![avoiding(3, "{app: web}")]).says(
        RULE,
        Error,
        "2 nodes can take one, so 1 of 3 stay Pending",
    );
    on_nodes(vec![avoiding(2, "{app: web}")]).is_silent(RULE);

    let in_zone = |key: &str, zone: &str| {
        let term = format!("[{{matchExpressions: [{{key: {key}, operator: In, values: [a]}}]}}]");
        vec![
            object("v1", "PersistentVolume", "disk")
                .with("/spec/nodeAffinity/required/nodeSelectorTerms", &term),
            object("v1", "PersistentVolumeClaim", "files").with("/spec/volumeName", "disk"),
            deployment("web", 1)
                .pod("spec/volumes", "[{name: a, persistentVolumeClaim: {claimName: files}}]")
                .pod("spec/nodeSelector", &format!("{{topology.kubernetes.io/zone: {zone}}}")),
        ]
    };
    on_nodes(in_zone("topology.kubernetes.io/zone", "b")).says(
        RULE,
        Error,
        "disk needs topology.kubernetes.io/zone=a",
    );
    on_nodes(in_zone("topology.kubernetes.io/zone", "a")).is_silent(RULE);
    on_nodes(in_zone("topology.example.com/zone", "b")).is_silent(RULE);
}

#[test]
fn a_key_is_missing_only_from_an_object_whose_keys_are_all_known() {
    const RULE: &str = "reference-missing";
    let reading = |optional: bool| {
        let reference =
            format!("{{secretKeyRef: {{name: db, key: password, optional: {optional}}}}}");
        deployment("web", 1).container("env", &format!("[{{name: A, valueFrom: {reference}}}]"))
    };
    let secret = |data| object("v1", "Secret", "db").with("/stringData", data);
    latest([reading(false), secret("{pasword: a}")]).says(RULE, Warning, "did you mean pasword?");
    world([reading(false), secret("{user: a}")]).says(RULE, Note, "has no key password");
    latest([reading(true), secret("{user: a}")]).is_silent(RULE);
    let generated = "{secret-generator.v1.mittwald.de/autogenerate: password}";
    for filled in [
        secret("{}"),
        secret("{password: a}"),
        secret("{user: a}").with("/metadata/annotations", generated),
    ] {
        latest([reading(false), filled]).is_silent(RULE);
    }
    let mounting = deployment("web", 1)
        .pod("spec/volumes", "[{name: a, configMap: {name: c, items: [{key: logo, path: logo}]}}]")
        .container("volumeMounts", "[{name: a, mountPath: /a}]");
    let map = |field| object("v1", "ConfigMap", "c").with("/data/other", "a").with(field, "YQ==");
    latest([mounting.clone(), map("/data/icon")]).says(
        RULE,
        Warning,
        "ConfigMap c has no key logo",
    );
    latest([mounting, map("/binaryData/logo")]).is_silent(RULE);
}

#[test]
fn classes_and_claims_are_followed_from_rule_set_2() {
    const RULE: &str = "reference-missing";
    let naming = |class| deployment("web", 1).pod("spec/priorityClassName", class);
    let class = || object("scheduling.k8s.io/v1", "PriorityClass", "critical");
    latest([naming("critcal"), class()]).says(
        RULE,
        Warning,
        "did you mean PriorityClass critical?",
    );
    world([naming("critcal"), class()]).says(RULE, Note, "no pod is created");
    latest([naming("system-node-critical")]).is_silent(RULE);

    let using = |claim: &str| {
        deployment("web", 1)
            .pod(
                "spec/volumes",
                &format!("[{{name: a, persistentVolumeClaim: {{claimName: {claim}}}}}]"),
            )
            .container("volumeMounts", "[{name: a, mountPath: /a}]")
    };
    let set = || {
        workload("StatefulSet", "my-db")
            .with("/spec/volumeClaimTemplates", "[{metadata: {name: data}}]")
    };
    latest([using("files"), set()]).says(RULE, Note, "the pods stay Pending");
    latest([using("data-my-db-0"), set()]).is_silent(RULE);

    let claim =
        || object("v1", "PersistentVolumeClaim", "files").with("/spec/storageClassName", "manual");
    latest([claim()]).says(RULE, Note, "StorageClass manual is not in view");
    latest([
        claim(),
        object("v1", "PersistentVolume", "disk").with("/spec/storageClassName", "manual"),
    ])
    .is_silent(RULE);
}
