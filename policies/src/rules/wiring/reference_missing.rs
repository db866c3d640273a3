use crate::behavior::generated::generator_of;
use crate::index::IndexKey;
use crate::rules::prelude::*;
use crate::wording::is_typo;

pub(super) const RULE: Definition = Definition::new(
    "reference-missing",
    &[Warning, Note],
    include_str!("reference_missing.md"),
    Check::Any(check),
);

/// Kubernetes, OpenShift and Istio publish these ConfigMaps by themselves.
const IN_EVERY_NAMESPACE: [&str; 3] =
    ["kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert"];

/// A field that names another object in the same namespace.
struct Reference<'a> {
    kind: Kind,
    name: &'a str,
    pointer: PointerBuf,
    consequence: &'static str,
}

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let references = references(scope);
    let used: foldhash::HashSet<_> = references.iter().map(|it| (it.kind, it.name)).collect();
    let mut seen = foldhash::HashSet::default();
    for Reference { kind, name, pointer, consequence } in scope.until_stopped(references.iter()) {
        let is_given = name.is_empty() || is_placeholder(name) || IN_EVERY_NAMESPACE.contains(name);
        if is_given
            || scope.view(*kind) == View::Absent
            || !seen.insert((kind, name))
            || scope.find(*kind, scope.namespace(), name).is_some()
            || scope.has_unread_named(*kind, name)
        {
            continue;
        }
        let kind_name = kind.name();
        let is_complete = scope.view(*kind) == View::Complete;
        // In a live cluster, what a stored object generates should be there by now.
        if generator_of(scope, *kind, name).is_some_and(|it| !(is_complete && it.stored)) {
            continue;
        }
        let message = if is_complete {
            format!("{kind_name} {name} does not exist, so {consequence}")
        } else {
            format!("{kind_name} {name} is not in view; without it, {consequence}")
        };
        let is_unused = |other: &&Object| !used.contains(&(other.kind, other.id().name()));
        let finding = match near_miss(scope, *kind, name).find(is_unused) {
            Some(meant) => out
                .raise(Warning, pointer, message)
                .because(meant, "/metadata/name", "probably meant")
                .help(format!("did you mean {}?", meant.id())),
            None if scope.has_unread_source() => continue,
            None => out
                .raise(if is_complete { Warning } else { Note }, pointer, message)
                .resting_on_others()
                .help(if is_complete {
                    "create it, or correct the name"
                } else {
                    "nothing is wrong if it is created elsewhere"
                }),
        };
        finding.part(format!("{kind_name}/{name}"));
    }
}

fn near_miss<'a>(scope: &Scope<'a>, kind: Kind, name: &'a str) -> impl Iterator<Item = &'a Object> {
    let namespace = scope.namespace();
    let key = if kind.is_workload() {
        IndexKey::Workloads(namespace)
    } else {
        IndexKey::Kind(namespace, kind)
    };
    let misspelt = scope
        .sample(key)
        .filter(move |other| other.kind == kind && is_typo(other.id().name(), name));
    // An autoscaler may have the right name and the wrong kind of workload.
    let mut other_kinds = Vec::new();
    if kind.is_workload() {
        other_kinds.extend(scope.workloads_named(namespace, name).map(|workload| workload.object));
    }
    other_kinds.into_iter().chain(misspelt)
}

fn references<'a>(scope: &Scope<'a>) -> Vec<Reference<'a>> {
    let mut found = Vec::new();
    let mut add = |kind, name, pointer, consequence| {
        found.push(Reference { kind, name, pointer, consequence })
    };
    match &scope.subject.spec {
        Spec::Autoscaler(autoscaler) if autoscaler.target.built_in_kind() != Kind::Other => {
            let target = &autoscaler.target;
            add(
                target.built_in_kind(),
                &target.name,
                pointer!["spec", "scaleTargetRef", "name"],
                "nothing is scaled",
            );
        }
        Spec::Ingress(ingress) => {
            for (pointer, name) in &ingress.backends {
                add(Kind::Service, name, pointer.clone(), "requests to it fail");
            }
        }
        Spec::Workload(workload)
            if scope.subject.downcast().is_some_and(|workload| runs_pods(scope, workload)) =>
        {
            if let Details::StatefulSet(set) = &workload.details {
                add(
                    Kind::Service,
                    &set.service_name,
                    pointer!["spec", "serviceName"],
                    "the pods get no DNS names",
                );
            }
            add(
                Kind::ServiceAccount,
                &workload.pod.service_account,
                workload.pod_spec_pointer("/serviceAccountName"),
                "no pod is created",
            );
            mounted(workload, |kind, name, pointer| {
                add(kind, name, pointer, "the pods cannot start")
            });
        }
        _ => {}
    }
    found
}

/// Each ConfigMap and Secret that the pods cannot start without.
fn mounted<'a>(workload: &'a Workload, mut add: impl FnMut(Kind, &'a str, PointerBuf)) {
    for (at, volume) in workload.pod.volumes.iter().enumerate().filter(|(_, it)| it.is_used) {
        let (kind, name, [source, key]) = match &volume.source {
            VolumeSource::ConfigMap { name, optional: false } => {
                (Kind::ConfigMap, name, ["configMap", "name"])
            }
            VolumeSource::Secret { name, optional: false } => {
                (Kind::Secret, name, ["secret", "secretName"])
            }
            _ => continue,
        };
        add(kind, name, workload.pod_spec_pointer(pointer!["volumes", at, source, key]));
    }
    for container in &workload.pod.containers {
        for (at, source) in
            container.env_from.iter().enumerate().filter(|(_, source)| !source.optional)
        {
            let (kind, field) = if source.is_secret {
                (Kind::Secret, "secretRef")
            } else {
                (Kind::ConfigMap, "configMapRef")
            };
            add(
                kind,
                &source.name,
                workload.container_pointer(container, pointer!["envFrom", at, field, "name"]),
            );
        }
        for (at, variable) in container.env.iter().enumerate() {
            let (kind, key, field) = match &variable.value {
                EnvValue::ConfigMapKey(key) if !key.optional => {
                    (Kind::ConfigMap, key, "configMapKeyRef")
                }
                EnvValue::SecretKey(key) if !key.optional => (Kind::Secret, key, "secretKeyRef"),
                _ => continue,
            };
            add(
                kind,
                &key.name,
                workload
                    .container_pointer(container, pointer!["env", at, "valueFrom", field, "name"]),
            );
        }
    }
}
