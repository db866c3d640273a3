//! Helmfiles, rendered by the real Helmfile when the config allows it.

use crate::charts_as_kept::{all_files, reasons};
use crate::helm::shop;
use crate::project::{Project, assert_has};

fn allowed(name: &str, text: &str) -> Project {
    let project = shop();
    project.write("seaworthy.yaml", "render: {helmfile: true}\n");
    project.write(name, text);
    project
}

#[test]
#[ignore = "needs helm and helmfile"]
fn each_release_is_checked_with_its_values_and_namespace() {
    let project = allowed(
        "helmfile.d/shop.yaml.gotmpl",
        "repositories: [{name: house, url: 'https://charts.example.com'}]\nreleases:\n\
         - {name: shop, namespace: dev, chart: ../chart, values: [{replicas: {{ add 1 1 }} }]}\n\
         - {name: shop, chart: ../chart, values: [{replicas: 3}]}\n\
         - {name: old, chart: ../chart, installed: false}\n\
         - {name: db, chart: house/db}\n",
    );
    project.write("chart/values.yaml", "replicas: 1\n");
    let before = all_files(&project);
    let run = project.budgets("");
    assert_eq!(run.places(), ["chart/templates/pdb.yaml"]);
    let finding = &run.list("findings")[0];
    assert_has(&finding["scopes"].to_string(), "helmfile.d/shop.yaml.gotmpl");
    assert_eq!(finding["object"]["namespace"], "dev");
    assert_eq!(all_files(&project), before);
    assert_eq!((run.code, reasons(&run)), (1, vec!["remote".to_owned()]));
}

#[test]
#[ignore = "needs helm and helmfile"]
fn neither_a_hook_nor_exec_runs() {
    let project = allowed("base.yaml", "");
    let hook = "hooks:\n- events:\n  - presync\n  - prepare\n  command: touch\n  args: [ran]\n";
    let releases = "bases: [base.yaml]\n---\nreleases: [{name: shop, chart: ./chart}]\n";
    let exec = "releases: []\n# {{ exec \"touch\" (list \"ran\") }}\n";
    for (base, helmfile, cause) in [(hook, releases, "hooks are not run"), ("", exec, "disabled")] {
        project.write("base.yaml", base);
        project.write("helmfile.yaml.gotmpl", helmfile);
        let run = project.budgets("");
        assert!(!project.path("ran").exists());
        assert_has(&run.stdout, cause);
        assert_eq!((run.code, reasons(&run)), (0, vec!["tool".to_owned()]));
    }
}
