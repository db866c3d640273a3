use std::fs;
use std::path::PathBuf;

use seaworthy_tests::programs::{linter, tool};
use seaworthy_tests::{browser, workspace_dir};

fn scenario() -> PathBuf {
    workspace_dir().join("policies/tests/simulate/scenarios/spread-zone-loss.yaml")
}

#[test]
#[ignore = "needs Chromium"]
fn a_browser_shows_the_page_with_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let [manifest, page] = ["app.yaml", "page.html"].map(|name| folder.path().join(name));
    let marked_up = fs::read_to_string(scenario()).unwrap().replace("zone-c", "<b>zone-c</b>");
    fs::write(&manifest, marked_up).unwrap();
    let mut command = linter();
    command.args(["simulate", "zone-loss", "zone-a", "-f"]).arg(&manifest).arg("--html").arg(&page);
    assert_eq!(command.output().unwrap().status.code(), Some(1));

    let dom = browser::dom(&page).unwrap();
    let (before, after) =
        dom.split_once("id=\"before\"").unwrap().1.split_once("id=\"after\"").unwrap();
    assert_eq!(before.matches(": ready\"").count(), 6);
    assert_eq!(after.matches(": ready\"").count(), 4);
    assert_eq!(after.matches(": Pending\"").count(), 2);
    assert_eq!(after.matches("class=\"node down\"").count(), 2);
    assert!(dom.contains("didn't match pod topology spread constraints"));
    assert!(dom.contains("set nodeTaintsPolicy: Honor"));
    assert!(dom.contains("<h3>&lt;b&gt;zone-c&lt;/b&gt;</h3>"));
    assert!(!dom.contains("<script") && !dom.contains(" src=") && !dom.contains(" href="));
}

#[test]
#[ignore = "needs Chromium"]
fn each_harmed_cell_of_the_table_links_to_its_story() {
    let folder = tempfile::tempdir().unwrap();
    let [manifest, page] = ["app.yaml", "page.html"].map(|name| folder.path().join(name));
    let marked_up = fs::read_to_string(scenario()).unwrap().replace("zone-c", "<b>zone-c</b>");
    fs::write(&manifest, marked_up).unwrap();
    let mut command = linter();
    command.args(["simulate", "all", "-f"]).arg(&manifest).arg("--html").arg(&page);
    assert_eq!(command.output().unwrap().status.code(), Some(1));

    let dom = browser::dom(&page).unwrap();
    let links: Vec<_> =
        dom.split(" href=\"").skip(1).map(|it| it.split('"').next().unwrap()).collect();
    assert_eq!(links.iter().filter(|link| link.starts_with("#story-")).count(), 3);
    for link in links {
        assert!(dom.contains(&format!(" id=\"{}\"", link.strip_prefix('#').unwrap())), "{link}");
    }
    assert!(dom.contains("4/6 pending") && dom.contains("set nodeTaintsPolicy: Honor"));
    assert!(dom.contains("&lt;b&gt;zone-c") && !dom.contains("<b>") && !dom.contains("<script"));
}

#[test]
#[ignore = "needs script, from util-linux"]
fn a_terminal_gets_a_progress_bar_and_a_pipe_does_not() {
    let piped = linter().args(["simulate", "upgrade", "-f"]).arg(scenario()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&piped.stderr), "");

    let mut script = tool("script");
    script.env("PROGRAM", linter().get_program()).env("FILE", scenario()).env("TERM", "xterm");
    script.env("SHELL", "/bin/sh").env_remove("NO_COLOR");
    script.args(["--quiet", "--command", r#""$PROGRAM" simulate all -f "$FILE""#, "/dev/null"]);
    let seen = String::from_utf8_lossy(&script.output().unwrap().stdout).into_owned();
    assert!(seen.contains("Simulating ["), "{seen}");
}
