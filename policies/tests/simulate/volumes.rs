//! Where claims tie pods.

use seaworthy_policies::simulate::{Event, Grid, Outcome, Report, Request};

use crate::support::*;

const USES_DATA: &str = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]";
const WAITS: &str = "volumeBindingMode: WaitForFirstConsumer";

fn class(provisioner: &str, rest: &str) -> String {
    let fields = format!("provisioner: {provisioner}, {rest}");
    object("storage.k8s.io/v1", "StorageClass", "disk", &fields)
}

fn claim_spec(mode: &str) -> String {
    format!("spec: {{accessModes: [{mode}], storageClassName: disk}}")
}

fn claim(mode: &str) -> String {
    object("v1", "PersistentVolumeClaim", "data", &claim_spec(mode))
}

fn database(replicas: u32) -> String {
    let template = format!("{{metadata: {{name: data}}, {}}}", claim_spec("ReadWriteOnce"));
    let spec = format!("replicas: {replicas}, volumeClaimTemplates: [{template}]");
    workload("StatefulSet", "db", &spec, "")
}

fn local_volume(node: &str) -> String {
    let term = format!("{{matchExpressions: [{{key: {HOST}, operator: In, values: [{node}]}}]}}");
    let spec = format!(
        "spec: {{accessModes: [ReadWriteOnce], storageClassName: disk, local: {{path: /d}}, \
         nodeAffinity: {{required: {{nodeSelectorTerms: [{term}]}}}}}}"
    );
    object("v1", "PersistentVolume", node, &spec)
}

fn three() -> Cluster {
    Cluster::of(&["a1", "b1", "c1"])
}

fn lose_a(cluster: Cluster) -> Report {
    cluster.play(Event::ZoneLoss("a".into()))
}

#[test]
fn a_provisioned_disk_outlasts_its_zone_only_if_its_class_says_so() {
    for (provisioner, rest, expected) in [
        ("ebs.csi.aws.com", "", "pending 1"),
        ("rancher.io/local-path", "", "pending 1"),
        ("pd.csi.storage.gke.io", "parameters: {replication-type: regional-pd}", "recovers 0"),
        ("disk.csi.azure.com", "parameters: {skuName: Premium_ZRS}", "recovers 0"),
        ("efs.csi.aws.com", "", "recovers 0"),
        ("driver.longhorn.io", "", "recovers 0"),
    ] {
        let cluster = three().with(class(provisioner, &format!("{WAITS}, {rest}")));
        assert_eq!(result(&lose_a(cluster.with(database(3)))), expected, "{provisioner}");
    }
}

#[test]
fn a_topology_that_is_not_in_view_decides_a_zone_loss_and_no_drain() {
    for cluster in [three(), three().with(class("example.com/disk", WAITS))] {
        let cluster = cluster.with(database(3));
        let report = lose_a(cluster.clone());
        assert_eq!(report.outcome, Outcome::Depends);
        assert_says(&trouble(&report), "nodeAffinity of its PersistentVolume settles that");
        assert_eq!(result(&cluster.drain("a1")), "completes 0");
    }
}

#[test]
fn a_class_binds_where_it_is_allowed_and_at_once_unless_it_waits() {
    let only_b =
        format!("allowedTopologies: [{{matchLabelExpressions: [{{key: {ZONE}, values: [b]}}]}}]");
    let cluster = three().with(class("ebs.csi.aws.com", &format!("{WAITS}, {only_b}")));
    assert_eq!(counts(&cluster.with(database(3)).play(Event::Apply).after, "db"), [0, 3, 0]);

    let in_a = deployment("web", 1, &format!("{USES_DATA}, nodeSelector: {{{ZONE}: a}}"));
    let outcome = |mode| {
        let cluster = three().with(class("ebs.csi.aws.com", mode)).with(claim("ReadWriteOnce"));
        cluster.with(in_a.clone()).play(Event::Apply).outcome
    };
    assert_eq!([outcome(WAITS), outcome("")], [Outcome::Schedules, Outcome::Depends]);
}

#[test]
fn a_given_volume_goes_to_its_first_consumer_and_holds_it() {
    let cluster = three().live().with(class("kubernetes.io/no-provisioner", WAITS));
    let cluster = cluster.with(local_volume("a1")).with(local_volume("c1"));
    let short = cluster.clone().with(database(4)).play(Event::Apply);
    assert_eq!(full_result(&short), "pending 1 1");
    assert_eq!(counts(&short.after, "db"), [1, 0, 1]);
    assert_says(&trouble(&short), "didn't find available persistent volumes to bind");

    let drained = cluster.with(database(2)).drain("a1");
    assert_eq!(result(&drained), "completes-pending 1");
    assert_says(&trouble(&drained), "PersistentVolume a1, spec.nodeAffinity");
}

#[test]
fn an_absent_claim_or_class_is_assumed_unless_the_view_is_complete() {
    for (workload, named, words) in [
        (deployment("web", 1, USES_DATA), "PersistentVolumeClaim data", "\"data\" not found"),
        (database(1), "StorageClass disk", "unbound immediate PersistentVolumeClaims"),
    ] {
        let assumed = three().with(workload.clone()).play(Event::Apply);
        assert_eq!(result(&assumed), "schedules 0");
        assert_says(&assumed.assumptions.join("\n"), named);
        let known = three().live().with(workload).play(Event::Apply);
        assert_eq!(result(&known), "pending 1");
        assert_says(&trouble(&known), words);
    }
}

#[test]
fn a_rollout_waits_for_ever_on_a_claim_that_the_old_pod_holds() {
    let rollout = |provisioner, mode, strategy| {
        let cluster = Cluster::of(&["a1", "a2"]).with(class(provisioner, WAITS)).with(claim(mode));
        cluster.with(workload("Deployment", "web", strategy, USES_DATA)).rollout("web")
    };
    assert_eq!(result(&rollout("example.com/disk", "ReadWriteOncePod", "")), "stalls 1");
    let attached = rollout("ebs.csi.aws.com", "ReadWriteOnce", "");
    assert_eq!(result(&attached), "stalls 1");
    assert_says(&trouble(&attached), "Multi-Attach error");
    assert_eq!(result(&rollout("efs.csi.aws.com", "ReadWriteOnce", "")), "completes 0");
    let recreate = "strategy: {type: Recreate}";
    assert_eq!(result(&rollout("ebs.csi.aws.com", "ReadWriteOnce", recreate)), "completes 0");
}

#[test]
fn a_node_attaches_only_so_many_volumes_of_a_driver() {
    let apply = |driver: &str| {
        let limit = format!("spec: {{drivers: [{{name: {driver}, allocatable: {{count: 2}}}}]}}");
        Cluster::of(&["a1"])
            .with(object("storage.k8s.io/v1", "CSINode", "a1", &limit))
            .with(class("ebs.csi.aws.com", WAITS))
            .with(database(3))
            .play(Event::Apply)
    };
    assert_says(&trouble(&apply("ebs.csi.aws.com")), "a1 can attach only 2 volumes");
    assert_eq!(result(&apply("example.com/other")), "schedules 0");
}

#[test]
fn the_replacement_of_an_operators_pod_takes_over_that_pods_claim() {
    let owner = "uid: a, resourceVersion: '1', ownerReferences: \
                 [{apiVersion: example.com/v1, kind: Database, name: db, controller: true}]";
    let mut cluster = Cluster::of(&["a1", "b1", "b2"]).with(class("ebs.csi.aws.com", WAITS));
    for (name, node) in [("db-1", "a1"), ("db-2", "b1")] {
        cluster = cluster
            .with(object("v1", "PersistentVolumeClaim", name, &claim_spec("ReadWriteOnce")))
            .with(pod(
                name,
                node,
                owner,
                &USES_DATA.replace("claimName: data", &format!("claimName: {name}")),
            ));
    }
    let moved = cluster.drain("b1");
    assert_eq!(
        (result(&moved).as_str(), counts(&moved.after, "db")),
        ("completes 0", vec![1, 0, 1])
    );
    assert_eq!(result(&cluster.drain("a1")), "completes-pending 1");
}

#[test]
fn a_volume_that_no_made_up_node_can_use_is_named_first() {
    let mut request = Request::new(Event::Apply);
    request.grid = Some(Grid::new(1, 1));
    let first = |node| {
        let cluster = Cluster::default().with(class("kubernetes.io/no-provisioner", WAITS));
        let report = cluster.with(local_volume(node)).with(database(1)).try_request(&request);
        report.unwrap().assumptions.remove(0)
    };
    assert_says(
        &first("rack-1"),
        "No made-up node matches the topology of PersistentVolume rack-1",
    );
    assert!(!first("node-a1").contains("made-up"));
}
