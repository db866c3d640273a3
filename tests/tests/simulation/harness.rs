use seaworthy_tests::control_plane::{ControlPlane, has_condition, succeed, wait_until};
use serde_json::json;

const PODS: &str = "/api/v1/namespaces/default/pods";

#[test]
#[ignore = "needs a control plane"]
fn the_control_plane_runs_pods_and_survives_a_restart() {
    let mut cluster = ControlPlane::start();
    assert_eq!(cluster.add_nodes(2, 1, "4", "16Gi"), ["node-a1", "node-b1"]);
    succeed(cluster.kubectl().args(["create", "deployment", "web", "--image=web", "--replicas=2"]));
    let ready = |cluster: &ControlPlane| {
        cluster.api().items(PODS).iter().filter(|pod| has_condition(pod, "Ready", "True")).count()
    };
    wait_until("both pods to be ready", || ready(&cluster) == 2);

    cluster.restart_api_server();
    let down = json!({"metadata": {"annotations": {"standin/down": "true"}}});
    cluster.api().patch("/api/v1/nodes/node-a1", &down);
    wait_until("a pod to go down with its node", || ready(&cluster) == 1);

    let account = cluster.api().with_token(&cluster.token_for("default", "default"));
    assert_eq!(account.call("GET", PODS, None).unwrap().status, 403);
}
