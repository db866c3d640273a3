//! Each cause and each change of a remedy keeps the object and field that it is about.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use seaworthy_builders::With;
use seaworthy_document::Value;
use seaworthy_document::yaml::read_documents;
use seaworthy_policies::simulate::{Event, Request, simulate};
use seaworthy_policies::unstable::{change_fields, detail_fields};
use seaworthy_policies::{Config, Context, Index, Object, dotted};

use crate::support::*;

/// The only lines that are about no field contain one of these.
const ABOUT_NO_FIELD: [&str; 6] = [
    "this was so before the event",
    "of the new revision",
    "its pods crash-loop",
    "upgrade with --surge",
    " like ",
    "use nodes that can allocate",
];

/// Plays an event and checks every reference against the documents. It returns them as
/// `Kind name /pointer`, with those of the remedy last.
#[track_caller]
fn checked_references(yaml: &str, event: Event) -> Vec<String> {
    let (documents, config) = (read_documents(yaml.as_bytes()).expect("YAML"), Config::default());
    let mut objects = Vec::new();
    for (tag, document) in (0..).zip(&documents) {
        let mut object = Object::read(document.root(), &config).object.expect("a manifest");
        object.default_namespace("default");
        object.set_origin("app.yaml".into(), tag);
        objects.push(Arc::new(object));
    }
    let index: Index = objects.iter().cloned().collect();
    let report = simulate(Context::new(&index, &config), &Request::new(event), &mut |_| ());
    let report = report.expect("a report");

    let details = report.steps.iter().map(|step| (&step.details, detail_fields(step)));
    let changes = report.remedy.iter().map(|remedy| (&remedy.changes, change_fields(remedy)));
    let mut references = Vec::new();
    for (texts, fields) in details.chain(changes) {
        assert_eq!(texts.len(), fields.len());
        for (text, field) in texts.iter().zip(fields) {
            let Some(field) = field else {
                assert!(ABOUT_NO_FIELD.iter().any(|words| text.contains(words)), "{text}");
                continue;
            };
            assert_eq!(objects[field.tag as usize].id(), &field.object, "{text}");
            assert_says(text, &field.object.to_string());
            assert_says(text, &dotted(&field.pointer));
            let root = documents[field.tag as usize].root();
            if root.at(&field.pointer).is_none() {
                let parent = field.pointer.rsplit_once('/').and_then(|(parent, _)| root.at(parent));
                assert!(parent.is_some_and(|it| matches!(it.value(), Value::Map)), "{field:?}");
            }
            references.push(format!("{} {}", field.object, field.pointer));
        }
    }
    references
}

fn on_one_node(documents: &[String], event: Event) -> Vec<String> {
    checked_references(
        &format!("{}\n---\n{}", node("a1", "", ""), documents.join("\n---\n")),
        event,
    )
}

#[test]
fn every_reference_in_the_recorded_failures_leads_into_its_object() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/simulate/scenarios");
    let table = fs::read_to_string(folder.join("expected.csv")).unwrap();
    let mut last_keys = BTreeSet::new();
    for row in table.lines().skip(1) {
        let [file, operation, outcome, _] = row.splitn(4, ',').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        if ["schedules", "completes", "recovers"].contains(&outcome) {
            continue;
        }
        let event = match operation.split_once(':') {
            Some(("drain", node)) => Event::Drain(node.into()),
            Some(("rollout", name)) => Event::Rollout(name.into()),
            Some(("zone-loss", zone)) => Event::ZoneLoss(zone.into()),
            _ => Event::Apply,
        };
        let references = checked_references(&fs::read_to_string(folder.join(file)).unwrap(), event);
        assert!(!references.is_empty(), "{file}");
        last_keys.extend(references.iter().map(|it| it.rsplit('/').next().unwrap().to_owned()));
    }
    for key in ["containers", "maxUnavailable", "selector", "topologyKey", "strategy"] {
        assert!(last_keys.contains(key), "{key} is not among {last_keys:?}");
    }
}

#[test]
fn a_pending_pod_and_its_remedy_point_into_the_template() {
    let picky = deployment("web", 1, "nodeSelector: {disk: ssd}");
    assert_eq!(
        on_one_node(&[picky], Event::Apply),
        ["Deployment web /spec/template/spec/nodeSelector"; 2]
    );
    let bare = pod("solo", "", "", "nodeSelector: {disk: ssd}");
    assert_eq!(on_one_node(&[bare], Event::Apply), ["Pod solo /spec/nodeSelector"; 2]);
}

#[test]
fn a_rollouts_remedy_points_at_rolling_update_only_if_that_is_written() {
    let remedy = |spec| {
        let web = workload("Deployment", "web", spec, &apart("web"));
        on_one_node(&[node("b1", "", ""), web], Event::Rollout("web".into())).pop().unwrap()
    };
    assert_eq!(remedy("replicas: 2"), "Deployment web /spec/strategy");
    // With one replica that change would stop the only pod, so another is preferred.
    let only_pod = workload("Deployment", "web", "replicas: 1", &apart("web"));
    let changed = on_one_node(&[only_pod], Event::Rollout("web".into())).pop().unwrap();
    assert_says(&changed, "podAntiAffinity");
    assert_eq!(
        remedy("replicas: 2, strategy: {rollingUpdate: {maxSurge: 1}}"),
        "Deployment web /spec/strategy/rollingUpdate"
    );
}

#[test]
fn a_pod_that_holds_a_node_is_traced_to_its_volume_or_its_annotation() {
    let held_by = |document| on_one_node(&[node("b1", "", ""), document], Event::ScaleDown);
    assert_eq!(
        held_by(deployment("web", 1, "volumes: [{name: cache, emptyDir: {}}]")),
        [
            "Deployment web /spec/template/spec/volumes/0",
            "Deployment web /spec/template/metadata/annotations",
        ]
    );
    let annotated = seaworthy_builders::deployment("web", 1)
        .pod("metadata/annotations", "{cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}");
    let annotations = "Deployment web /spec/template/metadata/annotations";
    assert_eq!(
        held_by(annotated.to_string()),
        [&format!("{annotations}/cluster-autoscaler.kubernetes.io~1safe-to-evict"), annotations]
    );
}
