//! The unchanged chart on a whole control plane, and each promise that the manual makes of it.

use std::fs;

use seaworthy_tests::control_plane::{ControlPlane, one_at_a_time, succeed, wait_until};
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::{Installed, NAMESPACE, Replica};
use seaworthy_tests::workspace_dir;
use serde_json::{Value, json};

use crate::manifests::*;

const BLOCKS: &str = "pdb-blocks-eviction";

#[test]
#[ignore = "needs a control plane and helm"]
fn the_chart_gates_applies_and_keeps_its_promises() {
    let _lock = one_at_a_time();
    let program = webhook();
    let cluster = ControlPlane::start();
    cluster.add_nodes(2, 1, "8", "32Gi");
    let old = [deployment("old", 2).requests("10m", "400m"), blocking_budget("default")];
    for object in old {
        cluster.apply(&object.to_string());
    }
    let installed = Installed::new(&cluster, &["--wait"]);
    let replica = installed.spawn(program);

    the_self_check_follows_the_route(&installed, &replica);
    it_warns_until_a_namespace_enforces(&cluster);
    own_and_system_namespaces_are_not_gated(&cluster);
    controllers_are_not_hindered(&cluster);
    what_was_already_risky_can_change_and_go(&cluster);
    other_objects_warn_from_both_sides(&cluster);
    crash_loops_are_evidence(&cluster);
    a_budget_and_its_replicas_can_rise_together(&cluster);
    the_account_has_no_more_rights_than_it_needs(&cluster);
    the_profiles_value_holds_limits_to_peaks(&cluster, &installed);
    mutation_is_opt_in(&cluster, &installed);
    the_alerts_and_the_dashboard_query_real_metrics(&replica);
    it_can_be_removed_at_once_and_brought_back(&cluster, &installed);
    it_fails_open(&cluster, replica);
    the_plain_manifests_take_the_charts_place(&cluster);
}

fn the_self_check_follows_the_route(installed: &Installed, replica: &Replica) {
    wait_until("a failed self-check", || replica.log().contains("the self-check failed"));
    assert!(replica.get("/metrics").unwrap().contains("\nseaworthy_self_check_success 0\n"));
    installed.route_to(replica);
    replica.wait_for_metric("self_check_success", 1.0);
}

fn it_warns_until_a_namespace_enforces(cluster: &ControlPlane) {
    let blocking = budget("new", "maxUnavailable: 0");
    wait_until("a warning", || try_out(cluster, &blocking).is_warned_by(BLOCKS));
    assert_that!(kubectl(cluster, "label namespace default seaworthy/mode=enforce"), succeeded);
    wait_until("a denial", || try_out(cluster, &blocking).is_denied_by(BLOCKS));
    assert_that!(apply(cluster, &blocking), is_denied_by(BLOCKS));
    let bare = deployment("bare", 1);
    assert_that!(apply(cluster, &bare), is_warned_by("requests-missing"));
}

fn own_and_system_namespaces_are_not_gated(cluster: &ControlPlane) {
    cluster.apply(&namespace("quiet", Some("off")).to_string());
    let label = format!("label namespace {NAMESPACE} kube-system seaworthy/mode=enforce");
    assert_that!(kubectl(cluster, &label), succeeded);
    for name in [NAMESPACE, "kube-system", "quiet"] {
        assert_that!(try_out(cluster, &blocking_budget(name)), is_silent());
    }
}

fn controllers_are_not_hindered(cluster: &ControlPlane) {
    let faulty = deployment("new", 2).requests("10m", "400m");
    assert_that!(apply(cluster, &faulty), is_denied_by("quantity-suspicious"));
    assert_that!(kubectl(cluster, "rollout restart deployment/old"), succeeded);
    assert_that!(kubectl(cluster, "rollout status deployment/old --timeout=180s"), succeeded);

    let spec = &faulty["spec"]["template"]["spec"];
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "bare"}, "spec": spec});
    let outcome = try_out(cluster, &pod);
    assert!(outcome.succeeded && !outcome.stderr.contains("quantity-suspicious"), "{outcome:?}");
}

fn what_was_already_risky_can_change_and_go(cluster: &ControlPlane) {
    for line in [
        "set image deployment/old app=example.com/app:2",
        "scale deployment/old --replicas=0",
        r#"patch deployment/old --patch={"spec":{"replicas":2}}"#,
        "label pdb/blocking team=shop",
        r#"patch pdb/blocking --type=merge --patch={"metadata":{"finalizers":["example.com/a"]}}"#,
        "delete pdb/blocking deployment/old --wait=false",
        r#"patch pdb/blocking --type=merge --patch={"metadata":{"finalizers":null}}"#,
    ] {
        assert_that!(kubectl(cluster, line), succeeded);
    }
    assert_that!(kubectl(cluster, "get pdb/blocking"), stderr.contains("NotFound"));
}

fn other_objects_warn_from_both_sides(cluster: &ControlPlane) {
    let web = |replicas| deployment("web", replicas).requests("10m", "64Mi");
    let needing = |pods| budget("web", &format!("minAvailable: {pods}"));
    assert_that!(apply(cluster, &web(3)), is_silent());
    wait_until("the budget's side", || try_out(cluster, &needing(3)).is_warned_by(BLOCKS));
    assert_that!(apply(cluster, &needing(2)), is_silent());
    wait_until("the workload's side", || try_out(cluster, &web(2)).is_warned_by(BLOCKS));
    assert_that!(kubectl(cluster, "scale deployment/web --replicas=2"), is_warned_by(BLOCKS));
    assert_that!(kubectl(cluster, "scale deployment/web --replicas=3"), is_silent());
}

fn crash_loops_are_evidence(cluster: &ControlPlane) {
    let mut changed = budget("web", "minAvailable: 1");
    let is_flaky =
        |budget: &Value| try_out(cluster, budget).is_warned_by("pdb-unhealthy-pods-stuck");
    assert!(!is_flaky(&changed));
    wait_until("the evidence", || {
        kubectl(cluster, "annotate pods --selector=app=web standin/crashloop=true --overwrite");
        is_flaky(&changed)
    });
    assert_that!(kubectl(cluster, "delete pods --selector=app=web"), succeeded);
    changed["spec"]["minAvailable"] = json!("10%");
    wait_until("the evidence to go with its pods", || !is_flaky(&changed));
}

/// Helm applies the budget first, when it would block the replicas that are there.
fn a_budget_and_its_replicas_can_rise_together(cluster: &ControlPlane) {
    let release = |pods, replicas| {
        let objects = [
            budget("cart", &format!("minAvailable: {pods}")),
            deployment("cart", replicas).requests("10m", "64Mi"),
        ];
        release(cluster, "cart", &objects, &[])
    };
    assert_that!(release(1, 2), succeeded);
    let raised = budget("cart", "minAvailable: 4");
    wait_until("the cache to see it", || try_out(cluster, &raised).is_warned_by(BLOCKS));
    let upgrade = release(4, 5);
    assert!(upgrade.succeeded && upgrade.stderr.contains(BLOCKS), "{upgrade:?}");
}

fn the_account_has_no_more_rights_than_it_needs(cluster: &ControlPlane) {
    let api = cluster.api().with_token(&cluster.token_for(NAMESPACE, NAMESPACE));
    let secrets = "/api/v1/namespaces/seaworthy/secrets";
    let other = json!({"metadata": {"name": "other"}});
    for (method, path, body, status) in [
        ("GET", format!("{secrets}/seaworthy-certificate"), None, 200),
        ("GET", format!("{secrets}/sh.helm.release.v1.seaworthy.v1"), None, 403),
        ("GET", "/api/v1/secrets".to_owned(), None, 403),
        ("POST", secrets.to_owned(), Some(&other), 403),
        ("DELETE", "/apis/apps/v1/namespaces/default/deployments/web".to_owned(), None, 403),
    ] {
        assert_eq!(api.call(method, &path, body).unwrap().status, status, "{method} {path}");
    }
}

fn the_profiles_value_holds_limits_to_peaks(cluster: &ControlPlane, installed: &Installed) {
    let tight = deployment("measured", 2)
        .requests("10m", "128Mi")
        .container("resources/limits/memory", "512Mi");
    assert_that!(try_out(cluster, &tight), succeeded);
    let file = cluster.dir().join("profiles.yaml");
    let entry = "namespace: default, kind: Deployment, name: measured, container: app";
    fs::write(&file, format!("version: 1\nworkloads: [{{{entry}, startup: {{memory: 900Mi}}}}]\n"))
        .unwrap();
    installed.upgrade(cluster, &["--set-file", &format!("profiles={}", file.display())]);
    wait_until("a denial", || try_out(cluster, &tight).is_denied_by("limit-below-startup-peak"));
}

fn mutation_is_opt_in(cluster: &ControlPlane, installed: &Installed) {
    let stored_policy = || {
        let budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets?dryRun=All";
        let stored = cluster.api().create(budgets, &budget("bare", "maxUnavailable: 1"));
        stored["spec"]["unhealthyPodEvictionPolicy"].clone()
    };
    assert_eq!(stored_policy(), Value::Null);
    let bundle = installed.ca_bundle();
    installed.upgrade(cluster, &["--set=config.webhook.mutate={pdb-unhealthy-pods-stuck}"]);
    assert_eq!(installed.ca_bundle(), bundle, "an upgrade must leave caBundle alone");
    wait_until("a mutation", || stored_policy() == "AlwaysAllow");
}

fn the_alerts_and_the_dashboard_query_real_metrics(replica: &Replica) {
    let text = replica.get("/metrics").unwrap();
    let names = crate::chart::queried_metrics();
    assert!(names.iter().any(|name| name == "reviews_total"), "{names:?}");
    for name in names {
        assert!(text.contains(&format!("\nseaworthy_{name}")), "{name} is not in:\n{text}");
    }
}

fn it_can_be_removed_at_once_and_brought_back(cluster: &ControlPlane, installed: &Installed) {
    let remove = "delete validatingwebhookconfiguration,mutatingwebhookconfiguration seaworthy";
    assert_that!(kubectl(cluster, remove), succeeded);
    let blocking = budget("never-stored", "maxUnavailable: 0");
    wait_until("the gate to go", || try_out(cluster, &blocking).is_silent());
    installed.upgrade(cluster, &["--reset-then-reuse-values"]);
    wait_until("the gate to be back", || try_out(cluster, &blocking).is_denied_by(BLOCKS));
}

fn it_fails_open(cluster: &ControlPlane, replica: Replica) {
    drop(replica);
    assert_that!(try_out(cluster, &blocking_budget("default")), is_silent());
}

fn the_plain_manifests_take_the_charts_place(cluster: &ControlPlane) {
    succeed(cluster.helm().args(["uninstall", NAMESPACE, "--namespace", NAMESPACE]));
    cluster.apply(&fs::read_to_string(workspace_dir().join("deploy/seaworthy.yaml")).unwrap());
    let rollout = "rollout status deployment/seaworthy --namespace=seaworthy --timeout=180s";
    assert_that!(kubectl(cluster, rollout), succeeded);
}
