//! `seaworthy simulate`, as a user runs it.

mod all;
mod corpus;
mod flags;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const SHOP: &str = include_str!("shop.yaml");

struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect(&self.stderr)
    }
}

/// Runs in a folder that holds `shop.yaml` and these files.
fn simulate(arguments: &str, files: &[(&str, &str)]) -> Ran {
    let folder = TempDir::new().expect("a folder");
    for (name, content) in [("shop.yaml", SHOP)].iter().chain(files) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        fs::write(path, content).expect("a file");
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_seaworthy"));
    command
        .current_dir(&folder)
        .env_remove("CLICOLOR_FORCE")
        .arg("simulate")
        .args(arguments.split(' '));
    let output = command.output().expect("it runs");
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|it| String::from_utf8(it).expect("UTF-8"));
    Ran { code: output.status.code(), stdout, stderr }
}

#[test]
fn the_manual_shows_what_a_stuck_drain_prints() {
    let ran = simulate("drain node-a1 -f shop.yaml --zones 3", &[]);
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(1), ""));
    assert!(ran.stdout.starts_with("drain node-a1: blocked-429\n"));
    assert!(include_str!("../../../docs/simulate.md").contains(&ran.stdout), "{}", ran.stdout);
}

#[test]
fn json_has_the_promised_fields() {
    let report = simulate("drain node-a1 -f shop.yaml --zones 3 --format json", &[]).json();
    let keys: Vec<_> = report.as_object().unwrap().keys().map(String::as_str).collect();
    let promised = "version event target outcome pending missing tried steps nodes remedy before after assumptions workloads errors notices unchecked";
    assert_eq!(keys.join(" "), promised);
    assert_eq!(report["version"], 1);
    assert_eq!(
        report["tried"],
        json!([{"outcome": "blocked-429", "pending": 1, "missing": 0, "runs": 200}])
    );
    let cordon = json!({"action": "cordon", "message": "node-a1 is cordoned", "stuck": false, "details": []});
    assert_eq!(report["steps"][0], cordon);
    assert_eq!(report["remedy"]["outcome"], "completes");
    let pod = json!({"namespace": "default", "name": "cart-7", "workload": "cart", "status": "pending", "new": true});
    assert_eq!(report["after"]["pending"], json!([pod]));
    assert_eq!(report["after"]["nodes"][0]["status"], "cordoned");
}

#[test]
fn the_exit_code_follows_the_outcome() {
    for (arguments, outcome, code) in [
        ("apply --zones 3", "schedules", 0),
        ("apply --zones 2 --node-cpu 1", "pending", 1),
        ("apply --zones 2 --node-memory 2Gi", "pending", 1),
        ("apply --nodes-per-zone 2 --node-pods 2", "pending", 1),
        ("rollout cart --zones 3", "completes", 0),
        ("rollout cart --zones 3 --unhealthy cart", "stalls", 1),
        ("zone-loss zone-b --zones 2 --nodes-per-zone 3", "pending", 1),
        ("drain node-a1 --nodes-per-zone 7", "depends", 1),
        ("scale-down --zones 3", "completes", 0),
        ("upgrade --nodes-per-zone 6 --surge 1", "completes", 0),
    ] {
        let arguments = format!(
            "{arguments} -f {} --format json",
            if outcome == "depends" { "lone.yaml" } else { "shop.yaml" }
        );
        let lone =
            SHOP.replace("replicas: 6", "replicas: 1").replace("maxUnavailable", "minAvailable");
        let ran = simulate(&arguments, &[("lone.yaml", &lone)]);
        assert_eq!(
            (ran.json()["outcome"].as_str(), ran.code),
            (Some(outcome), Some(code)),
            "{arguments}"
        );
    }
}

#[test]
fn nodes_come_from_a_list_and_settings_from_the_config() {
    let node = |name| json!({"kind": "Node", "apiVersion": "v1", "metadata": {"name": name}, "status": {"allocatable": {"cpu": "8", "memory": "32Gi"}}});
    let nodes = json!({"apiVersion": "v1", "kind": "List", "items": [node("left"), node("right")]})
        .to_string();
    let files = [
        ("nodes.json", nodes.as_str()),
        ("seaworthy.yaml", "simulate: {scaleDown: {minNodes: {default: 2}}}"),
    ];
    let report =
        simulate("scale-down -f shop.yaml --nodes nodes.json --format json", &files).json();
    let expected = json!({
        "name": "left", "utilization": 0.1875, "removable": false, "pod": null,
        "reason": "no.scale.down.node.node.group.min.size.reached",
        "message": "node group default is at its minimum of 2 nodes",
    });
    assert_eq!(report["nodes"][0], expected);
}

#[test]
fn a_mistake_gets_the_choices_and_exit_2() {
    for (arguments, expected) in [
        ("drain node-x --zones 2", "there is no node \"node-x\"; choose from node-a1, node-b1"),
        ("drain --zones 2", "name a node; choose from node-a1, node-b1"),
        ("drain node-a099 --nodes-per-zone 99", "and 69 more (the nearest is node-a99)"),
        ("zone-loss west --zones 2", "choose from zone-a, zone-b"),
        ("rollout card --zones 2", "choose from default/deployment/cart"),
        ("apply --zones 2 --unhealthy card", "choose from default/deployment/cart"),
        ("apply", "there are no nodes to place pods on; choose from --nodes FILE"),
        ("apply --zones 2 --surge 1", "--surge is for an upgrade"),
        ("apply shop.yaml --zones 2", "apply takes no target"),
        ("apply --node-cpu 2", "a node size needs --zones"),
        ("apply --zones 2 --nodes shop.yaml", "cannot be used with"),
        ("apply --zones 2 --html no/such/page.html", "cannot write no/such/page.html"),
    ] {
        let ran = simulate(&format!("{arguments} -f shop.yaml"), &[]);
        assert!(
            ran.code == Some(2) && ran.stderr.contains(expected),
            "{arguments}: {}",
            ran.stderr
        );
    }
}

#[test]
fn a_broken_file_is_never_a_pass_and_the_rest_is_still_simulated() {
    let ran = simulate(
        "apply -f . --zones 3 --format json",
        &[("bad.yaml", "apiVersion: v1\nkind: Pod\nspec: [")],
    );
    assert_eq!((ran.code, ran.json()["outcome"].as_str()), (Some(2), Some("schedules")));
    assert_eq!(ran.json()["errors"][0]["file"], "bad.yaml");
}

#[test]
fn two_environments_are_not_added_together() {
    let ran = simulate("apply -f . --zones 1 --format json", &[("staging/shop.yaml", SHOP)]);
    assert_eq!(ran.json()["after"]["nodes"][0]["pods"].as_array().unwrap().len(), 6);
    assert!(ran.json()["assumptions"].to_string().contains("given more than once"));
}

#[test]
fn names_stay_text_on_a_terminal_and_long_reports_are_cut() {
    let odd =
        SHOP.replace("name: cart", r#"name: "cart\e[2J""#).replace("replicas: 6", "replicas: 60");
    let ran = simulate("apply -f odd.yaml --nodes-per-zone 30", &[("odd.yaml", &odd)]);
    assert!(ran.stdout.contains(r"cart\u{1b}[2J") && !ran.stdout.contains('\x1b'));
    assert!(
        ran.stdout.contains("and 10 more nodes") && ran.stdout.contains("... 36 steps"),
        "{}",
        ran.stdout
    );
}
