//! Workloads whose pods a namespace would refuse, and a role from before quotas were watched.

use seaworthy_builders::object;
use seaworthy_tests::control_plane::{ControlPlane, Options, one_at_a_time, wait_until};
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::Installed;
use serde_json::json;

use crate::manifests::*;

const ROLE: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles/seaworthy";

#[test]
#[ignore = "needs a control plane and helm"]
fn it_warns_of_pods_that_will_be_refused_and_an_old_role_loses_only_the_quotas() {
    let _lock = one_at_a_time();
    let program = webhook();
    let cluster = ControlPlane::start_with(Options { api_server_only: true, ..Options::default() });
    let labels = json!({"pod-security.kubernetes.io/enforce": "baseline"});
    cluster.apply(&namespace("shop", None).set("/metadata/labels", labels).to_string());
    let quota = object("v1", "ResourceQuota", "team").with("/spec/hard/pods", "6");
    for stored in [quota, deployment("api", 4)] {
        cluster.apply(&stored.in_namespace("shop").to_string());
    }
    let installed = Installed::new(&cluster, &["--set=config.ruleset=2"]);
    let granted = cluster.api().get(ROLE)["rules"].clone();
    let mut old = granted.clone();
    old[0]["resources"].as_array_mut().unwrap().retain(|it| it != "resourcequotas");
    cluster.api().patch(ROLE, &json!({"rules": old}));
    let replica = installed.spawn(program);
    installed.route_to(&replica);

    // It is the smaller of the two, and the one that does not fit.
    let web = deployment("web", 3).in_namespace("shop").pod("spec/hostPID", "true");
    wait_until("a warning", || try_out(&cluster, &web).is_warned_by("pod-security-violated"));
    assert!(!try_out(&cluster, &web).is_warned_by("quota-rejects-pod"));
    assert!(
        replica.log().lines().any(|it| it.contains("ResourceQuota") && it.contains("forbidden"))
    );

    cluster.api().patch(ROLE, &json!({"rules": granted}));
    wait_until("the quota", || try_out(&cluster, &web).is_warned_by("quota-rejects-pod"));
    let smaller = deployment("web", 2).in_namespace("shop");
    assert!(!try_out(&cluster, &smaller).is_warned_by("quota-rejects-pod"));
    assert_that!(try_out(&cluster, &smaller), is_warned_by("rollout-deadlock"));
}
