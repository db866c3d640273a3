use k8s_openapi::ByteString;

use super::*;

const LISTED: &str = "webhook: {mutate: [pdb-unhealthy-pods-stuck, quantity-suspicious]}";

/// The object after the webhook's patch, and the warnings.
fn mutate(hook: &Hook, old: &Value, new: &Value) -> (Value, Vec<String>) {
    let operation = if old.is_null() { "CREATE" } else { "UPDATE" };
    let reply = hook.ask("/mutate", &review(operation, old, new));
    assert_eq!(reply.0["allowed"], true);
    assert_eq!(reply.0["patchType"] == "JSONPatch", reply.0["patch"].is_string());
    let mut patched = new.clone();
    if let Some(ByteString(patch)) = serde_json::from_value(reply.0["patch"].clone()).unwrap() {
        let patch: json_patch::Patch = serde_json::from_slice(&patch).unwrap();
        json_patch::patch(&mut patched, &patch).unwrap();
    }
    (patched, reply.warnings().into_iter().map(str::to_owned).collect())
}

#[test]
fn applies_the_listed_fixes_once_and_says_what_changed() {
    let hook = Hook::new(Mode::Warn, LISTED, None);
    let plain = budget(json!({"maxUnavailable": 1}));
    let (fixed, warnings) = mutate(&hook, &Value::Null, &plain);
    assert_eq!(
        fixed,
        budget(json!({"maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"}))
    );
    assert_eq!(
        warnings,
        [concat!(
            "pdb-unhealthy-pods-stuck: PodDisruptionBudget web: ",
            r#"set spec.unhealthyPodEvictionPolicy to "AlwaysAllow""#
        )]
    );
    assert_eq!(mutate(&hook, &Value::Null, &fixed), (fixed.clone(), Vec::new()));
    assert_eq!(mutate(&hook, &plain, &plain).0, fixed);
}

#[test]
fn changes_nothing_that_is_unlisted_ignored_or_a_controllers() {
    let plain = budget(json!({"maxUnavailable": 1}));
    let ignored = json!({"metadata": {"annotations": {"seaworthy/ignore": "disruption"}}});
    for (config, object) in [
        ("", plain.clone()),
        (LISTED, blocking_budget()),
        (LISTED, merged(plain.clone(), ignored)),
        (LISTED, merged(plain, owned_by("Database"))),
    ] {
        let hook = Hook::new(Mode::Enforce, config, None);
        assert_eq!(mutate(&hook, &Value::Null, &object), (object, Vec::new()));
    }
}

#[test]
fn an_update_restarts_no_pods_for_an_old_fault_and_never_touches_a_job() {
    let hook = Hook::new(Mode::Warn, LISTED, None);
    let memory = |proxy, web| deployment_of(2, &[container("proxy", proxy), container("web", web)]);
    let faulty = memory("400m", "400m");
    assert_eq!(mutate(&hook, &Value::Null, &faulty).0, memory("400Mi", "400Mi"));
    assert_eq!(mutate(&hook, &faulty_deployment(2), &faulty).0, memory("400Mi", "400m"));
    assert_eq!(mutate(&hook, &faulty_deployment(0), &faulty_deployment(2)).0, faulty_deployment(2));

    let job = |object| merged(object, json!({"apiVersion": "batch/v1", "kind": "Job"}));
    assert_eq!(mutate(&hook, &job(sound_deployment(2)), &job(faulty.clone())).0, job(faulty));
}

#[test]
fn a_case_of_a_later_rule_set_is_neither_fixed_nor_denied_until_the_config_opts_in() {
    let held = merged(sound_deployment(2), json!({"kind": "DaemonSet"}))
        .pod("metadata/annotations", "{karpenter.sh/do-not-disrupt: 'true'}");
    for (ruleset, outcome) in [(1, ""), (2, "denied scale-down-blocked")] {
        let rules = "rules: {scale-down-blocked: error}, webhook: {mutate: [scale-down-blocked]}";
        let hook = Hook::new(Mode::Enforce, &format!("{{ruleset: {ruleset}, {rules}}}"), None);
        assert_eq!(hook.create(&held).outcome(), outcome);
        assert_eq!(mutate(&hook, &Value::Null, &held).0 != held, ruleset == 2);
    }
}

#[test]
fn a_field_that_a_client_set_is_never_taken_for_an_earlier_fix() {
    let hook = Hook::new(Mode::Warn, "webhook: {mutate: [pdb-blocks-eviction]}", None);
    let fixed = budget(json!({"maxUnavailable": 1}));
    let both = budget(json!({"maxUnavailable": 1, "minAvailable": "100%"}));
    assert_eq!(mutate(&hook, &fixed, &both).0, fixed);
    let manager = json!({"fieldsV1": {"f:spec": {"f:maxUnavailable": {}}}});
    let written = merged(fixed, json!({"metadata": {"managedFields": [manager]}}));
    let both = budget(json!({"maxUnavailable": 1, "minAvailable": 1}));
    assert_eq!(mutate(&hook, &written, &both).0["spec"]["maxUnavailable"], 1);
    assert_eq!(
        mutate(&hook, &budget(json!({"maxUnavailable": 1})), &both).0,
        budget(json!({"minAvailable": 1}))
    );
}

#[test]
fn a_finished_job_gets_the_fix_again_that_it_was_created_with() {
    let hook = Hook::new(Mode::Warn, "webhook: {mutate: [scale-down, resources]}", None);
    let finished = json!({
        "apiVersion": "batch/v1", "kind": "Job",
        "status": {"conditions": [{"type": "Complete", "status": "True"}]},
    });
    let job = |memory| merged(deployment_of(1, &[container("web", memory)]), finished.clone());
    assert_eq!(mutate(&hook, &job("400Mi"), &job("400m")).0, job("400Mi"));
}
