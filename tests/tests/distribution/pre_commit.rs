//! The real `pre-commit`, on real commits.

use std::process::Command;

use seaworthy_tests::programs::tool;
use tempfile::TempDir;

use crate::{BUDGET, DEPLOYMENT, expect_exit, path_with_linter, scaled_down, write};

/// A repository `app` that takes its hook from a repository `hooks`, by URL.
struct Repositories(TempDir);

impl Repositories {
    fn new() -> Self {
        let this = Self(TempDir::new().expect("a scratch folder"));
        let hooks = include_str!("../../../.pre-commit-hooks.yaml");
        write(this.0.path(), "hooks/.pre-commit-hooks.yaml", hooks);
        for arguments in ["init", "add .", "commit --message=Hooks", "tag v1"] {
            expect_exit(0, &mut this.command("hooks", "git", arguments));
        }
        let url = format!("file://{}/hooks", this.0.path().display());
        let config =
            format!("repos: [{{repo: '{url}', rev: v1, hooks: [{{id: seaworthy-system}}]}}]");
        write(this.0.path(), "app/.pre-commit-config.yaml", &config);
        expect_exit(0, &mut this.command("app", "git", "init"));
        expect_exit(0, &mut this.command("app", "pre-commit", "install"));
        this
    }

    fn command(&self, repository: &str, program: &str, arguments: &str) -> Command {
        let mut command = tool(program);
        command.args(arguments.split(' ')).current_dir(self.0.path().join(repository));
        command.env("PATH", path_with_linter()).env("PRE_COMMIT_HOME", self.0.path().join("cache"));
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    #[track_caller]
    fn commit(&self, files: &[(&str, &str)], code: i32) -> String {
        for (name, text) in files {
            write(&self.0.path().join("app"), name, text);
        }
        expect_exit(0, &mut self.command("app", "git", "add ."));
        expect_exit(code, &mut self.command("app", "git", "commit --message=Change"))
    }
}

#[test]
#[ignore = "needs git and pre-commit"]
fn a_changed_deployment_meets_the_budget_in_the_next_file() {
    let repositories = Repositories::new();
    repositories.commit(&[("deployment.yaml", DEPLOYMENT), ("budget.yaml", BUDGET)], 0);
    repositories.commit(&[("package.json", "{\"name\": \"cart\"}")], 0);
    let printed = repositories.commit(&[("deployment.yaml", &scaled_down())], 1);
    assert!(
        printed.contains("pdb-blocks-eviction") && printed.contains("budget.yaml:6"),
        "{printed}"
    );
}

#[test]
#[ignore = "needs git, pre-commit and helm"]
fn a_changed_template_has_its_chart_linted() {
    let repositories = Repositories::new();
    let helper = |count: u32| format!("{{{{- define \"replicas\" }}}}{count}{{{{ end }}}}");
    let template = DEPLOYMENT.replace("replicas: 3", "replicas: {{ include \"replicas\" . }}");
    let chart = [
        ("cart/Chart.yaml", "{apiVersion: v2, name: cart, version: 1.0.0}"),
        ("cart/templates/budget.yaml", BUDGET),
        ("cart/templates/deployment.yaml", &template),
        ("cart/templates/_helpers.tpl", &helper(3)),
    ];
    repositories.commit(&chart, 0);
    let printed = repositories.commit(&[("cart/templates/_helpers.tpl", &helper(2))], 1);
    assert!(printed.contains("pdb-blocks-eviction"), "{printed}");
}

#[test]
#[ignore = "needs git, pre-commit and kustomize"]
fn a_commit_that_only_deletes_a_file_is_checked() {
    let repositories = Repositories::new();
    let git =
        |arguments, code| expect_exit(code, &mut repositories.command("app", "git", arguments));
    let listing = ("kustomization.yaml", "resources: [deployment.yaml, budget.yaml]");
    let files = [listing, ("deployment.yaml", DEPLOYMENT), ("budget.yaml", BUDGET), ("a.txt", "")];
    repositories.commit(&files, 0);
    git("rm budget.yaml", 0);
    let printed = git("commit --message=Delete", 1);
    assert!(printed.contains("budget.yaml"), "{printed}");

    // Once the fault is in, it stops no commit that has nothing to do with manifests.
    git("commit --no-verify --message=Delete", 0);
    let range = "run --from-ref=HEAD~1 --to-ref=HEAD";
    expect_exit(1, &mut repositories.command("app", "pre-commit", range));
    git("rm a.txt", 0);
    repositories.commit(&[("README.md", "# Cart")], 0);
}
