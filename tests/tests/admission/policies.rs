//! Matching, params, variables, messages and failure policies, beside a real server's.

use std::fs;

use seaworthy_builders::{With, bound_policy, parse};
use seaworthy_tests::control_plane::wait_until;
use serde_json::{Value, json};

use crate::linter::{findings_on, objects_in, report};
use crate::server::{Server, refusal, warnings};

pub(crate) fn web() -> Value {
    seaworthy_builders::deployment("web", 3)
        .set("/metadata/namespace", json!("default"))
        .set("/metadata/labels", json!({"team": "shop"}))
}

const AROUND: &str = "
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {stage: prod}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: loose, namespace: shop, labels: {limits: replicas}}
data: {max: '9'}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: tight, namespace: shop, labels: {limits: replicas}}
data: {max: '2'}
";

/// Each is the fields of a policy and then of its binding. Without validations, it fails always.
const CASES: &[(&str, &str)] = &[
    ("{}", "{}"),
    (
        "{validations: [{expression: 'false', message: plain, messageExpression: \"'has ' + string(object.spec.replicas)\"}]}",
        "{}",
    ),
    (
        "{validations: [{expression: 'false', message: plain, messageExpression: 'string(object.none)'}]}",
        "{}",
    ),
    ("{validations: [{expression: 'false', messageExpression: \"' '\"}]}", "{}"),
    (
        "{variables: [{name: a, expression: object.none}, {name: b, expression: object.spec.replicas}], validations: [{expression: variables.b == 3}]}",
        "{}",
    ),
    (
        "{variables: [{name: a, expression: '[1]'}, {name: b, expression: 'variables.a.size()'}], validations: [{expression: '[2].all(object, variables.b == object)'}]}",
        "{}",
    ),
    (
        "{matchConditions: [{name: a, expression: object.none == 1}, {name: b, expression: 'false'}]}",
        "{}",
    ),
    ("{matchConditions: [{name: a, expression: 'object.none == 1'}]}", "{}"),
    ("{matchConditions: [{name: a, expression: 'object.none == 1'}], failurePolicy: Ignore}", "{}"),
    ("{matchConditions: [{name: a, expression: 'namespaceObject == null'}]}", "{}"),
    ("{validations: [{expression: \"namespaceObject.metadata.labels.stage != 'prod'\"}]}", "{}"),
    ("{}", "{matchResources: {namespaceSelector: {matchLabels: {stage: prod}}}}"),
    (
        "{}",
        "{matchResources: {namespaceSelector: {matchExpressions: [{key: stage, operator: DoesNotExist}]}}}",
    ),
    ("{}", "{matchResources: {objectSelector: {matchLabels: {team: shop}}}}"),
    (
        "{}",
        "{matchResources: {excludeResourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*'], resourceNames: [web]}]}}",
    ),
    (
        "{}",
        "{matchResources: {resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: [UPDATE], resources: ['*']}]}}",
    ),
    (
        "{}",
        "{matchResources: {resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*'], scope: Cluster}]}}",
    ),
    (
        "{}",
        "{matchResources: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: ['*'], resources: [deployments/scale]}]}}",
    ),
    (
        "{}",
        "{matchResources: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: ['*'], resources: ['deployments/*']}]}}",
    ),
    (
        "{matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1beta1], operations: ['*'], resources: [deployments]}]}}",
        "{}",
    ),
    (WITH_PARAMS, "{paramRef: {name: loose, parameterNotFoundAction: Deny}}"),
    (WITH_PARAMS, "{paramRef: {name: tight, namespace: shop, parameterNotFoundAction: Deny}}"),
    (
        WITH_PARAMS,
        "{paramRef: {selector: {matchLabels: {limits: replicas}}, parameterNotFoundAction: Deny}}",
    ),
    (WITH_PARAMS, "{paramRef: {name: none, parameterNotFoundAction: Allow}}"),
    (WITH_PARAMS, "{}"),
];

const WITH_PARAMS: &str = "{paramKind: {apiVersion: v1, kind: ConfigMap}, \
                           validations: [{expression: 'object.spec.replicas <= int(params.data.max)'}]}";

fn case(name: &str, policy: &str, binding: &str) -> [Value; 2] {
    let mut policy = parse(policy);
    if policy["validations"].is_null() {
        policy["validations"] = json!([{"expression": "false"}]);
    }
    bound_policy(name, policy, parse(binding))
}

#[test]
#[ignore = "needs a control plane"]
fn policies_in_files_and_in_the_cluster_say_what_the_server_says() {
    let (server, subject) = (Server::start(), web().set("/metadata/namespace", json!("shop")));
    let mut context = objects_in(AROUND);
    // The first fails always, and is created last, so that it shows when all are in force.
    for (number, (policy, binding)) in CASES.iter().enumerate().rev() {
        context.extend(case(&format!("p{number}"), policy, binding));
    }
    for object in &context {
        server.create(object);
    }
    wait_until("the policies", || {
        warnings(&server.dry_run(&subject)).iter().any(|it| it.contains("'p0'"))
    });
    let theirs = warnings(&server.dry_run(&subject));

    let kubeconfig = format!("--kubeconfig={}", server.cluster.kubeconfig().display());
    let subjects = [subject];
    let in_files = findings_on(&subjects, &context, &["--select=policy-violated"]);
    let in_cluster =
        findings_on(&subjects, &[], &["--select=policy-violated", "--cluster", &kubeconfig]);
    for ours in [&in_files[0], &in_cluster[0]] {
        for (number, case) in CASES.iter().enumerate() {
            let said =
                theirs.iter().find_map(|it| it.split_once(&format!("binding 'p{number}': ")));
            let said = said.map(|(_, words)| words.trim_end_matches('"'));
            let own = ours.iter().find(|it| it.contains(&format!("policy p{number} ")));
            assert_eq!(own.is_some(), said.is_some(), "{case:?}: {said:?}, {own:?}");
            assert!(
                own.zip(said).is_none_or(|(own, said)| own.contains(said)),
                "{said:?}, {own:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs a control plane"]
fn against_a_cluster_an_apply_is_an_update_and_missing_params_deny() {
    let server = Server::start();
    server.create(&web());
    let shrinks = "{validations: [{expression: 'object.spec.replicas >= oldObject.spec.replicas', message: shrinks}]}";
    let missing = "{paramRef: {name: none, parameterNotFoundAction: Deny}}";
    for object in [case("grow", shrinks, "{}"), case("limit", WITH_PARAMS, missing)].concat() {
        server.create(&object);
    }
    let other = web().set("/metadata/name", json!("other"));
    wait_until("the policies", || {
        refusal(&server.dry_run(&other)).is_some_and(|it| it.contains("no params found"))
    });

    let folder = tempfile::tempdir().unwrap();
    let kubeconfig = format!("--kubeconfig={}", server.cluster.kubeconfig().display());
    for (replicas, expected) in [(4, &["error limit"][..]), (2, &["warning grow", "error limit"])] {
        fs::write(
            folder.path().join("web.json"),
            web().set("/spec/replicas", json!(replicas)).to_string(),
        )
        .unwrap();
        let report = report(
            folder.path(),
            ["--select=policy-violated", "--cluster", &kubeconfig, "web.json"],
        );
        let brief = |it: &Value| {
            format!(
                "{} {}",
                it["severity"].as_str().unwrap(),
                it["message"].as_str().unwrap().split(' ').nth(1).unwrap()
            )
        };
        assert_eq!(
            Vec::from_iter(report["findings"].as_array().unwrap().iter().map(brief)),
            expected
        );
    }
}
