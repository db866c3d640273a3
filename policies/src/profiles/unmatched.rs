//! Entries of the profiles file that name a workload in view and apply to none of its containers.

use super::Profiles;
use crate::Object;
use crate::model::Workload;
use crate::wording::list;

/// The beginnings of the names of containers that are added after a manifest is applied: by
/// admission webhooks, and by `kubectl debug`. They are measured, and no manifest has them.
const INJECTED: [&str; 16] = [
    "aws-otel-collector",
    "consul-",
    "daprd",
    "datadog-",
    "debugger-",
    "gke-gcsfuse-",
    "istio-init",
    "istio-proxy",
    "istio-validation",
    "kuma-",
    "linkerd-debug",
    "linkerd-init",
    "linkerd-network-validator",
    "linkerd-proxy",
    "opentelemetry-auto-instrumentation",
    "vault-agent",
];

/// The text of a notice, if the file has figures for a container that this workload lacks.
pub fn unmatched_profiles(profiles: &Profiles, object: &Object) -> Option<String> {
    let id = object.id();
    let entries = profiles.starting_with(&[id.namespace(), id.name()]);
    let containers = &object.downcast::<Workload>()?.spec.pod.containers;
    // An Argo Rollout that refers to another workload's template has no containers of its own.
    if entries.is_empty() || containers.is_empty() {
        return None;
    }
    let names: foldhash::HashSet<&str> = containers.iter().map(|it| it.name.as_str()).collect();
    let mut missing = Vec::new();
    for profile in entries.iter().filter(|profile| profile.has_kind_of(object)) {
        let name = profile.container.as_str();
        if !names.contains(name) && !INJECTED.iter().any(|start| name.starts_with(start)) {
            missing.push(name);
        }
    }
    missing.dedup();
    if missing.is_empty() {
        return None;
    }
    Some(format!(
        "{} {}/{} has no container {}, so those figures in the profiles file are not used; it \
         has {}",
        id.kind(),
        id.namespace(),
        id.name(),
        list(missing),
        list(containers.iter().map(|container| container.name.as_str()))
    ))
}
