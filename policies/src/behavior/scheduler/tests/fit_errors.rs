use super::*;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

impl Fixture<'_> {
    /// Each cause, as its field and its arithmetic.
    fn causes(&self) -> Vec<String> {
        let causes = self
            .scheduler
            .fit_error(&self.snapshot, self.waiting, &|_| None, None)
            .causes
            .into_iter();
        causes.map(|cause| format!("{}: {}", cause.field, cause.arithmetic)).collect()
    }
}

fn required(kind: &str, app: &str) -> String {
    format!("affinity: {{{kind}: {{{REQUIRED}: [{{{}}}]}}}}", term(app, HOST))
}

#[test]
fn a_shortage_is_shown_in_its_resources_unit() {
    let room =
        "{cpu: 1, memory: 1Gi, ephemeral-storage: 1Gi, hugepages-2Mi: 2Mi, example.com/gpu: 1024}";
    let small = [node("a1", &format!("status: {{allocatable: {room}}}"))];
    for (resource, wanted, free) in [
        ("cpu", "1500m", "1"),
        ("memory", "2Gi", "1Gi"),
        ("ephemeral-storage", "2Gi", "1Gi"),
        ("hugepages-2Mi", "4Mi", "2Mi"),
        ("example.com/gpu", "2048", "1024"),
    ] {
        let fixture =
            Fixture::new(&small, &[], &pod("new", &requests(&format!("{resource}: {wanted}"))));
        let expected = format!(
            "/containers: it requests {wanted} {resource}, and at most {free} is free on the nodes that are short"
        );
        assert_eq!(fixture.causes(), [expected]);
    }
}

#[test]
fn a_node_that_states_no_pod_count_takes_110() {
    let fixture =
        |pods: &[NodeId]| Fixture::new(&nodes(&["a1"]), &[(pod("old", ""), pods)], &pod("new", ""));
    assert_eq!(fixture(&[0; 109]).fitting(), [0]);
    assert_eq!(
        fixture(&[0; 110]).causes(),
        ["/containers: those nodes already run as many pods as they allow"]
    );
}

#[test]
fn a_skew_lists_the_eight_emptiest_domains() {
    let cause = |zones: &[&str], placed: &[NodeId], rest: &str| {
        let waiting = pod("web", &spread(ZONE, "DoNotSchedule", rest));
        Fixture::new(&nodes(zones), &[(pod("web", ""), placed)], &waiting).causes().join("\n")
    };
    let start = format!("/topologySpreadConstraints/0: matching pods per {ZONE}:");
    let uneven = [0, 0, 0, 0, 0, 1, 1, 1];
    assert_eq!(
        cause(&["a1", "b1"], &uneven, "maxSkew: 2, minDomains: 2"),
        format!("{start} b 3, a 5; the lowest is 3, so maxSkew 2 allows at most 5 in a domain")
    );
    let floor = "with fewer domains than minDomains 3 the lowest counts as 0";
    assert_eq!(
        cause(&["a1", "b1"], &uneven, "maxSkew: 2, minDomains: 3"),
        format!("{start} b 3, a 5; {floor}, so maxSkew 2 allows at most 2 in a domain")
    );
    let many = ["a1", "b1", "c1", "d1", "e1", "f1", "g1", "h1", "i1", "j1"];
    assert!(cause(&many[..8], &[0], "maxSkew: 1").contains("h 0, a 1;"));
    assert!(cause(&many, &[0], "maxSkew: 1").contains("i 0, 2 more;"));
}

#[test]
fn each_reason_points_at_the_field_behind_it() {
    let port = "containers: [{name: app, ports: [{containerPort: 80, hostPort: 80}]}]";
    let elsewhere = format!("{{matchExpressions: [{{key: {ZONE}, operator: In, values: [b]}}]}}");
    let elsewhere =
        format!("affinity: {{nodeAffinity: {{{REQUIRED}: {{nodeSelectorTerms: [{elsewhere}]}}}}}}");
    let nowhere =
        format!("affinity: {{nodeAffinity: {{{REQUIRED}: {{nodeSelectorTerms: [{{}}]}}}}}}");
    let unmatched = format!("/affinity/nodeAffinity/{REQUIRED}: 1 node(s) do not match");
    for (placed, waiting, cause) in [
        ("", "nodeSelector: {disk: ssd}", "/nodeSelector: 1 node(s) do not match disk=ssd"),
        ("", &elsewhere, &unmatched),
        ("", &nowhere, &unmatched),
        (
            "",
            &spread("rack", "DoNotSchedule", "maxSkew: 1"),
            "/0/topologyKey: 1 node(s) lack the label rack",
        ),
        (
            "",
            &required("podAffinity", "cache"),
            &format!("/podAffinity/{REQUIRED}: 1 node(s) are near no pod"),
        ),
        (
            "",
            &required("podAntiAffinity", "db"),
            &format!("{REQUIRED}/0: 1 node(s) share their {HOST}"),
        ),
        (&required("podAntiAffinity", "web"), "", "near a pod whose anti-affinity selects it"),
        (port, port, "/containers: a host port that it needs is taken on 1 node(s)"),
    ] {
        let fixture =
            Fixture::new(&nodes(&["a1"]), &[(pod("db", placed), &[0])], &pod("web", waiting));
        let causes = fixture.causes();
        assert!(matches!(&causes[..], [only] if only.contains(cause)), "{causes:?}");
    }
}

#[test]
fn a_daemon_is_refused_by_every_node_but_its_own_and_absent_nodes_are_not_counted() {
    let mut fixture =
        Fixture::new(&nodes(&["a1", "a2", "a3", "a4"]), &[], &pod("new", &requests("cpu: 5")));
    fixture.snapshot.nodes[3].absent = true;
    assert_eq!(
        fixture.scheduler.fit_error(&fixture.snapshot, 0, &|_| None, Some(1)).to_string(),
        "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) didn't satisfy plugin(s) [NodeAffinity]."
    );
}
