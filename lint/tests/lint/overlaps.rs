//! Budgets that overlap are reported by the group, and crowded input gives output in proportion.

use seaworthy_builders::crowds::{CROWDS, Crowd, files};
use seaworthy_builders::yaml::{budget, deployment, with_metadata};
use serde_json::json;

use crate::project::{Project, Run, assert_has};

const OWN_FOLDERS: &Crowd = &CROWDS[3];

fn project_of(crowd: &Crowd, size: usize) -> Project {
    let project = Project::of(&[]);
    for (name, text) in files(crowd.objects(size)) {
        project.write(&name, text);
    }
    project
}

fn overlaps(project: &Project, flags: &str) -> Run {
    project.run(&format!("lint --format json --select pdb-overlap {flags}"))
}

fn budget_on(name: &str, app: &str) -> String {
    budget(app, "maxUnavailable: 1").replacen(&format!("name: {app}"), &format!("name: {name}"), 1)
}

/// The entry that version 1 of the baseline holds for a pair.
fn entry(name: &str, part: &str) -> serde_json::Value {
    let hashed = format!("pdb-overlap\0\0PodDisruptionBudget\0shop\0{name}\0{part}\0");
    let digest = hashed.bytes().fold(0x6c62272e07bb014262b821756295c58d_u128, |digest, byte| {
        (digest ^ u128::from(byte)).wrapping_mul(0x0000000001000000000000000000013b)
    });
    json!({
        "namespace": "shop", "kind": "PodDisruptionBudget", "name": name, "rule": "pdb-overlap",
        "part": part, "severity": "error", "fingerprint": format!("{digest:032x}"),
    })
}

#[test]
fn each_crowd_is_one_group() {
    for crowd in CROWDS {
        for size in [4, 40] {
            let found = overlaps(&project_of(crowd, size), "").list("findings");
            assert_eq!(found.len(), crowd.overlaps, "{} of {size}", crowd.name);
            for finding in found {
                assert_has(
                    finding["message"].as_str().unwrap(),
                    &format!("{} more budgets", size - 2),
                );
                assert!(finding["related"].as_array().unwrap().len() <= 10);
            }
        }
    }
}

#[test]
fn ten_times_the_input_gives_at_most_twelve_times_the_output_in_every_format() {
    let projects = [10, 100].map(|size| project_of(OWN_FOLDERS, size));
    for format in ["pretty", "concise", "json", "sarif", "github", "gitlab", "junit"] {
        let line = format!("lint --min-severity note --format {format}");
        let [small, large] = projects.each_ref().map(|project| project.run(&line).stdout.len());
        assert!(small > 0 && large <= small * 12, "{format}: {small} and {large}");
    }
}

#[test]
fn separate_groups_stay_separate() {
    let pair = |app: &str| {
        let budgets = ["a", "b"].map(|name| budget_on(&format!("{app}-{name}"), app));
        format!("{}---\n{}", deployment(app, 2), budgets.join("---\n"))
    };
    let project = Project::of(&[("cart.yaml", &pair("cart")), ("web.yaml", &pair("web"))]);
    assert_eq!(overlaps(&project, "").list("findings").len(), 2);
}

#[test]
fn a_baseline_of_every_pair_covers_the_group_and_no_newcomer() {
    for size in [5, 40] {
        let name = |number| format!("budget-{number:05}");
        let pairs =
            (0..size).flat_map(|own| (0..own).map(move |other| entry(&name(own), &name(other))));
        let project = project_of(OWN_FOLDERS, size);
        let baseline = json!({"version": 1, "findings": pairs.collect::<Vec<_>>()});
        project.write(".baseline", baseline.to_string());
        let run = overlaps(&project, "--baseline .baseline");
        assert_eq!((run.code, run.remarks("notices")), (0, String::new()));

        for newcomer in ["a-first", "budget-00002a", "z-last"] {
            let text = with_metadata(&budget_on(newcomer, "app-00003"), "namespace: shop");
            project.write("team-00003/new.yaml", text);
            let run = overlaps(&project, "--baseline .baseline");
            assert_eq!(run.code, 1, "{newcomer} among {size}");
            assert_has(&run.stdout, newcomer);
        }
        project.write("team-00003/new.yaml", "");
        project.write("team-00004/all.yaml", "");
        assert_has(&overlaps(&project, "--baseline .baseline").remarks("notices"), "budget-00004");
    }
}

#[test]
fn a_new_baseline_grows_with_the_budgets_and_survives_the_removal_of_one() {
    let project = project_of(OWN_FOLDERS, 60);
    overlaps(&project, "--write-baseline .baseline");
    assert!(project.read(".baseline").matches("pdb-overlap").count() < 120);
    project.write("team-00000/all.yaml", "");
    assert_eq!(overlaps(&project, "--baseline .baseline").code, 0);
}

#[test]
fn a_suppression_covers_the_pairs_of_its_own_budget() {
    let annotated =
        with_metadata(&budget_on("b", "web"), "annotations: {seaworthy/ignore: pdb-overlap}");
    let commented =
        budget_on("c", "web").replace("selector:", "selector: # seaworthy: ignore[pdb-overlap]");
    let project = Project::of(&[
        ("web.yaml", &deployment("web", 2)),
        ("a.yaml", &budget_on("a", "web")),
        ("b.yaml", &annotated),
        ("c.yaml", &commented),
    ]);
    let run = overlaps(&project, "");
    assert_eq!((run.code, run.remarks("notices")), (0, String::new()));
    project.write("d.yaml", budget_on("d", "web"));
    assert_eq!(overlaps(&project, "").list("findings")[0]["object"]["name"], "d");
}
