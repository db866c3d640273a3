//! Objects that a controller will generate, and counts that a controller holds.

use seaworthy_policies::Severity::{Error, Note, Warning};
use seaworthy_policies::{View, Views};
use serde_json::Value;

use crate::support::*;

const MISSING: &str = "reference-missing";
const NOTHING: &str = "pdb-selects-nothing";

/// A workload that needs the Secret or ConfigMap `keys`.
fn needing(source: &str) -> Value {
    deployment("web", 1).container("envFrom", &format!("[{{{source}: {{name: keys}}}}]"))
}

/// `type_meta` is the API version and the kind, with a space between.
fn custom(type_meta: &str, name: &str, spec: &str) -> Value {
    let (api_version, kind) = type_meta.split_once(' ').unwrap();
    object(api_version, kind, name).with("/spec", spec)
}

#[test]
fn a_secret_that_an_object_in_view_generates_is_not_missing() {
    for (type_meta, name, spec) in [
        ("cert-manager.io/v1 Certificate", "a", "{secretName: keys}"),
        ("external-secrets.io/v1 ExternalSecret", "a", "{target: {name: keys}}"),
        ("external-secrets.io/v1beta1 ExternalSecret", "keys", "{}"),
        ("bitnami.com/v1alpha1 SealedSecret", "keys", "{}"),
        ("onepassword.com/v1 OnePasswordItem", "keys", "{}"),
        (
            "isindir.github.com/v1alpha3 SopsSecret",
            "a",
            "{secretTemplates: [{name: b}, {name: keys}]}",
        ),
        (
            "secrets-store.csi.x-k8s.io/v1 SecretProviderClass",
            "a",
            "{secretObjects: [{secretName: keys}]}",
        ),
        (
            "secrets.hashicorp.com/v1beta1 VaultStaticSecret",
            "a",
            "{destination: {name: keys, create: true}}",
        ),
        ("example.com/v1 Database", "a", "{writeConnectionSecretToRef: {name: keys}}"),
    ] {
        let generator = || custom(type_meta, name, spec);
        world([needing("secretRef"), generator()]).is_silent(MISSING);
        world([needing("configMapRef"), generator()]).says(MISSING, Note, "ConfigMap keys");
        world([needing("secretRef"), generator().in_namespace("other")])
            .says(MISSING, Note, "keys");
    }
    let serving = object("v1", "Service", "a").with(
        "/metadata/annotations",
        "{service.beta.openshift.io/serving-cert-secret-name: keys}",
    );
    world([needing("secretRef"), serving]).is_silent(MISSING);
}

#[test]
fn an_object_that_generates_something_else_does_not_count() {
    for (type_meta, name, spec) in [
        ("cert-manager.io/v1 Certificate", "keys", "{secretName: other}"),
        ("cert-manager.io/v1 Certificate", "keys", "{secretName: [keys]}"),
        ("example.com/v1 Certificate", "a", "{secretName: keys}"),
        ("external-secrets.io/v1 ExternalSecret", "keys", "{target: {name: other}}"),
        ("external-secrets.io/v1 ExternalSecret", "keys", "{target: {creationPolicy: Merge}}"),
        ("secrets.hashicorp.com/v1beta1 VaultStaticSecret", "a", "{destination: {name: keys}}"),
        ("trust.cert-manager.io/v1alpha1 Bundle", "keys", "{target: {configMap: {key: ca}}}"),
        ("networking.k8s.io/v1 Ingress", "a", "{tls: [{secretName: keys}]}"),
    ] {
        world([needing("secretRef"), custom(type_meta, name, spec)]).says(MISSING, Note, "keys");
    }
}

#[test]
fn some_generators_reach_other_namespaces() {
    let elsewhere = |object: Value| object.in_namespace("other");
    let bundle =
        custom("trust.cert-manager.io/v1alpha1 Bundle", "keys", "{target: {configMap: {key: ca}}}");
    world([needing("configMapRef"), elsewhere(bundle)]).is_silent(MISSING);
    let everywhere =
        custom("external-secrets.io/v1 ClusterExternalSecret", "a", "{externalSecretName: keys}");
    world([needing("secretRef"), everywhere]).is_silent(MISSING);

    const REFLECTION: &str = "reflector.v1.k8s.emberstack.com/reflection";
    let reflected = format!("{REFLECTION}-allowed: 'true', {REFLECTION}-auto-enabled: 'true'");
    for (annotations, findings) in [
        (reflected.clone(), 0),
        (format!("{reflected}, {REFLECTION}-auto-namespaces: 'a, default'"), 0),
        (format!("{reflected}, {REFLECTION}-allowed-namespaces: 'def.*'"), 0),
        (format!("{reflected}, {REFLECTION}-auto-namespaces: 'a,b'"), 1),
        (format!("{REFLECTION}-allowed: 'true'"), 1),
        ("replicator.v1.mittwald.de/replicate-to: default".to_owned(), 0),
        ("replicator.v1.mittwald.de/replicate-to: shop".to_owned(), 1),
    ] {
        let annotations = format!("{{{annotations}}}");
        let secret = object("v1", "Secret", "keys").with("/metadata/annotations", &annotations);
        let certificate = custom("cert-manager.io/v1 Certificate", "a", "{secretName: keys}")
            .with("/spec/secretTemplate/annotations", &annotations);
        for source in [secret, certificate] {
            let found = world([needing("secretRef"), elsewhere(source)]).severities(MISSING);
            assert_eq!(found.len(), findings, "{annotations}");
        }
    }
}

#[test]
fn what_a_stored_object_has_failed_to_generate_is_missing() {
    let live =
        |generator| world([needing("secretRef"), generator]).views(Views::all(View::Complete));
    let sealed = || custom("bitnami.com/v1alpha1 SealedSecret", "keys", "{}");
    live(sealed()).is_silent(MISSING);
    let stored = sealed().with("/metadata/uid", "a").with("/metadata/resourceVersion", "'1'");
    live(stored).says(MISSING, Warning, "does not exist");
}

#[test]
fn the_root_certificates_of_every_namespace_are_not_missing() {
    for name in ["kube-root-ca.crt", "istio-ca-root-cert"] {
        let web = deployment("web", 1)
            .container("envFrom", &format!("[{{configMapRef: {{name: {name}}}}}]"));
        world([web]).is_silent(MISSING);
    }
}

#[test]
fn a_volume_is_needed_only_if_a_container_mounts_it() {
    let web = || deployment("web", 1).pod("spec/volumes", "[{name: a, configMap: {name: keys}}]");
    world([web()]).is_silent(MISSING);
    world([web().container("volumeMounts", "[{name: b, mountPath: /b}]")]).is_silent(MISSING);
    world([web().container("volumeMounts", "[{name: a, mountPath: /a}]")])
        .says(MISSING, Note, "keys");
    let by_init = web().pod("spec/initContainers", "[{name: i, volumeMounts: [{name: a}]}]");
    world([by_init]).says(MISSING, Note, "cannot start");
}

fn canary(target: &str) -> Value {
    let spec = format!("{{targetRef: {{kind: Deployment, name: {target}}}}}");
    custom("flagger.app/v1beta1 Canary", "release", &spec)
}

fn budget_on(labels: &str) -> Value {
    budget("maxUnavailable: 1").with("/spec/selector/matchLabels", labels)
}

#[test]
fn a_budget_may_select_the_primary_pods_of_a_canary() {
    let web = || deployment("web", 3).pod("metadata/labels/tier", "front");
    let primary = || budget_on("{app: web-primary}");
    world([web(), canary("web"), primary()]).is_silent(NOTHING);
    world([web(), canary("web"), budget_on("{app: web-primary, tier: front}")]).is_silent(NOTHING);
    world([canary("web"), primary()]).is_silent(NOTHING);
    world([web().with("/metadata/name", "shop"), canary("shop"), primary()]).is_silent(NOTHING);
    world([web(), primary()]).says(NOTHING, Warning, "app=web");
    world([web(), canary("api"), primary()]).says(NOTHING, Warning, "app=web");
    world([web(), canary("web"), budget_on("{app: web-primary, tier: back}")])
        .says(NOTHING, Note, "no pod");
}

#[test]
fn a_budget_on_the_target_alone_misses_the_pods_that_serve() {
    let with = |budgets: Vec<Value>| {
        let web = deployment("web", 3).pod("metadata/labels/tier", "front");
        world([web, canary("web")].into_iter().chain(budgets))
    };
    with(vec![budget_on("{app: web}")]).says(NOTHING, Note, "select app: web-primary");
    with(vec![budget_on("{tier: front}")]).is_silent(NOTHING);
    let second = budget_on("{app: web-primary}").with("/metadata/name", "primary");
    with(vec![budget_on("{app: web}"), second]).is_silent(NOTHING);
}

#[test]
fn a_canary_generates_services_and_a_workload() {
    for service in ["web", "web-primary", "web-canary"] {
        let ingress = object("networking.k8s.io/v1", "Ingress", "a")
            .with("/spec/defaultBackend/service/name", service);
        world([ingress.clone(), canary("web")]).is_silent(MISSING);
        world([ingress, canary("api")]).says(MISSING, Note, service);
    }
    world([hpa(1, 3).with("/spec/scaleTargetRef/name", "web-primary"), canary("web")])
        .is_silent(MISSING);
}

fn paused(annotation: &str, floor: u32) -> Value {
    let spec = format!("{{scaleTargetRef: {{name: web}}, minReplicaCount: {floor}}}");
    custom("keda.sh/v1alpha1 ScaledObject", "web", &spec)
        .with("/metadata/annotations", &format!("{{autoscaling.keda.sh/{annotation}}}"))
}

#[test]
fn a_paused_scaled_object_sets_the_count() {
    const BLOCKS: &str = "pdb-blocks-eviction";
    let with =
        |web: Value, scaler| world([web, scaler, budget("minAvailable: 2")]).config("ruleset: 2");
    let unset = || workload("Deployment", "web");
    with(unset(), paused("paused-replicas: '1'", 3)).says(BLOCKS, Error, "with 1 replica");
    with(deployment("web", 2), paused("paused: 'true'", 3)).says(BLOCKS, Error, "with 2 replicas");
    for free in [
        with(unset(), paused("paused-replicas: '3'", 1)),
        with(unset(), paused("paused-replicas: '0'", 1)),
        with(unset(), paused("paused-replicas: '${COUNT}'", 1)),
        with(unset(), paused("paused: 'true'", 3)),
        with(deployment("web", 2), paused("paused: 'false'", 3)),
    ] {
        free.is_silent(BLOCKS);
    }
}

#[test]
fn a_stall_that_only_a_pause_brings_waits_for_rule_set_2() {
    const DEADLOCK: &str = "rollout-deadlock";
    let with = |floor| {
        let web =
            workload("Deployment", "web").container("ports", "[{containerPort: 80, hostPort: 80}]");
        world([web, paused("paused-replicas: '2'", floor)])
    };
    assert_eq!(with(4).severities(DEADLOCK), [Note]);
    assert_eq!(with(4).config("ruleset: 2").severities(DEADLOCK), [Warning]);
    assert_eq!(with(3).severities(DEADLOCK), [Warning]);
}
