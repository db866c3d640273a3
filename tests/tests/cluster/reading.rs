//! What `--cluster` reads, for whom, and what it says when it cannot.

use std::env;
use std::fs;
use std::path::Path;

use seaworthy_tests::control_plane::{ControlPlane, Options, has_condition, wait_until};
use seaworthy_tests::programs::{linter, tool};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::*;

/// One more than fits on a page of a list.
const CONFIG_MAPS: usize = 101;

#[test]
#[ignore = "needs a control plane"]
fn a_cluster_is_linted_through_reads_alone() {
    let _lock = one_at_a_time();
    let audit = TempDir::new().unwrap();
    let (policy, log) = (audit.path().join("policy.yaml"), audit.path().join("audit.log"));
    let rules = "[{level: Metadata, userGroups: ['system:serviceaccounts:default'], omitStages: [RequestReceived]}]";
    fs::write(&policy, format!("apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: {rules}\n"))
        .unwrap();
    let flags = vec![
        format!("--audit-policy-file={}", policy.display()),
        format!("--audit-log-path={}", log.display()),
    ];
    let mut cluster =
        ControlPlane::start_with(Options { api_server_flags: flags, ..Options::default() });
    cluster.add_nodes(2, 1, "4", "16Gi");
    let kubeconfig = reader(&cluster);
    populate(&cluster);

    owners_are_reported_and_not_their_pods(&cluster, &kubeconfig);
    files_are_laid_over_the_cluster(&cluster, &kubeconfig);
    it_is_a_kubectl_plugin(&cluster, &kubeconfig);
    custom_kinds_and_their_pods_are_read(&cluster, &kubeconfig);
    hidden_kinds_are_named(&cluster);
    only_paged_reads_were_sent(&log);

    seaworthy(&kubeconfig, &["lint", "-n", "shpo"]).assert_trouble("no namespace \"shpo\"");
    seaworthy(&kubeconfig, &["triage", "-n", "../nodes"]).assert_trouble("not a namespace's name");
    let expired = cluster.kubeconfig_with("a-token-that-is-no-longer-valid");
    let commands = [&["lint"][..], &["simulate", "upgrade"], &["triage"]];
    for command in commands {
        seaworthy(&expired, command).assert_trouble("refused the credentials (401)");
    }
    cluster.stop_api_server();
    for command in commands {
        seaworthy(&kubeconfig, command).assert_trouble(&format!(
            "cannot read the cluster at {}: Connection refused",
            cluster.url()
        ));
    }
}

fn populate(cluster: &ControlPlane) {
    let careless = deployment("careless", 3);
    // It finds its ConfigMap only if the last page is read.
    let mut cart = sized_deployment("cart", 3);
    let last = format!("settings-{:03}", CONFIG_MAPS - 1);
    cart["spec"]["template"]["spec"]["containers"][0]["envFrom"] =
        json!([{"configMapRef": {"name": last}}, {"secretRef": {"name": "keys"}}]);
    for number in 0..CONFIG_MAPS {
        cluster.api().create(
            "/api/v1/namespaces/default/configmaps",
            &json!({"metadata": {"name": format!("settings-{number:03}")}}),
        );
    }
    apply(cluster, &[careless, cart, budget("cart", "minAvailable: 2")]);
    wait_for_pods(cluster, "careless", 3, 0);
    wait_for_budget(cluster, "cart", 3, 3);
}

fn lint(kubeconfig: &Path, arguments: &[&str]) -> (Vec<String>, Value) {
    let report = seaworthy(kubeconfig, &[&["lint", "--format=json"], arguments].concat()).json();
    assert_eq!(report["errors"], json!([]));
    (traces(&report["findings"], "rule"), report)
}

const CARELESS: &str =
    "requests-missing Deployment/careless /spec/template/spec/containers/0/resources";

fn owners_are_reported_and_not_their_pods(cluster: &ControlPlane, kubeconfig: &Path) {
    let (found, report) = lint(kubeconfig, &[]);
    assert!(found.len() == 1 && found[0].starts_with(CARELESS), "{found:?}");
    assert_eq!(report["findings"][0]["file"], Value::Null);
    assert_eq!(report["summary"]["workloads"], 2);
    assert_mentions(&report["notices"], &["cannot list secrets"]);
    assert_eq!(lint(kubeconfig, &["-n", "kube-public"]).0, [""; 0]);

    // The administrator may list Secrets, and so learns that cart's is missing.
    let (found, _) = lint(&cluster.kubeconfig(), &["--select=reference-missing"]);
    assert!(
        found.len() == 1 && found[0].contains("Deployment/cart") && found[0].contains("envFrom/1"),
        "{found:?}"
    );
}

fn files_are_laid_over_the_cluster(cluster: &ControlPlane, kubeconfig: &Path) {
    fs::write(cluster.dir().join("cart.json"), sized_deployment("cart", 2).to_string())
        .expect("a file");
    let (found, _) = lint(kubeconfig, &["cart.json"]);
    assert_eq!(found, ["pdb-blocks-eviction PodDisruptionBudget/cart /spec/minAvailable"]);

    fs::write(cluster.dir().join("careless.json"), sized_deployment("careless", 3).to_string())
        .expect("a file");
    assert_eq!(lint(kubeconfig, &["careless.json"]).0, [""; 0]);

    fs::write(
        cluster.dir().join("budget.json"),
        budget("cart", "maxUnavailable: 1").with("/metadata/name", "second").to_string(),
    )
    .expect("a file");
    let (found, _) = lint(kubeconfig, &["budget.json"]);
    assert!(
        !found.is_empty() && found.iter().all(|trace| trace.starts_with("pdb-overlap")),
        "{found:?}"
    );
}

fn it_is_a_kubectl_plugin(cluster: &ControlPlane, kubeconfig: &Path) {
    let plugins = cluster.dir().join("plugins");
    fs::create_dir(&plugins).expect("a folder");
    let plugin = plugins.join(format!("kubectl-seaworthy{}", env::consts::EXE_SUFFIX));
    #[cfg(unix)]
    std::os::unix::fs::symlink(linter().get_program(), plugin).expect("a link");
    #[cfg(not(unix))]
    fs::copy(linter().get_program(), plugin).expect("a copy");
    let kubectl = |arguments: &[&str]| {
        let mut command = tool("kubectl");
        command
            .env("PATH", env::join_paths([&plugins]).expect("a path"))
            .env("KUBECONFIG", kubeconfig);
        Run::of(command.current_dir(cluster.dir()).arg("seaworthy").args(arguments))
    };
    let run =
        kubectl(&["lint", "--cluster", "-n", "default", "--request-timeout=2m", "--format=json"]);
    assert_eq!(
        (run.code, &run.json()["findings"][0]["rule"]),
        (Some(1), &json!("requests-missing"))
    );
    assert!(kubectl(&["--help"]).stdout.contains("Usage: kubectl seaworthy"));
}

fn define(cluster: &ControlPlane, group: &str, kind: &str) {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions = json!([{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}]);
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"plural": plural, "kind": kind}, "versions": versions});
    let definition = json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": spec});
    cluster.api().create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition);
    let path = format!("/apis/{group}/v1alpha1/{plural}");
    wait_until("the kind to be served and discoverable", || {
        let get = |path: &str| {
            cluster.api().call("GET", path, None).ok().filter(|reply| reply.status == 200)
        };
        get(&path).is_some()
            && get(&format!("/apis/{group}/v1alpha1")).is_some()
            && get("/apis").is_some_and(|groups| groups.text.contains(group))
    });
}

fn custom_kinds_and_their_pods_are_read(cluster: &ControlPlane, kubeconfig: &Path) {
    define(cluster, "argoproj.io", "Rollout");
    define(cluster, "db.example.com", "Database");
    kubectl(cluster, &["create", "namespace", "custom"]);
    kubectl(cluster, &["create", "serviceaccount", "db", "-n", "custom"]);
    let mut rollout = deployment("canary", 2);
    (rollout["apiVersion"], rollout["kind"]) = ("argoproj.io/v1alpha1".into(), "Rollout".into());
    cluster.api().create("/apis/argoproj.io/v1alpha1/namespaces/custom/rollouts", &rollout);
    let mut owner = json!({"apiVersion": "db.example.com/v1alpha1", "kind": "Database", "metadata": {"name": "pg"}});
    let uid = cluster.api().create("/apis/db.example.com/v1alpha1/namespaces/custom/databases", &owner)["metadata"]["uid"].take();
    owner = json!({"apiVersion": owner["apiVersion"], "kind": "Database", "name": "pg", "uid": uid, "controller": true});
    for (name, container) in [("pg-1", "postgres"), ("pg-2", "postgres"), ("pg-backup", "backup")] {
        let metadata = json!({"name": name, "ownerReferences": [owner], "annotations": {"standin/crashloop": "true"}});
        let spec = json!({"serviceAccountName": "db", "containers": [{"name": container, "image": "registry.example.com/pg:1"}]});
        wait_until("the pod to be admitted", || {
            let pod = json!({"metadata": metadata, "spec": spec});
            cluster
                .api()
                .call("POST", "/api/v1/namespaces/custom/pods", Some(&pod))
                .is_ok_and(|reply| reply.status == 201)
        });
    }
    let (_, report) = lint(kubeconfig, &["-n", "custom", "--select=requests-missing"]);
    let names: Vec<_> =
        items(&report["findings"]).map(|finding| text(&finding["object"]["name"])).collect();
    assert_eq!(names, ["pg-1", "pg-backup", "canary"]);

    wait_until("the pods to crash", || {
        cluster
            .api()
            .items("/api/v1/namespaces/custom/pods")
            .iter()
            .all(|pod| has_condition(pod, "Ready", "False"))
    });
    let culprits =
        seaworthy(kubeconfig, &["triage", "-n", "custom", "--format=json"]).json()["culprits"]
            .take();
    let mut crashes = traces(&culprits, "cause");
    crashes.retain(|trace| trace.starts_with("crash-loop"));
    assert_eq!(crashes, ["crash-loop Database/pg "; 2]);
    assert_mentions(&culprits, &["in 2 pods: pg-1, pg-2"]);
}

fn hidden_kinds_are_named(cluster: &ControlPlane) {
    kubectl(cluster, &["create", "serviceaccount", "tenant"]);
    let tenant = cluster.kubeconfig_for("default", "tenant");
    seaworthy(&tenant, &["lint"]).assert_trouble("forbidden to list anything");

    kubectl(
        cluster,
        &["create", "role", "tenant", "--verb=list", "--resource=pods,deployments,replicasets"],
    );
    kubectl(
        cluster,
        &["create", "rolebinding", "tenant", "--role=tenant", "--serviceaccount=default:tenant"],
    );
    wait_for_permission(cluster, "default:tenant", "default");
    let (_, report) = lint(&tenant, &["--min-severity=note"]);
    assert_mentions(
        &report["notices"],
        &[
            "only default was read",
            "cannot list poddisruptionbudgets",
            "cannot list nodes",
            "pdb-missing",
        ],
    );
    assert!(items(&report["findings"]).all(|finding| finding["rule"] != "pdb-missing"));

    let triage = seaworthy(&tenant, &["triage"]);
    assert_eq!(
        (triage.code, triage.stdout.as_str()),
        (Some(0), "no culprits found in what could be checked\n")
    );
    assert_mentions(
        &triage.stderr.into(),
        &["budgets were not checked", "scale-down was not checked", "flow control was not checked"],
    );
    assert_eq!(seaworthy(&tenant, &["simulate", "upgrade"]).code, Some(2));

    // This role sees every namespace but no budgets. A simulation would then pass whatever the budgets
    // say, so it must be refused.
    kubectl(
        cluster,
        &[
            "create",
            "clusterrole",
            "tenant",
            "--verb=list",
            "--resource=pods,nodes,deployments,replicasets",
        ],
    );
    kubectl(
        cluster,
        &[
            "create",
            "clusterrolebinding",
            "tenant",
            "--clusterrole=tenant",
            "--serviceaccount=default:tenant",
        ],
    );
    wait_for_permission(cluster, "default:tenant", "kube-public");
    assert_eq!(seaworthy(&tenant, &["simulate", "upgrade"]).code, Some(2));
}

fn only_paged_reads_were_sent(log: &Path) {
    let log = fs::read_to_string(log).expect("the audit log");
    let requests: Vec<Value> =
        log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let requests: Vec<&Value> = requests
        .iter()
        .filter(|request| text(&request["userAgent"]).starts_with("seaworthy/"))
        .collect();
    assert!(requests.iter().any(|request| text(&request["requestURI"]).contains("continue=")));
    for request in requests {
        let bounds = ["limit=", "fieldSelector=metadata.name"];
        let is_paged = request["verb"] == "list"
            && bounds.iter().any(|bound| text(&request["requestURI"]).contains(bound));
        assert!(
            is_paged || (request["verb"] == "get" && request["objectRef"].is_null()),
            "{request}"
        );
    }
}
