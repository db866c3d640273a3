//! The `storage` family.

use seaworthy_policies::Severity::{Note, Warning};
use serde_json::Value;

use crate::support::*;

fn claim(mode: &str) -> Value {
    object("v1", "PersistentVolumeClaim", "files").with("/spec/accessModes", &format!("[{mode}]"))
}

fn mounting(workload: Value, source: &str, path: &str) -> Value {
    workload
        .pod("spec/volumes", &format!("[{{name: data, {source}}}]"))
        .container("volumeMounts", &format!("[{{name: data, mountPath: {path}}}]"))
}

fn user(workload: Value) -> Value {
    mounting(workload, "persistentVolumeClaim: {claimName: files}", "/files")
}

fn class(provisioner: &str) -> Value {
    object("storage.k8s.io/v1", "StorageClass", "fast").with("/provisioner", provisioner)
}

#[test]
fn pods_that_can_be_on_two_nodes_cannot_share_a_disk() {
    const RULE: &str = "volume-single-node-shared";
    let (once, web) = (|| claim("ReadWriteOnce"), |replicas| user(deployment("web", replicas)));
    latest([once(), web(3)]).says(RULE, Warning, "3 pods share claim files");
    latest([once(), web(1), hpa(1, 4)]).says(RULE, Warning, "up to 4 pods");
    latest([once(), user(workload("DaemonSet", "web"))]).says(
        RULE,
        Warning,
        "the pods on all nodes",
    );
    latest([once(), web(1), user(deployment("worker", 1))]).says(
        RULE,
        Warning,
        "Deployment web uses claim files too",
    );
    latest([once(), web(1), user(workload("CronJob", "backup"))]).says(
        RULE,
        Warning,
        "Deployment web uses",
    );

    let pinned = || web(3).pod("spec/nodeSelector", "{kubernetes.io/hostname: a}");
    latest([claim("ReadWriteOncePod"), pinned()]).says(RULE, Warning, "only one pod ever starts");
    let joined = "{podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}";
    for objects in [
        vec![once(), web(1)],
        vec![once(), pinned()],
        vec![once(), web(3), node("only", "a")],
        vec![claim("ReadWriteMany"), web(3)],
        vec![once().with("/spec/storageClassName", "fast"), class("nfs.csi.k8s.io"), web(3)],
        vec![once(), web(1), user(workload("CronJob", "backup")).pod("spec/affinity", joined)],
        vec![once(), user(workload("Job", "first")), user(workload("Job", "second"))],
        vec![once(), web(3).container("volumeMounts", "[]")],
    ] {
        latest(objects).is_silent(RULE);
    }
}

#[test]
fn only_a_class_that_picks_a_zone_should_wait() {
    const RULE: &str = "volume-binding-immediate";
    let zonal = || class("ebs.csi.aws.com");
    assert_eq!(latest([zonal()]).fixed(RULE)["volumeBindingMode"], "WaitForFirstConsumer");
    let one_zone = "[{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, values: [a]}]}]";
    let stored = || zonal().with("/metadata/uid", "u").with("/metadata/resourceVersion", "'1'");
    for objects in [
        vec![class("efs.csi.aws.com")],
        vec![class("disk.csi.azure.com").with("/parameters/skuName", "Premium_ZRS")],
        vec![zonal().with("/allowedTopologies", one_zone)],
        vec![zonal().with("/volumeBindingMode", "'${MODE}'")],
        vec![zonal(), node("one", "a"), node("two", "a")],
        vec![stored()],
    ] {
        latest(objects).is_silent(RULE);
    }
    let using = claim("ReadWriteOnce").with("/spec/storageClassName", "fast");
    latest([stored(), using]).says(RULE, Warning, "before the pod is placed");
}

#[test]
fn an_emptydir_is_held_against_the_limit_of_its_medium() {
    const RULE: &str = "emptydir-exceeds-limit";
    let with = |dir: &str, limits| {
        mounting(deployment("web", 1), &format!("emptyDir: {dir}"), "/tmp")
            .container("resources/limits", limits)
    };
    let on_disk = || with("{sizeLimit: 2Gi}", "{ephemeral-storage: 1Gi}");
    latest([on_disk()]).says(RULE, Warning, "limit of 1Gi, so the pod is evicted");
    latest([with("{medium: Memory, sizeLimit: 1Gi}", "{memory: 512Mi}")]).says(
        RULE,
        Warning,
        "OOMKilled",
    );
    let mut shared = on_disk();
    let second = parse("{name: second, image: b, resources: {limits: {ephemeral-storage: 1Gi}}}");
    shared["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap().push(second);
    for workload in [
        shared,
        with("{}", "{ephemeral-storage: 1Gi}"),
        with("{sizeLimit: 2Gi}", "{memory: 512Mi}"),
        with("{medium: Memory, sizeLimit: 2Gi}", "{ephemeral-storage: 1Gi}"),
    ] {
        latest([workload]).is_silent(RULE);
    }
}

#[test]
fn a_database_needs_a_volume_under_its_data() {
    const RULE: &str = "state-without-volume";
    const CLAIM: &str = "persistentVolumeClaim: {claimName: files}";
    let of = |image| deployment("web", 1).container("image", image);
    latest([of("bitnami/postgresql")]).says(RULE, Note, "has no persistent volume");
    latest([mounting(of("mysql"), CLAIM, "/var/lib/mysqld")]).says(
        RULE,
        Note,
        "its volume is at /var/lib/mysqld",
    );
    for workload in [
        of("redis"),
        of("postgres").container("command", "[psql]"),
        of("opensearch").container("env", "[{name: OPENSEARCH_NODE_ROLES, value: ingest}]"),
        workload("Job", "web").container("image", "postgres"),
        mounting(of("postgres"), CLAIM, "/var/lib/postgresql/data"),
        mounting(of("postgres"), CLAIM, "/pg")
            .container("env", "[{name: PGDATA, value: /pg/data}]"),
        mounting(of("bitnami/mysql"), CLAIM, "/bitnami"),
    ] {
        latest([workload]).is_silent(RULE);
    }
}
