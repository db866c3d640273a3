//! Runs every command line that version 1 promised, each in a fresh copy of the stored samples.
#![cfg(test)]

use std::fs::{self, File};
use std::path::Path;

use seaworthy_builders::{With, budget, deployment, node, yaml};
use seaworthy_tests::control_plane::{ControlPlane, wait_until};
use seaworthy_tests::programs::{linter, workspace_dir};
use seaworthy_tests::prometheus::{EPOCH, History, Prometheus, Run};
use tempfile::TempDir;

const SAMPLES: &str = "lint/tests/lint/version-1";
const NEEDS: [&str; 4] = ["nothing", "helm", "cluster", "prometheus"];
/// The stored address of Prometheus. It is replaced by that of the test's own server.
const STORED_URL: &str = "http://127.0.0.1:9090";

struct CommandLine {
    code: i32,
    /// Text that must be in what it prints or writes.
    text: String,
    arguments: String,
}

fn lines_needing(need: &str) -> Vec<CommandLine> {
    let file = fs::read_to_string(workspace_dir().join(SAMPLES).join("command-lines.txt")).unwrap();
    let rows: Vec<_> = file.lines().filter(|row| !row.starts_with('#')).collect();
    assert_eq!(rows.len(), 17);
    let mut lines = Vec::new();
    for row in rows {
        let [needs, code, text, arguments] = row.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("this row does not have four columns: {row}")
        };
        assert!(NEEDS.contains(&needs), "no test runs this row: {row}");
        if needs == need {
            let code = code.parse().unwrap();
            lines.push(CommandLine { code, text: text.into(), arguments: arguments.into() });
        }
    }
    assert!(!lines.is_empty(), "no row needs {need}");
    lines
}

/// The stored samples, and the further files that the command lines name.
///
/// `app/broken.yaml` is left out. With it every run would exit with 2, as an unknown flag does.
fn repository() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["app", "chart"] {
        fs::create_dir(path(name)).unwrap();
    }
    for name in [
        "app/cart.yaml",
        "baseline.json",
        "chart/Chart.yaml",
        "chart/values-prod.yaml",
        "profiles.yaml",
        "seaworthy.yaml",
    ] {
        fs::copy(workspace_dir().join(SAMPLES).join(name), path(name)).unwrap();
    }
    let nodes = [node("node-a1", "zone-a"), node("node-b1", "zone-b")];
    fs::write(path("nodes.yaml"), nodes.map(|node| node.to_string()).join("\n---\n")).unwrap();
    fs::write(path("values.yaml"), "replicas: 4\n").unwrap();
    // This has a safe fix, which gives `--diff` something to show.
    fs::write(path("quoted.yaml"), yaml::budget("quoted", "maxUnavailable: '1'")).unwrap();
    folder
}

impl CommandLine {
    fn check_in(&self, folder: &Path) {
        let arguments: Vec<_> = self.arguments.split(' ').collect();
        let input = match arguments[0] {
            "triage" => "OOMKilled".to_owned(),
            _ => deployment("piped", 2).to_string(),
        };
        fs::write(folder.join("stdin"), input).unwrap();
        let mut command = linter();
        command
            .args(&arguments)
            .current_dir(folder)
            .stdin(File::open(folder.join("stdin")).unwrap());
        // Only the cluster test writes this file, so no line can reach the user's own cluster.
        let output = command.env("KUBECONFIG", folder.join("config")).output().unwrap();

        let mut seen = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(self.code), "{}\n{seen}", self.arguments);
        for pair in arguments.windows(2) {
            if ["--output", "-o", "--html"].contains(&pair[0]) {
                seen += &fs::read_to_string(folder.join(pair[1])).unwrap();
            }
        }
        assert!(
            seen.contains(&self.text),
            "{}\n{:?} is not in:\n{seen}",
            self.arguments,
            self.text
        );
    }
}

#[test]
fn those_that_need_no_tool_work() {
    for line in lines_needing("nothing") {
        line.check_in(repository().path());
    }
}

#[test]
#[ignore = "needs helm"]
fn those_that_find_the_chart_work() {
    for line in lines_needing("helm") {
        line.check_in(repository().path());
    }
}

#[test]
#[ignore = "needs a control plane"]
fn those_that_read_a_cluster_work() {
    let cluster = ControlPlane::start();
    cluster.add_nodes(2, 1, "4", "16Gi");
    cluster.apply(&deployment("cart", 2).requests("100m", "128Mi").to_string());
    cluster.apply(&budget("cart", "maxUnavailable: 0").to_string());
    wait_until("the budget to count both pods", || {
        let budget =
            cluster.api().get("/apis/policy/v1/namespaces/default/poddisruptionbudgets/cart");
        budget["status"]["currentHealthy"] == 2
    });
    let kubeconfig = fs::read_to_string(cluster.kubeconfig()).unwrap();
    for line in lines_needing("cluster") {
        let folder = repository();
        // One line asks for the context `prod`.
        fs::write(folder.path().join("config"), kubeconfig.replace("\"local\"", "\"prod\""))
            .unwrap();
        line.check_in(folder.path());
    }
}

#[test]
#[ignore = "needs prometheus"]
fn those_that_ask_prometheus_work() {
    // `--since` counts back from now, so the container starts an hour ago.
    let began = (jiff::Timestamp::now().as_second() - 3600 - EPOCH) as f64;
    let history = History::of([Run { began, ..Run::new("shop", "cart") }]);
    let server = Prometheus::start(&history, &[]).unwrap();
    for mut line in lines_needing("prometheus") {
        assert!(line.arguments.contains(STORED_URL), "{}", line.arguments);
        line.arguments = line.arguments.replace(STORED_URL, &server.url());
        line.check_in(repository().path());
    }
}
