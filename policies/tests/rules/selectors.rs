//! Budgets on Jobs, a Service's ports, and what counts as a near miss.

use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::Value;

use crate::support::*;

const SERVICE: &str = "service-selects-nothing";

fn service(fields: &str) -> Value {
    object("v1", "Service", "web").with("/spec", &format!("{{selector: {{app: web}}, {fields}}}"))
}

/// A workload whose pods are labelled like those of `web`.
fn beside(kind: &str, name: &str) -> Value {
    workload(kind, "web").with("/metadata/name", name)
}

#[test]
fn a_budget_on_jobs_alone_makes_drains_wait() {
    for kind in ["Job", "CronJob"] {
        for demand in ["minAvailable: 1", "maxUnavailable: 0", "minAvailable: 100%", ""] {
            let blocked = world([budget(demand), workload(kind, "web")]);
            blocked.says("pdb-blocks-eviction", Warning, "drains wait until the run ends");
            blocked.has_no_fix("pdb-blocks-eviction");
        }
        let unscalable = [budget("maxUnavailable: 1"), workload(kind, "web")];
        world(unscalable.clone()).says(
            "pdb-unscalable-owner",
            Warning,
            "waits for each run to end",
        );
        let second = budget("minAvailable: 0").with("/metadata/name", "z");
        world(unscalable.into_iter().chain([second])).says("pdb-overlap", Warning, "run to end");
    }
}

#[test]
fn a_job_does_not_excuse_a_budget_that_also_holds_a_deployment() {
    let with = |budgets: Vec<Value>| {
        world(budgets.into_iter().chain([beside("CronJob", "backup"), deployment("web", 2)]))
    };
    with(vec![budget("minAvailable: 2")]).says("pdb-blocks-eviction", Error, "ever");
    with(vec![budget("maxUnavailable: 1")]).says("pdb-unscalable-owner", Error, "no eviction");
    let second = budget("minAvailable: 1").with("/metadata/name", "z");
    with(vec![budget("minAvailable: 1"), second]).says("pdb-overlap", Error, "Deployment web");
}

#[test]
fn a_spare_port_is_a_note_only_on_a_headless_service_with_another_that_resolves() {
    let web = deployment("web", 2).container("ports", "[{name: peer, containerPort: 7100}]");
    for (cluster_ip, first, expected) in [
        ("None", "peer", &[Note][..]),
        ("None", "7100", &[Note]),
        ("None", "gone", &[Warning, Warning]),
        ("''", "peer", &[Warning]),
    ] {
        let ports = format!("[{{port: 1, targetPort: {first}}}, {{port: 2, targetPort: tls}}]");
        let service = service(&format!("clusterIP: {cluster_ip}, ports: {ports}"));
        assert_eq!(world([service, web.clone()]).severities(SERVICE), expected, "{first}");
    }
}

#[test]
fn a_missing_port_points_at_the_workload_that_nearly_has_it() {
    for (ports, name, said) in [
        ("[{name: other, containerPort: 7300}]", "z", "no port named gossip, but one named other"),
        ("[{name: gosip, containerPort: 1}]", "z", "no port named gossip, but one named gosip"),
        ("[{containerPort: 7300}]", "z", "port 7300 has no name"),
        ("[]", "b", "no port named gossip"),
    ] {
        let found = world([
            service("ports: [{port: 7300, targetPort: gossip}]"),
            beside("Job", "a"),
            beside("StatefulSet", "b"),
            beside("StatefulSet", "z").container("ports", ports),
        ])
        .map(SERVICE, |it| {
            (it.related[0].object.id().name().to_owned(), it.related[0].message.clone())
        });
        assert_eq!(found, [(name.to_owned(), said.to_owned())]);
    }
}

#[test]
fn a_bare_pod_is_no_near_miss() {
    let pod = workload("Pod", "web").with("/metadata/labels", "{app: Web}");
    for (rule, selecting) in
        [(SERVICE, service("")), ("pdb-selects-nothing", budget("minAvailable: 1"))]
    {
        assert_eq!(world([selecting.clone(), pod.clone()]).severities(rule), [Note]);
        let meant = deployment("web", 2).with("/spec/template/metadata/labels", "{app: Web}");
        assert_eq!(world([selecting, pod.clone(), meant]).severities(rule), [Warning]);
    }
}

#[test]
fn a_spread_over_unrelated_folders_with_no_namespace_is_a_note() {
    let spread = "[{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: \
                  ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}]";
    let pair = [
        deployment("web", 2).pod("spec/topologySpreadConstraints", spread),
        beside("Deployment", "b"),
    ];
    for (folder, is_named, expected) in
        [("b", false, Note), ("a/b", false, Warning), ("b", true, Warning)]
    {
        let [web, other] =
            pair.clone().map(|it| if is_named { it.in_namespace("shop") } else { it });
        let files =
            World::default().file("a/web.yaml", [web]).file(&format!("{folder}/b.yaml"), [other]);
        assert_eq!(files.severities("spread-selector-too-broad"), [expected], "{folder}");
    }
}

#[test]
fn a_block_that_comes_from_a_pause_belongs_to_rule_set_2() {
    let scaled = |floor: u32| {
        let spec = format!("{{scaleTargetRef: {{name: web}}, minReplicaCount: {floor}}}");
        let paused = object("keda.sh/v1alpha1", "ScaledObject", "web")
            .with("/metadata/annotations", "{autoscaling.keda.sh/paused-replicas: '1'}");
        world([budget("minAvailable: 1"), deployment("web", 3), paused.with("/spec", &spec)])
    };
    scaled(3).says("pdb-blocks-eviction", Note, "while KEDA is paused");
    scaled(3).config("ruleset: 2").says("pdb-blocks-eviction", Error, "while KEDA is paused");
    scaled(1).says("pdb-blocks-eviction", Error, "floor");
}
