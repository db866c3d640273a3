//! What each kind of admission adds to a dry run through the API server.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use seaworthy_tests::control_plane::{Api, ControlPlane, succeed, wait_until};
use seaworthy_tests::webhook::{Replica, SelfSigned, add_endpoint};
use serde_json::{Value, json};

use crate::{load, milliseconds, quantile};

const REGISTRATIONS: &str = "/apis/admissionregistration.k8s.io/v1";
/// Each kind of admission, and the one namespace in which it applies.
const SETUPS: [(&str, &str); 4] = [
    ("No webhook", "plain"),
    ("Empty webhook", "empty"),
    ("ValidatingAdmissionPolicy, requests only", "policy"),
    ("Seaworthy, as the chart registers it", "default"),
];
const EMPTY: usize = 1;
const REQUESTS_PER_APPLY: usize = 5;

pub(crate) fn compare(
    cluster: &ControlPlane,
    judge: &Replica,
    (unread, certificate): (&Replica, &SelfSigned),
    runs: usize,
) -> Result<()> {
    let api = cluster.api();
    for (_, name) in &SETUPS[..3] {
        let metadata = json!({"name": name, "labels": {"seaworthy/mode": "off"}});
        api.create("/api/v1/namespaces", &json!({"metadata": metadata}));
    }
    register_empty_webhook(api, unread, certificate);
    register_policy(api);
    let review: Value = serde_json::from_slice(&load::recorded("create")?)?;
    let spec = &review["request"]["object"]["spec"];
    let object = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "new"}, "spec": spec});
    let file = cluster.dir().join("new.json");
    fs::write(&file, object.to_string())?;
    let path = |namespace| format!("/apis/apps/v1/namespaces/{namespace}/deployments?dryRun=All");

    // Once the policy refuses this object, the empty webhook is in force too, because it was
    // registered first. It fails closed, so it cannot be passed over unnoticed.
    let mut bare = object.clone();
    bare["spec"]["template"]["spec"]["containers"][0]["resources"] = json!({});
    wait_until("the policy", || {
        api.call("POST", &path("policy"), Some(&bare)).is_ok_and(|it| it.status == 422)
    });
    judge.wait_for_metric("self_check_success", 1.0);

    let mut times = SETUPS.map(|_| (Vec::new(), Vec::new()));
    for _ in 0..runs {
        for ((_, namespace), (applies, requests)) in SETUPS.iter().zip(&mut times) {
            let mut kubectl = cluster.kubectl();
            kubectl.args(["apply", "--dry-run=server", "--namespace", namespace, "--filename"]);
            applies.push(time(|| succeed(kubectl.arg(&file))));
            requests.extend(
                (0..REQUESTS_PER_APPLY).map(|_| time(|| api.create(&path(namespace), &object))),
            );
        }
    }
    print(times.map(|(applies, requests)| (quantile(applies, 0.5), quantile(requests, 0.5))), runs);
    Ok(())
}

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

fn print(medians: [(Duration, Duration); 4], runs: usize) {
    println!("Dry runs of one Deployment, taking turns. Medians of {runs} runs of kubectl.\n");
    println!(
        "| Admission | `kubectl apply --dry-run=server` | To the empty webhook | Its request \
         alone | To the empty webhook |"
    );
    println!("|---|--:|--:|--:|--:|");
    let (empty_apply, empty_request) = medians[EMPTY];
    for ((name, _), (apply, request)) in SETUPS.iter().zip(medians) {
        println!(
            "| {name} | {} | {:.2} | {} | {:.2} |",
            milliseconds(apply),
            apply.div_duration_f64(empty_apply),
            milliseconds(request),
            request.div_duration_f64(empty_request),
        );
    }
    println!();
}

fn deployments() -> Value {
    json!([{"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["deployments"]}])
}

fn only(namespace: &str) -> Value {
    json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}})
}

/// It is reached through a Service, as the chart's webhook is. To a loopback URL the API server would
/// speak HTTP/2, and the two could not be compared.
fn register_empty_webhook(api: &Api, unread: &Replica, certificate: &SelfSigned) {
    let service =
        json!({"metadata": {"name": "local"}, "spec": {"ports": [{"name": "https", "port": 443}]}});
    api.create("/api/v1/namespaces/default/services", &service);
    add_endpoint(api, "default", "local", unread);
    let registration = json!({"metadata": {"name": "empty"}, "webhooks": [{
        "name": "empty.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "failurePolicy": "Fail", "namespaceSelector": only("empty"), "rules": deployments(),
        "clientConfig": {
            "service": {"namespace": "default", "name": "local", "path": "/validate"},
            "caBundle": STANDARD.encode(&certificate.pem),
        },
    }]});
    api.create(&format!("{REGISTRATIONS}/validatingwebhookconfigurations"), &registration);
}

fn register_policy(api: &Api) {
    let expression = "object.spec.template.spec.containers.all(c, has(c.resources.requests) && \
                      'cpu' in c.resources.requests && 'memory' in c.resources.requests)";
    let policy = json!({"metadata": {"name": "requests"}, "spec": {
        "matchConstraints": {"namespaceSelector": only("policy"), "resourceRules": deployments()},
        "validations": [{"expression": expression}],
    }});
    api.create(&format!("{REGISTRATIONS}/validatingadmissionpolicies"), &policy);
    let binding = json!({
        "metadata": {"name": "requests"},
        "spec": {"policyName": "requests", "validationActions": ["Deny"]},
    });
    api.create(&format!("{REGISTRATIONS}/validatingadmissionpolicybindings"), &binding);
}
