//! The linter as a library, on files that exist only in memory or differ from the disk.
#![cfg(test)]

use std::fs;

use seaworthy::{Files, Format, Linter, Options, Report};
use seaworthy_builders::yaml::{blocking, budget, deployment};

fn linter(mut files: Files, texts: &[(&str, &str)]) -> Linter {
    for (path, text) in texts {
        files.set(path, *text);
    }
    let mut options = Options::new(["."]);
    options.select = vec!["pdb-blocks-eviction".parse().unwrap()];
    Linter::new(files, options)
}

fn in_memory(texts: &[(&str, &str)]) -> Linter {
    linter(Files::in_memory("no-such-folder"), texts)
}

fn places(report: &Report) -> Vec<String> {
    assert!(report.errors().is_empty(), "{:?}", report.errors());
    report.findings().map(|finding| finding.location().to_string()).collect()
}

fn check(linter: &mut Linter) -> Vec<String> {
    places(&linter.check().unwrap())
}

#[test]
fn a_config_that_appears_in_a_folder_governs_that_folder_from_the_next_check_on() {
    let mut linter = in_memory(&[("dev/a.yaml", &blocking("a")), ("prod/b.yaml", &blocking("b"))]);
    assert_eq!(check(&mut linter), ["dev/a.yaml:6:19", "prod/b.yaml:6:19"]);
    linter.edit("dev/seaworthy.yaml", "rules: {pdb-blocks-eviction: off}");
    assert_eq!(check(&mut linter), ["prod/b.yaml:6:19"]);
    linter.revert("dev/seaworthy.yaml");
    assert_eq!(check(&mut linter).len(), 2);
}

#[test]
fn a_repository_that_is_wholly_in_memory_is_linted_with_its_config() {
    let mut linter = in_memory(&[
        ("seaworthy.yaml", "version: 1\nexclude: [{paths: [old]}]\n"),
        ("shop/cart.yaml", &deployment("cart", 2)),
        ("shop/budgets/cart.yaml", &budget("cart", "minAvailable: 2")),
        ("shop/broken.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: [\n"),
        ("old/cart.yaml", &blocking("old")),
        ("README.md", "kind: nothing"),
    ]);
    let report = linter.check().unwrap();
    let errors: Vec<_> = report.errors().iter().map(|error| error.location().file()).collect();
    assert_eq!(errors, [Some("shop/broken.yaml")]);
    let mut printed = Vec::new();
    report.write(Format::Concise, &mut printed).unwrap();
    let printed = String::from_utf8(printed).unwrap();
    assert_eq!(printed.lines().count(), 1, "{printed}");
    assert!(printed.starts_with("shop/budgets/cart.yaml:6:17: error[pdb-blocks-eviction]"));
}

#[test]
fn memory_shows_nothing_of_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("disk.yaml"), blocking("disk")).unwrap();
    let texts = [("memory.yaml", &*blocking("memory"))];
    assert_eq!(check(&mut linter(Files::in_memory(&folder), &texts)), ["memory.yaml:6:19"]);
    assert_eq!(
        check(&mut linter(Files::on_disk(&folder), &texts)),
        ["disk.yaml:6:19", "memory.yaml:6:19"]
    );
}

#[test]
fn unsaved_text_is_judged_with_the_files_around_it_until_it_is_reverted() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("app.yaml"), deployment("cart", 3)).unwrap();
    fs::write(folder.path().join("pdb.yaml"), budget("cart", "minAvailable: 2")).unwrap();
    let mut linter = linter(Files::on_disk(&folder), &[]);
    assert_eq!(check(&mut linter), [""; 0]);
    linter.edit("app.yaml", deployment("cart", 2));
    assert_eq!(check(&mut linter), ["pdb.yaml:6:17"]);
    linter.revert("app.yaml");
    assert_eq!(check(&mut linter), [""; 0]);

    fs::write(folder.path().join("pdb.yaml"), budget("cart", "minAvailable: 3")).unwrap();
    linter.refresh();
    assert_eq!(check(&mut linter), ["pdb.yaml:6:17"]);
}

#[test]
fn an_edit_moves_the_neighbours_that_name_no_namespace() {
    let service = |namespace| {
        format!("apiVersion: v1\nkind: Service\nmetadata: {{name: a, namespace: {namespace}}}\n")
    };
    let mut linter = in_memory(&[("pdb.yaml", &blocking("cart"))]);
    for namespace in ["shop", "bank"] {
        linter.edit("service.yaml", service(namespace));
        let report = linter.check().unwrap();
        assert_eq!(places(&report), ["pdb.yaml:6:19"]);
        assert_eq!(report.findings().next().unwrap().object().namespace(), namespace);
    }
}

#[test]
fn a_comment_that_one_check_used_is_unused_in_the_next() {
    let commented = budget("cart", "minAvailable: 2 # seaworthy: ignore[pdb-blocks-eviction]");
    let mut linter = in_memory(&[("pdb.yaml", &commented), ("app.yaml", &deployment("cart", 2))]);
    assert_eq!(linter.check().unwrap().notices().len(), 0);
    linter.edit("app.yaml", deployment("cart", 3));
    let report = linter.check().unwrap();
    assert!(report.notices()[0].message().starts_with("unused suppression"));
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_is_built_from_memory_and_traced_to_its_base() {
    let overlay =
        |count| format!("resources: [../base]\nreplicas: [{{name: cart, count: {count}}}]");
    let mut linter = in_memory(&[
        ("base/kustomization.yaml", "resources: [app.yaml, pdb.yaml]"),
        ("base/app.yaml", &deployment("cart", 5)),
        ("base/pdb.yaml", &budget("cart", "minAvailable: 2")),
        ("dev/kustomization.yaml", &overlay(2)),
    ]);
    assert_eq!(check(&mut linter), ["base/pdb.yaml:6:17"]);
    linter.edit("dev/kustomization.yaml", overlay(3));
    assert_eq!(check(&mut linter), [""; 0]);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_rendered_from_memory() {
    let template = budget("cart", "maxUnavailable: {{ .Values.spare }}");
    let mut linter = in_memory(&[
        ("cart/Chart.yaml", "apiVersion: v2\nname: cart\nversion: 1.0.0\n"),
        ("cart/values.yaml", "spare: 0"),
        ("cart/templates/pdb.yaml", &template),
    ]);
    assert_eq!(check(&mut linter), ["cart/templates/pdb.yaml"]);
    linter.edit("cart/values.yaml", "spare: 1");
    assert_eq!(check(&mut linter), [""; 0]);
}

/// The base has the budget. Each overlay has its own prefix, namespace, image tag and count.
fn overlays_with_counts(counts: [u32; 3]) -> Linter {
    let mut linter = in_memory(&[
        ("base/kustomization.yaml", "resources: [app.yaml, pdb.yaml]"),
        ("base/app.yaml", &deployment("cart", 5)),
        ("base/pdb.yaml", &budget("cart", "minAvailable: 2")),
    ]);
    for (name, count) in ["dev", "qa", "prod"].into_iter().zip(counts) {
        let text = format!(
            "resources: [../base]\nnamePrefix: {name}-\nnamespace: {name}\n\
             images: [{{name: cart, newTag: {name}}}]\nreplicas: [{{name: cart, count: {count}}}]"
        );
        linter.edit(format!("{name}/kustomization.yaml"), text);
    }
    linter
}

#[test]
#[ignore = "needs kustomize"]
fn findings_are_one_if_they_differ_only_in_names_and_two_if_their_numbers_differ() {
    assert_eq!(check(&mut overlays_with_counts([2, 2, 2])).len(), 1);
    assert_eq!(check(&mut overlays_with_counts([2, 1, 2])).len(), 2);
}

#[test]
#[ignore = "needs kustomize"]
fn a_selector_that_an_overlay_changes_gives_a_finding_of_its_own() {
    let mut files = Files::in_memory("no-such-folder");
    files.set("base/kustomization.yaml", "resources: [app.yaml, pdb.yaml]");
    files.set("base/app.yaml", deployment("shop", 3));
    files.set("base/pdb.yaml", budget("cart", "maxUnavailable: 1"));
    files.set("dev/kustomization.yaml", "resources: [../base]");
    files.set("qa/kustomization.yaml", "resources: [../base]\nnamePrefix: qa-");
    let labels = "labels: [{pairs: {tier: live}, includeSelectors: true}]";
    files.set("prod/kustomization.yaml", format!("resources: [../base]\n{labels}"));
    let mut options = Options::new(["."]);
    options.select = vec!["pdb-selects-nothing".parse().unwrap()];
    let report = Linter::new(files, options).check().unwrap();
    let has_tier = report.findings().map(|finding| finding.message().contains("tier=live"));
    assert_eq!(Vec::from_iter(has_tier), [false, true]);
}
