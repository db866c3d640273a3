//! Removed API groups that Helm lists when it has no cluster to ask.

use seaworthy_builders::yaml::budget;

use crate::project::Project;

/// The help of each `api-version-removed` finding on a budget whose `apiVersion` is this text.
fn help_for(api_version: &str) -> Vec<String> {
    let template = budget("cart", "maxUnavailable: 1").replace("policy/v1", api_version);
    let helper = r#"{{ define "version" }}{{ .Capabilities.APIVersions.Has "policy/v1beta1" | ternary "policy/v1beta1" "policy/v1" }}{{ end }}"#;
    let project = Project::of(&[
        ("Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("templates/_helpers.tpl", helper),
        ("templates/pdb.yaml", &template),
    ]);
    let run = project.run("lint --format json --select api-version-removed");
    assert_ne!(run.code, 2, "{run:?}");
    run.list("findings").iter().map(|it| it["help"].as_str().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs helm"]
fn a_finding_says_when_helm_may_have_chosen_the_removed_group() {
    let testing_for = |api: &str| {
        format!(
            r#"{{{{ .Capabilities.APIVersions.Has "{api}" | ternary "policy/v1beta1" "policy/v1" }}}}"#
        )
    };
    for chosen in [testing_for("policy/v1beta1"), r#"{{ include "version" . }}"#.to_owned()] {
        let help = help_for(&chosen);
        assert!(help[0].contains("offline, Helm lists policy/v1beta1"), "{help:?}");
        assert!(help[0].ends_with("test for policy/v1beta1/PodDisruptionBudget"), "{help:?}");
    }
    assert_eq!(help_for(&testing_for("policy/v1beta1/PodDisruptionBudget")), [""; 0]);
    assert_eq!(help_for("policy/v1beta1"), ["use policy/v1"]);
    let by_version = "policy/v1beta1 # {{ .Capabilities.KubeVersion }}";
    assert_eq!(help_for(by_version), ["use policy/v1"]);
}
