//! Custom resources under their CRDs, beside a real server's answers.

use seaworthy_builders::With;
use serde_json::{Value, json};

use crate::linter::{findings_on, objects_in};
use crate::mistakes::share_caught;
use crate::server::{Server, refusal};

fn install(server: &Server, definitions: &[Value], resources: &[Value]) {
    for definition in definitions {
        server.create(definition);
    }
    for resource in resources {
        server.wait_for_kind(resource);
    }
}

#[test]
#[ignore = "needs a control plane"]
fn mistakes_are_judged_as_the_server_judges_them_with_the_crd_in_a_file_or_in_the_cluster() {
    let (server, objects) = (Server::start(), objects_in(include_str!("widget.yaml")));
    let (definition, resources) = objects.split_at(1);
    install(&server, definition, resources);
    assert_eq!(refusal(&server.dry_run(&resources[0])), None);
    assert!(share_caught(&server, resources, definition, 1500) >= 0.98);

    server.create(&resources[0]);
    let kubeconfig = format!("--kubeconfig={}", server.cluster.kubeconfig().display());
    let said = |object: Value| {
        findings_on(&[object], &[], &["--select=admission", "--cluster", &kubeconfig])
            .remove(0)
            .join("; ")
    };
    let widget = || resources[0].clone();
    assert_eq!(said(widget()), "");
    assert!(
        said(widget().set("/spec/max", json!(1)))
            .starts_with("error field-invalid: spec.max fails a rule of the CRD: 1 is below 2")
    );
    assert!(
        said(widget().set("/spec/colour", json!("red")))
            .starts_with("warning field-unknown: spec.colour")
    );
    let changed = widget().set("/spec/region", json!("north"));
    assert_eq!(
        said(changed.clone()),
        "error immutable-field-changed: spec.region fails a rule of the CRD: it is immutable"
    );
    let path = format!("{}/first?dryRun=All", server.collection(&changed).unwrap());
    let reply = server.cluster.api().call("PATCH", &path, Some(&changed)).unwrap();
    assert!(refusal(&reply).unwrap().contains("it is immutable"));
}

mod corpus {
    use std::collections::HashSet;

    use super::*;

    #[test]
    #[ignore = "needs ../shared and a control plane"]
    fn mistakes_in_real_resources_are_judged_as_the_server_judges_them() {
        let (server, all) = (Server::start(), crate::samples::of_corpus());
        let mut names = HashSet::new();
        let is_new =
            |it: &&Value| {
                it["kind"] == "CustomResourceDefinition"
                    && it["spec"]["conversion"]["strategy"] != "Webhook"
                    && refusal(&server.dry_run(
                        &(*it).clone().set("/apiVersion", json!("apiextensions.k8s.io/v1")),
                    ))
                    .is_none()
                    && names.insert(it["metadata"]["name"].clone())
            };
        let definitions: Vec<_> = all.iter().filter(is_new).cloned().collect();
        let is_served = |object: &&Value| {
            definitions.iter().map(|it| &it["spec"]).any(|spec| {
                let mut versions =
                    spec["versions"].as_array().unwrap().iter().filter(|it| it["served"] == true);
                let api_version = |it: &Value| {
                    format!("{}/{}", spec["group"].as_str().unwrap(), it["name"].as_str().unwrap())
                };
                spec["names"]["kind"] == object["kind"]
                    && versions.any(|it| object["apiVersion"] == api_version(it))
            })
        };
        let resources: Vec<_> = all.iter().filter(is_served).cloned().collect();
        assert!(resources.len() > 20, "{}", resources.len());
        install(&server, &definitions, &resources);
        assert!(share_caught(&server, &resources, &definitions, 1000) >= 0.98);
    }
}
