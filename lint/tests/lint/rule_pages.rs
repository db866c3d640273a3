//! Each rule does what its page shows, and the manual has what the program has.

use std::collections::BTreeMap;
use std::fs;

use seaworthy_builders::yaml::{blocks_under, earlier_block, stored_block};
use seaworthy_policies::{Config, Rule};

use crate::project::{Project, Run, in_workspace};

/// Lints the example under a heading: a manifest, perhaps followed by a profiles file.
fn lint_example(rule: &Rule, heading: &str) -> Run {
    let blocks = blocks_under(rule.page(), heading);
    let project = Project::of(&[("example.yaml", blocks[0])]);
    let mut profiles = "";
    if let Some(text) = blocks.get(1) {
        project.write("profiles.yaml", text);
        profiles = "--profiles profiles.yaml";
    }
    project.run(&format!("lint --format json --min-severity note example.yaml {profiles}"))
}

#[test]
fn each_rule_fires_on_its_bad_example_and_not_on_its_good_one() {
    let mut wrong = Vec::new();
    // An example that needs a cluster is tried in `tests/tests/admission`, and one that needs an
    // earlier revision in `since`.
    let needs_more = |page| stored_block(page).or(earlier_block(page)).is_some();
    for rule in Rule::all().iter().filter(|rule| !needs_more(rule.page())) {
        for (heading, should_fire) in [("Bad", true), ("Good", false)] {
            let run = lint_example(rule, heading);
            if run.code == 2 || run.count("objects") == 0 || run.fires(rule.id()) != should_fire {
                wrong.push(format!("{} ({heading}) {}", rule.id(), run.stderr));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_page_has_the_same_sections() {
    for rule in Rule::all() {
        let headings: Vec<_> =
            rule.page().lines().filter_map(|line| line.strip_prefix("## ")).collect();
        assert_eq!(
            headings,
            ["What happens", "Why", "Bad", "Good", "When to ignore it"],
            "{}",
            rule.id()
        );
    }
}

fn index() -> String {
    let mut page = "# Rules\n\nThese pages are generated from those beside each rule's source, \
                    and `seaworthy explain RULE` prints the same text.\n"
        .to_owned();
    for family in Rule::all().chunk_by(|a, b| a.family() == b.family()) {
        page +=
            &format!("\n## {}\n\n| Rule | Severity | Finds |\n|---|---|---|\n", family[0].family());
        for rule in family {
            let severities: Vec<_> =
                rule.severities().iter().map(|severity| severity.as_str()).collect();
            page += &format!(
                "| [{0}]({0}.md) | {1} | {2} |\n",
                rule.id(),
                severities.join(", "),
                rule.summary()
            );
        }
    }
    page
}

#[test]
fn the_generated_docs_are_current() {
    let project = Project::of(&[]);
    let explain = |id| (format!("rules/{id}.md"), project.run(&format!("explain {id}")).stdout);
    let mut pages: BTreeMap<_, _> = Rule::all().iter().map(Rule::id).map(explain).collect();
    pages.insert("rules/README.md".into(), index());
    pages.insert("seaworthy.schema.json".into(), format!("{:#}\n", Config::json_schema()));

    let docs = in_workspace("docs");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        let _ = fs::remove_dir_all(docs.join("rules"));
        fs::create_dir_all(docs.join("rules")).unwrap();
        for (name, text) in &pages {
            fs::write(docs.join(name), text).unwrap();
        }
    }
    let stored = |name: &String| {
        fs::read_to_string(docs.join(name)).unwrap_or_default().replace("\r\n", "\n")
    };
    let drifted: Vec<_> =
        pages.iter().filter(|(name, text)| stored(name) != **text).map(|(name, _)| name).collect();
    assert!(drifted.is_empty(), "run this test with INSTA_UPDATE=always to rewrite {drifted:#?}");
    let count = fs::read_dir(docs.join("rules")).unwrap().count();
    assert_eq!(count, Rule::all().len() + 1, "docs/rules has a page for no rule");
}
