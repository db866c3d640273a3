//! A fix creates the parents that the manifest leaves out, and no more.

use serde_json::Value;

use crate::support::*;

/// The patch of the rule's only finding, with `prefix` taken off its paths.
fn patch(world: World, rule: &str, prefix: &str) -> Value {
    let patches =
        world.map(rule, |it| serde_json::to_string(&it.fix.clone().unwrap().patch).unwrap());
    let [patch] = &patches[..] else { panic!("{patches:?}") };
    serde_json::from_str(&patch.replace(prefix, "")).unwrap()
}

const CONTAINER: &str = "/spec/template/spec/containers/0";

#[test]
fn a_limit_is_set_at_the_depth_that_exists() {
    let range = object("v1", "LimitRange", "defaults")
        .with("/spec/limits", "[{type: Container, default: {memory: 50Mi}}]");
    for (resources, expected) in [
        ("null", "{op: add, path: /resources, value: {limits: {memory: 120Mi}}}"),
        ("{}", "{op: add, path: /resources/limits, value: {memory: 120Mi}}"),
        ("{limits: {}}", "{op: add, path: /resources/limits, value: {memory: 120Mi}}"),
        ("{limits: {cpu: 1}}", "{op: add, path: /resources/limits/memory, value: 120Mi}"),
        ("{limits: {memory: 50Mi}}", "{op: replace, path: /resources/limits/memory, value: 120Mi}"),
    ] {
        let web = deployment("web", 1)
            .with("/metadata/annotations", r#"{seaworthy/startup: '{"app": {"memory": "100Mi"}}'}"#)
            .container("resources", resources);
        let actual = patch(world([web, range.clone()]), "limit-below-startup-peak", CONTAINER);
        assert_eq!(actual, parse(&format!("[{expected}]")), "{resources}");
    }
}

#[test]
fn requests_are_set_together_unless_their_mapping_exists() {
    let profiles = "workloads: [{namespace: default, kind: Deployment, name: web, container: app, \
                    steady: {cpu: 1, memory: 1Gi}}]";
    for (resources, expected) in [
        ("null", "[{op: add, path: /resources, value: {requests: {cpu: '1', memory: 1Gi}}}]"),
        ("{}", "[{op: add, path: /resources/requests, value: {cpu: '1', memory: 1Gi}}]"),
        (
            "{requests: {}}",
            "[{op: add, path: /resources/requests/cpu, value: '1'}, \
              {op: add, path: /resources/requests/memory, value: 1Gi}]",
        ),
    ] {
        let world = world([deployment("web", 1).container("resources", resources)]);
        let actual = patch(world.profiles(profiles), "requests-missing", CONTAINER);
        assert_eq!(actual, parse(expected), "{resources}");
    }
}

#[test]
fn a_misspelt_key_is_moved_after_its_parents_are_made() {
    for (key, value, expected) in [
        (
            "limits",
            "{cpu: 1}",
            "[{op: add, path: /resources, value: {}}, \
              {op: move, from: /limits, path: /resources/limits}]",
        ),
        (
            "resources",
            "{cpu: 1}",
            "[{op: add, path: /resources/requests, value: {}}, \
              {op: move, from: /resources/cpu, path: /resources/requests/cpu}]",
        ),
        (
            "resources",
            "{limits: {cpus: 1}}",
            "[{op: move, from: /resources/limits/cpus, path: /resources/limits/cpu}]",
        ),
    ] {
        let world = world([deployment("web", 1).container(key, value)]);
        assert_eq!(patch(world, "resources-misspelt", CONTAINER), parse(expected), "{value}");
    }
}

#[test]
fn a_rollout_bound_is_set_at_the_depth_that_exists() {
    for (strategy, expected) in [
        ("null", "path: /strategy, value: {rollingUpdate: {maxUnavailable: 1}}"),
        ("{}", "path: /strategy/rollingUpdate, value: {maxUnavailable: 1}"),
        ("{rollingUpdate: {}}", "path: /strategy/rollingUpdate, value: {maxUnavailable: 1}"),
        (
            "{rollingUpdate: {maxSurge: 1}}",
            "path: /strategy/rollingUpdate/maxUnavailable, value: 1",
        ),
    ] {
        let web = deployment("web", 2)
            .with("/spec/strategy", strategy)
            .container("ports", "[{containerPort: 80, hostPort: 80}]");
        let actual = patch(world([web]), "rollout-deadlock", "/spec");
        assert_eq!(actual, parse(&format!("[{{op: add, {expected}}}]")), "{strategy}");
    }
}

#[test]
fn a_template_under_a_key_with_a_tilde_still_gets_its_fix() {
    let template =
        deployment("web", 1).container("env", "[{name: A}, {name: A}]")["spec"]["template"].clone();
    let mut widget = object("example.com/v1", "Widget", "web");
    widget["pod~template"] = template;
    for written in ["/pod~template", "/pod~0template"] {
        let config =
            format!("workloads: [{{group: example.com, kind: Widget, template: {written}}}]");
        assert_eq!(
            patch(world([widget.clone()]).config(&config), "env-duplicate", "/spec/containers/0"),
            parse("[{op: remove, path: /pod~0template/env/0}]")
        );
    }
}
