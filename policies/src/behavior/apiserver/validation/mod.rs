//! The rules that a server applies to a new object after it has decoded it. They are written by hand
//! upstream, in `pkg/apis/GROUP/validation`, and no schema has them.
//!
//! What `pdb-invalid`, `selector-mismatch` and `requests-exceed-limits` report is left to them.

mod autoscaler;
mod config;
mod container;
mod env;
mod extension;
mod field;
mod job;
mod limits;
mod meta;
pub(crate) mod names;
mod network;
mod pod;
mod probe;
mod rbac;
mod resources;
mod schedule;
mod scheduling;
mod security;
mod service;
mod storage;
mod volume;
mod webhook;
mod workload;

use std::cell::RefCell;

use seaworthy_document::Node;

use self::field::Field;
use self::names::Format;
use super::schema;
use crate::Object;
use crate::model::{FieldErrors, api_group};

pub(crate) fn validate<'a>(root: Node<'a>, object: &Object, errors: &'a RefCell<FieldErrors<'a>>) {
    let (api_version, kind) = (object.id().api_version(), object.id().kind());
    let Some(resource) = schema::resource(api_version, kind) else { return };
    let root = Field::root(root, errors);
    meta::validate(root.get("metadata"), meta::name_format(kind), resource.namespaced);
    if is_patch(root, kind) {
        return;
    }
    let spec = root.get("spec");
    match (api_group(api_version), kind) {
        ("", "Pod") => pod::validate_pod(root),
        ("", "PodTemplate") => pod::validate_template(root.get("template"), &[]),
        ("", "ReplicationController") => workload::validate_replication_controller(spec),
        ("", "Service") => service::validate(spec),
        ("", "Endpoints") => network::validate_endpoints(root),
        ("", "Namespace") => meta::validate_pod_security_labels(root.get("metadata").get("labels")),
        ("", "ConfigMap") => config::validate_config_map(root),
        ("", "Secret") => config::validate_secret(root),
        ("", "PersistentVolumeClaim") => storage::validate_claim(spec),
        ("", "PersistentVolume") => storage::validate_volume(spec),
        ("", "LimitRange") => limits::validate_limit_range(root),
        ("", "ResourceQuota") => limits::validate_quota(spec),
        ("apps", "Deployment") => workload::validate_deployment(spec),
        ("apps", "ReplicaSet") => workload::validate_replica_set(spec),
        ("apps", "StatefulSet") => workload::validate_stateful_set(spec),
        ("apps", "DaemonSet") => workload::validate_daemon_set(spec),
        ("batch", "Job") => job::validate_job(root),
        ("batch", "CronJob") => job::validate_cron_job(root),
        ("autoscaling", _) => autoscaler::validate(spec, api_version),
        ("policy", "PodDisruptionBudget") => meta::validate_selector(spec.get("selector")),
        ("networking.k8s.io", "Ingress") => network::validate_ingress(root),
        ("networking.k8s.io", "IngressClass") => network::validate_ingress_class(spec),
        ("networking.k8s.io", "NetworkPolicy") => network::validate_policy(spec),
        ("rbac.authorization.k8s.io", "Role" | "ClusterRole") => {
            rbac::validate_role(root, resource.namespaced);
        }
        ("rbac.authorization.k8s.io", _) => rbac::validate_binding(root, resource.namespaced),
        ("storage.k8s.io", "StorageClass") => storage::validate_class(root),
        ("storage.k8s.io", "CSIDriver") => storage::validate_driver(spec),
        ("apiextensions.k8s.io", _) => extension::validate_definition(root),
        ("apiregistration.k8s.io", _) => extension::validate_api_service(root),
        ("scheduling.k8s.io", "PriorityClass") => scheduling::validate_priority_class(root),
        ("admissionregistration.k8s.io", _) => webhook::validate(root, kind),
        _ => {}
    }
}

/// The `metadata` of a custom resource.
pub(crate) fn validate_custom_metadata<'a>(
    root: Node<'a>,
    is_namespaced: bool,
    errors: &'a RefCell<FieldErrors<'a>>,
) {
    let metadata = Field::root(root, errors).get("metadata");
    meta::validate(metadata, Some(Format::Subdomain), is_namespaced);
}

/// Whether so much is left out that the document must be a patch to some other manifest.
fn is_patch(root: Field<'_>, kind: &str) -> bool {
    let spec = root.get("spec");
    // With no spec, and no annotations to add to another's, it would patch nothing.
    if spec.is_empty() && is_made_of_spec(kind) {
        return !root.get("metadata").get("annotations").is_empty();
    }
    let lacks = |key| spec.get(key).is_absent();
    let lacks_images = |pod: Field<'_>| {
        let containers = pod.get("containers");
        containers.is_empty() || containers.items().any(|it| it.get("image").is_absent())
    };
    let pod = spec.get("template").get("spec");
    match kind {
        "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet" => {
            lacks("selector") && lacks_images(pod)
        }
        "Job" => pod.get("restartPolicy").is_absent() && lacks_images(pod),
        "CronJob" => {
            let pod = spec.get("jobTemplate").get("spec").get("template").get("spec");
            pod.get("restartPolicy").is_absent() && (lacks("schedule") || lacks_images(pod))
        }
        "Service" => lacks("ports") && lacks("selector") && !spec.get("type").is("ExternalName"),
        "HorizontalPodAutoscaler" => lacks("scaleTargetRef"),
        "PersistentVolumeClaim" => lacks("accessModes") && lacks("resources"),
        "Ingress" => lacks("rules") && lacks("defaultBackend"),
        "PersistentVolume" => lacks("accessModes") && lacks("capacity"),
        "CustomResourceDefinition" => lacks("names"),
        "StorageClass" => root.get("provisioner").is_absent() && root.get("parameters").is_absent(),
        "APIService" => lacks("version"),
        "RoleBinding" | "ClusterRoleBinding" => root.get("roleRef").is_absent(),
        _ => false,
    }
}

fn is_made_of_spec(kind: &str) -> bool {
    let has_none = ["Configuration", "Role", "RoleBinding"].iter().any(|end| kind.ends_with(end))
        || ["ConfigMap", "Endpoints", "PriorityClass", "Secret", "StorageClass"].contains(&kind);
    !has_none
}
