//! `--ruleset` beats the config's `ruleset`.

use crate::project::{Project, assert_has};

#[test]
#[ignore = "needs helm"]
fn the_flag_beats_the_config_in_both_directions() {
    let crd = "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition\nmetadata: {name: a.example.com}\n";
    let project = Project::of(&[
        ("Chart.yaml", "apiVersion: v2\nname: old\nversion: 1.0.0\n"),
        ("crds/a.yaml", crd),
    ]);
    for (config, flag, code) in
        [("{}", "2", 1), ("ruleset: 1", "latest", 1), ("ruleset: 2", "1", 0)]
    {
        project.write("seaworthy.yaml", config);
        assert_eq!(project.run(&format!("lint --ruleset {flag}")).code, code, "{config} {flag}");
    }
}

#[test]
fn a_rule_set_that_does_not_exist_is_refused() {
    for written in ["0", "99", "newest"] {
        let run = Project::of(&[]).run(&format!("lint --ruleset {written}"));
        assert_eq!(run.code, 2);
        assert_has(&run.stderr, "expected latest, or a number from 1 to ");
    }
}
