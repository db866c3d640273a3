//! The fields that a Kustomization and a HelmRelease have in common.

use serde_json::{Value, json};

use crate::gitops::json::some_text;

/// Kustomize transformers for `commonMetadata`, which reaches neither selectors nor pod templates.
pub(super) fn transformers(object: &Value) -> Vec<Value> {
    let mut transformers = Vec::new();
    for (field, kind) in [("labels", "LabelTransformer"), ("annotations", "AnnotationsTransformer")]
    {
        let Some(pairs @ Value::Object(_)) = object["spec"]["commonMetadata"].get(field) else {
            continue;
        };
        let transformer = json!({
            "apiVersion": "builtin",
            "kind": kind,
            "metadata": {"name": "flux-common-metadata"},
            field: pairs,
            "fieldSpecs": [{"path": format!("metadata/{field}"), "create": true}],
        });
        transformers.push(format!("{transformer:#}\n").into());
    }
    transformers
}

/// The other cluster that `kubeConfig` names, if any.
pub(in crate::gitops) fn cluster(object: &Value) -> Option<String> {
    let secret = some_text(object, "/spec/kubeConfig/secretRef/name");
    secret.or(some_text(object, "/spec/kubeConfig/configMapRef/name")).map(str::to_owned)
}
