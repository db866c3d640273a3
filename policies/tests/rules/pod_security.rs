//! Pod Security on templates. `tests/tests/admission` compares each check with a real server's.

use seaworthy_policies::Severity::{Error, Warning};
use serde_json::Value;

use crate::support::*;

const RULE: &str = "pod-security-violated";

fn under(labels: &[(&str, &str)], workload: Value) -> World {
    let labels =
        labels.iter().map(|(mode, value)| (format!("pod-security.kubernetes.io/{mode}"), *value));
    let namespace = object("v1", "Namespace", "default").set("/metadata/labels", labels.collect());
    world([namespace, workload]).config("ruleset: 2")
}

#[test]
fn a_finding_names_the_check_and_points_at_the_field() {
    let job = workload("CronJob", "nightly")
        .container("securityContext", "{capabilities: {add: [CHOWN, NET_ADMIN]}}");
    let world = under(&[("enforce", "baseline")], job);
    world.says(RULE, Error, "is NET_ADMIN, which fails the check capabilities_baseline; namespace default enforces baseline:v1.34");
    let pointer =
        "/spec/jobTemplate/spec/template/spec/containers/0/securityContext/capabilities/add/1";
    assert_eq!(world.map(RULE, |it| it.pointer.clone()), [pointer]);
}

#[test]
fn a_warning_adds_only_what_is_not_enforced() {
    let web = deployment("web", 3).pod("spec/volumes", "[{name: a, hostPath: {path: /a}}]");
    let found = under(&[("enforce", "baseline"), ("warn", "restricted")], web)
        .map(RULE, |it| (it.part.clone(), it.severity));
    let warned = [
        "allowPrivilegeEscalation",
        "capabilities_restricted",
        "runAsNonRoot",
        "seccompProfile_restricted",
    ];
    let expected = [("hostPathVolumes", Error)].into_iter().chain(warned.map(|it| (it, Warning)));
    assert_eq!(
        found,
        Vec::from_iter(expected.map(|(check, severity)| (check.to_owned(), severity)))
    );
}

#[test]
fn it_is_silent_without_a_level_without_pods_and_for_placeholders() {
    let on_host = |replicas| deployment("web", replicas).pod("spec/hostPID", "true");
    world([on_host(3)]).is_silent(RULE);
    under(&[("audit", "restricted"), ("enforce", "privileged")], on_host(3)).is_silent(RULE);
    under(&[("enforce", "${LEVEL}")], on_host(3)).is_silent(RULE);
    under(&[("enforce", "baseline")], on_host(0)).is_silent(RULE);
    let templated = deployment("web", 3).container("securityContext", "'{{ context }}'");
    under(&[("enforce", "restricted")], templated).is_silent(RULE);
}

#[test]
fn a_user_namespace_excuses_root_from_1_35() {
    let web = deployment("web", 3)
        .pod("spec/hostUsers", "false")
        .pod("spec/securityContext", "{seccompProfile: {type: RuntimeDefault}}")
        .container(
            "securityContext",
            "{allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}",
        );
    let at = |version: &str, pinned| {
        under(&[("enforce", "restricted"), ("enforce-version", pinned)], web.clone())
            .config(&format!("{{ruleset: 2, kubeVersion: '{version}'}}"))
    };
    at("1.35", "latest").is_silent(RULE);
    at("1.35", "v1.34").says(RULE, Error, "runAsNonRoot");
    at("1.34", "v1.35").says(RULE, Error, "runAsNonRoot");
}
