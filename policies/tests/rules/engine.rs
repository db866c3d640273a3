//! Settings, identity, the index and reviews.

use std::sync::Arc;

use seaworthy_document::yaml;
use seaworthy_policies::Severity::{Error, Note, Warning};
use seaworthy_policies::{Config, Context, Index, Kind, View};
use serde_json::Value;

use crate::support::*;

const MISSING: &str = "requests-missing";

fn index(objects: &[Value]) -> Index {
    objects.iter().map(|value| Arc::new(read(value, &Config::default()))).collect()
}

#[test]
fn a_rules_own_setting_beats_its_familys() {
    let with = |rules: &str| {
        world([deployment("web", 1)]).config(&format!("rules: {{{rules}}}")).severities(MISSING)
    };
    assert_eq!(with("resources: note"), [Note]);
    assert_eq!(with("resources: off, requests-missing: error"), [Error]);
    assert_eq!(with("requests-missing: off"), []);
}

#[test]
fn an_exclusion_needs_all_its_conditions() {
    let web = deployment("web", 1).with("/metadata/labels/team", "a");
    for (exclusion, findings) in [
        ("{kinds: [Deployment], labels: {team: a}}", 0),
        ("{namespaces: [default], rules: [resources]}", 0),
        ("{kinds: [Deployment], labels: {team: b}}", 1),
        ("{names: [web], rules: [images]}", 1),
        ("{paths: ['**']}", 1),
        ("{reason: none}", 1),
    ] {
        assert_eq!(
            world([web.clone()])
                .config(&format!("exclude: [{exclusion}]"))
                .severities(MISSING)
                .len(),
            findings,
            "{exclusion}"
        );
    }
}

#[test]
fn config_mistakes_name_the_line_and_the_nearest_word() {
    for (text, cause) in [
        ("version: 1\nrules: {pdb-mising: off}", "did you mean pdb-missing?"),
        ("version: 1\nrules: {pdb-missing: warn}", "expected error, warning, note or off"),
        ("version: 1\nmirror: []", "mirrors"),
        ("\nversion: 2", "reads version 1"),
        ("\nworkloads: [{group: a, kind: B, template: spec.template}]", "not a JSON Pointer"),
    ] {
        let error = yaml::read_typed::<Config>(text.as_bytes()).unwrap_err();
        assert!(error.line() == Some(2) && error.message.contains(cause), "{error}");
    }
}

#[test]
fn the_config_maps_further_kinds_to_pod_templates() {
    let clones = deployment("web", 2)
        .with("/apiVersion", "apps.kruise.io/v1alpha1")
        .with("/kind", "CloneSet");
    let with = |config| world([clones.clone(), budget("minAvailable: 2")]).config(config);
    with("{}").is_silent(MISSING);
    with("workloads: [{group: apps.kruise.io, kind: CloneSet}]").says(
        MISSING,
        Warning,
        "container app",
    );
    with("workloads: [{group: apps.kruise.io, kind: CloneSet}]").is_silent("pdb-blocks-eviction");
    with("workloads: [{group: apps.kruise.io, kind: CloneSet, replicas: /spec/replicas}]").says(
        "pdb-blocks-eviction",
        Error,
        "2 replicas",
    );
}

#[test]
fn annotations_on_the_object_or_its_template_suppress() {
    let suppressed = |web| world([web]).map(MISSING, |finding| finding.suppressed);
    assert_eq!(
        suppressed(
            deployment("web", 1)
                .with("/metadata/annotations", "{seaworthy/ignore: 'images, requests-missing'}")
        ),
        [true]
    );
    assert_eq!(
        suppressed(
            deployment("web", 1).pod("metadata/annotations", "{seaworthy/ignore: resources}")
        ),
        [true]
    );
    assert_eq!(
        suppressed(deployment("web", 1).pod("metadata/annotations", "{seaworthy/ignore: images}")),
        [false]
    );
}

#[test]
fn a_fingerprint_follows_the_container_and_is_fixed_for_ever() {
    let prints = |containers| {
        world([deployment("web", 1).pod("spec/containers", containers)])
            .map(MISSING, |finding| finding.fingerprint())
    };
    let (alone, second) = (prints("[{name: app}]"), prints("[{name: proxy}, {name: app}]"));
    assert_eq!(alone, ["b6e7920f0ee50e6f8e23088f7ac0ed6b"]);
    assert!(second[0] != alone[0] && second[1] == alone[0]);
}

#[test]
fn a_review_judges_from_both_sides() {
    let (config, stored) =
        (Config::default(), index(&[budget("minAvailable: 2"), deployment("web", 3)]));
    let blocks = |incoming: Value| {
        let incoming = read(&incoming, &config);
        Context::new(&stored, &config)
            .review(&incoming)
            .iter()
            .filter(|finding| finding.rule.id() == "pdb-blocks-eviction")
            .count()
    };
    assert_eq!(
        [deployment("web", 3), deployment("web", 2), deployment("other", 1)].map(blocks),
        [0, 1, 0]
    );
    assert_eq!([budget("minAvailable: 3"), hpa(2, 5), hpa(3, 5)].map(blocks), [1, 1, 0]);
}

#[test]
fn rules_that_need_an_absent_kind_say_so() {
    let (config, empty) = (Config::default(), Index::default());
    let mut context = Context::new(&empty, &config);
    assert_eq!(context.rules_not_run(), []);
    context.views.set(Kind::Node, View::Absent);
    let ids: Vec<_> = context.rules_not_run().iter().map(|(rule, _)| rule.id()).collect();
    assert_eq!(ids, ["pods-unschedulable", "requests-pin-node"]);
}

#[test]
fn an_index_that_was_edited_answers_like_a_fresh_one() {
    let (config, mut random, mut edited) =
        (Config::default(), fastrand::Rng::with_seed(3), Index::default());
    let findings = |index: &Index| {
        let all = index.objects().flat_map(|object| Context::new(index, &config).check(object));
        all.map(|finding| (finding.fingerprint(), finding.message))
            .collect::<std::collections::BTreeSet<_>>()
    };
    for _ in 0..300 {
        let (name, [left, right]) = (
            format!("n{}", random.u8(..5)),
            [(); 2].map(|()| format!("{{k{}: v{}}}", random.u8(..2), random.u8(..2))),
        );
        let value = match random.u8(..3) {
            0 => deployment(&name, random.u32(..3))
                .with("/spec/selector", "{}")
                .pod("metadata/labels", &left),
            1 => budget("minAvailable: 2")
                .with("/metadata/name", &name)
                .with("/spec/selector/matchLabels", &right),
            _ => budget("minAvailable: 2")
                .with("/metadata/name", &name)
                .with("/spec/selector", "{matchExpressions: [{key: k0, operator: Exists}]}"),
        };
        let object = Arc::new(read(&value, &config));
        if random.u8(..4) == 0 {
            edited.remove(object.id());
        } else {
            edited.replace(object);
        }
        assert_eq!(findings(&edited), findings(&edited.objects().cloned().collect()));
    }
}
