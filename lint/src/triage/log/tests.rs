use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::read;
use crate::triage::causes;

const MESSAGES: &str = include_str!("../../../tests/triage/messages.txt");

fn examples() -> Vec<(&'static str, BTreeSet<&'static str>)> {
    let mut expected = BTreeSet::new();
    let mut examples = Vec::new();
    for line in MESSAGES.lines().filter(|line| !line.starts_with('#')) {
        match line.strip_prefix("=>") {
            Some(ids) => expected = ids.split_whitespace().collect(),
            None => examples.push((line, expected.clone())),
        }
    }
    examples
}

#[test]
fn each_message_gives_exactly_its_causes() {
    let wrong = examples().into_iter().filter_map(|(message, expected)| {
        let log = read(message.as_bytes()).unwrap();
        let found: BTreeSet<_> = log.groups.iter().map(|group| group.cause.id).collect();
        (found != expected).then(|| format!("{message}\n  gave {found:?}, not {expected:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn every_cause_has_an_example_and_advice() {
    let shown: BTreeSet<_> = examples().into_iter().flat_map(|(_, ids)| ids).collect();
    for cause in causes::all() {
        assert!(shown.contains(cause.id), "{} has no example", cause.id);
        assert!(
            !cause.sender.is_empty() && !cause.meaning.is_empty() && !cause.check.is_empty(),
            "{}",
            cause.id
        );
    }
}

#[test]
fn every_rule_that_a_cause_names_exists_and_the_manual_lists_every_cause() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/triage.md")).unwrap();
    for cause in causes::all() {
        for rule in cause.rules {
            assert!(
                seaworthy_policies::Rule::all().iter().any(|known| known.id() == *rule),
                "{rule}"
            );
        }
        let short = [
            "no.scale.down.node.pod",
            "no.scale.down.node",
            "no.scale.down",
            "scale.down.error",
            "",
        ]
        .iter()
        .find_map(|prefix| cause.id.strip_prefix(prefix));
        assert!(
            manual.contains(&format!("`{}`", short.unwrap())),
            "{} is not in the manual",
            cause.id
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_log_is_read_and_every_line_is_accounted_for(
        start in 0..MESSAGES.len() - 600,
        damage in prop::collection::vec((0..600_usize, any::<u8>()), 0..20),
    ) {
        let mut log = MESSAGES.as_bytes()[start..start + 600].to_vec();
        for (at, byte) in damage {
            log[at] = byte;
        }
        let summary = read(log.as_slice()).unwrap();
        let explained: u64 = summary.groups.iter().map(|group| group.count).sum();
        prop_assert!(explained + summary.unrecognised >= summary.lines);
    }
}
