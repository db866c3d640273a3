//! Scenarios with volumes, quotas and classes, whose results were recorded on a real control plane.

use std::fs;
use std::path::Path;

use crate::simulate;

#[test]
#[ignore = "needs ../shared"]
fn every_recorded_scenario_ends_as_it_did_and_in_the_same_words() {
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/control-plane/scenarios-2");
    let table = fs::read_to_string(folder.join("expected.csv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.splitn(7, ',').collect()).collect();
    assert!(rows.len() > 50);
    for row in rows {
        let [file, operation, outcome, pending, missing, _, messages] = row[..] else {
            panic!("{row:?}")
        };
        let arguments =
            format!("{} -f case.yaml --complete --format json", operation.replace(':', " "));
        let manifests = fs::read_to_string(folder.join(file)).unwrap();
        let report = simulate(&arguments, &[("case.yaml", &manifests)]).json();
        let found = format!("{} {} {}", report["outcome"], report["pending"], report["missing"]);
        assert_eq!(found, format!("{outcome:?} {pending} {missing}"), "{file}");

        let steps = report["steps"].as_array().unwrap().iter();
        let told: String = steps.map(|step| step["message"].as_str().unwrap()).collect();
        for message in messages.trim_matches('"').replace("\"\"", "\"").split(" | ") {
            // What comes before these is a pod's name, and what follows is about preemption.
            let starts = ["are available: ", "is forbidden: ", "is invalid: "];
            let Some((_, words)) = starts.iter().find_map(|it| message.split_once(it)) else {
                continue;
            };
            let words = words.split(". no").next().unwrap();
            assert!(told.contains(words), "{file}: {words:?} is not in {told}");
        }
    }
}
