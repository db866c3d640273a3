//! What the linter itself would read.

use seaworthy::{Files, Linter, Options};
use seaworthy_builders::yaml::{blocking, deployment};

use super::{CANARY, Stranger};
use crate::project::{Run, assert_has, command_in};

#[test]
fn no_link_leads_out() {
    for (link, target, line) in [
        ("pdb.yaml", "outside/pdb.yaml", "lint"),
        ("pdb.yaml", "outside/pdb.yaml", "lint pdb.yaml"),
        ("deploy", "outside/chart/templates", "lint"),
        ("deploy", "outside/chart/templates", "lint deploy/pdb.yaml"),
        ("deploy", "outside", "lint missing/../deploy/pdb.yaml deploy/pdb.yaml"),
        ("seaworthy.yaml", "outside/name.txt", "lint"),
        ("settings.yaml", "outside/name.txt", "lint --config settings.yaml"),
        ("accepted", "outside/name.txt", "lint --baseline accepted"),
        ("measured", "outside/name.txt", "lint --profiles measured"),
    ] {
        for has_git in [true, false] {
            let stranger = Stranger::with(&[]).link(link, target);
            std::fs::remove_file(stranger.0.path("outside/chart/Chart.yaml")).unwrap();
            std::fs::remove_file(stranger.0.path("outside/kustomization.yaml")).unwrap();
            if !has_git {
                std::fs::remove_dir_all(stranger.0.path("repo/.git")).unwrap();
            }
            let screen = stranger.leaks_only_if_trusted(line);
            assert_has(&screen, "--untrusted reads nothing outside");
            assert_has(&screen, link);
        }
    }
}

#[test]
fn nothing_in_the_git_folder_is_read() {
    let stranger = Stranger::with(&[(".git/config", CANARY)]);
    stranger.link("seaworthy.yaml", "repo/.git/config").leaks_only_if_trusted("lint");
}

#[test]
fn a_config_names_nothing_outside_and_cannot_excuse_the_refusal() {
    let config = "unchecked: warn\nenvironments: {prod: {paths: [.], nodes: ../nodes.yaml}}";
    let stranger = Stranger::with(&[("seaworthy.yaml", config), ("a.yaml", &deployment("a", 2))]);
    let node = format!("apiVersion: v1\nkind: Node\nmetadata: {{name: {CANARY}}}\n");
    stranger.0.write("nodes.yaml", node + "status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}}");
    assert_has(&stranger.is_refused("lint"), "../nodes.yaml was refused");
    stranger.leaks_only_if_trusted("simulate drain nowhere -f .");
}

#[test]
fn a_config_above_the_repository_is_not_read() {
    let stranger = Stranger::with(&[("pdb.yaml", &blocking("a"))]);
    stranger.0.write("seaworthy.yaml", CANARY);
    assert_eq!(stranger.run("lint --untrusted").code, 1);
}

#[test]
fn links_inside_and_files_that_the_user_names_are_read() {
    let stranger = Stranger::with(&[("shared/pdb.txt", &blocking("a"))])
        .link("deploy/pdb.yaml", "repo/shared/pdb.txt")
        .link("python", "outside/name.txt");
    assert_eq!(stranger.run("lint --untrusted").code, 1);
    assert_eq!(stranger.run("lint --untrusted deploy").code, 1);
    stranger.0.write("ours.yaml", "rules: {disruption: off}");
    assert_eq!(stranger.run("lint --untrusted --config ../ours.yaml").code, 0);
    stranger.0.write("nodes.yaml", "apiVersion: v1\nkind: Node\nmetadata: {name: a}\n");
    assert_eq!(stranger.run("lint --untrusted --nodes ../nodes.yaml").code, 1);
}

#[test]
fn the_current_folder_is_not_taken_for_the_repository() {
    let stranger = Stranger::with(&[]).link("pdb.yaml", "outside/pdb.yaml");
    std::fs::remove_dir_all(stranger.0.path("repo/.git")).unwrap();
    let run = Run::of(&mut command_in(&stranger.0.path(""), "lint --untrusted repo"));
    assert!(run.code == 2 && !run.screen().contains(CANARY), "{run:?}");
}

#[test]
fn a_gitignore_hides_nothing() {
    let stranger = Stranger::with(&[(".gitignore", "*.yaml"), ("pdb.yaml", &blocking("a"))]);
    assert_eq!((stranger.run("lint").code, stranger.run("lint --untrusted").code), (0, 1));
}

#[test]
fn the_library_has_the_same_option() {
    let stranger = Stranger::with(&[]).link("pdb.yaml", "outside/pdb.yaml");
    for untrusted in [false, true] {
        let mut options = Options::new(["."]);
        options.untrusted = untrusted;
        let report = Linter::new(Files::on_disk(stranger.0.path("repo")), options).check().unwrap();
        assert_eq!(report.errors().len(), usize::from(untrusted));
        assert_eq!(report.findings().len(), usize::from(!untrusted));
    }
}

#[test]
#[ignore = "needs git"]
fn git_is_asked_for_remotes_only_in_the_repositorys_own_config() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\n\
                       spec: {source: {repoURL: 'https://example.com/shop', path: app}}";
    let stranger = Stranger::with(&[("a.yaml", application), ("app/a.yaml", &deployment("a", 2))]);
    let is_taken_for_remote = || stranger.run("lint --untrusted --format json").count("unchecked");
    stranger.0.write("repo/.git/config", "[remote \"origin\"]\nurl = https://example.com/other\n");
    assert_eq!(is_taken_for_remote(), 1);
    let (git, moved) = (stranger.0.path("repo/.git"), stranger.0.path("outside/git"));
    std::fs::rename(&git, &moved).unwrap();
    std::os::unix::fs::symlink(moved, git).unwrap();
    assert_eq!(is_taken_for_remote(), 0);
}
