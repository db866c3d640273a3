//! What the linter and the webhook share: selecting rules, and objects made from a template.

use seaworthy_policies::unstable::{RuleFilter, TemplateOwner, select_rules, template_owner};
use seaworthy_policies::{Config, Context, Finding, Index, Kind, Rule, Severity, View};

use crate::examples::Example;
use crate::support::*;

fn summary(finding: &Finding<'_>) -> (&'static str, Severity, String, String) {
    (finding.rule.id(), finding.severity, finding.fingerprint(), finding.message.clone())
}

#[test]
fn selecting_rules_gives_what_filtering_afterwards_gives() {
    for rule in Rule::all() {
        for keeps_it in [true, false] {
            let is_wanted = |other: &Rule| (other == rule) == keeps_it;
            let filtered =
                Example::bad(rule).map("{}", |it| is_wanted(it.rule).then(|| summary(it)));
            let selected = Example::bad(rule).running(RuleFilter::matching(is_wanted));
            assert_eq!(selected.map("{}", |it| Some(summary(it))), filtered, "{}", rule.id());
        }
    }
}

#[test]
fn a_crash_loop_is_predicted_although_its_own_rule_is_not_selected() {
    let web = deployment("web", 3)
        .with("/metadata/annotations", r#"{seaworthy/startup: '{"app": {"memory": "2Gi"}}'}"#)
        .container("resources/limits/memory", "1Gi");
    let manifests = format!("---\n{web}\n---\n{}", budget("maxUnavailable: 1"));
    let example = Example::of(&manifests)
        .running(RuleFilter::matching(|rule| rule.id() == "pdb-unhealthy-pods-stuck"));
    assert_eq!(example.map("{}", |it| Some(it.severity)), [Severity::Warning]);
    let switched_off = "rules: {limit-below-startup-peak: off}";
    assert_eq!(example.map(switched_off, |it| Some(it.severity)), [Severity::Note]);
}

#[test]
fn a_rule_that_is_not_selected_is_not_said_to_lack_a_kind() {
    let (config, index) = (Config::default(), Index::default());
    let mut context = Context::new(&index, &config);
    context.views.set(Kind::Node, View::Absent);
    select_rules(&mut context, RuleFilter::matching(|rule| rule.family() == "scale-down"));
    let ids: Vec<_> = context.rules_not_run().iter().map(|(rule, _)| rule.id()).collect();
    assert_eq!(ids, ["requests-pin-node"]);
}

#[test]
fn only_kinds_that_controllers_make_have_a_template_owner() {
    use TemplateOwner::{Other, Workload};
    for (api_version, kind, controller, expected) in [
        ("v1", "Pod", Some("ReplicaSet"), Some(Workload)),
        ("v1", "Pod", Some("Node"), Some(Other)),
        ("v1", "Pod", None, None),
        ("apps/v1", "ReplicaSet", Some("Deployment"), Some(Workload)),
        ("apps/v1", "ReplicaSet", Some("Rollout"), Some(Workload)),
        ("v1", "ReplicationController", Some("DeploymentConfig"), Some(Workload)),
        ("batch/v1", "Job", Some("CronJob"), Some(Workload)),
        ("batch/v1", "Job", Some("Deployment"), Some(Other)),
        ("apps/v1", "Deployment", Some("Operator"), None),
        ("example.com/v1", "Job", Some("CronJob"), None),
    ] {
        let mut manifest = object(api_version, kind, "web");
        if let Some(controller) = controller {
            let owners = format!("[{{kind: {controller}, name: owner, controller: true}}]");
            manifest = manifest.with("/metadata/ownerReferences", &owners);
        }
        let actual = template_owner(&read(&manifest, &Config::default()));
        assert_eq!(actual, expected, "{kind} under {controller:?}");
    }
}
