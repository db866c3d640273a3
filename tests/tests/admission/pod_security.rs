//! Pod Security, beside a real server's and beside upstream's own test pods.

use seaworthy_builders::{With, object, parse, workload};
use serde_json::{Value, json};

use crate::linter::findings_on;
use crate::server::{Server, refusal};

fn namespace(name: &str, level: &str, version: &str) -> Value {
    let labels = json!({
        "pod-security.kubernetes.io/enforce": level,
        "pod-security.kubernetes.io/enforce-version": version,
    });
    object("v1", "Namespace", name).set("/metadata/labels", labels)
}

/// Each is laid over a pod that meets `restricted`. A path that starts with `c` is in its container.
const CHANGES: &[(&str, &str)] = &[
    ("/hostname", "plain"),
    ("/hostPID", "true"),
    ("/hostNetwork", "true"),
    ("/volumes", "[{name: v, hostPath: {path: /var}}]"),
    ("/volumes", "[{name: v, nfs: {server: files, path: /a}}]"),
    ("/volumes", "[{name: v}]"),
    ("/securityContext/runAsNonRoot", "null"),
    ("/securityContext/runAsUser", "0"),
    ("/securityContext/seccompProfile", "null"),
    ("/securityContext/seccompProfile", "{type: Unconfined}"),
    ("/securityContext/seLinuxOptions", "{type: container_engine_t}"),
    ("/securityContext/seLinuxOptions", "{level: 's0:c1'}"),
    ("/securityContext/sysctls", "[{name: net.ipv4.tcp_keepalive_time, value: '1'}]"),
    ("/securityContext/sysctls", "[{name: net.ipv4.tcp_rmem, value: '1'}]"),
    ("/initContainers", "[{name: init, image: 'init:1'}]"),
    ("c/securityContext/runAsNonRoot", "false"),
    ("c/securityContext/allowPrivilegeEscalation", "null"),
    ("c/securityContext/capabilities", "{drop: [all]}"),
    ("c/securityContext/capabilities/add", "[NET_BIND_SERVICE]"),
    ("c/securityContext/capabilities/add", "[CHOWN]"),
    ("c/securityContext/capabilities/add", "[NET_ADMIN]"),
    ("c/securityContext/appArmorProfile", "{type: Unconfined}"),
    ("c/ports", "[{containerPort: 80, hostPort: 80}]"),
    ("c/livenessProbe", "{httpGet: {host: localhost, port: 80}}"),
];

#[test]
#[ignore = "needs a control plane"]
fn each_version_of_each_level_refuses_what_the_servers_does() {
    let hardened = workload("Pod", "web")
        .pod("spec/securityContext", "{runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}")
        .container(
            "securityContext",
            "{allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}",
        );
    let mut pods = vec![
        workload("Pod", "web")
            .pod("spec/os", "{name: windows}")
            .pod("spec/securityContext", "{runAsNonRoot: true}"),
    ];
    for (path, value) in CHANGES {
        let path = path
            .strip_prefix('c')
            .map_or(format!("/spec{path}"), |it| format!("/spec/containers/0{it}"));
        pods.push(hardened.clone().set(&path, parse(value)));
    }
    let (server, mut namespaces, mut subjects) = (Server::start(), Vec::new(), Vec::new());
    for level in ["privileged", "baseline", "restricted"] {
        for version in ["v1.7", "v1.21", "v1.24", "v1.28", "v1.31", "v1.33", "latest"] {
            let name = format!("{level}-{}", version.replace('.', "-"));
            namespaces.push(namespace(&name, level, version));
            server.add_namespace(&namespaces[namespaces.len() - 1]);
            for (number, pod) in pods.iter().enumerate() {
                subjects.push(
                    pod.clone()
                        .set("/metadata", json!({"name": format!("p{number}"), "namespace": name})),
                );
            }
        }
    }
    let ours = findings_on(&subjects, &namespaces, &["--select=pod-security-violated"]);
    for (pod, ours) in subjects.iter().zip(&ours) {
        let theirs = refusal(&server.dry_run(pod));
        assert!(theirs.as_ref().is_none_or(|it| it.contains("violates PodSecurity")), "{theirs:?}");
        assert_eq!(!ours.is_empty(), theirs.is_some(), "{pod}\n{ours:?}\n{theirs:?}");
    }
    assert!(ours.iter().filter(|it| !it.is_empty()).count() > 100);
}

mod corpus {
    use std::fs;

    use seaworthy_tests::shared_dir;

    use super::*;
    use crate::linter::objects_in;

    #[test]
    #[ignore = "needs ../shared"]
    fn upstreams_pods_pass_or_fail_the_check_that_they_are_named_for() {
        for (level, outcome) in
            ["baseline", "restricted"].into_iter().flat_map(|it| [(it, "pass"), (it, "fail")])
        {
            let mut pods = Vec::new();
            for entry in
                fs::read_dir(shared_dir().join("pod-security").join(level).join(outcome)).unwrap()
            {
                let pod = objects_in(&fs::read_to_string(entry.unwrap().path()).unwrap()).remove(0);
                pods.push(pod.set("/metadata/namespace", json!("tried")));
            }
            assert!(pods.len() > 10);
            let context = [namespace("tried", level, "latest")];
            for (pod, said) in
                pods.iter().zip(findings_on(&pods, &context, &["--select=pod-security-violated"]))
            {
                let name = pod["metadata"]["name"].as_str().unwrap();
                // At the level `restricted`, a stricter check stands in for some of `baseline`.
                let check = name.trim_end_matches(char::is_numeric).split('_').next().unwrap();
                let check = if level == "restricted" {
                    check.replace("hostpath", "restricted")
                } else {
                    check.to_owned()
                };
                let names_check =
                    said.iter().any(|it| it.to_lowercase().contains(&format!("check {check}")));
                assert!(
                    if outcome == "fail" { names_check } else { said.is_empty() },
                    "{level} {name}: {said:?}"
                );
            }
        }
    }
}
