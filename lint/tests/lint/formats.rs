//! What each format looks like, and that no name can break out of one.

use seaworthy_builders::yaml::{blocking, budget, deployment};

use crate::project::{Project, Run, assert_has};

fn lint(project: &Project, format: &str) -> Run {
    project.run(&format!("lint --select pdb-blocks-eviction --format {format}"))
}

fn shop() -> Project {
    Project::of(&[
        ("cart/pdb.yaml", &budget("cart", "minAvailable: 80%")),
        ("cart/deployment.yaml", &deployment("cart", 3)),
        ("broken.yaml", "apiVersion: v1\nkind: [\n"),
    ])
}

#[test]
fn each_format_reads_as_stored() {
    let project = shop();
    for format in ["pretty", "concise", "json", "github", "gitlab", "junit"] {
        insta::assert_snapshot!(format, lint(&project, format).screen());
    }
}

#[test]
fn sarif_has_help_fingerprints_related_places_and_failures() {
    let mut log = lint(&shop(), "sarif").json();
    let driver = &mut log["runs"][0]["tool"]["driver"];
    driver["semanticVersion"].take();
    assert_has(driver["rules"][0]["help"].take()["markdown"].as_str().unwrap(), "## What happens");
    insta::assert_snapshot!(format!("{log:#}"));
}

#[test]
fn gitlab_fingerprints_differ_between_copies_of_an_object() {
    let project =
        Project::of(&[("dev/pdb.yaml", &blocking("cart")), ("prod/pdb.yaml", &blocking("cart"))]);
    let issues = lint(&project, "gitlab").json();
    assert!(issues[1]["fingerprint"].is_string());
    assert_ne!(issues[0]["fingerprint"], issues[1]["fingerprint"]);
}

#[test]
fn a_long_line_is_cut_and_keeps_its_column() {
    let start = format!(
        r#"{{"apiVersion":"policy/v1","kind":"PodDisruptionBudget","metadata":{{"name":"a","annotations":{{"x":"{}"}}}},"spec":{{"selector":{{}},"maxUnavailable":"#,
        "é".repeat(5000)
    );
    let shown = lint(&Project::of(&[("a.json", &format!("{start}0}}}}"))]), "pretty").stdout;
    assert_has(&shown, &format!("a.json:1:{}\n", start.chars().count() + 1));
    assert!(shown.len() < 1500, "{shown}");
}

/// Windows allows no such file name.
#[cfg(unix)]
#[test]
fn hostile_names_stay_text() {
    use quick_xml::events::Event;
    use serde_json::Value;

    const NAME: &str = "a\n::error::<b>&]]>\x1b[2J";
    const FILE: &str = "x,\n::y %<z>.yaml";
    let quoted = format!("  name: {}", Value::from(NAME));
    let project = Project::of(&[(FILE, &blocking("cart").replace("  name: cart", &quoted))]);

    for format in ["pretty", "concise", "json", "sarif", "github", "gitlab", "junit"] {
        let run = lint(&project, format);
        assert_eq!(run.code, 1, "{run:?}");
        assert!(!run.stdout.contains('\x1b'), "{format}");
        let commands = run.stdout.lines().filter(|line| line.starts_with("::")).count();
        assert_eq!(commands, usize::from(format == "github"), "{}", run.stdout);
    }
    assert_eq!(lint(&project, "json").list("findings")[0]["object"]["name"], NAME);
    assert_has(
        &lint(&project, "github").stdout,
        "::error file=x%2C%0A%3A%3Ay %25<z>.yaml,line=6,col=19,",
    );
    assert_has(&lint(&project, "sarif").stdout, r#""uri": "x%2C%0A%3A%3Ay%20%25%3Cz%3E.yaml""#);

    let xml = lint(&project, "junit").stdout;
    let mut reader = quick_xml::Reader::from_str(&xml);
    let events = std::iter::repeat_with(|| reader.read_event().unwrap())
        .take_while(|event| *event != Event::Eof);
    assert_eq!(events.filter(|event| matches!(event, Event::Start(_))).count(), 4, "{xml}");
}
