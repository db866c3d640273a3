//! `triage --cluster` finds what shows in no container's status, and the linter foresees each of them.

use std::path::Path;

use seaworthy_builders::{hpa, object, workload};
use seaworthy_tests::control_plane::{ControlPlane, wait_until};
use serde_json::Value;

use crate::stuck::find;
use crate::*;

#[test]
#[ignore = "needs a control plane"]
fn what_controllers_cannot_do_is_traced_to_its_object() {
    let _lock = one_at_a_time();
    let cluster = ControlPlane::start();
    cluster.add_nodes(3, 1, "4", "16Gi");
    let kubeconfig = reader(&cluster);
    // The controllers work on these side by side, and the checks come after.
    apply_refused_pods(&cluster);
    apply_failing_autoscalers(&cluster);
    apply_surging_daemon_set(&cluster);
    let never_ready = annotated(sized_deployment("stalled", 1), "standin/crashloop", "true");
    apply(&cluster, &[never_ready.with("/spec/progressDeadlineSeconds", "1")]);
    apply_claims(&cluster);

    for (trace, words) in [
        ("quota-exceeded Deployment/over /spec/template/spec/containers", "limited: pods=1"),
        (
            "quota-needs-resources Job/bare /spec/template/spec/containers",
            "must specify limits.memory",
        ),
        (
            "limitrange-refused Deployment/large /spec/template/spec/containers",
            "maximum memory usage",
        ),
        ("pod-security-refused DaemonSet/agent /spec/template/spec/securityContext", "restricted"),
        ("reference-not-found StatefulSet/classy /spec/template/spec/priorityClassName", "absent"),
        (
            "reference-not-found Deployment/nameless /spec/template/spec/serviceAccountName",
            "2 pods wanted",
        ),
        ("pods-not-created Deployment/paused /spec/paused", "rollout resume"),
        ("rollout-stalled Deployment/stalled /spec/template", "0 available"),
        ("hpa-failing HorizontalPodAutoscaler/gone /spec/scaleTargetRef", "not found"),
        ("hpa-no-metrics HorizontalPodAutoscaler/blind /spec/metrics", "metrics API"),
        (
            "hpa-ambiguous-selector HorizontalPodAutoscaler/twin /spec/scaleTargetRef",
            "multiple HPAs",
        ),
    ] {
        assert_mentions(&awaited(&kubeconfig, trace), &[words]);
    }
    wait_for_pods(&cluster, "edge", 3, 1);
    a_disk_that_another_node_has(&cluster, &kubeconfig);
    a_volume_on_a_cordoned_node(&cluster, &kubeconfig);
    a_webhook_that_lost_its_pods(&cluster, &kubeconfig);

    let findings =
        seaworthy(&kubeconfig, &["lint", "--format=json", "--ruleset=2"]).json()["findings"].take();
    let foreseen = traces(&findings, "rule");
    for wanted in [
        "autoscaler-overlap HorizontalPodAutoscaler/twin",
        "reference-missing StatefulSet/classy /spec/template/spec/priorityClassName",
        "rollout-deadlock DaemonSet/edge",
        "volume-single-node-shared Deployment/shared",
        "webhook-blocks-itself ValidatingWebhookConfiguration/gate",
        "webhook-single-replica Deployment/gate",
    ] {
        assert!(
            foreseen.iter().any(|trace| trace.starts_with(wanted)),
            "{wanted} is not in {foreseen:#?}"
        );
    }
}

#[track_caller]
fn awaited(kubeconfig: &Path, trace: &str) -> Value {
    let (mut last, deadline) =
        (find(kubeconfig, trace), std::time::Instant::now() + std::time::Duration::from_secs(90));
    while last.is_err() && std::time::Instant::now() < deadline {
        last = find(kubeconfig, trace);
    }
    last.unwrap_or_else(|culprits| panic!("{trace} is not among {culprits:#}"))
}

fn apply_refused_pods(cluster: &ControlPlane) {
    let namespace = |name| object("v1", "Namespace", name);
    let restricted = namespace("strict")
        .with("/metadata/labels", "{pod-security.kubernetes.io/enforce: restricted}");
    let quota =
        object("v1", "ResourceQuota", "team").with("/spec/hard", "{pods: 1, limits.memory: 1Gi}");
    let range = object("v1", "LimitRange", "small")
        .with("/spec/limits", "[{type: Container, max: {memory: 64Mi}}]");
    apply(
        cluster,
        &[
            namespace("team"),
            namespace("small"),
            restricted,
            quota.in_namespace("team"),
            range.in_namespace("small"),
        ],
    );
    wait_until("the quota to be counted", || {
        cluster.api().get("/api/v1/namespaces/team/resourcequotas/team")["status"]["used"]
            .is_object()
    });
    apply(
        cluster,
        &[
            sized_deployment("over", 2).in_namespace("team"),
            workload("Job", "bare").pod("spec/restartPolicy", "Never").in_namespace("team"),
            sized_deployment("large", 1).in_namespace("small"),
            workload("DaemonSet", "agent").in_namespace("strict"),
            workload("StatefulSet", "classy").pod("spec/priorityClassName", "absent"),
            sized_deployment("nameless", 2).pod("spec/serviceAccountName", "absent"),
            sized_deployment("paused", 1).with("/spec/paused", "true"),
        ],
    );
}

fn apply_failing_autoscalers(cluster: &ControlPlane) {
    let autoscaler = |name| hpa(name, 1, 3).with("/spec/scaleTargetRef/apiVersion", "apps/v1");
    apply(cluster, &[sized_deployment("blind", 1), sized_deployment("twin", 1)]);
    wait_for_pods(cluster, "twin", 1, 0);
    let second = autoscaler("twin").with("/metadata/name", "second");
    apply(cluster, &[autoscaler("gone"), autoscaler("blind"), autoscaler("twin"), second]);
}

fn apply_surging_daemon_set(cluster: &ControlPlane) {
    let edge = workload("DaemonSet", "edge")
        .with("/spec/updateStrategy/rollingUpdate", "{maxSurge: 1, maxUnavailable: 0}")
        .container("ports", "[{containerPort: 80, hostPort: 80}]");
    apply(cluster, std::slice::from_ref(&edge));
    wait_for_pods(cluster, "edge", 3, 0);
    apply(cluster, &[edge.container("image", "edge:2")]);
}

/// The claim `disk` is attached to a node, and `local` is on node-a1.
fn apply_claims(cluster: &ControlPlane) {
    let on_one_node = "{required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a1]}]}]}}";
    let volume = |name| {
        object("v1", "PersistentVolume", name)
            .with("/spec", "{accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}")
    };
    let claim = |name| {
        object("v1", "PersistentVolumeClaim", name)
            .with("/spec", "{accessModes: [ReadWriteOnce], storageClassName: '', resources: {requests: {storage: 1Gi}}}")
            .with("/spec/volumeName", name)
    };
    apply(
        cluster,
        &[
            volume("disk").with("/spec/csi", "{driver: disk.example.com, volumeHandle: disk}"),
            volume("local")
                .with("/spec/local/path", "/data")
                .with("/spec/nodeAffinity", on_one_node),
            claim("disk"),
            claim("local"),
        ],
    );
    wait_until("the claims to be bound", || {
        let claims = cluster.api().items("/api/v1/namespaces/default/persistentvolumeclaims");
        claims.iter().all(|claim| claim["status"]["phase"] == "Bound")
    });
}

fn mounting(deployment: Value, claim: &str) -> Value {
    deployment
        .pod(
            "spec/volumes",
            &format!("[{{name: data, persistentVolumeClaim: {{claimName: {claim}}}}}]"),
        )
        .container("volumeMounts", "[{name: data, mountPath: /data}]")
}

fn a_disk_that_another_node_has(cluster: &ControlPlane, kubeconfig: &Path) {
    // A kubelet sets this, to have the controller attach its volumes.
    kubectl(
        cluster,
        &[
            "annotate",
            "nodes",
            "--all",
            "volumes.kubernetes.io/controller-managed-attach-detach=true",
        ],
    );
    let apart = spread_over(sized_deployment("shared", 2), "kubernetes.io/hostname");
    apply(cluster, &[mounting(annotated(apart, "standin/manual", "true"), "disk")]);
    // A CSI driver does this once the disk is attached to the first node.
    let attachments = || cluster.api().items("/apis/storage.k8s.io/v1/volumeattachments");
    wait_until("an attachment to be asked for", || !attachments().is_empty());
    let name = attachments()[0]["metadata"]["name"].as_str().expect("a name").to_owned();
    let attached = r#"--patch={"status": {"attached": true}}"#;
    kubectl(
        cluster,
        &["patch", "volumeattachment", &name, "--subresource=status", "--type=merge", attached],
    );
    let found =
        awaited(kubeconfig, "volume-multi-attach Deployment/shared /spec/template/spec/volumes");
    assert_mentions(&found, &["waiting for a volume", "Multi-Attach error"]);
}

fn a_volume_on_a_cordoned_node(cluster: &ControlPlane, kubeconfig: &Path) {
    kubectl(cluster, &["cordon", "node-a1"]);
    apply(cluster, &[mounting(sized_deployment("tied", 1), "local")]);
    let found =
        awaited(kubeconfig, "scheduling-volume Deployment/tied /spec/template/spec/volumes/0");
    assert_mentions(
        &found,
        &["allows only node-a1; node-a1 is cordoned", "kubectl uncordon node-a1"],
    );
    assert!(!found["fix"].to_string().contains("remove"), "{found:#}");
}

fn a_webhook_that_lost_its_pods(cluster: &ControlPlane, kubeconfig: &Path) {
    let service = object("v1", "Service", "gate")
        .with("/spec", "{selector: {app: gate}, ports: [{port: 443}]}");
    let webhook = "[{name: gate.example.com, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: 1, \
                   clientConfig: {service: {name: gate, namespace: default}}, \
                   objectSelector: {matchLabels: {app: gate}}, \
                   rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]";
    let configuration =
        object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "gate");
    apply(cluster, &[sized_deployment("gate", 1), service]);
    wait_for_pods(cluster, "gate", 1, 0);
    apply(cluster, &[configuration.with("/webhooks", webhook)]);
    let trace =
        "webhook-unreachable ValidatingWebhookConfiguration/gate /webhooks/0/clientConfig/service";
    assert!(find(kubeconfig, trace).is_err());

    // No pod is created while the Service has an endpoint, so the API server never dials one.
    kubectl(cluster, &["scale", "deployment/gate", "--replicas=0"]);
    wait_until("the endpoints to go", || {
        let slices =
            cluster.api().items("/apis/discovery.k8s.io/v1/namespaces/default/endpointslices");
        let endpoints = cluster.api().get("/api/v1/namespaces/default/endpoints/gate");
        endpoints["subsets"].is_null()
            && slices.iter().all(|slice| items(&slice["endpoints"]).count() == 0)
    });
    kubectl(cluster, &["scale", "deployment/gate", "--replicas=1"]);
    assert_mentions(&awaited(kubeconfig, trace), &["selects no pod", "cannot come back by itself"]);
    awaited(kubeconfig, "webhook-unreachable Deployment/gate /spec/template/spec");
}
