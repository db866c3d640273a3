//! Sends manifests with the real kubectl, and reads back what the server stored.

use std::fs;

use seaworthy_tests::control_plane::{ControlPlane, succeed};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    ClientSide,
    ServerSide,
}

impl Mode {
    pub(crate) fn command(self) -> &'static str {
        match self {
            Self::ClientSide => "apply",
            Self::ServerSide => "apply --server-side",
        }
    }
}

pub(crate) fn cluster_scoped_kinds(cluster: &ControlPlane) -> Vec<String> {
    let table =
        succeed(cluster.kubectl().args(["api-resources", "--namespaced=false", "--no-headers"]));
    table.lines().map(|row| row.split_whitespace().last().unwrap().to_owned()).collect()
}

/// Gives the examples' custom resources a definition that takes any fields.
pub(crate) fn define_custom_kinds(cluster: &ControlPlane) {
    for (group, kind) in
        [("autoscaling.k8s.io", "VerticalPodAutoscaler"), ("postgresql.cnpg.io", "Cluster")]
    {
        let plural = format!("{}s", kind.to_lowercase());
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        cluster.apply(&definition.to_string());
    }
    succeed(cluster.kubectl().args(["wait", "--for=condition=Established", "crd", "--all"]));
}

/// A namespace for one trial, so that all trials can share a server.
pub(crate) struct Namespace<'a> {
    cluster: &'a ControlPlane,
    cluster_scoped: &'a [String],
    name: String,
}

impl<'a> Namespace<'a> {
    pub(crate) fn create(
        cluster: &'a ControlPlane,
        cluster_scoped: &'a [String],
        name: String,
    ) -> Self {
        cluster.api().create("/api/v1/namespaces", &json!({"metadata": {"name": name}}));
        Self { cluster, cluster_scoped, name }
    }

    /// Runs a kubectl command on the objects. Gives the list of what was stored, or the refusal.
    pub(crate) fn run(&self, command: &str, objects: &[Value]) -> Result<Value, String> {
        let documents: Vec<String> = objects.iter().map(|it| self.place(it).to_string()).collect();
        let file = self.cluster.dir().join(format!("{}.json", self.name));
        fs::write(&file, documents.join("\n")).unwrap();
        let mut kubectl = self.cluster.kubectl();
        // Each run is brief and there are hundreds, so collecting garbage would only cost time.
        kubectl.env("GOGC", "off");
        kubectl.args(command.split(' ')).args(["--output=json", "--filename"]).arg(file);
        let output = kubectl.output().unwrap();
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into_owned());
        }
        // `apply` prints several objects as one List, and the other commands one after another.
        let mut stored = Vec::new();
        for printed in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
            let printed = printed.unwrap();
            match printed["items"].as_array() {
                Some(items) => stored.extend(items.iter().map(without_allocated_fields)),
                None => stored.push(without_allocated_fields(&printed)),
            }
        }
        assert_eq!(stored.len(), objects.len(), "{command} in {}", self.name);
        Ok(stored.into())
    }

    /// `path` names something of `apps/v1` in this namespace.
    pub(crate) fn patch(&self, path: &str, patch: &Value) {
        self.cluster.api().patch(&format!("/apis/apps/v1/namespaces/{}/{path}", self.name), patch);
    }

    /// An object that has no namespace is kept from other trials by its name.
    fn place(&self, object: &Value) -> Value {
        let mut placed = object.clone();
        if self.cluster_scoped.iter().any(|kind| object["kind"] == **kind) {
            let name = object["metadata"]["name"].as_str().unwrap();
            placed["metadata"]["name"] = format!("{name}-{}", self.name).into();
        } else {
            placed["metadata"]["namespace"] = self.name.as_str().into();
        }
        placed
    }
}

/// Leaves out what differs between any two objects that are made from one manifest.
fn without_allocated_fields(stored: &Value) -> Value {
    // A Job has its own UID in its selector and labels.
    let uid = stored["metadata"]["uid"].as_str().unwrap();
    let mut object: Value = serde_json::from_str(&stored.to_string().replace(uid, "uid")).unwrap();
    for (parent, keys) in [
        ("", "status"),
        ("/metadata", "creationTimestamp generation managedFields resourceVersion"),
        ("/metadata/annotations", "kubectl.kubernetes.io/last-applied-configuration"),
        ("/metadata/annotations", "deprecated.daemonset.template.generation"),
        ("/spec", "clusterIP clusterIPs"),
    ] {
        if let Some(Value::Object(fields)) = object.pointer_mut(parent) {
            fields.retain(|key, _| !keys.split(' ').any(|dropped| dropped == key));
        }
    }
    object["metadata"].as_object_mut().unwrap().retain(|_, value| *value != json!({}));
    object
}
