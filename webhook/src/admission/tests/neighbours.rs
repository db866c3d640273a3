use seaworthy_policies::Kind;

use super::*;

const WARNED: &str = "warned pdb-blocks-eviction";
const ACROSS: &str = "webhook: {denyAcrossObjects: true}";

fn needing(pods: u32) -> Value {
    budget(json!({"minAvailable": pods}))
}

#[test]
fn a_second_object_warns_from_both_sides_and_denies_only_on_request() {
    for (config, outcome) in [("", WARNED), (ACROSS, "denied pdb-blocks-eviction")] {
        assert_eq!(
            Hook::among(config, &[sound_deployment(3)]).create(&needing(3)).outcome(),
            outcome
        );
        assert_eq!(
            Hook::among(config, &[needing(3)]).create(&sound_deployment(3)).outcome(),
            outcome
        );
        let both = Hook::among(config, &[needing(2), sound_deployment(3)]);
        assert_eq!(both.update(&sound_deployment(3), &sound_deployment(2)).outcome(), outcome);
        assert_eq!(both.update(&sound_deployment(3), &sound_deployment(4)).outcome(), "");
    }
}

#[test]
fn a_neighbours_old_fault_is_not_laid_at_this_request() {
    let hook = Hook::among(ACROSS, &[needing(3), sound_deployment(3)]);
    assert_eq!(hook.update(&sound_deployment(3), &sound_deployment(2)).outcome(), "");
    assert_eq!(
        Hook::among(ACROSS, &[blocking_budget()]).create(&sound_deployment(3)).outcome(),
        ""
    );
}

#[test]
fn a_scale_is_warned_and_never_denied() {
    let hook = Hook::among(ACROSS, &[needing(2), sound_deployment(3)]);
    let mut scale = recorded("deployment-scale-update");
    let reply = hook.ask("/validate", &scale);
    assert_eq!(reply.outcome(), WARNED);
    assert!(reply.warnings()[0].contains("2 replicas"), "{}", reply.0);
    for spec in [json!({}), json!({"replicas": 5})] {
        scale["request"]["object"]["spec"] = spec;
        assert_eq!(hook.ask("/validate", &scale).outcome(), "");
    }
    assert_eq!(Hook::enforcing().ask("/validate", &scale).outcome(), "");
}

#[test]
fn a_cold_or_stale_cache_judges_alone_and_says_so() {
    let stale = Cache::holding(&[namespace(None), sound_deployment(3)]);
    stale.break_watch(Kind::HorizontalPodAutoscaler);
    for cache in [Cache::default(), stale] {
        let hook = Hook::new(Mode::Enforce, ACROSS, Some(cache));
        assert_eq!(hook.create(&needing(3)).warnings(), [wording::JUDGED_ALONE]);
        let outcome = hook.create(&blocking_budget()).outcome();
        assert_eq!(outcome, "denied pdb-blocks-eviction; warned seaworthy");
        assert!(hook.reports("seaworthy_reviews_alone_total 2"));
    }
}

#[test]
fn a_stale_cache_remembers_namespace_labels() {
    let cache = Cache::holding(&[namespace(Some("off"))]);
    cache.break_watch(Kind::Namespace);
    assert_eq!(Hook::new(Mode::Enforce, "", Some(cache)).create(&blocking_budget()).outcome(), "");
}

#[test]
fn a_broken_extension_does_not_stop_the_other_checks() {
    let cache = Cache::holding(&[namespace(None), sound_deployment(3)]);
    cache.break_watch(Kind::Rollout);
    assert_eq!(Hook::new(Mode::Enforce, "", Some(cache)).create(&needing(3)).outcome(), WARNED);
}
