//! The audit's reports and metrics, and kinds that come, go or are forbidden.

use seaworthy_tests::control_plane::{Api, ControlPlane, Options, one_at_a_time, wait_until};
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::{Installed, Replica};
use serde_json::{Value, json};

use crate::manifests::*;

const ERRORS: &str = r#"audit_findings{rule="pdb-blocks-eviction",severity="error"}"#;
const WRITES: &str = r#"report_writes_total{result="success"}"#;
const OLD_REPORT: &str = "/apis/wgpolicyk8s.io/v1alpha2/namespaces/shop/policyreports/seaworthy";
const REPORT: &str = "/apis/openreports.io/v1alpha1/namespaces/shop/reports/seaworthy";

fn report(api: &Api, path: &str) -> Value {
    api.call("GET", path, None).unwrap().json()
}

#[test]
#[ignore = "needs a control plane and helm"]
fn the_audit_follows_the_cluster_and_missing_kinds_only_degrade_it() {
    let _lock = one_at_a_time();
    let program = webhook();
    let cluster = ControlPlane::start_with(Options { api_server_only: true, ..Options::default() });
    let api = cluster.api();
    for object in [
        custom_kind("wgpolicyk8s.io", "v1alpha2", "PolicyReport"),
        custom_kind("example.com", "v1", "Widget"),
        custom_kind("keda.sh", "v1alpha1", "ScaledObject"),
        namespace("shop", None),
        namespace("quiet", Some("off")),
        blocking_budget("shop"),
        blocking_budget("quiet"),
    ] {
        cluster.apply(&object.to_string());
    }
    let widgets =
        r#"--set-json=admission.extraResources=[{"group":"example.com","resource":"widgets"}]"#;
    let installed = Installed::new(&cluster, &[widgets]);
    forbid(api, "keda.sh");
    let replica = installed.spawn(program);

    for (kind, state) in [("Rollout", "missing"), ("ScaledObject", "forbidden"), ("Node", "live")] {
        replica.wait_for_metric(&format!(r#"cache_state{{kind="{kind}",state="{state}"}}"#), 1.0);
    }
    wait_until("the log to say so", || {
        ["has no such kind", "the list is forbidden"].iter().all(|it| replica.log().contains(it))
    });
    reports_are_written_only_when_they_change(&cluster, &replica);
    kinds_are_picked_up_while_it_runs(&cluster, &installed, &replica);

    assert_that!(
        kubectl(&cluster, "delete pdb,widgets,rollouts --all --namespace=shop"),
        succeeded
    );
    wait_until("the report to go", || report(api, REPORT)["reason"] == "NotFound");
    assert_eq!(replica.metric(ERRORS), 0.0);
}

fn forbid(api: &Api, group: &str) {
    let path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/seaworthy";
    let mut rules = api.get(path)["rules"].as_array().unwrap().clone();
    rules.retain(|rule| rule["apiGroups"][0] != group);
    api.patch(path, &json!({"rules": rules}));
}

fn reports_are_written_only_when_they_change(cluster: &ControlPlane, replica: &Replica) {
    let api = cluster.api();
    wait_until("a report", || report(api, OLD_REPORT)["summary"]["fail"] == 1);
    let worst = &report(api, OLD_REPORT)["results"][0];
    assert_eq!(
        (&worst["policy"], &worst["result"]),
        (&json!("pdb-blocks-eviction"), &json!("fail"))
    );
    assert_eq!(worst["resources"][0]["name"], "blocking");
    assert_eq!(replica.metric(ERRORS), 1.0);

    // Namespaces are audited in order of name, so once "zoo" has a report, "shop" has been audited again.
    assert_that!(kubectl(cluster, "label pdb/blocking team=a --namespace=shop"), succeeded);
    cluster.apply(&format!("{}\n{}", namespace("zoo", None), blocking_budget("zoo")));
    replica.wait_for_metric(ERRORS, 2.0);
    let zoo = OLD_REPORT.replace("shop", "zoo");
    wait_until("the other report", || report(api, &zoo)["summary"]["fail"] == 1);
    let reports = api.items("/apis/wgpolicyk8s.io/v1alpha2/policyreports").len();
    replica.wait_for_metric(WRITES, reports as f64);
    assert_that!(kubectl(cluster, "delete pdb/blocking --namespace=zoo"), succeeded);
}

fn kinds_are_picked_up_while_it_runs(
    cluster: &ControlPlane,
    installed: &Installed,
    replica: &Replica,
) {
    cluster.apply(&custom_kind("openreports.io", "v1alpha1", "Report").to_string());
    cluster.apply(&custom_kind("argoproj.io", "v1alpha1", "Rollout").to_string());
    let mapping = "workloads: [{group: example.com, kind: Widget, replicas: /spec/replicas}]";
    installed.write_file("seaworthy.yaml", mapping);
    for (api_version, kind, name) in
        [("example.com/v1", "Widget", "widget"), ("argoproj.io/v1alpha1", "Rollout", "rollout")]
    {
        let mut workload = deployment(name, 2).in_namespace("shop").requests("10m", "400m");
        (workload["apiVersion"], workload["kind"]) = (json!(api_version), json!(kind));
        wait_until("the CRD to be served", || apply(cluster, &workload).succeeded);
    }
    replica.wait_for_metric(r#"audit_findings{rule="quantity-suspicious",severity="error"}"#, 2.0);
    wait_until("the newer kind of report", || {
        report(cluster.api(), REPORT)["summary"]["fail"] == 3
    });
}
