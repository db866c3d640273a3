//! Folders and charts in other Git repositories.

use seaworthy_builders::yaml::blocking;

use super::servers::{GitRemote, package, tool};
use super::{Cluster, application, assert_outcome, kustomization, release, source};
use crate::project::{Run, assert_has};

#[test]
#[ignore = "needs git and kustomize"]
fn tags_and_commits_work_offline_and_branches_and_ranges_do_not() {
    let remote = GitRemote::new();
    let first = remote.commit("first");
    remote.git("tag --annotate --message=first v1.0.0");
    remote.commit("second");
    remote.git("tag v1.2.0");
    remote.commit("third");
    remote.git("tag v1.3.0-rc.1");
    remote.git("tag v2.0.0");
    let url = remote.url();
    let cluster = Cluster::of(&[
        kustomization("branch", &url, "branch: main"),
        kustomization("commit", &url, &format!("commit: '{first}'")),
        kustomization("range", &url, "semver: '>=1.0.0 <2.0.0'"),
        kustomization("tag", &url, "tag: v1.0.0"),
    ]);
    assert_outcome(&cluster.lint(""), &[], &["remote"; 4]);
    assert_eq!(remote.listener.visits(), 0);

    let found = ["branch-third", "commit-first", "range-second", "tag-first"];
    assert_outcome(&cluster.lint("--fetch"), &found, &[]);
    remote.commit("fourth");
    let found = ["branch-fourth", "commit-first", "range-second", "tag-first"];
    assert_outcome(&cluster.lint("--fetch"), &found, &[]);
    drop(remote);
    assert_outcome(&cluster.lint(""), &["commit-first", "tag-first"], &["remote"; 2]);
}

#[test]
#[ignore = "needs git"]
fn a_target_revision_can_be_a_branch_a_tag_a_short_hash_or_a_range() {
    let remote = GitRemote::new();
    let hash = remote.commit("by-hash");
    for (name, command) in [
        ("by-branch", "branch stable"),
        ("by-tag", "tag autumn"),
        ("by-wildcard", "tag v1.4.2"),
        ("by-exclusion", "tag 2.1"),
        ("excluded", "tag 2.2.0"),
        ("by-prerelease", "tag 3.1.0-rc.1"),
    ] {
        remote.commit(name);
        remote.git(command);
    }
    remote.commit("by-head");
    let revisions = [
        "HEAD",
        "stable",
        "autumn",
        &hash[..10],
        "1.*",
        "0.x || ^2, != 2.2.0",
        ">=3.0.0-0",
        "absent",
    ];
    let applications = revisions.iter().enumerate().map(|(number, revision)| {
        let source =
            format!("repoURL: '{}', path: deploy, targetRevision: '{revision}'", remote.url());
        application(&format!("app{number}"), &source)
    });
    let cluster = Cluster::of(&applications.collect::<Vec<_>>());

    let run = cluster.lint("--fetch");
    let found = [
        "by-branch",
        "by-exclusion",
        "by-hash",
        "by-head",
        "by-prerelease",
        "by-tag",
        "by-wildcard",
    ];
    assert_outcome(&run, &found, &["remote"]);
    assert_has(&run.remarks("unchecked"), "at absent: it has no such branch or tag");
    let visits = remote.listener.visits();
    assert_outcome(&cluster.lint(""), &["by-hash", "by-tag"], &["remote"; 6]);
    assert_eq!(remote.listener.visits(), visits);
}

#[test]
#[ignore = "needs git and helm"]
fn a_chart_in_git_is_rendered_and_a_hooks_variables_do_not_turn_git_on_the_users_repository() {
    let remote = GitRemote::new();
    package(&remote.folder, "1.0.0");
    tool(&remote.folder, "mv web platform/web");
    remote.commit("unused");
    let cluster = Cluster::of(&[
        source(
            "GitRepository",
            "platform",
            &format!("url: '{}', ref: {{branch: main}}", remote.url()),
        ),
        release(
            "shop",
            "chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: platform}}}",
        ),
    ]);
    tool(&cluster.project, "git init");
    tool(&cluster.project, "git remote add origin https://example.com/team/cluster.git");
    tool(&cluster.project, "git add cluster");

    let mut command = cluster.command("--fetch");
    command.env("GIT_DIR", cluster.project.path(".git"));
    command.env("GIT_INDEX_FILE", cluster.project.path(".git/index"));
    assert_outcome(&Run::of(&mut command), &["shop-1.0.0"], &[]);
    assert_eq!(tool(&cluster.project, "git status --short"), "A  cluster/apps.yaml\n");
}

#[test]
#[ignore = "needs git"]
fn a_checkout_runs_no_filter_and_keeps_no_link_that_leaves_it() {
    let remote = GitRemote::new();
    let cluster =
        Cluster::of(&[application("app", &format!("repoURL: '{}', path: deploy", remote.url()))]);
    let marker = cluster.user.path("filter-ran");
    cluster.user.write(
        ".home/.gitconfig",
        format!("[filter \"mark\"]\nsmudge = tee {}\n", marker.display()),
    );
    cluster.user.write("private.yaml", blocking("private"));
    remote.folder.write("platform/.gitattributes", "*.yaml filter=mark\n");
    remote.folder.write("platform/deploy/pdb.yaml", "");
    let link = |target: &std::path::Path, name: &str| {
        std::os::unix::fs::symlink(target, remote.folder.path("platform/deploy").join(name))
            .unwrap();
    };
    link(&cluster.user.path("private.yaml"), "outward.yaml");
    link("pdb.yaml".as_ref(), "inward.txt");
    remote.commit("public");

    assert_outcome(&cluster.lint("--fetch"), &["public"], &[]);
    assert!(!marker.exists());
    let deploy = cluster.stored()[0].join("files/deploy");
    assert!(deploy.join("inward.txt").is_symlink() && !deploy.join("outward.yaml").is_symlink());
}

#[test]
#[ignore = "needs git"]
fn a_repository_on_this_machine_is_read_only_with_fetch() {
    let remote = GitRemote::new();
    remote.commit("local");
    remote.git("tag v1.0.0");
    let url = format!("file://{}", remote.folder.path("platform").display());
    let source = format!("repoURL: '{url}', path: deploy, targetRevision: v1.0.0");
    let cluster = Cluster::of(&[application("app", &source)]);
    assert_outcome(&cluster.lint("--fetch"), &["local"], &[]);
    assert_outcome(&cluster.lint(""), &[], &["remote"]);
}
