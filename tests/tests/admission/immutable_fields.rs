//! Changes to stored objects, beside what `kubectl apply` is told.

use std::fs;

use fastrand::Rng;
use seaworthy_builders::With;
use seaworthy_builders::yaml::{blocks_under, stored_block};
use seaworthy_policies::Rule;
use serde_json::{Value, json};

use crate::linter::{findings_on, objects_in};
use crate::mutation::with_mistake;
use crate::samples;
use crate::server::{Server, refusal};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Changes that random ones seldom are: the object's name, a field, and its new value.
const CHANGES: &[(&str, &str, &str)] = &[
    ("data-base", "/spec/podManagementPolicy", "null"),
    ("data-base", "/spec/volumeClaimTemplates/0/spec/resources/requests/storage", "10240Mi"),
    ("data-base", "/spec/volumeClaimTemplates/0/spec/resources/requests/storage", "20Gi"),
    ("data-base", "/spec/revisionHistoryLimit", "3"),
    ("node-agent", "/spec/selector/matchExpressions", "[{key: app, operator: Exists}]"),
    ("once", "/spec/template/spec/containers/0/image", "work:2"),
    ("once", "/spec/template/spec/containers/0/env", "[{name: A, value: b}]"),
    ("once", "/spec/parallelism", "2"),
    ("head-less", "/spec/clusterIP", "10.96.0.77"),
    ("shop-tls", "/type", "Opaque"),
    ("app-settings", "/data/more", "text"),
    ("team:reader", "/roleRef/name", "view"),
    ("high", "/value", "7"),
];

#[test]
#[ignore = "needs a control plane"]
fn a_change_is_reported_when_the_server_refuses_it_and_at_no_other_time() {
    let (server, mut random) = (Server::start(), Rng::with_seed(15));
    let mut originals = samples::own();
    // Limits would bear on the others, and a ReplicationController has no immutable field.
    originals.retain(|it| {
        it["metadata"]["name"].is_string()
            && !["LimitRange", "ReplicationController", "ResourceQuota"]
                .iter()
                .any(|kind| it["kind"] == *kind)
    });
    let mut rounds = vec![Vec::new(); 30];
    for original in &originals {
        let mut applied = original.clone();
        applied["metadata"]["annotations"][LAST_APPLIED] = original.to_string().into();
        let path = server.collection(original).unwrap();
        let mut changed = vec![original.clone()];
        for (_, field, value) in CHANGES.iter().filter(|it| original["metadata"]["name"] == it.0) {
            changed.push(original.clone().with(field, value));
        }
        changed.extend((0..100).filter_map(|_| Some(with_mistake(original, &mut random)?.0)));
        // Only a change to something valid can be refused for being a change.
        changed.retain(|it| {
            it["metadata"]["name"] == original["metadata"]["name"]
                && refusal(&server.dry_run_in(&path, it)).is_none()
        });
        // The manual lists these two among what is not checked.
        changed.retain(|it| {
            it["spec"]["tolerations"] == original["spec"]["tolerations"]
                && (it["type"] == original["type"] || it["type"] == "Opaque")
        });
        rounds.iter_mut().zip(changed).for_each(|(round, object)| round.push(object));
        server.create(&applied);
    }

    let kubeconfig = format!("--kubeconfig={}", server.cluster.kubeconfig().display());
    let (mut differences, mut refused) = (Vec::new(), 0);
    for round in rounds.iter().filter(|round| !round.is_empty()) {
        let file = server.cluster.dir().join("round.json");
        fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": round}).to_string())
            .unwrap();
        let mut apply = server.cluster.kubectl();
        let output = apply
            .args(["apply", "--dry-run=server", "--validate=false", "--filename"])
            .arg(&file)
            .output()
            .unwrap();
        let accepted = String::from_utf8_lossy(&output.stdout).into_owned();
        let ours = findings_on(
            round,
            &[],
            &["--select=immutable-field-changed", "--cluster", &kubeconfig],
        );
        for (object, ours) in round.iter().zip(ours) {
            let is_refused = !accepted.lines().any(|line| is_about(line, object));
            refused += usize::from(is_refused);
            if is_refused == ours.is_empty() {
                let original = originals.iter().find(|it| {
                    it["kind"] == object["kind"]
                        && it["metadata"]["name"] == object["metadata"]["name"]
                });
                differences.push(format!(
                    "{} {}: {} {ours:?}",
                    object["kind"],
                    object["metadata"]["name"],
                    json_patch::diff(original.unwrap(), object)
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(refused > 50, "{refused}");
}

/// A line is like `deployment.apps/web configured`.
fn is_about(line: &str, object: &Value) -> bool {
    let (resource, rest) = line.split_once('/').unwrap();
    resource.split('.').next().unwrap().eq_ignore_ascii_case(object["kind"].as_str().unwrap())
        && rest.split(' ').next() == object["metadata"]["name"].as_str()
}

#[test]
#[ignore = "needs a control plane"]
fn the_example_on_the_rules_page_holds() {
    let page = Rule::named("immutable-field-changed").unwrap().page();
    let server = Server::start();
    server.cluster.apply(stored_block(page).unwrap());
    let kubeconfig = format!("--kubeconfig={}", server.cluster.kubeconfig().display());
    for (heading, expected) in [("Bad", 1), ("Good", 0)] {
        let objects = objects_in(blocks_under(page, heading)[0]);
        let found = findings_on(&objects, &[], &["--select=admission", "--cluster", &kubeconfig]);
        assert_eq!(found[0].len(), expected, "{found:?}");
    }
}
