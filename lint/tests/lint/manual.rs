//! The README's example, and the links between the manual's pages.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::project::{Run, assert_has, command_in, in_workspace};

#[test]
fn the_readmes_first_command_prints_what_the_readme_shows_with_no_other_program() {
    let readme = fs::read_to_string(in_workspace("README.md")).unwrap();
    assert_has(&readme, "cargo run --bin seaworthy -- lint examples/gitops");
    let run = Run::of(command_in(&in_workspace(""), "lint examples/gitops").env("PATH", ""));
    assert_eq!(run.code, 1);
    assert_has(&readme, run.stdout.split("\n\n").next().unwrap());
}

#[test]
fn the_risky_examples_fail_and_the_repaired_ones_pass() {
    let code = |line| Run::of(&mut command_in(&in_workspace("examples"), line)).code;
    assert_eq!([code("lint risky"), code("lint --ruleset latest repaired")], [1, 0]);
}

/// The names that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let is_kept = |next: &char| next.is_alphanumeric() || " -_".contains(*next);
    let mut found = Vec::new();
    for heading in text.lines().filter(|line| line.starts_with('#')) {
        found.push(String::from_iter(heading.chars().filter(is_kept)).trim().replace(' ', "-"));
    }
    found
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut pages = vec![in_workspace("README.md")];
    pages.extend(fs::read_dir(in_workspace("docs")).unwrap().map(|entry| entry.unwrap().path()));
    pages.retain(|path| path.extension().is_some_and(|it| it == "md"));
    let mut broken = Vec::new();
    for page in pages {
        for event in Parser::new_ext(&fs::read_to_string(&page).unwrap(), Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else { continue };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).contains(&anchor.into()))
            {
                broken.push(format!("{}: {dest_url}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
