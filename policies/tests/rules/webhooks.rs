//! Webhooks that can stop a cluster, and what else the API server would refuse later.

use seaworthy_policies::Severity::{Note, Warning};
use serde_json::Value;

use crate::support::*;

fn configuration() -> Value {
    let webhook = "{name: a.example.com, clientConfig: {service: {name: web, namespace: default}}, \
                   rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}";
    object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "gate")
        .with("/webhooks", &format!("[{webhook}]"))
}

fn changed(field: &str, yaml: &str) -> Value {
    configuration().with(&format!("/webhooks/0/{field}"), yaml)
}

fn served(configuration: Value, replicas: u32) -> World {
    latest([configuration, web_service(""), deployment("web", replicas)])
}

#[test]
fn a_webhook_blocks_itself_only_if_it_is_sure_to_see_its_pods() {
    const RULE: &str = "webhook-blocks-itself";
    let not_in = |key, value| {
        format!("{{matchExpressions: [{{key: {key}, operator: NotIn, values: [{value}]}}]}}")
    };
    for blocking in [
        configuration(),
        changed("rules/0/resources", "['*']"),
        changed("namespaceSelector", &not_in("kubernetes.io/metadata.name", "kube-system")),
    ] {
        served(blocking, 2).says(RULE, Warning, "none can be created again");
    }
    let by_label = || changed("namespaceSelector", &not_in("gate", "skip"));
    for harmless in [
        changed("failurePolicy", "Ignore"),
        changed("rules/0/operations", "[UPDATE]"),
        changed("rules/0/resources", "[pods/exec]"),
        changed("objectSelector", &not_in("app", "web")),
        changed("namespaceSelector", &not_in("kubernetes.io/metadata.name", "default")),
        changed("matchConditions", "[{name: a, expression: 'true'}]"),
        by_label(),
    ] {
        served(harmless, 2).is_silent(RULE);
    }
    let with_namespace =
        served(by_label(), 2).file("app.yaml", [object("v1", "Namespace", "default")]);
    with_namespace.says(RULE, Warning, "values: [default]");
}

#[test]
fn one_pod_is_a_warning_only_for_a_webhook_that_gates_pods() {
    const RULE: &str = "webhook-single-replica";
    served(configuration(), 1).says(RULE, Warning, "has one pod");
    served(configuration(), 2).file("app.yaml", [hpa(1, 5)]).says(
        RULE,
        Warning,
        "can have one pod",
    );
    served(changed("rules/0/resources", "[secrets]"), 1).says(
        RULE,
        Note,
        "requests for secrets are refused",
    );
    served(configuration(), 2).is_silent(RULE);
    served(changed("failurePolicy", "Ignore"), 1).is_silent(RULE);
    let second = deployment("second", 1).pod("metadata/labels/app", "web");
    served(configuration(), 1).file("app.yaml", [second]).is_silent(RULE);
}

#[test]
fn a_version_is_harmful_only_where_it_cannot_change() {
    const RULE: &str = "immutable-field-versioned";
    let selecting = |name, labels| deployment(name, 1).with("/spec/selector/matchLabels", labels);
    latest([selecting("web", "{chart: web-1.2.0-rc.1, app.kubernetes.io/version: v2.3}")]).says(
        RULE,
        Warning,
        "chart=web-1.2.0-rc.1 and",
    );
    let claims = "[{metadata: {name: data, labels: {helm.sh/chart: web-1.2.0}}}]";
    latest([workload("StatefulSet", "web").with("/spec/volumeClaimTemplates", claims)]).says(
        RULE,
        Warning,
        "claim template data",
    );
    for workload in [
        selecting("web", "{chart: web, app.kubernetes.io/version: latest}"),
        selecting("web-1-4-2", "{app.kubernetes.io/version: v1.4.2}"),
        deployment("web", 1).pod("metadata/labels", "{app: web, helm.sh/chart: web-1.2.0}"),
    ] {
        latest([workload]).is_silent(RULE);
    }
}
