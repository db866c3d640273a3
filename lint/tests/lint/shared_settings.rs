//! What lets a laptop, a hook and CI agree: `failOn` and `baseline` in the config, and `--stdin-filename`.

use std::fs::File;

use seaworthy_builders::yaml::{blocking, budget, deployment};

use crate::project::{Project, Run, assert_has};

#[test]
fn each_finding_fails_by_its_own_config_unless_the_flag_is_given() {
    let warned = deployment("web", 2);
    let project = Project::of(&[
        ("lax/seaworthy.yaml", "failOn: error"),
        ("lax/web.yaml", &warned),
        ("strict/cart.yaml", &deployment("cart", 2)),
    ]);
    for (line, code) in
        [("lax", 0), ("lax/web.yaml", 0), ("lax --fail-on warning", 1), ("lax strict", 1), (".", 1)]
    {
        assert_eq!(project.run(&format!("lint {line}")).code, code, "{line}");
    }
    project.write("lax/seaworthy.yaml", "failOn: note");
    assert!(project.run("lint lax --format json").fires("pdb-missing"));
    project.write("lax/seaworthy.yaml", "failOn: often");
    assert_has(&project.run("lint lax").stderr, "lax/seaworthy.yaml:1:");
}

#[test]
fn a_configs_baseline_holds_for_its_own_files_from_any_folder() {
    let project = Project::of(&[("team/pdb.yaml", &blocking("web"))]);
    project.write("team/seaworthy.yaml", "baseline: accepted.json");
    let missing = project.run("lint");
    assert_eq!(missing.code, 2);
    assert_has(&missing.stderr, "team/accepted.json: cannot read");
    assert_eq!(project.run("lint team --write-baseline team/accepted.json").code, 0);
    assert_eq!(project.run("lint").code, 0);
    assert_eq!(Run::of(project.command("lint").current_dir(project.path("team"))).code, 0);
    project.write("other/pdb.yaml", blocking("web"));
    assert_eq!(project.budgets("").places(), ["other/pdb.yaml:6:19"]);
}

#[test]
fn standard_input_stands_for_the_named_file() {
    let project = Project::of(&[
        ("app/pdb.yaml", &budget("web", "minAvailable: 1")),
        ("app/web.yaml", &deployment("web", 2)),
        ("app/seaworthy.yaml", "rules: {resources: off}"),
        ("typed", &deployment("web", 1)),
    ]);
    for paths in ["", "-"] {
        let line = format!("lint {paths} --stdin-filename app/web.yaml --with app --format json");
        let run = Run::of(project.command(&line).stdin(File::open(project.path("typed")).unwrap()));
        assert!(run.fires("pdb-blocks-eviction") && !run.fires("requests-missing"), "{run:?}");
        assert_eq!(run.list("findings")[0]["related"][0]["file"], "app/web.yaml");
    }
}
