use super::*;

const DENIED: &str = "denied pdb-blocks-eviction";
const WARNED: &str = "warned pdb-blocks-eviction";

#[test]
fn a_denial_names_the_rule_the_field_the_arithmetic_and_the_fix() {
    let hook = Hook::enforcing();
    let reply = hook.create(&blocking_budget());
    let (subject, rest) = reply.denial().split_once(": spec.maxUnavailable: ").unwrap();
    assert_eq!(subject, "pdb-blocks-eviction: PodDisruptionBudget web");
    let (message, fix) = rest.split_once(". Fix: ").unwrap();
    assert!(message.contains("maxUnavailable") && message.contains('0'), "{message}");
    assert!(fix.contains("maxUnavailable: 1"), "{fix}");
    assert_eq!(reply.0["status"]["code"], 403);
    assert!(
        hook.reports(r#"seaworthy_findings_total{rule="pdb-blocks-eviction",action="denied"} 1"#)
    );
    assert!(hook.reports(r#"seaworthy_reviews_total{route="validate",decision="denied"} 1"#));
}

#[test]
fn warn_mode_counts_what_it_would_deny() {
    let hook = Hook::new(Mode::Warn, "", None);
    assert_eq!(hook.create(&blocking_budget()).outcome(), WARNED);
    assert!(
        hook.reports(
            r#"seaworthy_findings_total{rule="pdb-blocks-eviction",action="would_deny"} 1"#
        )
    );
}

#[test]
fn only_what_an_update_introduces_is_denied() {
    let hook = Hook::enforcing();
    assert_eq!(
        hook.update(&budget(json!({"maxUnavailable": 1})), &blocking_budget()).outcome(),
        DENIED
    );
    assert_eq!(
        hook.update(&blocking_budget(), &budget(json!({"maxUnavailable": "0%"}))).outcome(),
        WARNED
    );

    let moved = deployment_of(2, &[container("proxy", "64Mi"), container("web", "400m")]);
    assert_eq!(hook.update(&faulty_deployment(2), &moved).outcome(), "warned quantity-suspicious");
    let second = deployment_of(2, &[container("proxy", "400m"), container("web", "400m")]);
    let reply = hook.update(&faulty_deployment(2), &second);
    assert_eq!(reply.outcome(), "denied quantity-suspicious; warned quantity-suspicious");
    assert!(reply.denial().contains("containers[0]"));
}

#[test]
fn a_rise_in_severity_is_new() {
    let with_cpu = |cpu: &str| {
        let requests = json!({"resources": {"requests": {"cpu": cpu}}});
        deployment_of(2, &[merged(container("web", "64Mi"), requests)])
    };
    let hook = Hook::enforcing();
    assert_eq!(hook.create(&with_cpu("500")).outcome(), "warned quantity-suspicious");
    assert_eq!(
        hook.update(&with_cpu("500"), &with_cpu("500M")).outcome(),
        "denied quantity-suspicious"
    );
}

#[test]
fn a_risky_object_can_be_scaled_woken_relabelled_and_orphaned() {
    let hook = Hook::new(Mode::Enforce, "exclude: [{labels: {legacy: 'yes'}}]", None);
    let excluded = merged(faulty_deployment(3), json!({"metadata": {"labels": {"legacy": "yes"}}}));
    assert_eq!(hook.create(&excluded).outcome(), "");
    let ignored = json!({"metadata": {"annotations": {"seaworthy/ignore": "resources"}}});
    for old in [
        faulty_deployment(2),
        faulty_deployment(0),
        excluded,
        merged(faulty_deployment(3), ignored),
        merged(faulty_deployment(3), owned_by("Operator")),
        merged(faulty_deployment(3), json!({"metadata": {"finalizers": ["example.com/wait"]}})),
        merged(faulty_deployment(3), json!({"spec": {"replicas": "unreadable"}})),
    ] {
        let outcome = hook.update(&old, &faulty_deployment(3)).outcome();
        assert_eq!(outcome, "warned quantity-suspicious", "{old}");
    }
    let outcome = hook.update(&sound_deployment(0), &faulty_deployment(3)).outcome();
    assert_eq!(outcome, "denied quantity-suspicious");
}

#[test]
fn deletions_and_terminating_objects_pass() {
    let hook = Hook::enforcing();
    assert_eq!(
        hook.ask("/validate", &review("DELETE", &blocking_budget(), &Value::Null)).outcome(),
        ""
    );
    let going = json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}});
    let sound = merged(budget(json!({"maxUnavailable": 1})), going.clone());
    assert_eq!(hook.update(&sound, &merged(blocking_budget(), going)).outcome(), "");
}

#[test]
fn what_controllers_make_passes() {
    let hook = Hook::enforcing();
    let mut pod = recorded("pod-create-by-replicaset");
    pod["request"]["object"]["spec"]["containers"] = json!([container("web", "400m")]);
    assert_eq!(hook.ask("/validate", &pod).outcome(), "");
    pod["request"]["object"]["metadata"]["ownerReferences"] = Value::Null;
    assert!(hook.ask("/validate", &pod).outcome().starts_with("denied quantity-suspicious"));

    for (api_version, kind) in [("apps/v1", "ReplicaSet"), ("batch/v1", "Job")] {
        let made = merged(faulty_deployment(2), json!({"apiVersion": api_version, "kind": kind}));
        assert_eq!(hook.create(&made).outcome(), "denied quantity-suspicious");
        assert_eq!(hook.create(&merged(made, owned_by("Parent"))).outcome(), "");
    }
    assert_eq!(hook.create(&merged(blocking_budget(), owned_by("Database"))).outcome(), WARNED);
}

#[test]
fn its_own_namespace_is_never_gated_and_kube_system_only_on_request() {
    let within = |name: &str| merged(blocking_budget(), json!({"metadata": {"namespace": name}}));
    let strict = Hook::new(Mode::Enforce, "webhook: {exemptNamespaces: []}", None);
    assert_eq!(Hook::enforcing().create(&within("kube-system")).outcome(), "");
    assert_eq!(strict.create(&within("kube-system")).outcome(), DENIED);
    assert_eq!(strict.create(&within("guard")).outcome(), "");
}

#[test]
fn labels_and_rules_override_the_mode_and_the_more_lenient_wins() {
    for (flag, label, modes, outcome) in [
        (Mode::Warn, Some("enforce"), "", DENIED),
        (Mode::Enforce, Some("warn"), "", WARNED),
        (Mode::Enforce, Some("off"), "disruption: enforce", ""),
        (Mode::Enforce, Some("Warn"), "", WARNED),
        (Mode::Warn, None, "pdb-blocks-eviction: enforce", DENIED),
        (Mode::Warn, None, "disruption: enforce, pdb-blocks-eviction: off", ""),
        (Mode::Warn, None, "disruption: off, pdb-blocks-eviction: enforce", DENIED),
        (Mode::Warn, Some("warn"), "pdb-blocks-eviction: enforce", WARNED),
        (Mode::Enforce, Some("enforce"), "disruption: warn", WARNED),
    ] {
        let cache = Cache::holding(&[namespace(label), sound_deployment(3)]);
        let hook = Hook::new(flag, &format!("webhook: {{modes: {{{modes}}}}}"), Some(cache));
        assert_eq!(
            hook.create(&blocking_budget()).outcome(),
            outcome,
            "{flag:?} {label:?} {modes}"
        );
    }
}

#[test]
fn a_namespace_too_new_to_have_been_seen_is_only_warned() {
    let hook = Hook::new(Mode::Enforce, "", Some(Cache::holding(&[sound_deployment(3)])));
    assert_eq!(hook.create(&blocking_budget()).outcome(), WARNED);
}

#[test]
fn the_config_can_forbid_the_ignore_annotation() {
    let annotation =
        json!({"metadata": {"annotations": {"seaworthy/ignore": "pdb-blocks-eviction"}}});
    let ignored = merged(blocking_budget(), annotation);
    assert_eq!(Hook::enforcing().create(&ignored).outcome(), "");
    let strict = Hook::new(Mode::Enforce, "webhook: {allowIgnoreAnnotation: false}", None);
    assert_eq!(strict.create(&ignored).outcome(), DENIED);
}
