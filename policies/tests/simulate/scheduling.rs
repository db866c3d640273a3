use seaworthy_policies::simulate::{Event, Report};

use crate::support::*;

fn apply(cluster: Cluster) -> Report {
    cluster.play(Event::Apply)
}

/// The node that one more pod goes to. The nodes are offered in each order of rotation, so that a
/// test cannot pass through a lucky tie-break.
fn winner(nodes: &[String], others: &[String], pod: &str) -> String {
    let mut winners = (0..nodes.len()).map(|first| {
        let documents = nodes[first..].iter().chain(&nodes[..first]).chain(others);
        let report = apply(
            documents.fold(Cluster::default(), Cluster::with).with(deployment("web", 1, pod)),
        );
        let at = counts(&report.after, "web").iter().position(|pods| *pods == 1).expect("a node");
        report.after.nodes[at].name.clone()
    });
    let winner = winners.next().expect("a node");
    assert!(winners.all(|other| other == winner), "it is a tie");
    winner
}

fn two_nodes() -> [String; 2] {
    [node("a1", "", ""), node("b1", "", "")]
}

fn preferred(kind: &str, app: &str) -> String {
    let term = format!("{{weight: 50, podAffinityTerm: {}}}", term(app, HOST, ""));
    format!("affinity: {{{kind}: {{preferredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}")
}

#[test]
fn the_emptier_node_wins() {
    assert_eq!(winner(&two_nodes(), &[pod("load", "a1", "", &requests("1", "4Gi"))], ""), "b1");
}

#[test]
fn a_pod_without_requests_still_weighs_on_its_node() {
    let idle = |name| pod(name, "b1", "", "containers: [{name: app, image: app}]");
    assert_eq!(winner(&two_nodes(), &[idle("one"), idle("two")], ""), "a1");
}

#[test]
fn of_equally_full_nodes_the_one_that_the_pod_balances_wins() {
    let load =
        [pod("busy", "a1", "", &requests("2", "0")), pod("big", "b1", "", &requests("0", "8Gi"))];
    assert_eq!(winner(&two_nodes(), &load, &requests("1", "0")), "b1");
    assert_eq!(winner(&two_nodes(), &load, &requests("0", "4Gi")), "a1");
}

#[test]
fn preferences_outweigh_load() {
    let load = |spec: &str| {
        [pod("db", "a1", "labels: {app: db}", &format!("{}, {spec}", requests("2", "8Gi")))]
    };
    let in_a = format!(
        "{{weight: 1, preference: {{matchExpressions: [{{key: {ZONE}, operator: In, values: [a]}}]}}}}"
    );
    let in_a = format!(
        "affinity: {{nodeAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: [{in_a}]}}}}"
    );
    assert_eq!(winner(&two_nodes(), &load(""), &in_a), "a1");
    assert_eq!(winner(&two_nodes(), &load(""), &preferred("podAffinity", "db")), "a1");
    assert_eq!(winner(&two_nodes(), &load(&preferred("podAffinity", "web")), ""), "a1");
    assert_eq!(
        winner(&two_nodes(), &load(&required("podAffinity", &term("web", HOST, ""))), ""),
        "a1"
    );
    let shy =
        [node("a1", "", ""), node("b1", "", "taints: [{key: spot, effect: PreferNoSchedule}]")];
    assert_eq!(winner(&shy, &load(""), ""), "a1");
    assert_eq!(winner(&shy, &load(""), "tolerations: [{key: spot, operator: Exists}]"), "b1");
}

#[test]
fn preferred_anti_affinity_works_in_both_directions() {
    let load = pod("load", "a1", "", &requests("2", "8Gi"));
    let db = |spec: &str| [load.clone(), pod("db", "b1", "labels: {app: db}", spec)];
    assert_eq!(winner(&two_nodes(), &db(""), &preferred("podAntiAffinity", "db")), "a1");
    assert_eq!(winner(&two_nodes(), &db(&preferred("podAntiAffinity", "web")), ""), "a1");
}

#[test]
fn replicas_spread_by_default_even_onto_a_fuller_node() {
    let cluster = Cluster::of(&["a1", "a2"]).with(pod("load", "a1", "", &requests("500m", "2Gi")));
    assert_eq!(counts(&apply(cluster.clone().with(deployment("web", 2, ""))).after, "web"), [1, 1]);
    let job = workload("Job", "batch", "parallelism: 2", "");
    assert_eq!(counts(&apply(cluster.with(job)).after, "batch"), [0, 2]);
}

#[test]
fn a_soft_spread_evens_out_zones_of_unequal_size() {
    let soft = spread("web", ZONE, "").replace("DoNotSchedule", "ScheduleAnyway");
    let report = apply(Cluster::of(&["a1", "a2", "a3", "b1"]).with(deployment("web", 6, &soft)));
    assert_eq!(counts(&report.after, "web"), [1, 1, 1, 3]);
}

#[test]
fn a_node_is_short_of_each_thing_at_once() {
    let full = node("a1", "", "").replace("pods: 110", "pods: 1");
    let gpu = "containers: [{name: app, resources: {limits: {memory: 20Gi, nvidia.com/gpu: 1}}}]";
    let report = apply(
        Cluster::default()
            .with(full)
            .with(pod("first", "a1", "", ""))
            .with(deployment("web", 1, gpu)),
    );
    let expected = "0/1 nodes are available: 1 Insufficient memory, 1 Insufficient nvidia.com/gpu, 1 Too many pods.";
    assert_says(&trouble(&report), expected);
    assert_says(&trouble(&report), "it requests 20Gi memory, and at most 16256Mi is free");
}

#[test]
fn a_limit_range_supplies_missing_requests() {
    let range = "{apiVersion: v1, kind: LimitRange, metadata: {name: all}, spec: {limits: [{type: Container, default: {cpu: 2}}]}}";
    let cluster =
        Cluster::of(&["a1"]).with(range).with(deployment("web", 3, "containers: [{name: app}]"));
    assert_eq!(result(&apply(cluster)), "pending 1");
}

#[test]
fn selectors_taints_and_cordons_each_refuse_a_node() {
    let cluster = Cluster::of(&["a1"])
        .with(node("a2", "disk: ssd", "taints: [{key: team, value: data, effect: NoSchedule}]"))
        .with(node("a3", "disk: ssd", "unschedulable: true"));
    let report = apply(cluster.clone().with(deployment("web", 1, "nodeSelector: {disk: ssd}")));
    let expected = "1 node(s) didn't match Pod's node affinity/selector, 1 node(s) had untolerated taint(s), 1 node(s) were unschedulable.";
    assert_says(&trouble(&report), expected);
    let tolerant =
        deployment("web", 2, "nodeSelector: {disk: ssd}, tolerations: [{operator: Exists}]");
    assert_eq!(counts(&apply(cluster.with(tolerant)).after, "web"), [0, 1, 1]);
}

#[test]
fn host_ports_clash_by_number_protocol_and_address() {
    let port =
        |rest: &str| format!("containers: [{{name: app, ports: [{{containerPort: 80, {rest}}}]}}]");
    let pending = |first: &str, second: String| {
        let cluster = Cluster::of(&["a1"]).with(deployment("one", 1, &port(first)));
        apply(cluster.with(deployment("two", 1, &second))).pending
    };
    let local = "hostPort: 80, hostIP: 127.0.0.1";
    assert_eq!(pending("hostPort: 80", port("hostPort: 80, protocol: TCP")), 1);
    assert_eq!(pending("hostPort: 80", port("hostPort: 80, protocol: UDP")), 0);
    assert_eq!(pending("hostPort: 80", port("hostPort: 81")), 0);
    assert_eq!(pending("hostPort: 80", format!("hostNetwork: true, {}", port(""))), 1);
    assert_eq!(pending("hostPort: 80", port(local)), 1);
    assert_eq!(pending(local, port("hostPort: 80, hostIP: 0.0.0.0")), 1);
    assert_eq!(pending(local, port("hostPort: 80, hostIP: 127.0.0.2")), 0);
}

#[test]
fn required_affinity_waits_for_its_company_unless_it_is_its_own() {
    let near = |app| required("podAffinity", &term(app, HOST, ""));
    let cluster = Cluster::of(&["a1", "a2"]).with(deployment("web", 3, &near("db")));
    assert_says(&trouble(&apply(cluster.clone())), "2 node(s) didn't match pod affinity rules");
    let report = apply(cluster.with(deployment("db", 2, &near("db"))));
    assert_eq!(result(&report), "schedules 0");
    let together = counts(&report.after, "web").into_iter().zip(counts(&report.after, "db"));
    assert_eq!(together.max(), Some((3, 2)));
}

#[test]
fn anti_affinity_binds_both_ways_and_only_in_its_namespaces() {
    let guard = |rest| {
        pod("db", "a1", "namespace: data", &required("podAntiAffinity", &term("web", HOST, rest)))
    };
    let team = "{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {team: shop}}}";
    let report = |rest| {
        apply(Cluster::of(&["a1"]).with(team).with(guard(rest)).with(deployment("web", 1, "")))
    };
    assert_says(
        &trouble(&report("namespaces: [default]")),
        "didn't satisfy existing pods anti-affinity rules",
    );
    let scopes = [
        "",
        "namespaceSelector: {}",
        "namespaceSelector: {matchLabels: {team: shop}}",
        "namespaceSelector: {matchLabels: {team: data}}",
    ];
    assert_eq!(scopes.map(|rest| report(rest).pending), [0, 1, 1, 0]);
}

#[test]
fn spread_counts_the_nodes_that_its_policies_include() {
    let pending = |rest| {
        let cluster = Cluster::of(&["a1"]).with(node("b1", "disk: ssd", "")).with(node(
            "c1",
            "disk: ssd",
            "",
        ));
        let pod = format!("nodeSelector: {{disk: ssd}}, {}", spread("web", ZONE, rest));
        apply(cluster.with(deployment("web", 5, &pod))).pending
    };
    assert_eq!(
        ["", "nodeAffinityPolicy: Ignore", "minDomains: 2", "minDomains: 3"].map(pending),
        [0, 3, 0, 3]
    );
}

#[test]
fn a_spread_that_selects_nothing_or_everything_holds_nothing_back() {
    let cluster = Cluster::of(&["a1"]).with(node("b1", "", "unschedulable: true"));
    let pending = |pod: String| apply(cluster.clone().with(deployment("web", 3, &pod))).pending;
    assert_eq!(pending(spread("web", ZONE, "")), 2);
    assert_eq!(pending(spread("other", ZONE, "")), 0);
    assert_eq!(pending(spread("web", ZONE, "").replace("{matchLabels: {app: web}}", "{}")), 0);
}
