//! Reviews that run out of time.

use std::time::{Duration, Instant};

use super::*;

/// Judges a review with time for the kinds of check that are given as `true`.
fn judged(hook: &Hook, decide: Decide, review: &Value, [alone, across]: [bool; 2]) -> Verdict {
    let deadline = |has_time| Instant::now() + Duration::from_secs(3600 * u64::from(has_time));
    let budget = Budget::until(deadline(alone), deadline(across), &Arc::default());
    let body = review.to_string();
    Review::judge(&hook.0, &AdmissionRequest::parse(body.as_bytes()).unwrap(), decide, &budget)
}

fn creation(object: &Value) -> Value {
    review("CREATE", &Value::Null, object)
}

#[test]
fn only_the_findings_across_objects_are_dropped() {
    let hook = Hook::among("webhook: {denyAcrossObjects: true}", &[sound_deployment(3)]);
    let judge = |review: Value, time| judged(&hook, validate::decide, &review, time);
    let across = budget(json!({"minAvailable": 3}));
    assert!(judge(creation(&across), [true, true]).denial.is_some());
    let verdict = judge(creation(&across), [true, false]);
    assert!(verdict.denial.is_none());
    assert_eq!(verdict.warnings, [wording::ACROSS_CUT_SHORT]);

    let bare = json!({"name": "bare", "image": "example.com/web:1"});
    let faulty = deployment_of(3, &[container("web", "400m"), bare]);
    let verdict = judge(review("UPDATE", &sound_deployment(3), &faulty), [true, false]);
    assert!(verdict.denial.unwrap().starts_with("quantity-suspicious: "));
    assert!(verdict.warnings[0].starts_with("requests-missing: "));
    assert_eq!(verdict.warnings[1..], [wording::ACROSS_CUT_SHORT]);
    assert!(judge(review("UPDATE", &faulty, &faulty), [true, false]).denial.is_none());
}

#[test]
fn with_no_time_at_all_it_admits_and_says_so() {
    let hook = Hook::among("webhook: {mutate: [resources]}", &[]);
    for decide in [validate::decide, mutate::decide] {
        let verdict = judged(&hook, decide, &creation(&faulty_deployment(3)), [false, false]);
        assert!(verdict.denial.is_none() && verdict.patch.is_none());
        assert_eq!(verdict.warnings, [wording::ALONE_CUT_SHORT]);
    }
    let verdict = judged(&hook, mutate::decide, &creation(&faulty_deployment(3)), [true, false]);
    assert!(verdict.patch.is_some());
}
