//! The long lists, made of copies of objects that a real API server has stored.

use std::collections::HashMap;

use seaworthy_tests::control_plane::{Api, wait_until};
use serde_json::{Value, json};

use crate::population::{RESTARTED_ONE_IN, labels, template};

pub(super) const WORKLOADS_PER_NAMESPACE: usize = 50;
pub(super) const PODS_EACH: usize = 10;
/// The current one, and the ten that `revisionHistoryLimit` keeps by default.
pub(super) const REPLICA_SETS_EACH: usize = 11;

/// Each copy has its own values in place of these.
const WORKLOAD: &str = "the-workload";
const NAMESPACE: &str = "the-namespace";
const SUFFIX: &str = "the-suffix";
const UID: &str = "the-uid";
const MEMORY: &str = "123Mi";

const DEPLOYMENTS: &str = "/apis/apps/v1/deployments";

/// One list for each path.
pub(super) struct Lists(HashMap<String, List>);

pub(super) struct List {
    path: String,
    original: String,
    pub(super) length: usize,
    /// How many of its objects belong to one workload.
    each: usize,
}

impl Lists {
    pub(super) fn new(api: &Api, workloads: usize, nodes: usize) -> Self {
        let namespaces = (0..workloads).step_by(WORKLOADS_PER_NAMESPACE).map(namespace_of);
        for name in namespaces.chain([NAMESPACE.to_owned()]) {
            api.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        }
        serve_reports(api);
        let selector = json!({"matchLabels": {"app": WORKLOAD}});
        let mut template = template(WORKLOAD, 0);
        template["spec"]["containers"][0]["resources"]["requests"]["memory"] = json!(MEMORY);
        let metadata = json!({"name": WORKLOAD, "labels": labels(WORKLOAD)});
        let spec = json!({"replicas": PODS_EACH, "selector": selector, "template": template});
        let deployment = json!({"metadata": metadata, "spec": spec});
        let budget =
            json!({"metadata": metadata, "spec": {"maxUnavailable": 1, "selector": selector}});
        let replica_set = json!({"metadata": owned_by("Deployment", WORKLOAD), "spec": spec});
        let owner = owned_by("ReplicaSet", &format!("{WORKLOAD}-7686c698c7"));
        let pod = json!({"metadata": owner, "spec": template["spec"]});

        let mut lists = HashMap::new();
        for (group, plural, object, each) in [
            ("/apis/apps/v1", "deployments", deployment, 1),
            ("/apis/policy/v1", "poddisruptionbudgets", budget, 1),
            ("/apis/apps/v1", "replicasets", replica_set, REPLICA_SETS_EACH),
            ("/api/v1", "pods", pod, PODS_EACH),
        ] {
            let mut stored =
                api.create(&format!("{group}/namespaces/{NAMESPACE}/{plural}"), &object);
            stored["metadata"]["uid"] = json!(UID);
            if plural == "pods" {
                stored["status"]["containerStatuses"] = json!([{"name": "app", "restartCount": 0}]);
            }
            let (path, original) = (format!("{group}/{plural}"), stored.to_string());
            lists.insert(path.clone(), List { path, original, length: workloads * each, each });
        }
        let path = "/api/v1/nodes".to_owned();
        let original = api.create(&path, &node()).to_string();
        lists.insert(path.clone(), List { path, original, length: nodes, each: 1 });
        Self(lists)
    }

    pub(super) fn at(&self, path: &str) -> Option<&List> {
        self.0.get(path)
    }
}

impl List {
    /// A request for 400m of memory is an error. Only the Deployments are ever mended.
    pub(super) fn item(&self, position: usize, is_mended: bool) -> String {
        let workload = position / self.each;
        let memory = if is_mended && self.path == DEPLOYMENTS { MEMORY } else { "400m" };
        let restarts = usize::from(position.is_multiple_of(RESTARTED_ONE_IN));
        self.original
            .replace(WORKLOAD, &format!("checkout-service-{workload}"))
            .replace(NAMESPACE, &namespace_of(workload))
            .replace(SUFFIX, &format!("{position:010x}"))
            .replace(UID, &format!("00000000-0000-0000-0000-{position:012x}"))
            .replace("the-owner", &format!("00000000-0000-0000-0000-{workload:012x}"))
            .replace(MEMORY, memory)
            .replace(r#""restartCount":0"#, &format!(r#""restartCount":{restarts}"#))
    }
}

fn namespace_of(workload: usize) -> String {
    format!("team-{}", workload / WORKLOADS_PER_NAMESPACE)
}

fn owned_by(kind: &str, name: &str) -> Value {
    let mut labels = labels(WORKLOAD);
    labels["pod-template-hash"] = json!("7686c698c7");
    json!({"name": format!("{name}-{SUFFIX}"), "labels": labels, "ownerReferences": [{
        "apiVersion": "apps/v1", "kind": kind, "name": name, "uid": "the-owner", "controller": true,
    }]})
}

/// It has the labels of a node in a cloud's managed group, and a list of images.
fn node() -> Value {
    let name = format!("ip-{SUFFIX}.eu-west-1.compute.internal");
    let mut labels = json!({
        "kubernetes.io/hostname": name,
        "eks.amazonaws.com/capacityType": "ON_DEMAND",
        "eks.amazonaws.com/nodegroup": "general-purpose",
        "eks.amazonaws.com/nodegroup-image": "ami-0123456789abcdef0",
        "eks.amazonaws.com/sourceLaunchTemplateId": "lt-0123456789abcdef0",
        "eks.amazonaws.com/sourceLaunchTemplateVersion": "3",
        "k8s.io/cloud-provider-aws": "0123456789abcdef0123456789abcdef",
        "topology.ebs.csi.aws.com/zone": "eu-west-1a",
        "topology.k8s.aws/zone-id": "euw1-az1",
    });
    for (prefixes, key, value) in [
        (["", "beta."], "arch", "amd64"),
        (["", "beta."], "os", "linux"),
        (["node.", "beta."], "instance-type", "m6i.4xlarge"),
        (["topology.", "failure-domain.beta."], "region", "eu-west-1"),
        (["topology.", "failure-domain.beta."], "zone", "eu-west-1a"),
    ] {
        for prefix in prefixes {
            labels[format!("{prefix}kubernetes.io/{key}")] = json!(value);
        }
    }
    let size = json!({
        "cpu": "16", "memory": "64Gi", "pods": "110", "ephemeral-storage": "100Gi",
        "hugepages-1Gi": "0", "hugepages-2Mi": "0",
    });
    let image = |number| {
        let repository = format!("registry.example.com/shop/service-{number}");
        json!({"names": [format!("{repository}@sha256:{number:064}"), format!("{repository}:1.0")]})
    };
    let images: Vec<_> = (0..50).map(image).collect();
    json!({
        "metadata": {"name": name, "labels": labels},
        "status": {"capacity": size, "images": images},
    })
}

/// With this CRD the audit writes its reports too.
fn serve_reports(api: &Api) {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = json!({
        "name": "v1alpha1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema},
    });
    let definition = json!({"metadata": {"name": "reports.openreports.io"}, "spec": {
        "group": "openreports.io", "scope": "Namespaced", "versions": [version],
        "names": {"kind": "Report", "plural": "reports"},
    }});
    api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition);
    wait_until("the CRD", || {
        api.call("GET", "/apis/openreports.io/v1alpha1/reports", None)
            .is_ok_and(|it| it.status == 200)
    });
}
