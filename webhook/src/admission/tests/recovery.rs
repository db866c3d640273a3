//! Rollbacks, re-creations and restores, with the events that the watches would deliver.

use seaworthy_document::Document;
use seaworthy_policies::{Config, Object};

use super::*;
use crate::cache::Observer;
use crate::history::Recorder;

const DENIED: &str = "denied quantity-suspicious";
const WARNED: &str = "warned quantity-suspicious";
const ACROSS: &str = "webhook: {denyAcrossObjects: true}";

impl Hook {
    /// A recorder that has not listed any revisions yet.
    fn cold_recorder(&self) -> Recorder {
        Recorder::new(&self.0.history, self.0.cache.as_ref().unwrap(), &self.0.settings)
    }

    fn list(&self, kind: &str, revisions: &[Value]) {
        let recorder = self.cold_recorder();
        recorder.revisions_listing(kind);
        for revision in revisions {
            recorder.revision(kind, Document::from_json(revision).root(), true);
        }
        recorder.revisions_listed(kind);
    }

    fn supersede(&self, old: &Value) {
        let old = Object::read(Document::from_json(old).root(), &Config::default()).object.unwrap();
        let recorder = self.cold_recorder();
        recorder.superseded(&old);
        recorder.revisions_listed("ReplicaSet");
    }
}

fn replica_set_of(deployment: &Value) -> Value {
    let owner =
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "controller": true});
    let hash = json!({"pod-template-hash": "5d4f"});
    let changes = json!({
        "kind": "ReplicaSet",
        "metadata": {"name": "web-5d4f", "labels": hash, "ownerReferences": [owner]},
        "spec": {"replicas": 0, "template": {"metadata": {"labels": hash}}},
    });
    merged(deployment.clone(), changes)
}

/// An error that rules report only of a workload that has pods.
fn with_unknown_port(replicas: u32) -> Value {
    sound_deployment(replicas).container("readinessProbe", "{httpGet: {port: nowhere}}")
}

#[test]
fn an_error_of_a_retained_revision_is_old_until_the_revision_is_gone() {
    let (hook, sound) = (Hook::among("", &[]), sound_deployment(2));
    let newer = with_unknown_port(2).container("image", "example.com/web:2");
    hook.list("ReplicaSet", &[replica_set_of(&with_unknown_port(2))]);
    assert_eq!(hook.update(&sound, &newer).outcome(), "warned probe-port-unknown");
    assert_eq!(hook.update(&sound, &faulty_deployment(2)).outcome(), DENIED);
    let other = newer.clone().set("/metadata/name", json!("other"));
    assert_eq!(hook.create(&other).outcome(), "denied probe-port-unknown");
    hook.list("ReplicaSet", &[]);
    assert_eq!(hook.update(&sound, &newer).outcome(), "denied probe-port-unknown");
}

#[test]
fn an_orphaned_revision_is_known_by_its_name() {
    let hook = Hook::among("", &[]);
    let orphaned = json!({"metadata": {"ownerReferences": null}});
    hook.list("ReplicaSet", &[merged(replica_set_of(&faulty_deployment(2)), orphaned)]);
    assert_eq!(hook.create(&faulty_deployment(2)).outcome(), WARNED);
}

#[test]
fn an_undo_passes_although_the_config_has_since_become_stricter() {
    let lenient = Hook::among("rules: {quantity-suspicious: off}", &[]);
    lenient.list("ReplicaSet", &[replica_set_of(&faulty_deployment(2))]);
    let mut strict = Hook::among("webhook: {mutate: [resources]}", &[]);
    Arc::get_mut(&mut strict.0).unwrap().history = Arc::clone(&lenient.0.history);
    let (sound, faulty) = (sound_deployment(2), faulty_deployment(2));
    assert_eq!(strict.update(&sound, &faulty).outcome(), WARNED);
    assert_eq!(strict.ask("/mutate", &review("UPDATE", &sound, &faulty)).0["patch"], Value::Null);
    assert_eq!(strict.update(&sound, &faulty.container("image", "web:2")).outcome(), DENIED);
}

#[test]
fn a_new_template_is_not_denied_before_the_revisions_are_listed() {
    let hook = Hook::among("", &[]);
    hook.cold_recorder();
    let reply = hook.update(&sound_deployment(2), &faulty_deployment(2));
    assert_eq!((reply.denial(), reply.warnings()[1]), ("", wording::REVISIONS_AWAITED));
    assert_eq!(hook.create(&faulty_deployment(2)).outcome(), DENIED);
}

#[test]
fn a_create_that_overtakes_the_news_of_its_deletion_passes() {
    let going = json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}});
    for cached in [faulty_deployment(2), merged(faulty_deployment(2), going)] {
        assert_eq!(Hook::among("", &[cached]).create(&faulty_deployment(2)).outcome(), WARNED);
    }
    assert_eq!(
        Hook::among("", &[sound_deployment(2)]).create(&faulty_deployment(2)).outcome(),
        DENIED
    );
}

#[test]
fn a_job_that_finished_long_ago_can_be_made_again() {
    let job = merged(with_unknown_port(1), json!({"apiVersion": "batch/v1", "kind": "Job"}));
    let hook = Hook::among("", &[]);
    assert_eq!(hook.create(&job).outcome(), "denied probe-port-unknown");
    hook.supersede(&job.clone().with("/status/conditions", "[{type: Complete, status: 'True'}]"));
    assert_eq!(hook.create(&job).outcome(), "warned probe-port-unknown");
}

#[test]
fn each_container_that_is_gone_accounts_for_one_renamed_error() {
    let of = |containers: &str| {
        let memory = |name: &str| if name.ends_with('!') { "400m" } else { "64Mi" };
        let each = containers.split(' ').map(|it| container(it.trim_end_matches('!'), memory(it)));
        deployment_of(2, &each.collect::<Vec<_>>())
    };
    for (yesterday, old, new, denials) in [
        ("a", "a!", "b!", 0),
        ("a", "a! b!", "c! d!", 0),
        ("a!", "b", "b!", 0),
        ("a", "a!", "a! b!", 1),
        ("a", "a!", "a b!", 1),
        ("a", "a! b", "b!", 1),
        ("a", "a!", "b! c!", 2),
        ("a!", "b!", "b! c!", 1),
    ] {
        let hook = Hook::among("", &[]);
        hook.supersede(&of(yesterday));
        let reply = hook.update(&of(old), &of(new));
        assert_eq!(reply.denial().lines().count(), denials, "{yesterday}, {old}, {new}");
    }
    let other_error = of("b").container("resources/requests/cpu", "500M");
    assert_eq!(Hook::enforcing().update(&of("a!"), &other_error).outcome(), DENIED);
}

#[test]
fn an_error_that_rested_on_a_second_object_is_new_once_it_shows_by_itself() {
    let needing_all = budget(json!({"minAvailable": 3}));
    for config in ["", ACROSS] {
        let hook = Hook::among(config, &[sound_deployment(3), needing_all.clone()]);
        hook.supersede(&needing_all);
        let outcome = hook.update(&needing_all, &blocking_budget()).outcome();
        assert_eq!(outcome, "denied pdb-blocks-eviction");
    }
}

#[test]
fn an_error_across_objects_can_be_returned_to_from_either_side() {
    let needing = |pods| budget(json!({"minAvailable": pods}));
    let hook = Hook::among(ACROSS, &[needing(3), sound_deployment(4)]);
    let shrink = || hook.update(&sound_deployment(4), &sound_deployment(3)).outcome();
    assert_eq!(shrink(), "denied pdb-blocks-eviction");
    hook.supersede(&sound_deployment(3));
    assert_eq!(shrink(), "warned pdb-blocks-eviction");

    // The budget had no error with the five replicas that a rollback will bring back next.
    let mut hook = Hook::among(ACROSS, &[needing(1), sound_deployment(2)]);
    let earlier = Hook::among(ACROSS, &[sound_deployment(5)]);
    earlier.supersede(&needing(4));
    Arc::get_mut(&mut hook.0).unwrap().history = Arc::clone(&earlier.0.history);
    assert_eq!(hook.update(&needing(1), &needing(4)).outcome(), "warned pdb-blocks-eviction");
    assert_eq!(hook.update(&needing(1), &needing(3)).outcome(), "denied pdb-blocks-eviction");
}

#[test]
fn an_error_without_replicas_is_warned_of_unless_it_is_due_to_the_count() {
    let reply = Hook::enforcing().create(&with_unknown_port(0));
    assert_eq!(reply.outcome(), "warned probe-port-unknown");
    assert!(reply.warnings()[0].contains("once it is scaled up"));
    let strict = Hook::among("rules: {pdb-missing: error}", &[]);
    assert_eq!(strict.create(&sound_deployment(3)).outcome(), "warned pdb-missing");
    assert_eq!(strict.create(&sound_deployment(0)).outcome(), "");
}

#[test]
fn a_restore_and_an_exempt_user_are_neither_denied_nor_fixed() {
    let config = "webhook: {exemptUsers: [ann], exemptGroups: [on-call], mutate: [resources]}";
    let hook = Hook::among(config, &[]);
    let restored = |object: Value, name| {
        merged(object, json!({"metadata": {"labels": {"velero.io/restore-name": name}}}))
    };
    let (sound, faulty) = (sound_deployment(2), faulty_deployment(2));
    let by = |user: &str, group: &str| {
        let user = json!({"request": {"userInfo": {"username": user, "groups": ["all", group]}}});
        merged(review("UPDATE", &sound, &faulty), user)
    };
    let over = |name| {
        review("UPDATE", &restored(sound.clone(), "monday"), &restored(faulty.clone(), name))
    };
    for (review, outcome) in [
        (review("CREATE", &Value::Null, &restored(faulty.clone(), "monday")), WARNED),
        (over("friday"), WARNED),
        (over("monday"), DENIED),
        (by("ann", "shop"), WARNED),
        (by("bob", "on-call"), WARNED),
        (by("on-call", "ann"), DENIED),
    ] {
        assert_eq!(hook.ask("/validate", &review).outcome(), outcome, "{review}");
        assert_eq!(hook.ask("/mutate", &review).0["patch"].is_string(), outcome == DENIED);
    }
}

#[test]
fn a_denial_names_only_ways_round_it_that_work() {
    let ignoring = json!({"metadata": {"annotations": {"seaworthy/ignore": "images"}}});
    let object = merged(blocking_budget(), ignoring);
    let annotate = "annotate PodDisruptionBudget web with \
                    `seaworthy/ignore: images,pdb-blocks-eviction`, or";
    let label = "run `kubectl label namespace default seaworthy/mode=warn --overwrite`";
    let modes = "add `pdb-blocks-eviction: warn` to webhook.modes in the webhook's config";
    for (hook, way) in [
        (Hook::among("", &[]), format!("{annotate} {label}")),
        (Hook::among("webhook: {allowIgnoreAnnotation: false}", &[]), label.to_owned()),
        (Hook::enforcing(), format!("{annotate} {modes}")),
    ] {
        let reply = hook.create(&object);
        assert_eq!(reply.denial().split_once(". To admit it as it is, ").unwrap().1, way);
    }
}
