//! The case of `reference-missing` in which the ConfigMap or Secret is in view and lacks the key.

use crate::behavior::generated::generator_of;
use crate::rules::prelude::*;
use crate::wording::nearest;

/// A key that the pods cannot start without.
struct KeyUse<'a> {
    kind: Kind,
    name: &'a str,
    key: &'a str,
}

pub(super) fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let mut seen = foldhash::HashSet::default();
    let mut check_key = |used: KeyUse<'a>, field: &dyn Fn() -> PointerBuf| {
        if let Some(holder) = holder_lacking(scope, &used)
            && seen.insert((used.kind, used.name, used.key))
        {
            report(holder, &used, field(), out);
        }
    };
    for container in &workload.spec.pod.containers {
        for (at, variable) in scope.until_stopped(container.env.iter().enumerate()) {
            let (kind, reference, field) = match &variable.value {
                EnvValue::ConfigMapKey(key) if !key.optional => {
                    (Kind::ConfigMap, key, "configMapKeyRef")
                }
                EnvValue::SecretKey(key) if !key.optional => (Kind::Secret, key, "secretKeyRef"),
                _ => continue,
            };
            let used = KeyUse { kind, name: &reference.name, key: &reference.key };
            check_key(used, &|| {
                workload
                    .container_pointer(container, pointer!["env", at, "valueFrom", field, "key"])
            });
        }
    }
    for (at, volume) in workload.spec.pod.volumes.iter().enumerate().filter(|(_, it)| it.is_used())
    {
        let (kind, name, keys, field) = match &volume.source {
            VolumeSource::ConfigMap { name, optional: false, keys } => {
                (Kind::ConfigMap, name, keys, "configMap")
            }
            VolumeSource::Secret { name, optional: false, keys } => {
                (Kind::Secret, name, keys, "secret")
            }
            _ => continue,
        };
        for (item, key) in scope.until_stopped(keys.iter().enumerate()) {
            let pointer =
                || workload.pod_spec_pointer(pointer!["volumes", at, field, "items", item, "key"]);
            check_key(KeyUse { kind, name, key }, &pointer);
        }
    }
}

fn keys_of(holder: &Object) -> Vec<&str> {
    match &holder.spec {
        Spec::ConfigMap(map) => map.keys().collect(),
        Spec::Secret(secret) => secret.keys.iter().map(CompactString::as_str).collect(),
        _ => Vec::new(),
    }
}

fn has_key(holder: &Object, key: &str) -> bool {
    match &holder.spec {
        Spec::ConfigMap(map) => !map.get(key).is_unset(),
        Spec::Secret(secret) => secret.keys.binary_search_by(|it| it.as_str().cmp(key)).is_ok(),
        _ => true,
    }
}

fn holder_lacking<'a>(scope: &Scope<'a>, used: &KeyUse<'_>) -> Option<&'a Object> {
    let holder = scope.find(used.kind, scope.namespace(), used.name)?;
    if has_key(holder, used.key)
        || used.key.is_empty()
        || is_placeholder(used.key)
        || holder.has_problems
    {
        return None;
    }
    // One with no keys is there for a controller or a person to fill in, and a generator adds to one.
    let keys = keys_of(holder);
    let may_gain_it = keys.is_empty()
        || keys.into_iter().any(is_placeholder)
        || generator_of(scope, used.kind, used.name).is_some()
        || scope.rivals_of(holder).any(|copy| has_key(copy, used.key));
    (!may_gain_it && scope.is_deployed_with(holder, scope.subject)).then_some(holder)
}

fn report<'a>(holder: &'a Object, used: &KeyUse<'_>, field: PointerBuf, out: &mut Findings<'a>) {
    let (id, key, keys) = (holder.id(), used.key, keys_of(holder));
    let help = match nearest(key, keys.iter().copied()) {
        Some(meant) => format!("add the key, or did you mean {meant}?"),
        None => "add the key, or set optional: true".to_owned(),
    };
    out.raise(Warning, field, format!("{id} has no key {key}, so the pods cannot start"))
        .part(format!("{}/{}/{key}", id.kind(), id.name()))
        .because(holder, "/metadata/name", format!("has only {}", list(keys)))
        .help(help)
        .since_ruleset(2);
}
