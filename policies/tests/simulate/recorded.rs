//! Scenarios whose results were recorded on a real control plane, version 1.34.3.

use std::fs;
use std::path::Path;

use seaworthy_policies::simulate::{Event, Report};

use crate::support::{Cluster, assert_says, result, trouble};

#[test]
fn every_recorded_scenario_ends_as_it_did_and_in_the_same_words() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/simulate/scenarios");
    let table = fs::read_to_string(folder.join("expected.csv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.splitn(6, ',').collect()).collect();
    assert_eq!(rows.len(), 40);
    for row in rows {
        let [file, operation, outcome, pending, on_target, messages] = row[..] else {
            panic!("{row:?}")
        };
        println!("{file}");
        let (event, target) = operation.split_once(':').unwrap_or((operation, ""));
        let event = match event {
            "drain" => Event::Drain(target.into()),
            "rollout" => Event::Rollout(target.into()),
            "zone-loss" => Event::ZoneLoss(target.into()),
            _ => Event::Apply,
        };
        let report =
            Cluster::default().with(fs::read_to_string(folder.join(file)).unwrap()).play(event);
        assert_eq!(result(&report), format!("{outcome} {pending}"));
        if let Ok(pods) = on_target.parse::<usize>() {
            assert_eq!(pods_on(&report, target), pods);
        }
        if !report.outcome.passes() {
            assert!(report.remedy.as_ref().is_some_and(|remedy| remedy.outcome.passes()));
            for message in messages.trim_matches('"').replace("\"\"", "\"").split(" | ") {
                assert_says(&trouble(&report), modelled_part(message));
            }
        }
    }
}

fn pods_on(report: &Report, target: &str) -> usize {
    let nodes = report.before.nodes.iter();
    let hit = nodes.filter(|node| node.name == target || node.zone.as_deref() == Some(target));
    hit.map(|node| node.pods.len()).sum()
}

/// The scheduler goes on to speak of resource claims and preemption.
fn modelled_part(message: &str) -> &str {
    if message.starts_with("SyncFailed") {
        "SyncFailed"
    } else {
        message.split(" no new claims").next().unwrap_or(message)
    }
}
