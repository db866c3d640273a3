//! Rules about what an apply does with a manifest, and help that says what an apply cannot do.

use seaworthy_policies::Severity::{Error, Note, Warning};
use serde_json::Value;

use crate::support::*;

const ENV: &str = "env-duplicate";
const DUPLICATE: &str = "object-duplicate";
const REMOVED: &str = "api-version-removed";

fn with_env(entries: &[&str]) -> Value {
    deployment("web", 1).container("env", &format!("[{}]", entries.join(", ")))
}

const PLAIN: &str = "{name: A, value: a}";
const LAST: &str = "{name: A, value: z}";
const OPTIONAL: &str = "{name: A, valueFrom: {secretKeyRef: {name: s, key: k, optional: true}}}";
const USER: &str = "{name: B, value: '$(A)'}";

#[test]
fn an_entry_that_has_an_effect_is_no_duplicate() {
    for entries in [
        &[PLAIN, OPTIONAL][..],
        &[PLAIN, OPTIONAL, OPTIONAL],
        &[PLAIN, "{name: A, valueFrom: {configMapKeyRef: {name: c, key: k, optional: true}}}"],
        &[
            PLAIN,
            "{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k, optional: true}}}",
        ],
        &[PLAIN, "{name: A, value: '$(A):b'}"],
        &[PLAIN, USER, LAST],
        &[PLAIN, OPTIONAL, USER, LAST],
    ] {
        world([with_env(entries)]).is_silent(ENV);
    }
}

#[test]
fn the_unsafe_fix_removes_only_entries_that_have_no_effect() {
    let (required, escaped) = (OPTIONAL.replace("true", "false"), USER.replace('$', "$$"));
    for (entries, kept) in [
        (&[PLAIN, "{name: B}", PLAIN, LAST][..], &["{name: B}", LAST][..]),
        (&[OPTIONAL, LAST], &[LAST]),
        (&[PLAIN, &required], &[&required]),
        (&[PLAIN, LAST, OPTIONAL], &[LAST, OPTIONAL]),
        (&[PLAIN, OPTIONAL, LAST], &[LAST]),
        (&[PLAIN, LAST, USER], &[LAST, USER]),
        (&[PLAIN, &escaped, LAST], &[&escaped, LAST]),
        (&[PLAIN, USER, PLAIN, LAST], &[PLAIN, USER, LAST]),
    ] {
        let world = world([with_env(entries)]);
        assert_eq!(world.map(ENV, |finding| finding.fix.as_ref().unwrap().safe), [false]);
        assert_eq!(world.fixed(ENV), with_env(kept));
    }
}

fn job(annotations: &str) -> Value {
    workload("Job", "migrate").with("/metadata/annotations", annotations)
}

#[test]
fn helm_hooks_are_duplicates_only_if_they_share_an_event() {
    let hook = |events: &str| job(&format!("{{helm.sh/hook: '{events}'}}"));
    world([hook("pre-install"), hook("pre-upgrade, post-upgrade"), job("{}")]).is_silent(DUPLICATE);
    for jobs in [
        vec![hook("pre-install,pre-upgrade"), hook("post-install, pre-upgrade")],
        vec![hook("test"), hook("test-success")],
        vec![hook("pre-install"), hook("pre-delete"), hook("pre-delete")],
        vec![hook("pre-install"), job("{}"), job("{}")],
    ] {
        world(jobs).says(DUPLICATE, Warning, "defined twice");
    }
}

#[test]
fn argo_cd_keeps_one_hook_of_a_name() {
    let hooks =
        ["PreSync", "PostSync"].map(|it| job(&format!("{{argocd.argoproj.io/hook: {it}}}")));
    world(hooks).says(DUPLICATE, Warning, "Argo CD keeps only the last");
}

fn at(minor: u16, api_version: &str, kind: &str) -> World {
    world([object(api_version, kind, "web")])
        .config(&format!("{{kubeVersion: '1.{minor}', ruleset: 2}}"))
}

#[test]
fn later_removals_and_alpha_versions_are_errors_from_their_release() {
    for (api_version, kind, removed) in [
        ("admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy", 34),
        ("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", 40),
        ("admissionregistration.k8s.io/v1alpha1", "ValidatingAdmissionPolicyBinding", 32),
        ("storage.k8s.io/v1beta1", "VolumeAttributesClass", 37),
        ("networking.k8s.io/v1beta1", "ServiceCIDR", 37),
        ("networking.k8s.io/v1beta1", "IPAddress", 37),
        ("resource.k8s.io/v1beta1", "DeviceClass", 38),
        ("resource.k8s.io/v1beta2", "ResourceClaim", 39),
        ("resource.k8s.io/v1alpha3", "ResourceClaimTemplate", 34),
        ("rbac.authorization.k8s.io/v1alpha1", "ClusterRole", 23),
        ("batch/v2alpha1", "CronJob", 21),
    ] {
        at(removed, api_version, kind).says(REMOVED, Error, &format!("removed in 1.{removed}"));
        assert!(!at(removed - 1, api_version, kind).severities(REMOVED).contains(&Error), "{kind}");
        let not_opted_in = world([object(api_version, kind, "web")]).config("kubeVersion: '1.40'");
        assert_eq!(not_opted_in.severities(REMOVED), [Note]);
    }
    at(34, "resource.k8s.io/v1alpha3", "DeviceTaintRule").is_silent(REMOVED);
    at(34, "storage.k8s.io/v1beta1", "VolumeAttributesClass").says(REMOVED, Warning, "from 1.37");
}

#[test]
fn the_help_names_no_version_that_the_target_lacks() {
    let policy =
        |minor| at(minor, "admissionregistration.k8s.io/v1alpha1", "MutatingAdmissionPolicy");
    policy(35).says(REMOVED, Warning, "k8s.io/v1 from 1.36");
    policy(36).says(REMOVED, Warning, "k8s.io/v1, whose fields");
    at(25, "policy/v1beta1", "PodSecurityPolicy").says(REMOVED, Error, "remove it, and label");
}

#[test]
fn advice_on_a_job_warns_of_its_immutable_template_unless_it_is_made_anew() {
    let warns = |object| {
        world([object]).map("requests-missing", |finding| finding.help.contains("immutable"))
    };
    assert_eq!(warns(job("{}")), [true]);
    for object in [
        job("{helm.sh/hook: pre-upgrade}"),
        job("{}").with("/metadata", "{generateName: migrate-}"),
        workload("CronJob", "web"),
        deployment("web", 1),
    ] {
        assert_eq!(warns(object), [false]);
    }
}

#[test]
fn a_critical_pod_is_not_said_to_be_evicted_first() {
    let says_evicted = |class| {
        world([deployment("web", 1).pod("spec/priorityClassName", class)])
            .map("requests-missing", |finding| finding.message.contains("evicted"))
    };
    assert_eq!(says_evicted("high"), [true]);
    assert_eq!(says_evicted("system-node-critical"), [false]);
}
