//! The action's scripts, run as a runner runs them, and the workflows.

use std::fs;
use std::path::Path;
use std::process::Command;

use seaworthy_tests::programs::tool;
use seaworthy_tests::workspace_dir;
use tempfile::TempDir;

use crate::{BUDGET, expect_exit, path_with_linter, scaled_down, write};

fn step(script: &str, folder: &Path) -> Command {
    let mut command = tool("bash");
    command.arg(workspace_dir().join(".github/action").join(script)).current_dir(folder);
    command.env("GITHUB_ACTION_PATH", workspace_dir()).env("RUNNER_TEMP", folder);
    command.env("GITHUB_OUTPUT", folder.join("output")).env("GITHUB_PATH", folder.join("path"));
    command
}

#[test]
#[ignore = "needs actionlint and shellcheck"]
fn the_workflows_and_scripts_pass_their_linters() {
    // The CI workflow uses the action, so actionlint checks its metadata and inputs too.
    let workflows = [".github/workflows/ci.yml", ".github/workflows/release.yml"];
    expect_exit(0, tool("actionlint").args(workflows).current_dir(workspace_dir()));
    let scripts = [
        ".github/action/find.sh",
        ".github/action/lint.sh",
        "fuzz/run",
        "tests/tests/distribution/check-installs.sh",
    ];
    expect_exit(0, tool("shellcheck").args(scripts).current_dir(workspace_dir()));
}

#[test]
#[ignore = "needs bash"]
fn the_action_annotates_writes_sarif_and_fails() {
    let folder = TempDir::new().unwrap();
    write(folder.path(), "my $(app)/deployment.yaml", &scaled_down());
    write(folder.path(), "budget.yaml", BUDGET);
    let lint = |fail_on: &str, sarif_file: &str, code| {
        let mut step = step("lint.sh", folder.path());
        step.env("PATH", path_with_linter()).env("INPUT_PATHS", "my $(app)\nbudget.yaml\n");
        step.env("INPUT_FAIL_ON", fail_on).env("INPUT_SARIF_FILE", sarif_file);
        expect_exit(code, step.env("INPUT_ARGS", "--select\ndisruption"))
    };
    assert!(lint("warning", "", 1).contains("::error file=budget.yaml,line=6"));
    lint("never", "out.sarif", 0);
    assert!(fs::read_to_string(folder.path().join("out.sarif")).unwrap().contains("budget.yaml"));
    lint("never", "no-such-folder/out.sarif", 2);
}

#[test]
#[ignore = "needs bash and git"]
fn the_action_compares_a_shallow_checkout_with_its_base_and_writes_the_summary() {
    let folder = TempDir::new().unwrap();
    let (origin, checkout) = (folder.path().join("origin"), folder.path().join("checkout"));
    let git = |arguments: &[&str]| {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        expect_exit(0, tool("git").args(identity).args(arguments).current_dir(&origin))
    };
    let commit = |replicas| {
        write(&origin, "web.yaml", &seaworthy_builders::yaml::deployment("web", replicas));
        git(&["add", "."]);
        git(&["commit", "--quiet", "--message=change"]);
        git(&["rev-parse", "HEAD"]).trim().to_owned()
    };
    write(&origin, "old.yaml", &seaworthy_builders::yaml::blocking("old"));
    git(&["init", "--quiet"]);
    let base = commit(3);
    commit(1);
    git(&["clone", "--quiet", "--depth=1", &format!("file://{}", origin.display()), "../checkout"]);

    let summary = folder.path().join("summary");
    let run = |base: &str| {
        fs::write(&summary, "").unwrap();
        let mut step = step("lint.sh", &checkout);
        step.env("PATH", path_with_linter()).env("GITHUB_STEP_SUMMARY", &summary);
        step.envs([("INPUT_PATHS", "."), ("INPUT_FAIL_ON", ""), ("INPUT_SARIF_FILE", "")]);
        step.envs([("INPUT_ARGS", ""), ("INPUT_SINCE", "base"), ("BASE_COMMIT", base)]);
        (expect_exit(1, &mut step), fs::read_to_string(&summary).unwrap())
    };
    let (annotations, page) = run(&base);
    for text in [annotations, page] {
        assert!(text.contains("protection-removed") && !text.contains("pdb-blocks"), "{text}");
    }
    assert!(run("").1.contains("pdb-blocks-eviction"));
}

#[test]
#[ignore = "needs bash"]
fn the_action_distrusts_forks() {
    let folder = TempDir::new().unwrap();
    write(folder.path(), "seaworthy.yaml", "render: {allowRemote: true}");
    write(folder.path(), "budget.yaml", BUDGET);
    for (event, head, input, is_untrusted) in [
        ("pull_request", "stranger/shop", "auto", true),
        ("pull_request_target", "stranger/shop", "auto", true),
        ("pull_request_target", "", "auto", true),
        ("workflow_run", "stranger/shop", "auto", true),
        ("issue_comment", "", "auto", true),
        ("pull_request", "us/shop", "auto", false),
        ("push", "", "auto", false),
        ("push", "", "true", true),
        ("pull_request", "stranger/shop", "false", false),
    ] {
        let mut step = step("lint.sh", folder.path());
        step.env("PATH", path_with_linter()).env("GITHUB_REPOSITORY", "us/shop");
        step.envs([("INPUT_PATHS", "."), ("INPUT_FAIL_ON", "never"), ("INPUT_SARIF_FILE", "")]);
        step.envs([("INPUT_ARGS", ""), ("INPUT_UNTRUSTED", input), ("HEAD_REPOSITORY", head)]);
        let printed = expect_exit(0, step.env("GITHUB_EVENT_NAME", event));
        let (_, summary) = printed.split_once("::stop-commands::").unwrap();
        assert_eq!(
            summary.contains("--untrusted overrides"),
            is_untrusted,
            "{event} {head} {input}"
        );
    }
}

#[test]
#[ignore = "needs bash and git"]
fn the_action_builds_only_when_the_linter_is_missing() {
    let folder = TempDir::new().unwrap();
    expect_exit(0, step("find.sh", folder.path()).env("PATH", path_with_linter()));
    assert!(!folder.path().join("output").exists());
    expect_exit(0, step("find.sh", folder.path()).env("PATH", "/usr/bin:/bin"));
    assert!(fs::read_to_string(folder.path().join("output")).unwrap().starts_with("source="));
}
