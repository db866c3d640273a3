//! Tells a Kustomize patch from a complete manifest.

use std::path::Path;

use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;

use crate::files::SourceFile;

const SELECT_THEIR_PODS: [&str; 4] = ["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"];
const OTHER_WORKLOADS: [&str; 3] = ["CronJob", "Job", "Pod"];

/// A complete object of each kind has at least one of these fields.
const ESSENTIAL_FIELDS: [(&str, &[&str]); 8] = [
    ("APIService", &["/spec/version"]),
    ("CustomResourceDefinition", &["/spec/names"]),
    ("HorizontalPodAutoscaler", &["/spec/scaleTargetRef"]),
    ("Ingress", &["/spec/rules", "/spec/defaultBackend", "/spec/backend"]),
    ("MutatingWebhookConfiguration", &["/webhooks/0/clientConfig"]),
    ("PodDisruptionBudget", &["/spec/selector"]),
    ("Service", &["/spec/ports", "/spec/externalName", "/spec/clusterIP"]),
    ("ValidatingWebhookConfiguration", &["/webhooks/0/clientConfig"]),
];

#[derive(Clone, Copy, Eq, PartialEq)]
enum Shape {
    Complete,
    Partial,
    /// Nothing is known of what its kind requires.
    Unknown,
}

/// Whether the file only makes sense merged into other objects. One that cannot be parsed does not.
pub(super) fn is_fragment(file: &SourceFile, path: &Path) -> bool {
    let mut shapes = Vec::new();
    for (_, document) in file.source.documents() {
        let Ok(document) = document else { return false };
        let root = document.root();
        if text_at(root, "/kind").is_empty() {
            return false;
        }
        match shape(root) {
            Shape::Complete => return false,
            other => shapes.push(other),
        }
    }
    shapes.contains(&Shape::Partial) || (!shapes.is_empty() && is_named_as_patch(path))
}

fn shape(root: Node<'_>) -> Shape {
    if has_key(root, "$patch") {
        return Shape::Partial;
    }
    let kind = text_at(root, "/kind");
    let group = text_at(root, "/apiVersion").rsplit_once('/').map_or("", |(group, _)| group);
    // A custom resource may share a built-in kind's name, as Knative's Service does.
    if group.contains('.') && !group.ends_with(".k8s.io") {
        return Shape::Unknown;
    }
    let has = |pointer: &&str| root.at(pointer).is_some();
    let is_complete = if SELECT_THEIR_PODS.contains(&kind) {
        // A manifest that lacks only one of these two is broken, and must still be checked.
        has_key(root, "image")
            && ["/spec/selector", "/spec/template/metadata/labels"].iter().any(has)
    } else if OTHER_WORKLOADS.contains(&kind) {
        has_key(root, "image")
    } else if let Some((_, fields)) = ESSENTIAL_FIELDS.iter().find(|(known, _)| *known == kind) {
        fields.iter().any(has)
    } else {
        return Shape::Unknown;
    };
    if is_complete { Shape::Complete } else { Shape::Partial }
}

/// Whether a map at any depth has this key.
fn has_key(node: Node<'_>, wanted: &str) -> bool {
    node.entries().any(|(key, value)| key == wanted || has_key(value, wanted))
        || node.items().any(|item| has_key(item, wanted))
}

/// As `manager_patch.yaml` and `patches/webhook.yaml` are, and `dispatcher.yaml` is not.
fn is_named_as_patch(path: &Path) -> bool {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    name.split(['-', '_', '.']).any(|word| word == "patch")
        || path.parent().is_some_and(|folder| folder.ends_with("patches"))
}
