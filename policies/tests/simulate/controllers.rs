use seaworthy_policies::simulate::{Error, Event, Grid, NodeStatus, Outcome, Report, Request};

use crate::support::*;

const PORT: &str = "containers: [{name: app, ports: [{containerPort: 80, hostPort: 80}]}]";

fn three() -> Cluster {
    Cluster::of(&["a1", "b1", "c1"])
}

fn deleted(report: &Report) -> Vec<&str> {
    let steps = report.steps.iter().filter(|step| step.action == "delete");
    steps.filter_map(|step| step.message.split(' ').next()).collect()
}

fn sick(cluster: &Cluster, event: Event, name: &str) -> Report {
    let mut request = Request::new(event);
    request.unhealthy.push(name.into());
    cluster.try_request(&request).expect("a report")
}

#[test]
fn recreate_and_revision_keys_each_free_a_deadlocked_rollout() {
    assert_eq!(
        result(&three().with(deployment("web", 3, &apart("web"))).rollout("web")),
        "stalls 1"
    );
    let recreate =
        workload("Deployment", "web", "replicas: 3, strategy: {type: Recreate}", &apart("web"));
    let report = three().with(recreate).rollout("deploy/web");
    assert_eq!(result(&report), "completes 0");
    assert!(report.steps[1..4].iter().all(|step| step.action == "delete"));
    let own_revision =
        required("podAntiAffinity", &term("web", HOST, "matchLabelKeys: [pod-template-hash]"));
    assert_eq!(
        result(&three().with(deployment("web", 3, &own_revision)).rollout("web")),
        "completes 0"
    );
}

#[test]
fn a_rollout_needs_room_for_its_surge() {
    let report = three().with(deployment("web", 3, &requests("3", "1Gi"))).rollout("web");
    assert_eq!(result(&report), "stalls 1");
    assert_says(&trouble(&report), "3 Insufficient cpu");
}

#[test]
fn a_stateful_set_updates_from_the_top_down_to_its_partition() {
    let set = |spec: &str| {
        three().with(workload("StatefulSet", "db", &format!("replicas: 3, {spec}"), &apart("db")))
    };
    let report = set("updateStrategy: {rollingUpdate: {partition: 1}}").rollout("sts/db");
    assert_eq!((result(&report).as_str(), deleted(&report)), ("completes 0", vec!["db-2", "db-1"]));
    assert_eq!(deleted(&set("ordinals: {start: 5}").rollout("db")), ["db-7", "db-6", "db-5"]);
    let report = set("updateStrategy: {type: OnDelete}").rollout("db");
    assert_eq!((result(&report).as_str(), deleted(&report)), ("stalls 0", vec![]));
}

#[test]
fn a_crashing_stateful_set_stops_at_its_first_pod_unless_parallel() {
    let set = |policy| {
        three().with(workload(
            "StatefulSet",
            "db",
            &format!("replicas: 3, podManagementPolicy: {policy}"),
            "",
        ))
    };
    let pods =
        |policy| counts(&sick(&set(policy), Event::Apply, "db").after, "db").iter().sum::<usize>();
    assert_eq!(["OrderedReady", "Parallel"].map(pods), [1, 3]);
    let report = sick(&set("Parallel"), Event::Rollout("db".into()), "db");
    assert_eq!((result(&report).as_str(), deleted(&report)), ("stalls 0", vec!["db-2"]));
}

#[test]
fn a_daemon_set_runs_on_cordoned_nodes_but_not_on_tainted_ones() {
    let cluster = Cluster::of(&["a1"])
        .with(node("a2", "", "unschedulable: true"))
        .with(node("a3", "", "taints: [{key: team, effect: NoExecute}]"))
        .with(workload("DaemonSet", "agent", "", ""));
    let report = cluster.drain("a1");
    assert_eq!(
        (result(&report).as_str(), counts(&report.after, "agent")),
        ("completes 0", vec![1, 1, 0])
    );
}

#[test]
fn a_daemon_set_that_surges_trips_over_its_own_port() {
    let set = |spec, pod| three().with(workload("DaemonSet", "agent", spec, pod)).rollout("agent");
    let surge = "updateStrategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 0}}";
    assert_eq!(deleted(&set("", PORT)).len(), 3);
    assert_eq!(
        [set("", PORT), set(surge, ""), set(surge, PORT)].map(|it| result(&it)),
        ["completes 0", "completes 0", "stalls 2"]
    );
}

#[test]
fn unhealthy_pods_block_a_drain_that_healthy_ones_allow() {
    let cluster = three().with(deployment("web", 3, "")).with(budget("web", "maxUnavailable: 1"));
    assert_eq!(result(&cluster.drain("a1")), "completes 0");
    let report = sick(&cluster, Event::Drain("a1".into()), "web");
    assert_eq!(result(&report), "blocked-429 0");
    assert_says(&trouble(&report), "needs 2 healthy pods and has 0 currently");
}

#[test]
fn a_tie_that_matters_gives_depends_and_shows_the_failure() {
    let report =
        three().with(deployment("web", 1, "")).with(budget("web", "minAvailable: 1")).drain("a1");
    assert_eq!(report.outcome, Outcome::Depends);
    assert_eq!(
        report.tried.iter().map(|it| it.outcome).collect::<Vec<_>>(),
        [Outcome::Completes, Outcome::Blocked429]
    );
    assert_eq!(counts(&report.before, "web"), [1, 0, 0]);
    assert_says(&trouble(&report), "needs 1 healthy pods and has 1 currently");
}

#[test]
fn an_upgrade_of_a_full_cluster_needs_a_spare_node() {
    let cluster = three().with(deployment("web", 6, &requests("2", "1Gi")));
    assert_eq!(result(&cluster.play(Event::Upgrade { surge: 0 })), "completes-pending 2");
    let cluster = cluster.with(budget("web", "maxUnavailable: 1")).with(workload(
        "DaemonSet",
        "agent",
        "",
        &requests("0", "1Gi"),
    ));
    assert_eq!(result(&cluster.play(Event::Upgrade { surge: 0 })), "blocked-429 1");
    for surge in [1, 2, 9] {
        let report = cluster.play(Event::Upgrade { surge });
        assert_eq!(result(&report), "completes 0");
        let names: Vec<_> = report.after.nodes.iter().map(|node| node.name.as_str()).collect();
        assert_eq!(names, ["a1-new", "b1-new", "c1-new"]);
        assert_eq!(
            (counts(&report.after, "web"), counts(&report.after, "agent")),
            (vec![2; 3], vec![1; 3])
        );
    }
}

#[test]
fn an_upgrade_finds_the_budget_that_only_the_last_node_meets() {
    let pinned = deployment("web", 1, &format!("nodeSelector: {{{ZONE}: c}}"));
    let report = three()
        .with(pinned)
        .with(budget("web", "minAvailable: 1"))
        .play(Event::Upgrade { surge: 0 });
    assert_eq!(result(&report), "blocked-429 0");
    let states: Vec<_> = report.after.nodes.iter().map(|node| node.status).collect();
    assert_eq!(states, [NodeStatus::Ready, NodeStatus::Ready, NodeStatus::Cordoned]);
}

#[test]
fn what_is_left_out_is_named_only_when_the_input_uses_it() {
    let assumed =
        |document| three().with(document).play(Event::ZoneLoss("a".into())).assumptions.join("\n");
    let claims = "replicas: 3, volumeClaimTemplates: [{metadata: {name: data}}]";
    let stateful = assumed(workload("StatefulSet", "db", claims, "priorityClassName: high"));
    let plain = assumed(deployment("web", 3, ""));
    for topic in ["topology is not in view", "PriorityClass high", "A StatefulSet waits for that"] {
        assert_says(&stateful, topic);
        assert!(!plain.contains(topic), "{plain}");
    }
}

#[test]
fn a_bare_pod_exists_only_from_its_turn_but_its_room_is_kept() {
    let shy = || deployment("web", 2, &required("podAntiAffinity", &term("tool", HOST, "")));
    let tool = |cpu| pod("tool", "a1", "labels: {app: tool}", &requests(cpu, "1Gi"));
    let apply = |first: String, second: String| {
        result(&Cluster::of(&["a1"]).with(first).with(second).play(Event::Apply))
    };
    assert_eq!(apply(tool("1"), shy()), "pending 2");
    assert_eq!(apply(shy(), tool("1")), "schedules 0");
    assert_eq!(apply(shy(), tool("4")), "pending 2");
}

#[test]
fn a_paused_deployment_creates_nothing_and_cannot_be_restarted() {
    let cluster = three().with(workload("Deployment", "web", "replicas: 2, paused: true", ""));
    assert_eq!(full_result(&cluster.play(Event::Apply)), "pending 0 2");
    let report = cluster.rollout("web");
    assert_eq!(full_result(&report), "stalls 0 2");
    assert_says(&report.remedy.unwrap().changes[0], "spec.paused: remove it");
}

#[test]
fn a_gate_or_a_scheduler_that_does_not_run_keeps_pods_pending() {
    let apply = |cluster: Cluster, pod| cluster.with(deployment("web", 2, pod)).play(Event::Apply);
    let gated = apply(three(), "schedulingGates: [{name: example.com/queue}]");
    assert_eq!(result(&gated), "pending 2");
    assert_says(&trouble(&gated), "non-empty scheduling gates");

    let other = "schedulerName: batch";
    assert_eq!(result(&apply(three(), other)), "schedules 0");
    assert_eq!(result(&apply(three().live(), other)), "pending 2");
    let with_scheduler = three().live().with(deployment("batch-scheduler", 1, ""));
    assert_eq!(result(&apply(with_scheduler, other)), "schedules 0");
}

#[test]
fn a_node_without_a_size_is_named_as_left_out() {
    let sizeless = "{apiVersion: v1, kind: Node, metadata: {name: d1}}";
    let report = three().with(sizeless).with(deployment("web", 3, "")).play(Event::Apply);
    assert_eq!(report.after.nodes.len(), 3);
    assert_says(&report.assumptions.join("\n"), "states no size is left out: Node d1.");
}

#[test]
fn an_unknown_target_lists_the_choices() {
    let twin = deployment("web", 1, "").replace("name: web", "name: web, namespace: shop");
    let cluster = three().with(deployment("web", 1, "")).with(twin).with(pod("tool", "a1", "", ""));
    let error = |event| cluster.try_request(&Request::new(event)).unwrap_err().to_string();
    assert_eq!(error(Event::Drain("d1".into())), "there is no node \"d1\"; choose from a1, b1, c1");
    assert_eq!(error(Event::ZoneLoss(String::new())), "name a zone; choose from a, b, c");
    let choices = "choose from default/deployment/web, shop/deployment/web";
    assert_eq!(
        error(Event::Rollout("tool".into())),
        format!("there is no workload \"tool\"; {choices}")
    );
    assert_eq!(
        error(Event::Rollout("web".into())),
        format!("\"web\" names several workloads; {choices}")
    );
    let mut request = Request::new(Event::Rollout("web".into()));
    request.namespace = Some("shop".into());
    assert!(
        cluster.try_request(&request).is_ok()
            && cluster.rollout("shop/deployment/web").outcome.passes()
    );
}

#[test]
fn too_little_or_too_much_input_is_refused() {
    let mut request = Request::new(Event::Apply);
    let error = |cluster: Cluster, request: &Request| cluster.try_request(request).unwrap_err();
    assert_eq!(error(Cluster::default().with(deployment("web", 1, "")), &request), Error::NoNodes);
    assert_eq!(error(three(), &request), Error::NoWorkloads);
    let huge = error(three().with(deployment("web", 2_000_000_000, "")), &request);
    assert_eq!(huge.to_string(), "2000000000 pods are more than the 150000 that can be simulated");
    request.grid = Some(Grid::new(3, 2000));
    assert!(matches!(error(three(), &request), Error::TooLarge { count: 6000, .. }));
}
