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
    let mut remedies = String::new();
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
            "apply" => Event::Apply,
            _ => panic!("there is no event {event}"),
        };
        let report =
            Cluster::default().with(fs::read_to_string(folder.join(file)).unwrap()).play(event);
        assert_eq!(result(&report), format!("{outcome} {pending}"));
        if !on_target.is_empty() {
            assert_eq!(pods_on(&report, target).to_string(), on_target);
        }
        if report.outcome.passes() {
            assert_eq!(trouble(&report), "");
        } else {
            assert_ne!(messages, "", "the control plane's words are missing");
            for message in messages.trim_matches('"').replace("\"\"", "\"").split(" | ") {
                assert_says(&trouble(&report), modelled_part(message));
            }
        }
        for change in report.remedy.into_iter().flat_map(|remedy| remedy.changes) {
            remedies += &format!("{file}: {change}\n");
        }
    }
    // A remedy is offered only if it passes in the simulator, so asserting that would prove nothing.
    // This file is the simulator's own output, kept so that a lost or changed remedy shows.
    assert_eq!(remedies, include_str!("scenarios/remedies.txt"), "\n{remedies}");
}

fn pods_on(report: &Report, target: &str) -> usize {
    let nodes = report.before.nodes.iter();
    let hit = nodes.filter(|node| node.name == target || node.zone.as_deref() == Some(target));
    hit.map(|node| node.pods.len()).sum()
}

/// Cuts off what the simulator does not model: the cause of a failed sync, and what the scheduler
/// says about resource claims and preemption.
fn modelled_part(message: &str) -> &str {
    if message.starts_with("SyncFailed") {
        "SyncFailed"
    } else {
        message.split(" no new claims").next().unwrap_or(message)
    }
}
