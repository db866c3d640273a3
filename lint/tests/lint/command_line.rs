//! Exit codes, the choice of rules and severities, the config, and the small commands.

use seaworthy_builders::yaml::{blocking, deployment};

use crate::project::{Project, Run, assert_has};

/// Has a warning (no requests) and notes, and no error.
fn warned() -> Project {
    Project::of(&[("app/cart.yaml", &deployment("cart", 3))])
}

#[test]
fn the_exit_code_follows_fail_on_unless_input_is_broken() {
    let project = warned();
    for (arguments, code) in [
        ("", 1),
        ("--fail-on error", 0),
        ("--fail-on never", 0),
        ("--ignore requests-missing", 0),
        ("--ignore resources --fail-on note", 1),
        ("--fail-on never . absent.yaml", 2),
    ] {
        assert_eq!(project.run(&format!("lint {arguments}")).code, code, "{arguments}");
    }
}

#[test]
fn notes_are_counted_until_they_are_asked_for() {
    let project = warned();
    let lint = |arguments| project.run(&format!("lint --format json {arguments}"));
    let (usual, all) = (lint(""), lint("--min-severity note"));
    assert!(!usual.fires("pdb-missing") && all.fires("pdb-missing"));
    assert_eq!(usual.places().len() + usual.count("hidden") as usize, all.places().len());

    let selected = lint("--select disruption");
    assert!(selected.fires("pdb-missing") && !selected.fires("requests-missing"));
    assert!(lint("--select pdb-missing --ignore disruption").fires("pdb-missing"));
}

#[test]
fn a_misspelt_rule_is_refused_with_the_nearest() {
    for line in ["lint --select pdb-mising", "explain pdb-mising"] {
        let run = warned().run(line);
        assert_eq!(run.code, 2);
        assert_has(&run.stderr, "did you mean pdb-missing?");
    }
}

#[test]
fn the_config_is_found_from_the_linted_path_upward() {
    let project = Project::of(&[
        ("team/seaworthy.yaml", "version: 1\nrules: {pdb-blocks-eviction: note}\n"),
        ("team/app/pdb.yaml", &blocking("cart")),
        ("strict.yaml", "version: 1\n"),
    ]);
    let severity = |arguments| project.budgets(arguments).list("findings")[0]["severity"].clone();
    assert_eq!(severity("team/app/pdb.yaml"), "note");
    assert_eq!(severity("team/app --config strict.yaml"), "error");
}

#[test]
fn a_fault_in_the_config_names_its_line() {
    let run =
        Project::of(&[("seaworthy.yaml", "version: 1\nrender:\n  alowRemote: true\n")]).run("lint");
    assert_eq!(run.code, 2);
    assert_has(&run.stderr, "seaworthy.yaml:3:3");
    assert_has(&run.stderr, "allowRemote");
}

#[test]
fn paths_are_excluded_whole_or_for_some_rules() {
    let config =
        "exclude:\n- paths: [vendor/]\n- {paths: ['**/legacy/*.yaml'], rules: [disruption]}\n";
    let project = Project::of(&[
        ("seaworthy.yaml", config),
        ("vendor/broken.yaml", "apiVersion: [\n"),
        ("apps/legacy/pdb.yaml", &[blocking("old"), deployment("old", 2)].join("---\n")),
        ("apps/pdb.yaml", &blocking("cart")),
    ]);
    let run = project.budgets("");
    assert_eq!((run.code, run.places()), (1, vec!["apps/pdb.yaml:6:19".to_owned()]));
    assert!(project.run("lint --format json apps/legacy").fires("requests-missing"));
    assert_has(&project.budgets("vendor/broken.yaml").remarks("notices"), "excluded by the config");
}

#[test]
fn colour_is_for_terminals_only() {
    let project = warned();
    assert!(!project.run("lint").stdout.contains('\x1b'));
    let forced = || {
        let mut command = project.command("lint");
        command.env("CLICOLOR_FORCE", "1");
        command
    };
    assert!(Run::of(&mut forced()).stdout.contains('\x1b'));
    assert!(!Run::of(forced().env("NO_COLOR", "1")).stdout.contains('\x1b'));
}

#[test]
fn output_goes_to_a_file_when_asked() {
    let project = warned();
    let run = project.run("lint app --output report.txt");
    assert_eq!((run.code, run.stdout.as_str()), (1, ""));
    assert_eq!(project.read("report.txt"), project.run("lint app").stdout);
}

#[test]
fn rules_lists_every_rule_and_completions_know_the_flags() {
    let project = Project::of(&[]);
    let listed = project.run("rules").stdout;
    for rule in seaworthy_policies::Rule::all() {
        assert_has(&listed, rule.id());
    }
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&project.run(&format!("completions {shell}")).stdout, "min-severity");
    }
}
