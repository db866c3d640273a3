use super::missing_keys;
use crate::behavior::admission::has_been_admitted;
use crate::behavior::generated::generator_of;
use crate::behavior::refusal::unseen_references;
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

/// The kinds that rule set 1 does not follow a name to.
const FROM_RULESET_2: [Kind; 4] =
    [Kind::PriorityClass, Kind::RuntimeClass, Kind::PersistentVolumeClaim, Kind::StorageClass];

/// A field that names another object in the same namespace, or a class.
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
            || scope.find(*kind, namespace_of(scope, *kind), name).is_some()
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
        if FROM_RULESET_2.contains(kind) {
            finding.since_ruleset(2);
        }
    }
    if let Some(workload) = scope.subject.downcast().filter(|it| runs_pods(scope, *it)) {
        missing_keys::check(scope, workload, out);
    }
}

fn namespace_of<'a>(scope: &Scope<'a>, kind: Kind) -> &'a str {
    if kind_info(kind).is_none_or(|info| info.namespaced) { scope.namespace() } else { "" }
}

fn near_miss<'a>(scope: &Scope<'a>, kind: Kind, name: &'a str) -> impl Iterator<Item = &'a Object> {
    let namespace = namespace_of(scope, kind);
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
            // Admission has no more to say of a Pod that exists.
            let admitted = scope.subject.downcast().filter(|_| !has_been_admitted(scope.subject));
            for (kind, name, field) in
                admitted.into_iter().flat_map(|it| unseen_references(scope, it))
            {
                if kind != Kind::ServiceAccount {
                    add(
                        kind,
                        name,
                        workload.pod_spec_pointer(pointer![field]),
                        "no pod is created",
                    );
                }
            }
            for (at, name) in workload.used_claims().filter(|(_, name)| needs_claim(scope, name)) {
                let field = pointer!["volumes", at, "persistentVolumeClaim", "claimName"];
                add(
                    Kind::PersistentVolumeClaim,
                    name,
                    workload.pod_spec_pointer(field),
                    "the pods stay Pending",
                );
            }
            for (at, claim) in workload.claim_templates().iter().enumerate() {
                let field =
                    pointer!["spec", "volumeClaimTemplates", at, "spec", "storageClassName"];
                add(
                    Kind::StorageClass,
                    needed_class(scope, claim),
                    field,
                    "a new pod's claim is never bound",
                );
            }
        }
        Spec::Claim(claim) => {
            let field = pointer!["spec", "storageClassName"];
            add(Kind::StorageClass, needed_class(scope, claim), field, "the claim is never bound");
        }
        _ => {}
    }
    found
}

/// Whether no StatefulSet makes a claim of this name.
fn needs_claim(scope: &Scope<'_>, claim: &str) -> bool {
    // A StatefulSet names its claims TEMPLATE-SET-ORDINAL.
    let Some((stem, _)) = claim.rsplit_once('-').filter(|(_, end)| end.parse::<u32>().is_ok())
    else {
        return true;
    };
    !stem.match_indices('-').any(|(dash, _)| {
        let mut sets = scope.workloads_named(scope.namespace(), &stem[dash + 1..]);
        sets.any(|set| set.claim_template(&stem[..dash]).is_some())
    })
}

/// The class without which the claim gets no volume, or an empty name. Volumes that were made by hand
/// may share a class's name with their claims though no such class exists.
fn needed_class<'c>(scope: &Scope<'_>, claim: &'c Claim) -> &'c str {
    let name = claim.class.as_deref().unwrap_or_default();
    if name.is_empty()
        || !claim.volume_name.is_empty()
        || scope.find(Kind::StorageClass, "", name).is_some()
    {
        return "";
    }
    let classes = scope.shared("classes of volumes", || {
        let volumes = scope.all::<PersistentVolume>(Kind::PersistentVolume, "");
        (volumes.iter().map(|it| it.class.clone()).collect::<foldhash::HashSet<_>>(), volumes.len())
    });
    if classes.contains(name) || scope.view(Kind::PersistentVolume) == View::Absent {
        ""
    } else {
        name
    }
}

/// Each ConfigMap and Secret that the pods cannot start without.
fn mounted<'a>(workload: &'a Workload, mut add: impl FnMut(Kind, &'a str, PointerBuf)) {
    for (at, volume) in workload.pod.volumes.iter().enumerate().filter(|(_, it)| it.is_used()) {
        let (kind, name, [source, key]) = match &volume.source {
            VolumeSource::ConfigMap { name, optional: false, .. } => {
                (Kind::ConfigMap, name, ["configMap", "name"])
            }
            VolumeSource::Secret { name, optional: false, .. } => {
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
