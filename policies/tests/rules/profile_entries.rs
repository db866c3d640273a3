//! Which workloads the entries of a profiles file apply to.

use seaworthy_document::yaml;
use seaworthy_policies::Config;
use seaworthy_policies::Severity::Error;
use seaworthy_policies::unstable::unmatched_profiles;

use crate::support::*;

/// Each entry is a kind, a name, a container and a memory peak.
fn file(entries: &[[&str; 4]]) -> String {
    let entries = entries.iter().map(|[kind, name, container, peak]| {
        format!(
            "{{namespace: default, kind: {kind}, name: {name}, container: {container}, startup: \
             {{memory: {peak}}}}}"
        )
    });
    format!("version: 1\nworkloads: [{}]", Vec::from_iter(entries).join(", "))
}

#[test]
fn a_kind_matches_in_any_case_and_the_exact_spelling_wins() {
    let rule = "limit-below-startup-peak";
    let with = |entries: &[[&str; 4]]| {
        world([deployment("web", 1).container("resources/limits/memory", "512Mi")])
            .profiles(&file(entries))
    };
    with(&[["deployment", "web", "app", "900Mi"]]).says(rule, Error, "needs 900Mi");
    with(&[["DEPLOYMENT", "web", "app", "1Mi"], ["Deployment", "web", "app", "800Mi"]]).says(
        rule,
        Error,
        "needs 800Mi",
    );
    with(&[["statefulset", "web", "app", "900Mi"]]).is_silent(rule);
}

#[test]
fn a_container_that_the_workload_lacks_gets_a_notice_unless_it_is_injected() {
    let workload = deployment("web", 1).pod("spec/initContainers", "[{name: setup, image: a}]");
    let workload = read(&workload, &Config::default());
    let notice = |kind, name, container| {
        let text = file(&[[kind, name, container, "1Gi"]]);
        unmatched_profiles(&yaml::read_typed(text.as_bytes()).unwrap(), &workload)
    };
    assert_eq!(
        notice("deployment", "web", "server").unwrap(),
        "Deployment default/web has no container server, so those figures in the profiles file \
         are not used; it has setup and app"
    );
    for container in ["app", "setup", "istio-proxy"] {
        assert_eq!(notice("Deployment", "web", container), None);
    }
    assert_eq!(notice("StatefulSet", "web", "server"), None);
    assert_eq!(notice("Deployment", "webs", "server"), None);
}
