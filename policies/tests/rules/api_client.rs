use seaworthy_policies::Severity::{Note, Warning};
use serde_json::Value;

use crate::support::*;

const LOW: &str = "client-qps-low";
const WORKERS: &str = "client-qps-workers-mismatch";
const BURST: &str = "client-burst-below-qps";
const FLOW: &str = "flowschema-risky";

fn running(image: &str, args: &str) -> Value {
    deployment("web", 1)
        .container("image", &format!("example.com/{image}:v1"))
        .container("args", args)
}

#[test]
fn every_way_to_pass_a_flag_is_read() {
    let with_env = |args| {
        running("operator", args)
            .container("env", "[{name: A, value: '7'}, {name: Q, value: $(A)}]")
    };
    for args in [
        "[--kube-api-qps=7]",
        "[--qps, '7']",
        "[-client-qps=7.0]",
        "[--qps=90, --qps=7]",
        "[--qps=$(Q)]",
        "[sh, -c, 'cd /; exec op --qps \"${Q}\"']",
    ] {
        world([with_env(args)]).says(LOW, Warning, "QPS of 7, so 1000 calls take about 142 s");
    }
    for args in [
        "[--qps=20]",
        "[--qps=$(UNSET)]",
        "[--qps=$$(Q)]",
        "[--qps=-1]",
        "[--cloud-qps=1]",
        "[--qps=5m]",
    ] {
        world([with_env(args)]).is_silent(LOW);
    }
}

#[test]
fn variables_come_from_config_maps_in_view() {
    let map = || object("v1", "ConfigMap", "tuning").with("/data", "{API_QPS: '3'}");
    let whole = running("operator", "[]")
        .container("envFrom", "[{prefix: KUBE_, configMapRef: {name: tuning}}]");
    let one = running("operator", "[--qps=$(Q)]").container(
        "env",
        "[{name: Q, valueFrom: {configMapKeyRef: {name: tuning, key: API_QPS}}}]",
    );
    for controller in [whole, one] {
        world([controller.clone()]).is_silent(LOW);
        assert_eq!(
            world([controller, map()])
                .map(LOW, |finding| (finding.rests_on_another_object, finding.fix.is_some())),
            [(true, false)]
        );
    }
}

#[test]
fn variables_that_multiply_each_other_are_given_up_on() {
    let doubling: Vec<_> = (1..200)
        .map(|at| format!("{{name: V{at}, value: '{}'}}", format!("$(V{})", at - 1).repeat(50)))
        .collect();
    let env = format!("[{{name: V0, value: '1'}}, {}]", doubling.join(","));
    world([running("operator", "[--qps=$(V199)]").container("env", &env)]).is_silent(LOW);
}

#[test]
fn known_controllers_have_their_own_defaults_and_meanings() {
    world([running("csi-attacher", "[--v=2]")]).says(LOW, Note, "QPS of 5 by default");
    world([running("operator", "[--qps=0]")]).says(LOW, Warning, "5 (which is what 0 means)");
    world([running("tektoncd/pipeline/cmd/controller", "[-kube-api-qps, '10']")]).is_silent(LOW);
    world([running("fluxcd/kustomize-controller", "[--kube-api-qps=1]")]).is_silent(LOW);
    world([running("fortio", "[load, -qps, '5']")]).is_silent(LOW);
    world([running("kube-scheduler", "[--kube-api-qps=1, --config=/c]")]).is_silent(LOW);
    let mine = "controllers: [{images: [team/*-operator], qps: {flags: [rate], default: 50}}]";
    world([running("team/db-operator", "[--rate=2]")]).config(mine).says(
        LOW,
        Warning,
        "raise --rate",
    );
}

#[test]
fn a_rate_is_judged_only_where_nothing_unseen_may_replace_it() {
    world([running("kube-scheduler", "[--kube-api-qps, '1']")]).says(LOW, Warning, "QPS of 1");
    world([running("tektoncd/pipeline/controller-1f2e", "[--kube-api-qps=1]")])
        .says(LOW, Warning, "QPS of 2");
    world([
        running("crossplane", "[--max-reconcile-rate=0]").container("image", "crossplane:v1.20.0")
    ])
    .is_silent(LOW);
    let table = "controllers: [{images: [by-env], qps: {env: [RATE], default: 5}}]";
    let beside_secret =
        |image| running(image, "[]").container("envFrom", "[{secretRef: {name: s}}]");
    world([running("by-env", "[]")]).config(table).says(LOW, Note, "5 by default");
    world([beside_secret("by-env")]).config(table).is_silent(LOW);
    world([beside_secret("csi-attacher")]).says(LOW, Note, "5 by default");
}

#[test]
fn no_flag_is_added_where_it_would_not_reach_the_controller() {
    for args in ["[--kube-api-qps=50, --, run]", "[sh, -c, 'attach --kube-api-qps=50']"] {
        world([running("csi-attacher", args)]).has_no_fix(BURST);
    }
}

#[test]
fn the_fix_raises_both_numbers_and_adds_only_known_flags() {
    let fixed = |image, args| world([running(image, args)]).fixed(LOW);
    assert_eq!(
        fixed("operator", "[--qps, '5', --burst=10]"),
        running("operator", "[--qps, '50', --burst=100]")
    );
    assert_eq!(fixed("operator", "[--qps=5]"), running("operator", "[--qps=50]"));
    assert_eq!(
        fixed("csi-attacher", "[--kube-api-qps=5]"),
        running("csi-attacher", "[--kube-api-qps=50, --kube-api-burst=100]")
    );
}

#[test]
fn only_raised_workers_are_a_mismatch() {
    world([running("csi-attacher", "[--worker-threads=100]")]).says(
        WORKERS,
        Warning,
        "each waits about 20 s",
    );
    world([running("csi-attacher", "[--worker-threads=100, --kube-api-qps=20]")])
        .is_silent(WORKERS);
    world([running("csi-provisioner", "[--worker-threads=100]")]).is_silent(WORKERS);
    world([running("gunicorn", "[--workers=100]")]).is_silent(WORKERS);
    assert_eq!(
        world([running("op", "[--workers=1000, --qps=50]")]).fixed(WORKERS),
        running("op", "[--workers=1000, --qps=200]")
    );
}

#[test]
fn a_burst_must_be_set_or_a_known_default_to_be_judged() {
    let forgotten = || world([running("csi-attacher", "[--kube-api-qps=50]")]);
    forgotten().says(BURST, Warning, "a burst of 10 by default");
    assert_eq!(
        forgotten().fixed(BURST),
        running("csi-attacher", "[--kube-api-qps=50, --kube-api-burst=100]")
    );
    world([running("operator", "[--qps=50]")]).is_silent(BURST);
    world([running("operator", "[--qps=50, --burst=50]")]).is_silent(BURST);
    world([running("operator", "[--qps=-1]")]).says(
        "client-qps-excessive",
        Note,
        "turns its rate limit off",
    );
}

fn schema(name: &str, level: &str, precedence: u32, subject: &str) -> Value {
    let all = "{verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*']}";
    let spec = format!(
        "{{priorityLevelConfiguration: {{name: {level}}}, matchingPrecedence: {precedence}, rules: [{{subjects: [{subject}], resourceRules: [{all}]}}]}}"
    );
    object("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", name).with("/spec", &spec)
}

const ACCOUNT: &str = "{kind: ServiceAccount, serviceAccount: {namespace: shop, name: op}}";

#[test]
fn a_schema_needs_a_level_that_exists_and_queues() {
    let level =
        object("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration", "operators");
    world([schema("op", "operator", 1000, ACCOUNT), level.clone()]).says(
        FLOW,
        Warning,
        "or name operators",
    );
    world([schema("op", "operators", 1000, ACCOUNT), level]).is_silent(FLOW);
    world([schema("op", "catch-all", 1000, ACCOUNT)]).says(FLOW, Warning, "no queue");
    world([schema("op", "exempt", 1000, "{kind: User, user: {name: admin}}")]).is_silent(FLOW);
}

#[test]
fn a_schema_is_shadowed_only_by_one_that_takes_all_its_requests() {
    let own = || schema("op", "workload-high", 1000, ACCOUNT);
    world([schema("op", "workload-high", 9500, ACCOUNT)]).says(
        FLOW,
        Warning,
        "service-accounts (precedence 9000)",
    );
    for (subject, findings) in [
        ("{kind: Group, group: {name: 'system:serviceaccounts:shop'}}", 1),
        ("{kind: Group, group: {name: 'system:serviceaccounts:other'}}", 0),
        ("{kind: Group, group: {name: 'system:authenticated'}}", 1),
        ("{kind: Group, group: {name: '*'}}", 1),
        ("{kind: User, user: {name: 'system:serviceaccount:shop:op'}}", 1),
        ("{kind: User, user: {name: op}}", 0),
        ("{kind: ServiceAccount, serviceAccount: {namespace: shop, name: '*'}}", 1),
        ("{kind: ServiceAccount, serviceAccount: {namespace: shop, name: other}}", 0),
    ] {
        assert_eq!(
            world([own(), schema("early", "workload-low", 500, subject)]).severities(FLOW).len(),
            findings,
            "{subject}"
        );
    }
    for field in ["verbs", "apiGroups", "resources", "namespaces"] {
        world([
            own(),
            schema("early", "workload-low", 500, ACCOUNT)
                .with(&format!("/spec/rules/0/resourceRules/0/{field}"), "[one]"),
        ])
        .is_silent(FLOW);
    }
}

#[test]
fn only_the_main_api_server_needs_apf() {
    let flag = "[--enable-priority-and-fairness=false]";
    world([running("kube-apiserver", flag)]).says(FLOW, Warning, "is off");
    world([running("metrics-adapter", flag)]).is_silent(FLOW);
}
