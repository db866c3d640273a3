//! Changes to stored objects. `tests/tests/admission` compares them with `kubectl apply`.

use seaworthy_policies::Severity::Error;
use serde_json::Value;

use crate::support::*;

const RULE: &str = "immutable-field-changed";

fn over(stored: Value, object: Value) -> World {
    world([object]).stored([stored]).config("ruleset: 2")
}

#[test]
fn a_change_is_shown_with_both_values() {
    let job = || workload("Job", "load").container("image", "load:1");
    let message = "containers[0].image is \"load:2\" here and \"load:1\" in the cluster, and spec.template cannot change";
    over(job(), job().container("image", "load:2")).says(RULE, Error, message);
}

#[test]
fn what_others_added_and_what_a_placeholder_hides_is_no_change() {
    let job = || workload("Job", "load");
    over(job().container("env", "[{name: PROXY, value: injected}]"), job()).is_silent(RULE);
    over(job(), job().container("image", "load:${TAG}")).is_silent(RULE);
}

#[test]
fn an_object_that_is_created_anew_can_change() {
    let annotated = |annotation| {
        workload("Job", "load")
            .container("image", "load:2")
            .with("/metadata/annotations", annotation)
    };
    for annotation in [
        "{helm.sh/hook: pre-upgrade}",
        "{kustomize.toolkit.fluxcd.io/force: enabled}",
        "{argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}",
    ] {
        over(workload("Job", "load"), annotated(annotation)).is_silent(RULE);
    }
}

#[test]
fn a_bound_claim_can_grow_and_cannot_shrink() {
    let claim = |size| {
        object("v1", "PersistentVolumeClaim", "data").with("/spec/resources/requests/storage", size)
    };
    let bound = || {
        claim("10Gi")
            .with("/status", "{phase: Bound, capacity: {storage: 10Gi}}")
            .with("/spec/storageClassName", "ssd")
    };
    over(bound(), claim("20Gi")).is_silent(RULE);
    over(bound(), claim("5Gi")).says(RULE, Error, "deleting this object can delete data");
    over(bound(), claim("10Gi").with("/spec/storageClassName", "''")).says(
        RULE,
        Error,
        "storageClassName",
    );
}
