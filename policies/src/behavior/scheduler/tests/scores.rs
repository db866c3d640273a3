use super::*;

fn preferred(kind: &str, weight: u32, term: &str) -> String {
    let term = format!("{{weight: {weight}, podAffinityTerm: {{{term}}}}}");
    format!("{kind}: {{preferredDuringSchedulingIgnoredDuringExecution: [{term}]}}")
}

#[test]
fn room_left_and_balance_are_added() {
    let load = [(pod("load", &requests("cpu: 2, memory: 1Gi")), &[1][..])];
    let waiting = pod("new", &requests("cpu: 1, memory: 2Gi"));
    let scores = Fixture::new(&nodes(&["a1", "a2"]), &load, &waiting).scores();
    assert_eq!(scores, [(75 + 87) / 2 + 93, (25 + 81) / 2 + 71]);
}

#[test]
fn a_resource_that_a_node_lacks_is_left_out_of_both() {
    let only_cpu = [node("a1", "status: {allocatable: {cpu: 4}}")];
    assert_eq!(Fixture::new(&only_cpu, &[], &pod("new", &requests("cpu: 1"))).scores(), [75 + 100]);
}

#[test]
fn a_container_without_requests_weighs_100m_and_200mi() {
    let score = |spec: &str| Fixture::new(&nodes(&["a1"]), &[], &pod("new", spec)).scores()[0];
    let idle = "containers: [{name: one}, {name: two}]";
    assert_eq!(score(idle), (95 + 97) / 2);
    let whole_pod = "resources: {requests: {cpu: 40m, memory: 160Mi}}";
    assert_eq!(score(&format!("{idle}, {whole_pod}")), 99 + 99);
}

#[test]
fn a_pod_counts_for_scoring_until_it_is_removed() {
    let load = [(pod("load", &requests("cpu: 1, memory: 4Gi")), &[0, 0][..])];
    let mut fixture = Fixture::new(&nodes(&["a1"]), &load, &pod("new", ""));
    fixture.snapshot.terminate_pod(&fixture.scheduler, 0, 0);
    assert_eq!(fixture.scores(), [50]);
    fixture.snapshot.remove_terminating_pod(&fixture.scheduler, 0, 0);
    assert_eq!(fixture.scores(), [75]);
}

#[test]
fn soft_taints_cost_three_times_their_share_of_the_most() {
    let tainted = |name: &str, keys: &[&str]| {
        let taints = keys.iter().map(|key| format!("{{key: {key}, effect: PreferNoSchedule}}"));
        node(name, &format!("spec: {{taints: [{}]}}", taints.collect::<Vec<_>>().join(", ")))
    };
    let nodes =
        [tainted("a1", &["fine"]), tainted("a2", &["old"]), tainted("a3", &["old", "spot"])];
    let waiting = pod("new", "tolerations: [{key: fine, operator: Exists}]");
    assert_eq!(Fixture::new(&nodes, &[], &waiting).scores(), [100, 100 - 3 * 50, 100 - 3 * 100]);
}

#[test]
fn preferred_nodes_earn_twice_their_share_of_the_most() {
    let prefer = |weight: u32, key: &str, value: &str| {
        let expression = format!("{{key: {key}, operator: In, values: [{value}]}}");
        format!("{{weight: {weight}, preference: {{matchExpressions: [{expression}]}}}}")
    };
    let terms = [prefer(10, ZONE, "a"), prefer(30, HOST, "a2")].join(", ");
    let affinity =
        format!("nodeAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: [{terms}]}}");
    let waiting = pod("new", &format!("affinity: {{{affinity}}}"));
    assert_eq!(Fixture::new(&nodes(&["a1", "a2", "b1"]), &[], &waiting).scores(), [150, 300, 100]);
}

/// With three domains each pod adds ln 5, and `maxSkew - 1` is added to every sum.
#[test]
fn a_soft_spread_scores_domains_and_gives_unlabelled_nodes_nothing() {
    let scores = |max_skew: &str, placed: &[NodeId]| {
        let waiting = pod("web", &spread(ZONE, "ScheduleAnyway", max_skew));
        let nodes = nodes(&["a1", "a2", "b1", "c1", "x1"]);
        Fixture::new(&nodes, &[(pod("web", ""), placed)], &waiting).scores()
    };
    assert_eq!(scores("maxSkew: 1", &[]), [300, 300, 300, 300, 100]);
    assert_eq!(scores("maxSkew: 1", &[0, 0, 1, 2, 4]), [100, 100, 220, 300, 100]);
    assert_eq!(scores("maxSkew: 4", &[0, 0, 1, 2, 4]), [174, 174, 250, 300, 100]);
    assert_eq!(scores("maxSkew: 9", &[0; 20])[0], 100 + 2 * (100 * 8 / 40));
}

#[test]
fn a_soft_spread_counts_no_pod_on_a_node_that_its_pod_cannot_use() {
    let scores = |key: &str| {
        let selector = format!("nodeSelector: {{{HOST}: a1}}");
        let waiting =
            pod("web", &format!("{selector}, {}", spread(key, "ScheduleAnyway", "maxSkew: 1")));
        Fixture::new(&nodes(&["a1", "b1"]), &[(pod("web", ""), &[1])], &waiting).scores()
    };
    assert_eq!(scores(ZONE), [300, 300]);
    assert_eq!(scores(HOST), [300, 100]);
}

/// The sums are 12, 6 and 4: the node without a zone is a third domain, and gets no zone term.
#[test]
fn the_default_spread_is_by_host_and_zone() {
    let placed = [(pod("web", ""), &[0, 0, 2][..])];
    let scores = Fixture::new(&nodes(&["a1", "b1", "x1"]), &placed, &pod("web", "")).scores();
    assert_eq!(scores, [100 + 2 * 33, 100 + 2 * 83, 100 + 2 * 100]);
}

/// The sums are 60, 50, -20 and 0.
#[test]
fn preferred_affinity_terms_are_summed_and_scaled_over_their_range() {
    let near = preferred("podAffinity", 30, &term("db", ZONE));
    let far = preferred("podAntiAffinity", 10, &term("cache", HOST));
    let waiting = pod("new", &format!("affinity: {{{near}, {far}}}"));
    let placed = [(pod("db", ""), &[0, 0][..]), (pod("cache", ""), &[1, 2, 2])];
    let scores = Fixture::new(&nodes(&["a1", "a2", "b1", "c1"]), &placed, &waiting).scores();
    assert_eq!(scores, [300, 100 + 2 * 87, 100, 100 + 2 * 25]);
}

/// The sums are 3, -4 and 1: a required term counts as a weight of 1.
#[test]
fn placed_pods_preferences_count_too() {
    let placed_with = |affinity: String| pod("db", &format!("affinity: {{{affinity}}}"));
    let term = term("new", HOST);
    let required =
        format!("podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{{term}}}]}}");
    let placed = [
        (placed_with(preferred("podAffinity", 3, &term)), &[0][..]),
        (placed_with(preferred("podAntiAffinity", 4, &term)), &[1]),
        (placed_with(required), &[2]),
    ];
    let scores = Fixture::new(&nodes(&["a1", "a2", "a3"]), &placed, &pod("new", "")).scores();
    assert_eq!(scores, [300, 100, 100 + 2 * 71]);
}
