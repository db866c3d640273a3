//! The flags that say what the cluster has, and what counts as a failure.

use crate::simulate;

/// Runs on one pod that has this further field.
fn with_field(arguments: &str, field: &str) -> crate::Ran {
    let admin = format!("{}      {field}\n", include_str!("admin.yaml"));
    simulate(&format!("{arguments} -f admin.yaml"), &[("admin.yaml", &admin)])
}

#[test]
fn an_outage_is_in_the_headline_and_fails_only_if_asked() {
    for event in ["zone-loss zone-a", "all"] {
        let ran = with_field(&format!("{event} --zones 2"), "");
        assert_eq!(ran.code, Some(0));
        assert_eq!(
            ran.stdout.lines().nth(2),
            Some("Left with no ready pod: Deployment default/admin.")
        );
        assert_eq!(with_field(&format!("{event} --zones 2 --fail-on outage"), "").code, Some(1));
    }
    assert_eq!(with_field("rollout admin --zones 2 --fail-on outage", "").code, Some(0));
    assert_eq!(with_field("apply --zones 2 --fail-on outage", "").code, Some(0));
}

#[test]
fn complete_turns_an_assumed_reference_into_a_missing_pod() {
    let missing = |flags: &str| {
        let ran =
            with_field(&format!("apply --zones 1 --format json{flags}"), "serviceAccountName: a");
        (ran.code, ran.json()["missing"].as_u64())
    };
    assert_eq!([missing(""), missing(" --complete")], [(Some(0), Some(0)), (Some(1), Some(1))]);
}

#[test]
fn made_up_nodes_take_labels_and_taints_and_a_lacking_label_is_said_first() {
    let selector = "nodeSelector: {pool: web}";
    for event in ["apply", "all"] {
        let ran = with_field(&format!("{event} --zones 2"), selector);
        assert!(ran.stdout.starts_with("No made-up node has the label pool=web"), "{}", ran.stdout);
        assert!(!ran.stdout.contains("drop the nodeSelector"));
        let labelled = with_field(&format!("{event} --zones 2 --node-label pool=web"), selector);
        assert!(labelled.code == Some(0) && !labelled.stdout.contains("made-up"));
    }
    for taint in ["team=data:NoSchedule", "team:NoExecute"] {
        let arguments = format!("apply --zones 2 --node-taint {taint}");
        assert_eq!(with_field(&arguments, "").code, Some(1));
        let tolerant = "tolerations: [{key: team, operator: Exists}]";
        assert_eq!(with_field(&arguments, tolerant).code, Some(0));
    }
    for (flags, expected) in [
        ("--zones 2 --node-label pool", "like pool=main"),
        ("--zones 2 --node-taint team=data", "like team=data:NoSchedule"),
        ("--node-label pool=web", "need --zones"),
    ] {
        let ran = with_field(&format!("apply {flags}"), "");
        assert!(ran.code == Some(2) && ran.stderr.contains(expected), "{}", ran.stderr);
    }
}
