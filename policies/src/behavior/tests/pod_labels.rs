use super::{object, workload};
use crate::model::pod_labels::{Coverage, POD_INDEX, POD_NAME, is_injected, marks_revision, meets};
use crate::model::{Operator, Requirement};
use crate::{Kind, Object};

fn of_kind(kind: &str) -> Object {
    let api_version = match kind {
        "Job" | "CronJob" => "batch/v1",
        "Rollout" => "argoproj.io/v1alpha1",
        "DeploymentConfig" => "apps.openshift.io/v1",
        _ => "apps/v1",
    };
    object(api_version, kind, "spec: {}")
}

fn coverage(
    workload_object: &Object,
    key: &str,
    operator: Operator,
    value: &str,
) -> Option<Coverage> {
    meets(&Requirement { operator, ..Requirement::equals(key, value) }, workload(workload_object))
}

#[test]
fn each_controller_adds_its_own_labels() {
    for (kind, key) in [
        ("Deployment", "pod-template-hash"),
        ("Rollout", "rollouts-pod-template-hash"),
        ("StatefulSet", "controller-revision-hash"),
        ("StatefulSet", POD_INDEX),
        ("DaemonSet", "pod-template-generation"),
        ("CronJob", "controller-uid"),
        ("DeploymentConfig", "deploymentconfig"),
    ] {
        assert!(is_injected(key));
        assert_eq!(coverage(&of_kind(kind), key, Operator::Exists, ""), Some(Coverage::All));
        assert_eq!(coverage(&of_kind("ReplicaSet"), key, Operator::Exists, ""), None);
    }
    assert!(!is_injected("app"));
}

#[test]
fn only_a_kinds_own_hash_marks_its_revisions() {
    assert!(marks_revision("pod-template-hash", Kind::Deployment));
    assert!(!marks_revision("pod-template-hash", Kind::StatefulSet));
    assert!(!marks_revision(POD_NAME, Kind::StatefulSet));
}

#[test]
fn an_added_label_matches_the_values_that_it_could_take() {
    let (some, all) = (Some(Coverage::Some), Some(Coverage::All));
    for (kind, key, value, when_in, when_not_in) in [
        ("StatefulSet", POD_NAME, "web-0", some, some),
        ("StatefulSet", POD_NAME, "db-0", None, all),
        ("StatefulSet", POD_NAME, "web", None, all),
        ("StatefulSet", POD_INDEX, "0", some, some),
        ("Deployment", "pod-template-hash", "5d59d67564", some, some),
        ("DeploymentConfig", "deploymentconfig", "web", all, None),
        ("DeploymentConfig", "deploymentconfig", "db", None, all),
        ("Job", "job-name", "web", all, None),
        ("Job", "job-name", "web-1", None, all),
        ("Job", "controller-uid", "1dd6933d", some, some),
        ("CronJob", "job-name", "web-29012345", some, some),
        ("CronJob", "job-name", "db-29012345", None, all),
    ] {
        let found =
            [Operator::In, Operator::NotIn].map(|it| coverage(&of_kind(kind), key, it, value));
        assert_eq!(found, [when_in, when_not_in], "{kind} {key} {value}");
    }
    let generated = object("batch/v1", "Job", "metadata: {generateName: web-}");
    assert_eq!(coverage(&generated, "job-name", Operator::In, "web-x7k2p"), some);
}
