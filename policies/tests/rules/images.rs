use seaworthy_policies::Severity::{Note, Warning};
use serde_json::Value;

use crate::support::*;

const LIMITED: &str = "image-pull-rate-limited";

/// The workload beside three nodes, under a limit of two pulls.
fn on_three_nodes(workload: Value, config: &str) -> World {
    let nodes = ["a", "b", "c"].map(|name| node(name, "z").with("/metadata/labels/pool", name));
    world(nodes.into_iter().chain([workload]))
        .config(&format!("options: {{dockerHubPulls: 2}}\n{config}"))
}

#[test]
fn each_node_pulls_an_image_about_once() {
    let every_minute = || {
        workload("CronJob", "web")
            .with("/spec/schedule", "'* * * * *'")
            .container("image", "busybox")
    };
    world([every_minute()]).says(LIMITED, Note, "share 100 pulls");
    on_three_nodes(every_minute(), "").says(LIMITED, Warning, "on 3 nodes can make 3 pulls");
    let web = |replicas| deployment("web", replicas).container("image", "nginx");
    world([web(500)]).says(LIMITED, Note, "share 100 pulls");
    on_three_nodes(web(500), "").says(LIMITED, Warning, "3 pulls");
    on_three_nodes(web(2), "").says(LIMITED, Note, "share 2 pulls");
    on_three_nodes(web(500).pod("spec/nodeSelector/pool", "a"), "").says(LIMITED, Note, "share");
    let with_init =
        |image| web(2).pod("spec/initContainers", &format!("[{{name: i, image: {image}}}]"));
    on_three_nodes(with_init("nginx"), "").says(LIMITED, Note, "share");
    on_three_nodes(with_init("busybox"), "").says(LIMITED, Warning, "2 nodes can make 4 pulls");
}

#[test]
fn first_pulls_of_a_pinned_image_warn_from_rule_set_2() {
    let agent = || workload("DaemonSet", "web").container("image", "nginx:1");
    on_three_nodes(agent(), "").says(LIMITED, Note, "3 pulls");
    on_three_nodes(agent(), "ruleset: 2").says(LIMITED, Warning, "3 pulls");
}

#[test]
fn credentials_or_a_mirror_lift_the_limit() {
    let web = || deployment("web", 2).container("image", "nginx:1");
    world([
        web(),
        object("v1", "ServiceAccount", "default").with("/imagePullSecrets", "[{name: hub}]"),
    ])
    .is_silent(LIMITED);
    world([web()]).config("mirrors: [docker.io]").is_silent(LIMITED);
    world([web().container("imagePullPolicy", "Never")]).is_silent(LIMITED);
}

#[test]
fn a_digest_or_a_placeholder_does_not_float() {
    for (image, findings) in [
        ("nginx", 1),
        ("host:5000/nginx:latest", 1),
        ("nginx:latest@sha256:00", 0),
        ("nginx@sha256:00", 0),
        ("ko://example.com/app", 0),
    ] {
        assert_eq!(
            world([deployment("web", 1).container("image", image)])
                .severities("image-tag-floating")
                .len(),
            findings,
            "{image}"
        );
    }
}
