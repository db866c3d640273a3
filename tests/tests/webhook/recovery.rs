//! Each way back, with two replicas in `enforce` mode. In each, a fresh error is still denied.

use seaworthy_builders::{hpa, object};
use seaworthy_tests::control_plane::{ControlPlane, one_at_a_time, wait_until};
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::{Installed, Replica, review_of};
use serde_json::{Value, json};

use crate::manifests::*;

const BLOCKS: &str = "pdb-blocks-eviction";
const QUANTITY: &str = "quantity-suspicious";
/// Rules report this error only of a workload that has pods, which an old ReplicaSet has not.
const PORT: &str = "probe-port-unknown";
const REVISED: [&str; 3] = ["Deployment", "StatefulSet", "DaemonSet"];
const VALUES: &str = "--set=mode=enforce,admission.timeoutSeconds=30,admission.pods=true,\
    config.webhook.exemptUsers={ann},config.webhook.exemptGroups={on-call}";

fn sound(kind: &str, name: &str) -> Value {
    workload(kind, name).requests("10m", "64Mi")
}

/// It asks for 0.4 bytes of memory.
fn faulty(kind: &str, name: &str) -> Value {
    workload(kind, name).requests("10m", "400m")
}

fn with_unknown_port(workload: Value) -> Value {
    workload.container("readinessProbe", "{httpGet: {port: nowhere}}")
}

fn kubectl_with(cluster: &ControlPlane, line: &str, object: &Value) -> Outcome {
    Outcome::of(cluster.kubectl().args(line.split(' ')).arg("--filename=-"), &object.to_string())
}

#[test]
#[ignore = "needs a control plane and helm"]
fn the_way_back_is_always_open() {
    let _lock = one_at_a_time();
    let programs = [webhook(), webhook()];
    let cluster = ControlPlane::start();
    store_old_errors(&cluster);
    let installed = Installed::new(&cluster, &[VALUES]);
    let replicas = programs.map(|program| installed.spawn(program));
    for replica in &replicas {
        installed.route_to(replica);
        replica.wait_until_current();
    }
    wait_until("a denial", || try_out(&cluster, &blocking_budget("default")).is_denied_by(BLOCKS));

    rollout_undo_needs_only_the_revisions(&cluster);
    helm_rollback_completes(&cluster);
    replace_force_brings_the_object_back(&cluster);
    an_orphaned_statefulset_can_be_applied_again(&cluster);
    every_replica_remembers_only_what_was_stored(&cluster, &installed, &replicas);
    a_restore_passes(&cluster);
    a_container_can_be_renamed(&cluster);
    exempt_users_pass(&cluster);
    an_error_at_zero_replicas_is_warned_of(&cluster);
    an_error_that_comes_to_show_by_itself_is_denied(&cluster);
    the_ways_round_a_denial_work(&cluster);
    helm_rollback_completes_across_objects(&cluster, &installed, &replicas);
    an_old_role_costs_only_the_controller_revisions(&cluster, &installed);
    exempt_users_pass_a_closed_gate(&cluster, &installed, replicas);
}

/// All this happens before the webhook first starts, so it knows only what it would after a restart.
fn store_old_errors(cluster: &ControlPlane) {
    for kind in REVISED {
        let name = format!("undone-{}", kind.to_lowercase());
        let revisions = if kind == "Deployment" { "replicasets" } else { "controllerrevisions" };
        let path = format!("/apis/apps/v1/namespaces/default/{revisions}?labelSelector=app={name}");
        let versions = [with_unknown_port(sound(kind, &name)), sound(kind, &name)];
        for (count, version) in (1..).zip(versions) {
            cluster.apply(&version.to_string());
            wait_until("a revision", || cluster.api().items(&path).len() == count);
        }
    }
    let items = [
        faulty("Deployment", "replaced"),
        faulty("Pod", "replaced"),
        faulty("Job", "replaced").pod("spec/restartPolicy", "Never"),
        budget("replaced", "maxUnavailable: 0"),
        faulty("StatefulSet", "orphaned"),
        budget("deleted", "maxUnavailable: 0"),
        faulty("Deployment", "renamed"),
        sound("Deployment", "three").with("/spec/replicas", "3"),
        budget("three", "minAvailable: 3"),
    ];
    cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    assert_that!(release(cluster, "shop", &shop(1), &[]), succeeded);
    assert_that!(release(cluster, "cart", &cart(1), &[]), succeeded);
}

/// The first version has an error in its budget, and one in a CronJob, which keeps no revisions.
fn shop(version: u32) -> [Value; 4] {
    let (make, unavailable): (fn(&str, &str) -> Value, _) =
        if version == 1 { (faulty, 0) } else { (sound, 1) };
    [
        object("v1", "ConfigMap", "shop").set("/data/version", json!(version.to_string())),
        budget("shop", &format!("maxUnavailable: {unavailable}")),
        make("Deployment", "shop"),
        make("CronJob", "shop")
            .with("/spec/schedule", "0 0 1 1 *")
            .pod("spec/restartPolicy", "Never"),
    ]
}

/// The first version's autoscaler lacks the requests that it needs. Its budget is sound, but would
/// block the second version's replicas.
fn cart(version: u32) -> [Value; 3] {
    let (needed, replicas) = if version == 1 { (4, 5) } else { (1, 2) };
    let metric = "[{type: Resource, resource: {name: cpu, target: {type: Utilization, \
                  averageUtilization: 70}}}]";
    let bare = workload("Deployment", "cart");
    [
        budget("cart", &format!("minAvailable: {needed}")),
        if version == 1 { bare } else { bare.requests("10m", "64Mi") },
        hpa("cart", replicas, 9)
            .with("/spec/scaleTargetRef/apiVersion", "apps/v1")
            .with("/spec/metrics", metric),
    ]
}

fn rollout_undo_needs_only_the_revisions(cluster: &ControlPlane) {
    for kind in REVISED {
        let name = format!("undone-{}", kind.to_lowercase());
        let newer = with_unknown_port(sound(kind, &name)).container("image", "example.com/app:2");
        assert_that!(try_out(cluster, &newer), is_warned_by(PORT));
        assert_that!(try_out(cluster, &faulty(kind, &name)), is_denied_by(QUANTITY));
        assert_that!(kubectl(cluster, &format!("rollout undo {kind}/{name}")), is_warned_by(PORT));
    }
}

fn helm_rollback_completes(cluster: &ControlPlane) {
    assert_that!(release(cluster, "shop", &shop(2), &[]), succeeded);
    let rollback = Outcome::of(cluster.helm().args(["rollback", "shop", "1"]), "");
    assert!(rollback.succeeded && rollback.stderr.contains(BLOCKS), "{rollback:?}");
    let stored = |path: &str| cluster.api().get(&path.replace('*', "namespaces/default"));
    assert_eq!(stored("/api/v1/*/configmaps/shop")["data"]["version"], "1");
    assert_eq!(stored("/apis/policy/v1/*/poddisruptionbudgets/shop")["spec"]["maxUnavailable"], 0);
    for path in ["/apis/apps/v1/*/deployments/shop", "/apis/batch/v1/*/cronjobs/shop"] {
        assert!(stored(path)["spec"].to_string().contains("400m"), "{path}");
    }
    let fresh = [with_unknown_port(faulty("Deployment", "shop"))];
    let upgrade = release(cluster, "shop", &fresh, &[]);
    assert!(
        !upgrade.succeeded && upgrade.stderr.contains(&format!("request: {PORT}")),
        "{upgrade:?}"
    );
}

fn replace_force_brings_the_object_back(cluster: &ControlPlane) {
    let replace = |object: &Value| kubectl_with(cluster, "replace --force", object);
    let job = faulty("Job", "replaced").pod("spec/restartPolicy", "Never");
    for workload in [faulty("Deployment", "replaced"), faulty("Pod", "replaced"), job] {
        assert_that!(replace(&workload), is_warned_by(QUANTITY));
    }
    assert_that!(replace(&budget("replaced", "maxUnavailable: 0")), is_warned_by(BLOCKS));
    let old = faulty("Deployment", "replaced");
    assert_that!(replace(&with_unknown_port(old.clone())), is_denied_by(PORT));
    assert_that!(apply(cluster, &old), is_warned_by(QUANTITY));
}

fn an_orphaned_statefulset_can_be_applied_again(cluster: &ControlPlane) {
    assert_that!(kubectl(cluster, "delete statefulset/orphaned --cascade=orphan"), succeeded);
    let unchanged = faulty("StatefulSet", "orphaned");
    assert_that!(apply(cluster, &with_unknown_port(unchanged.clone())), is_denied_by(PORT));
    assert_that!(apply(cluster, &unchanged), is_warned_by(QUANTITY));
}

/// No replica is sent a deletion, so each can have learnt of it only from its watch.
fn every_replica_remembers_only_what_was_stored(
    cluster: &ControlPlane,
    installed: &Installed,
    replicas: &[Replica],
) {
    let blocking = |name| budget(name, "maxUnavailable: 0").in_namespace("default");
    assert_that!(apply(cluster, &blocking("denied")), is_denied_by(BLOCKS));
    let dry_run = "create --dry-run=server --as=ann --as-group=system:masters";
    assert_that!(kubectl_with(cluster, dry_run, &blocking("dry-run")), succeeded);
    assert_that!(kubectl(cluster, "delete pdb/deleted"), succeeded);
    let budgets = cluster.api().items("/apis/policy/v1/poddisruptionbudgets").len();
    for replica in replicas {
        replica.wait_for_metric(r#"cache_objects{kind="PodDisruptionBudget"}"#, budgets as f64);
        for (name, allowed) in [("deleted", true), ("denied", false), ("dry-run", false)] {
            let answer = installed.peer(replica).validate(&review_of(&blocking(name))).unwrap();
            assert_eq!(answer["allowed"], allowed, "{name}: {answer}");
        }
    }
}

fn a_restore_passes(cluster: &ControlPlane) {
    let labels = json!({"velero.io/backup-name": "nightly", "velero.io/restore-name": "monday"});
    let restored = |object: Value| object.set("/metadata/labels", labels.clone());
    for (object, rule) in [
        (faulty("Deployment", "restored"), QUANTITY),
        (faulty("StatefulSet", "restored"), QUANTITY),
        (budget("restored", "maxUnavailable: 0"), BLOCKS),
    ] {
        assert_that!(apply(cluster, &restored(object)), is_warned_by(rule));
    }
    let changed = restored(with_unknown_port(faulty("Deployment", "restored")));
    assert_that!(apply(cluster, &changed), is_denied_by(PORT));
}

fn a_container_can_be_renamed(cluster: &ControlPlane) {
    let with = |names: &[&str]| {
        let (object, list) = (faulty("Deployment", "renamed"), "/spec/template/spec/containers");
        let first = object.pointer(list).unwrap()[0].clone();
        object.set(list, names.iter().map(|name| first.clone().with("/name", name)).collect())
    };
    assert_that!(apply(cluster, &with(&["web"])), is_warned_by(QUANTITY));
    assert_that!(apply(cluster, &with(&["web", "proxy"])), is_denied_by(QUANTITY));
}

fn try_out_as(cluster: &ControlPlane, user: &str, group: &str) -> Outcome {
    let line =
        format!("create --dry-run=server --as={user} --as-group={group} --as-group=system:masters");
    kubectl_with(cluster, &line, &blocking_budget("default"))
}

fn exempt_users_pass(cluster: &ControlPlane) {
    assert_that!(try_out_as(cluster, "ann", "shop"), is_warned_by(BLOCKS));
    assert_that!(try_out_as(cluster, "bob", "on-call"), is_warned_by(BLOCKS));
    assert_that!(try_out_as(cluster, "bob", "shop"), is_denied_by(BLOCKS));
}

fn an_error_at_zero_replicas_is_warned_of(cluster: &ControlPlane) {
    let idle = with_unknown_port(sound("Deployment", "idle"));
    assert_that!(apply(cluster, &idle), is_denied_by(PORT));
    assert_that!(apply(cluster, &idle.with("/spec/replicas", "0")), is_warned_by(PORT));
}

fn an_error_that_comes_to_show_by_itself_is_denied(cluster: &ControlPlane) {
    assert_that!(kubectl(cluster, "label pdb/three team=shop"), is_warned_by(BLOCKS));
    assert_that!(apply(cluster, &budget("three", "maxUnavailable: 0")), is_denied_by(BLOCKS));
}

fn the_ways_round_a_denial_work(cluster: &ControlPlane) {
    cluster.apply(&namespace("hurry", None).to_string());
    let blocking = blocking_budget("hurry");
    let mut denial = String::new();
    wait_until("a denial from a replica that knows the namespace", || {
        denial = try_out(cluster, &blocking).stderr;
        denial.contains("`kubectl ")
    });
    let quoted: Vec<_> = denial.split('`').collect();
    let annotated = blocking.clone().with("/metadata/annotations", &format!("{{{}}}", quoted[1]));
    assert_that!(try_out(cluster, &annotated), succeeded);
    assert_that!(kubectl(cluster, quoted[3].strip_prefix("kubectl ").unwrap()), succeeded);
    wait_until("a warning", || try_out(cluster, &blocking).is_warned_by(BLOCKS));
}

fn helm_rollback_completes_across_objects(
    cluster: &ControlPlane,
    installed: &Installed,
    replicas: &[Replica],
) {
    installed.write_file("seaworthy.yaml", "webhook: {denyAcrossObjects: true}");
    let too_many = review_of(&budget("cart", "minAvailable: 3").in_namespace("default"));
    let overlapping =
        review_of(&cart(1)[0].clone().with("/metadata", "{name: second, namespace: default}"));
    let all_deny = |review: &Value| {
        replicas.iter().all(|it| installed.peer(it).validate(review).unwrap()["allowed"] == false)
    };
    wait_until("the new config", || all_deny(&overlapping));
    assert_that!(release(cluster, "cart", &cart(2), &[]), succeeded);
    wait_until("a fresh error to be denied", || all_deny(&too_many));
    let rollback = Outcome::of(cluster.helm().args(["rollback", "cart", "1"]), "");
    assert!(rollback.succeeded && rollback.stderr.contains("hpa-without-requests"), "{rollback:?}");
}

fn an_old_role_costs_only_the_controller_revisions(cluster: &ControlPlane, installed: &Installed) {
    let role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/seaworthy";
    let mut rules = cluster.api().get(role)["rules"].take();
    rules.as_array_mut().unwrap().retain(|rule| rule["resources"][0] != "controllerrevisions");
    cluster.api().patch(role, &json!({"rules": rules}));
    let replica = installed.spawn(webhook());
    replica.wait_until_ready();
    wait_until("the log line", || {
        replica
            .log()
            .lines()
            .any(|it| it.contains("ControllerRevision") && it.contains("forbidden"))
    });
    let stored = |object: Value| object.in_namespace("default");
    let mut update = review_of(&stored(faulty("StatefulSet", "new")));
    update["request"]["operation"] = json!("UPDATE");
    update["request"]["oldObject"] = stored(sound("StatefulSet", "new"));
    wait_until("a denial", || {
        installed.peer(&replica).validate(&update).unwrap()["allowed"] == false
    });
}

fn exempt_users_pass_a_closed_gate(
    cluster: &ControlPlane,
    installed: &Installed,
    replicas: [Replica; 2],
) {
    let closed = "--set=admission.failurePolicy=Fail";
    installed.upgrade(cluster, &[VALUES, closed, "--force-conflicts"]);
    drop(replicas);
    wait_until("the gate to close", || {
        try_out_as(cluster, "bob", "shop").stderr.contains("failed calling webhook")
    });
    assert_that!(try_out_as(cluster, "ann", "shop"), succeeded);
    assert_that!(try_out_as(cluster, "bob", "on-call"), succeeded);
}
