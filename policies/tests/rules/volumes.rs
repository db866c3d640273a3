//! Verdicts and advice that depend on what a claim's volume is.

use seaworthy_policies::Severity::{Note, Warning};
use serde_json::Value;

use crate::support::*;

const DEADLOCK: &str = "rollout-deadlock";
const STRICT: &str = "spread-too-strict";
const SINGLE: &str = "single-replica";
const NFS: &str = "nfs: {server: filer, path: /}";
const DISK: &str = "csi: {driver: ebs.csi.aws.com}";
const ZONE: &str = "topology.kubernetes.io/zone";
const HOST: &str = "kubernetes.io/hostname";

fn mounting(replicas: u32) -> Value {
    deployment("web", replicas)
        .pod("spec/volumes", "[{name: data, persistentVolumeClaim: {claimName: data}}]")
}

fn claim(fields: &str) -> Value {
    object("v1", "PersistentVolumeClaim", "data")
        .with("/spec", &format!("{{accessModes: [ReadWriteOnce], {fields}}}"))
}

fn volume(name: &str, fields: &str) -> Value {
    object("v1", "PersistentVolume", name)
        .with("/spec", &format!("{{accessModes: [ReadWriteOnce], {fields}}}"))
}

fn class(provisioner: &str) -> Value {
    object("storage.k8s.io/v1", "StorageClass", "house").with("/provisioner", provisioner)
}

fn driver(name: &str, spec: &str) -> Value {
    object("storage.k8s.io/v1", "CSIDriver", name).with("/spec", spec)
}

#[test]
fn a_volume_that_is_never_attached_stalls_nothing() {
    let pinned = format!(
        "{DISK}, nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: {HOST}, operator: In, values: [n1]}}]}}]}}}}"
    );
    for (source, findings) in [
        (NFS, 0),
        ("hostPath: {path: /data}", 0),
        ("local: {path: /data}", 0),
        ("csi: {driver: efs.csi.aws.com}", 0),
        ("csi: {driver: nfs.csi.k8s.io}", 0),
        (&pinned, 0),
        (&format!("{DISK}, accessModes: [ReadWriteOnce, ReadWriteMany]"), 0),
        (DISK, 1),
        ("iscsi: {lun: 0}", 1),
        ("csi: {driver: disks.example.com}", 1),
    ] {
        let found = world([mounting(3), claim("volumeName: pv"), volume("pv", source)]);
        assert_eq!(found.severities(DEADLOCK).len(), findings, "{source}");
    }
    let one_pod = claim("volumeName: pv, accessModes: [ReadWriteOncePod]");
    world([mounting(1), one_pod, volume("pv", NFS)]).says(DEADLOCK, Warning, "never starts");
}

#[test]
fn a_claim_is_followed_to_the_volume_that_it_binds() {
    let nfs = |fields: &str| volume("pv", &format!("{NFS}, {fields}"));
    let labelled = || nfs("").with("/metadata/labels", "{share: a}");
    for (fields, volumes, findings) in [
        ("", vec![nfs("claimRef: {namespace: default, name: data}"), volume("b", DISK)], 0),
        ("", vec![nfs("claimRef: {namespace: default, name: other}")], 1),
        ("selector: {matchLabels: {share: a}}", vec![labelled(), volume("b", DISK)], 0),
        ("selector: {matchLabels: {share: b}}", vec![labelled()], 1),
        ("storageClassName: manual", vec![nfs("storageClassName: manual")], 0),
        ("storageClassName: fast", vec![nfs("storageClassName: manual")], 1),
        ("resources: {requests: {storage: 2Gi}}", vec![nfs("capacity: {storage: 1Gi}")], 1),
        ("volumeName: elsewhere", vec![nfs("")], 1),
        ("", vec![nfs(""), volume("b", DISK)], 1),
    ] {
        let found = world([mounting(3), claim(fields)].into_iter().chain(volumes));
        assert_eq!(found.severities(DEADLOCK).len(), findings, "{fields}");
    }
}

#[test]
fn a_class_or_a_provisioner_tells_what_the_volume_will_be() {
    let with = |others: Vec<Value>| {
        world([mounting(3), claim("storageClassName: house")].into_iter().chain(others))
    };
    for provisioner in ["k8s-sigs.io/nfs-subdir-external-provisioner", "rancher.io/local-path"] {
        with(vec![class(provisioner)]).is_silent(DEADLOCK);
    }
    with(vec![class("a.example.com"), driver("a.example.com", "{attachRequired: false}")])
        .is_silent(DEADLOCK);
    with(vec![class("nfs.example.com"), driver("nfs.example.com", "{}")]).says(
        DEADLOCK,
        Warning,
        "another node",
    );
    let default = class("smb.csi.k8s.io")
        .with("/metadata/annotations", "{storageclass.kubernetes.io/is-default-class: 'true'}");
    world([mounting(3), claim(""), default]).is_silent(DEADLOCK);
    world([mounting(3), claim(""), class("smb.csi.k8s.io")]).says(DEADLOCK, Warning, "stalls");
    let live = claim("volumeName: unseen").with(
        "/metadata/annotations",
        "{volume.kubernetes.io/storage-provisioner: efs.csi.aws.com}",
    );
    world([mounting(3), live]).is_silent(DEADLOCK);
    world([mounting(1), claim("storageClassName: nfs-client")]).says(DEADLOCK, Note, "can stall");
}

#[test]
fn recreate_is_a_fix_only_where_the_outage_is_unavoidable() {
    let disk = || [claim("volumeName: pv"), volume("pv", DISK)];
    let fixed = world([mounting(1)]).file("disk.yaml", disk()).fixed(DEADLOCK);
    assert_eq!(fixed["spec"]["strategy"], parse("{type: Recreate}"));
    world([mounting(1), claim("")]).has_no_fix(DEADLOCK);
    for several in [vec![mounting(3)], vec![mounting(1), hpa(1, 3)]] {
        let several = world(several).file("disk.yaml", disk());
        several.has_no_fix(DEADLOCK);
        several.says(DEADLOCK, Warning, "a claim for each pod");
    }
    let other = mounting(1).with("/metadata/name", "api").with("/spec/strategy/type", "Recreate");
    let shared = world([mounting(1), other]).file("disk.yaml", disk());
    shared.has_no_fix(DEADLOCK);
    shared.says(DEADLOCK, Warning, "Deployment api holds the claim too");
}

#[test]
fn pods_that_stay_on_one_node_share_its_disk() {
    const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
    let on_hosts = |hosts| {
        mounting(1).pod(
            &format!("spec/affinity/nodeAffinity/{REQUIRED}/nodeSelectorTerms"),
            &format!("[{{matchExpressions: [{{key: {HOST}, operator: In, values: {hosts}}}]}}]"),
        )
    };
    world([on_hosts("[n1]"), claim("")]).is_silent(DEADLOCK);
    world([on_hosts("[n1, n2]"), claim("")]).says(DEADLOCK, Warning, "another node");
    let together = mounting(2).pod(
        &format!("spec/affinity/podAffinity/{REQUIRED}"),
        &format!("[{{topologyKey: {HOST}, labelSelector: {{matchLabels: {{app: web}}}}}}]"),
    );
    world([together, claim("")]).is_silent(DEADLOCK);
    world([mounting(1), claim(""), node("n1", "a")]).is_silent(DEADLOCK);
    world([mounting(1), claim(""), node("n1", "a"), node("n2", "a")]).says(DEADLOCK, Warning, "");
}

#[test]
fn one_replica_that_needs_a_second_node_is_never_told_to_stop() {
    let apart = deployment("web", 1).pod(
        "spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution",
        &format!("[{{topologyKey: {HOST}, labelSelector: {{matchLabels: {{app: web}}}}}}]"),
    );
    let on_port = deployment("web", 1).container("ports", "[{containerPort: 80, hostPort: 80}]");
    for web in [apart, on_port] {
        let unseen = world([web.clone()]);
        unseen.says(DEADLOCK, Note, "unless there are at least 2 usable nodes");
        unseen.has_no_fix(DEADLOCK);
        let seen = world([web, node("n1", "a")]);
        seen.says(DEADLOCK, Warning, "with only 1 usable node");
        seen.has_no_fix(DEADLOCK);
    }
}

#[test]
fn a_strict_spread_is_a_note_where_volumes_hold_the_pods() {
    let set = |key: &str, fields: &str| {
        let constraint = format!(
            "[{{maxSkew: 1, topologyKey: {key}, whenUnsatisfiable: DoNotSchedule, labelSelector: {{matchLabels: {{app: web}}}}}}]"
        );
        workload("StatefulSet", "web")
            .with("/spec/replicas", "3")
            .set("/spec/volumeClaimTemplates", vec![claim(fields)].into())
            .pod("spec/topologySpreadConstraints", &constraint)
    };
    let house = "storageClassName: house";
    for held in [world([set(ZONE, "")]), world([set(HOST, house), class("topolvm.io")])] {
        held.says(STRICT, Note, "their volumes probably hold them");
        held.has_no_fix(STRICT);
    }
    for free in [
        world([set(HOST, "")]),
        world([set(ZONE, "accessModes: [ReadWriteMany]")]),
        world([set(ZONE, house), class("nfs.csi.k8s.io")]),
    ] {
        free.says(STRICT, Warning, "use ScheduleAnyway");
    }
}

#[test]
fn a_second_pod_is_not_advised_over_the_same_data() {
    let help = |objects: Vec<Value>| {
        let service = object("v1", "Service", "web").with("/spec/selector", "{app: web}");
        world(objects.into_iter().chain([service])).map(SINGLE, |it| it.help.clone()).concat()
    };
    let recreated = |replicas| mounting(replicas).with("/spec/strategy/type", "Recreate");
    let many = || claim("accessModes: [ReadWriteMany]");
    let postgres = |web: Value| web.container("image", "registry.example/postgres:17");
    for objects in [
        vec![mounting(1), claim("")],
        vec![recreated(1)],
        vec![recreated(2), claim("")],
        vec![postgres(mounting(1)), many()],
        vec![postgres(deployment("web", 1))],
    ] {
        let help = help(objects);
        assert!(help.contains("own replication") && !help.contains("2 replicas"), "{help}");
    }
    assert_eq!(
        help(vec![mounting(1), many()]),
        "if several pods can safely write to claim data, run at least 2 replicas"
    );
    assert_eq!(help(vec![deployment("web", 1)]), "run at least 2 replicas");
}
