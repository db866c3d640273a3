//! The defaults of a pod's spec.

use serde_json::{Value, json};

use super::json::{each, fill, fill_all, merge, set};
use crate::behavior::apiserver::canonical_quantity::rounded_to_millis;

const SPEC: &[(&str, &str)] = &[
    ("dnsPolicy", r#""ClusterFirst""#),
    ("restartPolicy", r#""Always""#),
    ("schedulerName", r#""default-scheduler""#),
    ("securityContext", "{}"),
    ("terminationGracePeriodSeconds", "30"),
];

const CONTAINER: &[(&str, &str)] = &[
    ("terminationMessagePath", r#""/dev/termination-log""#),
    ("terminationMessagePolicy", r#""File""#),
    ("ports/*/protocol", r#""TCP""#),
    ("env/*/valueFrom/fieldRef/apiVersion", r#""v1""#),
    ("env/*/valueFrom/fileKeyRef/optional", "false"),
    ("*/httpGet/path", r#""/""#),
    ("*/httpGet/scheme", r#""HTTP""#),
    ("*/grpc/service", r#""""#),
    ("lifecycle/*/httpGet/path", r#""/""#),
    ("lifecycle/*/httpGet/scheme", r#""HTTP""#),
];

const PROBE: &[(&str, &str)] = &[
    ("timeoutSeconds", "1"),
    ("periodSeconds", "10"),
    ("successThreshold", "1"),
    ("failureThreshold", "3"),
];

/// Those of a pod's volume, and of a PersistentVolume's spec.
pub(super) const VOLUME: &[(&str, &str)] = &[
    ("configMap/defaultMode", "420"),
    ("secret/defaultMode", "420"),
    ("downwardAPI/defaultMode", "420"),
    ("downwardAPI/items/*/fieldRef/apiVersion", r#""v1""#),
    ("projected/defaultMode", "420"),
    ("projected/sources/*/downwardAPI/items/*/fieldRef/apiVersion", r#""v1""#),
    ("projected/sources/*/serviceAccountToken/expirationSeconds", "3600"),
    ("hostPath/type", r#""""#),
    ("ephemeral/volumeClaimTemplate/spec/volumeMode", r#""Filesystem""#),
    ("iscsi/iscsiInterface", r#""default""#),
    ("rbd/pool", r#""rbd""#),
    ("rbd/user", r#""admin""#),
    ("rbd/keyring", r#""/etc/ceph/keyring""#),
    ("azureDisk/cachingMode", r#""ReadWrite""#),
    ("azureDisk/kind", r#""Shared""#),
    ("azureDisk/fsType", r#""ext4""#),
    ("azureDisk/readOnly", "false"),
    ("scaleIO/storageMode", r#""ThinProvisioned""#),
    ("scaleIO/fsType", r#""xfs""#),
];

pub(super) fn each_container(spec: &mut Value, edit: &mut dyn FnMut(&mut Value)) {
    each(spec, "initContainers/*", edit);
    each(spec, "containers/*", edit);
}

/// What a Pod and a template both get.
pub(super) fn default_spec(spec: &mut Value) {
    fill_all(spec, SPEC);
    if let Some(account) = spec.get("serviceAccountName").or(spec.get("serviceAccount")).cloned() {
        set(spec, "serviceAccountName", account.clone());
        set(spec, "serviceAccount", account);
    }
    each_container(spec, &mut |container| {
        fill(container, "imagePullPolicy", pull_policy(&container["image"]));
        fill_all(container, CONTAINER);
        for probe in ["livenessProbe", "readinessProbe", "startupProbe"] {
            each(container, probe, &mut |probe| fill_all(probe, PROBE));
        }
        each(container, "resources", &mut round_resources);
    });
    each(spec, "resources", &mut round_resources);
    each(spec, "volumes/*", &mut |volume| {
        if volume.as_object().is_some_and(|fields| fields.keys().all(|key| key == "name")) {
            fill(volume, "emptyDir", json!({}));
        }
        fill_all(volume, VOLUME);
        each(volume, "image", &mut |it| fill(it, "pullPolicy", pull_policy(&it["reference"])));
    });
}

/// What only a Pod gets.
pub(super) fn default_pod(spec: &mut Value) {
    default_spec(spec);
    fill(spec, "enableServiceLinks", true);
    let uses_host_network = spec["hostNetwork"] == true;
    each_container(spec, &mut |container| {
        let limits = container["resources"]["limits"].clone();
        merge(container, "resources/requests", &limits);
        if uses_host_network {
            each(container, "ports/*", &mut |port| {
                fill(port, "hostPort", port["containerPort"].clone())
            });
        }
    });
}

/// A placeholder in the image leaves the policy unknown, so it is passed on.
fn pull_policy(image: &Value) -> Value {
    let image = image.as_str().unwrap_or_default();
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let last = name.rsplit('/').next().unwrap_or_default();
    let tag = last.split_once(':').map(|(_, tag)| tag);
    if crate::behavior::apiserver::cel::is_filled_in_later(tag.unwrap_or(last)) {
        return image.into();
    }
    // Upstream finds no tag in a name that it cannot parse.
    let path = name.split_once('/').map_or(name, |(_, path)| path).split(':').next();
    let is_name = !image.is_empty()
        && !image.contains(char::is_whitespace)
        && !image.contains("//")
        && !path.unwrap_or_default().contains(char::is_uppercase);
    let is_latest = tag.map_or(digest.is_empty(), |tag| tag == "latest");
    if is_name && is_latest { "Always" } else { "IfNotPresent" }.into()
}

pub(super) fn round_resources(resources: &mut Value) {
    for list in ["limits/*", "requests/*"] {
        each(resources, list, &mut |amount| {
            if let Some(rounded) = amount.as_str().and_then(rounded_to_millis) {
                *amount = rounded.into();
            }
        });
    }
}
