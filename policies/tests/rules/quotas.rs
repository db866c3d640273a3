//! Quotas over whole workloads. `tests/tests/admission` compares single pods with a real server.

use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::Value;

use crate::support::*;

const RULE: &str = "quota-rejects-pod";
const DEADLOCK: &str = "rollout-deadlock";

fn quota(hard: &str) -> Value {
    object("v1", "ResourceQuota", "team").with("/spec/hard", hard)
}

fn sized(name: &str, replicas: u32) -> Value {
    deployment(name, replicas).container("resources", "{requests: {memory: 1Gi}}")
}

fn checked(objects: impl IntoIterator<Item = Value>) -> World {
    world(objects).config("ruleset: 2")
}

#[test]
fn the_replicas_must_fit() {
    let message = "it needs 3 × 1Gi = 3Gi of requests.memory, and ResourceQuota team allows 2560Mi, so at most 2 can be created";
    checked([quota("{requests.memory: 2.5Gi}"), sized("web", 3)]).says(RULE, Error, message);
    checked([quota("{pods: 2}"), sized("web", 3)]).says(RULE, Error, "it needs 3 pods");
    checked([quota("{memory: 3Gi, services: 0}"), sized("web", 3)]).is_silent(RULE);
    checked([quota("{memory: '${MEMORY}'}"), sized("web", 3)]).is_silent(RULE);
}

#[test]
fn a_sum_that_is_too_much_is_reported_once_on_the_largest() {
    let objects = [quota("{requests.memory: 4Gi}"), sized("api", 2), sized("web", 3)];
    checked(objects.clone()).says(RULE, Error, "or 5Gi with the namespace's other workloads");
    assert_eq!(checked(objects).map(RULE, |it| it.object.id().name().to_owned()), ["web"]);
}

#[test]
fn a_jobs_pods_take_turns() {
    let job = workload("Job", "load")
        .container("resources", "{requests: {memory: 1Gi}}")
        .with("/spec/parallelism", "9");
    checked([quota("{requests.memory: 3Gi}"), job.clone(), sized("web", 3)]).is_silent(RULE);
    checked([quota("{requests.memory: 512Mi}"), job]).says(RULE, Error, "every pod is refused");
}

#[test]
fn an_autoscalers_ceiling_is_a_warning() {
    let objects = [quota("{requests.memory: 8Gi}"), sized("api", 2), sized("web", 3), hpa(2, 10)];
    checked(objects).says(RULE, Warning, "or 12Gi with the namespace's other workloads, and ResourceQuota team allows 8Gi, so it stops at 6");
}

#[test]
fn every_container_must_set_what_is_counted_unless_a_limit_range_does() {
    let web = sized("web", 1).pod("spec/initContainers", "[{name: wait, image: 'wait:1'}]");
    checked([quota("{memory: 8Gi}"), web.clone()]).says(
        RULE,
        Error,
        "init container wait sets no requests.memory",
    );
    let range = object("v1", "LimitRange", "sizes")
        .with("/spec/limits", "[{type: Container, defaultRequest: {memory: 1Gi}}]");
    checked([quota("{memory: 8Gi}"), range, web]).is_silent(RULE);
}

#[test]
fn claim_templates_count_towards_storage() {
    let claims = "[{metadata: {name: data}, spec: {resources: {requests: {storage: 10Gi}}}}]";
    let set = workload("StatefulSet", "db")
        .with("/spec/replicas", "3")
        .with("/spec/volumeClaimTemplates", claims);
    checked([quota("{requests.storage: 25Gi}"), set.clone()]).says(RULE, Error, "3 × 10Gi = 30Gi");
    let range = object("v1", "LimitRange", "sizes")
        .with("/spec/limits", "[{type: PersistentVolumeClaim, max: {storage: 5Gi}}]");
    checked([range, set]).says(
        RULE,
        Error,
        "requests 10Gi of storage, and LimitRange sizes demands at most 5Gi",
    );
}

#[test]
fn a_quota_with_no_namespace_holds_only_near_its_folder() {
    let apart = |quota: Value, web: Value| {
        World::default().file("demo/quota.yaml", [quota]).file("apps/web.yaml", [web])
    };
    apart(quota("{pods: 1}"), sized("web", 3)).is_silent(RULE);
    let named = |object: Value| object.with("/metadata/namespace", "shop");
    apart(named(quota("{pods: 1}")), named(sized("web", 3))).says(RULE, Note, "at most 1");
}

#[test]
fn a_rollout_needs_room_for_one_more_pod_unless_one_may_leave_first() {
    let full = || {
        [
            quota("{requests.memory: 5Gi}"),
            sized("api", 4).with("/spec/strategy/type", "Recreate"),
            sized("web", 1),
        ]
    };
    checked(full()).says(DEADLOCK, Warning, "5Gi is in use and the new pod makes it 6Gi");
    checked(full()).has_no_fix(DEADLOCK);
    world(full()).says(DEADLOCK, Note, "ResourceQuota team");
    checked([quota("{requests.memory: 4Gi}"), sized("web", 4)]).is_silent(DEADLOCK);
    checked([quota("{requests.memory: 4Gi}"), sized("web", 3)]).is_silent(DEADLOCK);
    let fixed = checked([quota("{pods: 3}"), sized("web", 3)]).fixed(DEADLOCK);
    assert_eq!(fixed["spec"]["strategy"]["rollingUpdate"]["maxUnavailable"], 1);
}
