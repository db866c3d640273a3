//! Each file, chart and overlay is judged under its nearest config, whatever else is linted.

use seaworthy_builders::yaml::{blocking, budget, deployment};

use crate::project::{Project, Run, assert_has};

const OFF: &str = "rules: {pdb-blocks-eviction: off}";
const EVERY_WAY: [&str; 4] = ["prod", "prod dev", "dev prod", "."];
const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";

/// The rule, severity and file of each finding.
fn found(run: &Run) -> Vec<String> {
    let line = |it: &serde_json::Value| format!("{} {} {}", it["rule"], it["severity"], it["file"]);
    run.list("findings").iter().map(|it| line(it).replace('"', "")).collect()
}

#[test]
fn the_settings_of_one_folder_never_reach_another() {
    let old_api = |name| budget(name, "maxUnavailable: 1").replace("policy/v1", "policy/v1beta1");
    let custom = |name| {
        deployment(name, 3).replace("apps/v1", "example.com/v1").replace("Deployment", "Fleet")
    };
    let fleets = "workloads: [{group: example.com, kind: Fleet}]";
    let blocks = "pdb-blocks-eviction";
    for (rule, manifest, [dev, prod], severity) in [
        (blocks, &blocking as &dyn Fn(&'static str) -> String, [OFF, "{}"], "error"),
        (blocks, &blocking, ["exclude: [{paths: ['*.yaml']}]", "{}"], "error"),
        (blocks, &blocking, ["exclude: [{namespaces: [default]}]", "{}"], "error"),
        (blocks, &blocking, [OFF, "rules: {disruption: warning}"], "warning"),
        ("api-version-removed", &old_api, ["kubeVersion: '1.20'", "kubeVersion: '1.30'"], "error"),
        ("requests-missing", &custom, ["{}", fleets], "warning"),
    ] {
        let project = Project::of(&[
            ("dev/seaworthy.yaml", dev),
            ("dev/app.yaml", &manifest("a")),
            ("prod/seaworthy.yaml", prod),
            ("prod/app.yaml", &manifest("b")),
        ]);
        for paths in EVERY_WAY.iter().chain(&["--with . dev/app.yaml prod/app.yaml"]) {
            let flags = format!("--format json --min-severity warning --select {rule}");
            let run = project.run(&format!("lint {flags} {paths}"));
            assert_eq!(found(&run), [format!("{rule} {severity} prod/app.yaml")], "{dev} {paths}");
        }
    }
}

#[test]
fn a_given_config_governs_everything() {
    let project = Project::of(&[
        ("dev/seaworthy.yaml", OFF),
        ("dev/app.yaml", &blocking("a")),
        ("strict.yaml", "version: 1"),
    ]);
    assert_eq!(project.budgets("--config strict.yaml").places(), ["dev/app.yaml:6:19"]);
}

#[test]
fn files_under_different_configs_still_see_each_other() {
    let project = Project::of(&[
        ("app/seaworthy.yaml", OFF),
        ("app/cart.yaml", &deployment("cart", 2)),
        ("pdb.yaml", &budget("cart", "minAvailable: 2")),
    ]);
    assert_eq!(project.budgets("").places(), ["pdb.yaml:6:17"]);
}

#[test]
fn a_broken_config_stops_only_what_it_governs() {
    let project = Project::of(&[
        ("dev/seaworthy.yaml", "rulez: {}"),
        ("dev/app.yaml", &blocking("a")),
        ("prod/app.yaml", &blocking("b")),
    ]);
    for paths in EVERY_WAY {
        let run = project.budgets(paths);
        assert_eq!(run.places(), ["prod/app.yaml:6:19"], "{paths}");
        let errors = run.remarks("errors");
        assert_eq!(errors.starts_with("dev/seaworthy.yaml:1:"), paths != "prod", "{errors}");
        assert_eq!(errors.lines().count(), usize::from(paths != "prod"), "{errors}");
    }
    assert_eq!(project.budgets("--with . prod/app.yaml").code, 1);
}

#[test]
fn a_file_that_only_has_the_name_of_a_config_is_none() {
    let project = Project::of(&[
        ("seaworthy.yaml", "rules: {disruption: warning}"),
        ("install/seaworthy.yaml", &blocking("webhook")),
        (".github/workflows/seaworthy.yaml", "on: push\njobs: {}\n"),
        ("values/seaworthy.yaml", "image: {tag: v1}\nreplicas: 2\n"),
    ]);
    for paths in [".", "install"] {
        let run = project.budgets(paths);
        assert_eq!(found(&run), ["pdb-blocks-eviction warning install/seaworthy.yaml"]);
        assert_eq!(run.remarks("errors"), "");
    }
}

#[test]
fn an_excluded_folder_stays_out_of_a_walk_though_it_has_a_config() {
    let project = Project::of(&[
        ("vendor/db/seaworthy.yaml", "version: 1"),
        ("vendor/db/app.yaml", &blocking("db")),
    ]);
    for (pattern, in_walk) in [("vendor/**", 0), ("vendor/db/*", 0), ("app.yaml", 1)] {
        project.write("seaworthy.yaml", format!("exclude: [{{paths: ['{pattern}']}}]"));
        assert_eq!(project.budgets("").places().len(), in_walk, "{pattern}");
        assert_eq!(project.budgets("vendor/db").places(), ["vendor/db/app.yaml:6:19"]);
    }
}

#[test]
#[cfg(unix)]
fn a_link_to_a_place_with_no_config_keeps_the_config_of_the_link() {
    let outside = Project::of(&[("shared/pdb.yaml", &blocking("a"))]);
    let project = Project::of(&[("seaworthy.yaml", "rules: {disruption: warning}")]);
    std::os::unix::fs::symlink(outside.path("shared"), project.path("linked")).unwrap();
    for paths in [".", "linked/pdb.yaml"] {
        assert_eq!(found(&project.budgets(paths)), ["pdb-blocks-eviction warning linked/pdb.yaml"]);
    }
}

#[test]
fn a_fix_follows_the_config_of_its_file() {
    let project = Project::of(&[
        ("dev/seaworthy.yaml", OFF),
        ("dev/app.yaml", &blocking("a")),
        ("prod/app.yaml", &blocking("b")),
    ]);
    assert_eq!(project.budgets("--fix --unsafe-fixes dev prod").count("fixed"), 1);
    assert_eq!(project.read("dev/app.yaml"), blocking("a"));
    assert_has(&project.read("prod/app.yaml"), "maxUnavailable: 1");
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_takes_its_own_config_and_not_that_of_its_base() {
    let project = Project::of(&[
        ("base/kustomization.yaml", "resources: [pdb.yaml]"),
        ("base/pdb.yaml", &blocking("cart")),
        ("base/seaworthy.yaml", OFF),
        ("dev/kustomization.yaml", "resources: [../base]"),
        ("dev/seaworthy.yaml", OFF),
        ("prod/kustomization.yaml", "resources: [../base]"),
    ]);
    for paths in EVERY_WAY.iter().chain(&["--with . base/pdb.yaml"]) {
        let findings = project.budgets(paths).list("findings");
        assert_eq!(findings.len(), 1, "{paths}");
        assert_eq!(findings[0]["environments"], serde_json::json!(["prod"]), "{paths}");
    }
    // The fix would change dev too, which has no such finding.
    assert_eq!(project.budgets("--fix --unsafe-fixes").count("fixed"), 0);
}

#[test]
#[ignore = "needs helm"]
fn each_chart_is_rendered_under_its_own_config() {
    let by_version = budget("cart", "maxUnavailable: {{ sub .Capabilities.KubeVersion.Minor 30 }}");
    let project = Project::of(&[
        ("dev/Chart.yaml", CHART),
        ("dev/templates/pdb.yaml", &by_version),
        ("prod/Chart.yaml", CHART),
        ("prod/templates/pdb.yaml", &by_version),
        ("prod/seaworthy.yaml", "kubeVersion: '1.30'"),
    ]);
    for dev in ["kubeVersion: '1.31'", "{kubeVersion: '1.30', render: {helm: false}}"] {
        project.write("dev/seaworthy.yaml", dev);
        for paths in EVERY_WAY {
            assert_eq!(project.budgets(paths).places(), ["prod/templates/pdb.yaml"], "{paths}");
        }
    }
}

#[test]
#[ignore = "needs helm"]
fn a_config_beside_a_values_file_renders_a_chart_that_is_elsewhere() {
    let charts = "render: {charts: {../chart: {environments: {live: {values: [values.yaml]}}}}}";
    let project = Project::of(&[
        ("chart/Chart.yaml", CHART),
        ("chart/values.yaml", "most: 1"),
        ("chart/templates/pdb.yaml", &budget("cart", "maxUnavailable: {{ .Values.most }}")),
        ("prod/seaworthy.yaml", charts),
        ("prod/values.yaml", "most: 0"),
        ("dev/seaworthy.yaml", &format!("{charts}\n{OFF}")),
        ("dev/values.yaml", "most: 0"),
    ]);
    for paths in EVERY_WAY {
        assert_eq!(project.budgets(paths).places(), ["chart/templates/pdb.yaml"], "{paths}");
    }
    assert_eq!(project.budgets("dev").code, 0);
}

#[test]
#[ignore = "needs helm"]
fn what_is_unchecked_fails_a_run_as_its_own_config_says() {
    let template = "{{ required \"set a name\" .Values.name }}";
    let project = Project::of(&[
        ("dev/Chart.yaml", CHART),
        ("dev/templates/a.yaml", template),
        ("dev/seaworthy.yaml", "unchecked: warn"),
        ("prod/Chart.yaml", CHART),
        ("prod/templates/a.yaml", template),
    ]);
    let run = project.budgets("dev prod");
    assert_eq!((run.list("unchecked").len(), run.list("errors").len()), (2, 1));
    assert!(run.remarks("errors").starts_with("prod"));
}

#[test]
fn a_profile_for_a_container_that_is_not_there_gets_a_notice() {
    let profiles = "version: 1\nworkloads:\n- {namespace: default, kind: deployment, name: cart, \
                    container: server, startup: {memory: 1Gi}}\n";
    let project = Project::of(&[("cart.yaml", &deployment("cart", 3)), ("profiles.txt", profiles)]);
    let notices = project.budgets("--profiles profiles.txt").remarks("notices");
    assert_has(&notices, "profiles.txt: Deployment default/cart has no container server");
}
