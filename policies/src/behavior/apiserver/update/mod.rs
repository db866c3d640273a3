//! The fields that a server refuses to change.

mod compare;

use foldhash::HashMap;
use seaworthy_document::{Document, Node, Value as NodeValue};
use serde_json::Value;

use self::compare::Versions;
use super::schema;
use super::stored::with_defaults;
use crate::pointer::PointerBuf;
use crate::scope::{LAST_APPLIED, Scope};
use crate::{KubeVersion, Quantity};

/// What can change in the template of a Job that is suspended, and in a Pod.
const OF_SUSPENDED_JOB: &[&str] =
    &["metadata", "affinity", "nodeSelector", "resources", "schedulingGates", "tolerations"];
const OF_GATED_POD: &[&str] = &[
    "affinity",
    "nodeSelector",
    "schedulingGates",
    "activeDeadlineSeconds",
    "image",
    "tolerations",
];
const OF_POD: &[&str] = OF_GATED_POD.split_at(3).1;

pub(crate) struct Change {
    /// The immutable field, with dots.
    pub(crate) field: &'static str,
    /// The first place in it that differs.
    pub(crate) pointer: PointerBuf,
    pub(crate) old: Value,
    pub(crate) new: Value,
}

/// The immutable fields of each kind. Some can still change at times, as `is_open` says.
fn immutable_fields(kind: &str) -> &'static [&'static str] {
    match kind {
        "Deployment" | "ReplicaSet" | "DaemonSet" => &["spec.selector"],
        "StatefulSet" => &[
            "spec.selector",
            "spec.serviceName",
            "spec.podManagementPolicy",
            "spec.volumeClaimTemplates",
        ],
        "Job" => &[
            "spec.selector",
            "spec.template",
            "spec.completions",
            "spec.completionMode",
            "spec.podFailurePolicy",
            "spec.successPolicy",
            "spec.backoffLimitPerIndex",
            "spec.managedBy",
        ],
        "Pod" => &["spec"],
        "Service" => &["spec.clusterIP", "spec.loadBalancerClass", "spec.healthCheckNodePort"],
        "PersistentVolumeClaim" => &[
            "spec.accessModes",
            "spec.storageClassName",
            "spec.volumeMode",
            "spec.volumeName",
            "spec.selector",
            "spec.dataSource",
            "spec.dataSourceRef",
            "spec.resources.requests.storage",
        ],
        "PersistentVolume" => &[
            "spec.volumeMode",
            "spec.nodeAffinity",
            "spec.csi",
            "spec.hostPath",
            "spec.local",
            "spec.nfs",
        ],
        "RoleBinding" | "ClusterRoleBinding" => &["roleRef"],
        "Secret" => &["type"],
        "ConfigMap" => &["data", "binaryData", "immutable"],
        "ResourceQuota" => &["spec.scopes"],
        "StorageClass" => &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"],
        "CSIDriver" => &["spec.attachRequired", "spec.volumeLifecycleModes"],
        "PriorityClass" => &["value", "preemptionPolicy"],
        "RuntimeClass" => &["handler"],
        "IngressClass" => &["spec.controller"],
        "EndpointSlice" => &["addressType"],
        "CustomResourceDefinition" => &["spec.scope", "spec.names.kind"],
        _ => &[],
    }
}

/// What applying the subject would change in the cluster's object, and cannot.
pub(crate) fn refused_changes(scope: &Scope<'_>) -> Option<Vec<Change>> {
    let (id, version) = (scope.subject.id(), scope.context.version);
    let fields = immutable_fields(id.kind());
    if fields.is_empty() || schema::resource(id.api_version(), id.kind()).is_none() {
        return None;
    }
    let (stored, root) = (scope.stored_document()?, scope.document()?);
    let last = stored
        .at("/metadata/annotations")
        .and_then(|annotations| annotations.get(LAST_APPLIED)?.as_str())
        .and_then(|it| serde_json::from_str::<Document>(it).ok());
    let versions = Versions {
        written: &as_written(root, version)?,
        defaulted: &with_defaults(root, scope),
        last_applied: &last.and_then(|it| as_written(it.root(), version)).unwrap_or_default(),
        stored: &with_defaults(stored, scope),
    };
    let mut changes = Vec::new();
    for field in fields {
        let Some(exceptions) = exceptions(id.kind(), field, versions) else { continue };
        let at_field = field.split('.').fold(versions, |versions, key| versions.under(key));
        let start = PointerBuf::from_tokens(field.split('.'));
        // A selector, or an immutable ConfigMap's data, is replaced whole by every tool.
        let is_whole = id.kind() != "Job"
            && ["spec.selector", "data", "binaryData", "parameters"].contains(field);
        if let Some((pointer, old, new)) = at_field.first_change(start, exceptions, is_whole) {
            changes.push(Change { field, pointer, old, new });
        }
    }
    Some(changes)
}

/// The manifest decoded, without the empty fields that decoding adds.
fn as_written(root: Node<'_>, version: KubeVersion) -> Option<Value> {
    fn keep_written(value: &mut Value, node: Node<'_>) {
        match value {
            Value::Object(fields) => {
                let written: HashMap<_, _> = node.entries().collect();
                fields.retain(|key, field| {
                    let node = written.get(key.as_str()).filter(|it| it.value() != NodeValue::Null);
                    node.inspect(|node| keep_written(field, **node)).is_some()
                });
            }
            Value::Array(items) => {
                items
                    .iter_mut()
                    .zip(node.items())
                    .for_each(|(item, node)| keep_written(item, node));
            }
            _ => {}
        }
    }
    let mut value = schema::decode(root, version)?;
    keep_written(&mut value, root);
    Some(value)
}

/// The keys under the field that can change. `None` if the whole of it can, in this update.
fn exceptions(kind: &str, field: &str, versions: Versions<'_>) -> Option<&'static [&'static str]> {
    let (old, new) = (&versions.stored["spec"], &versions.defaulted["spec"]);
    let size = |amounts: &Value| amounts["storage"].as_str()?.parse::<Quantity>().ok();
    let is_open = match (kind, field) {
        ("Job", "spec.template") if old["suspend"] == true => return Some(OF_SUSPENDED_JOB),
        ("Job", "spec.completions") => {
            old["completionMode"] == "Indexed" && new["completions"] == new["parallelism"]
        }
        ("Pod", _) if old["schedulingGates"].is_null() => return Some(OF_POD),
        ("Pod", _) => return Some(OF_GATED_POD),
        (_, "spec.dataSource") => new["dataSource"].is_null(),
        (_, "spec.dataSourceRef") => new["dataSourceRef"].is_null(),
        ("Service", "spec.clusterIP") => {
            old["clusterIP"].is_null() || new["type"] == "ExternalName"
        }
        ("Service", "spec.loadBalancerClass") => {
            old["type"] != "LoadBalancer" || new["type"] != "LoadBalancer"
        }
        ("Service", _) => {
            old["healthCheckNodePort"].is_null() || new["externalTrafficPolicy"] != "Local"
        }
        ("ConfigMap", _) => versions.stored["immutable"] != true,
        ("PersistentVolume", "spec.csi") => return Some(&["controllerExpandSecretRef"]),
        // These can be set once.
        ("PersistentVolume", "spec.nodeAffinity")
        | (_, "spec.volumeName" | "spec.storageClassName") => {
            old[&field["spec.".len()..]].is_null()
        }
        // A bound claim can grow, and can take back a growth that has not happened yet.
        (_, "spec.resources.requests.storage") => {
            let (asked, had) =
                (size(&new["resources"]["requests"]), size(&old["resources"]["requests"]));
            let status = &versions.stored["status"];
            asked == had
                || (status["phase"] == "Bound"
                    && (asked > had || asked > size(&status["capacity"])))
        }
        _ => false,
    };
    (!is_open).then_some(&[])
}
