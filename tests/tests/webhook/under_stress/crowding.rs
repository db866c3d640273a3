//! Reviews that are dear, because of the objects around them or because of their size.

use std::thread;
use std::time::Duration;

use seaworthy_tests::control_plane::wait_until;
use seaworthy_tests::webhook::crowd::{self, CROWDED};
use seaworthy_tests::webhook::{Connection, review_of};
use serde_json::{Value, json};

use super::Gated;
use crate::manifests::*;

const WORKLOADS: usize = 300;
const UPDATERS: usize = 8;
const CUT_SHORT: &str = "reviews_cut_short_total";

pub(super) fn a_crowded_namespace_lets_no_error_in(gated: &Gated) {
    let Gated { cluster, replica, .. } = gated;
    let api = cluster.api();
    crowd::fill(api, WORKLOADS);
    wait_until("reviews there", || crowd::denies_zero_budget(api, CROWDED));
    replica.wait_for_metric(r#"cache_objects{kind="PodDisruptionBudget"}"#, (WORKLOADS + 1) as f64);

    let cut_short_before = replica.metric(CUT_SHORT);
    let update = |number| {
        let admitted = crowd::roll_out(api, number, 1, "64Mi");
        assert_eq!(admitted.status, 200, "{admitted:?}");
        let denied = crowd::roll_out(api, number, 2, "400m");
        assert!(denied.text.contains("denied the request: quantity-suspicious"), "{denied:?}");
        let says_so = |reply| format!("{reply:?}").contains("ran out of time");
        [admitted, denied].iter().filter(|reply| says_so(*reply)).count()
    };
    let said_to_be_cut_short: usize = thread::scope(|scope| {
        let updaters: Vec<_> = (0..UPDATERS).map(|it| scope.spawn(move || update(it))).collect();
        loop {
            assert!(crowd::denies_zero_budget(api, "default"));
            if updaters.iter().all(|updater| updater.is_finished()) {
                return updaters.into_iter().map(|updater| updater.join().unwrap()).sum();
            }
        }
    });
    assert_eq!(replica.metric(CUT_SHORT) - cut_short_before, said_to_be_cut_short as f64);
    assert_eq!(replica.metric(r#"refusals_total{reason="overloaded"}"#), 0.0);
    assert_that!(try_out(cluster, &blocking_budget(CROWDED)), is_denied_by("pdb-blocks-eviction"));
    gated.assert_a_fresh_error_is_denied();
}

/// The last container asks for 0.4 bytes of memory, which is an error.
fn with_containers(count: usize, image: Option<&str>) -> Value {
    let container = |number| match image {
        Some(image) => json!({"name": format!("c{number}"), "image": image}),
        None => json!({"name": format!("c{number}")}),
    };
    let mut containers: Vec<_> = (0..count).map(container).collect();
    containers[count - 1]["resources"] = json!({"requests": {"memory": "400m"}});
    deployment("wide", 2)
        .in_namespace("default")
        .set("/spec/template/spec/containers", json!(containers))
}

/// The API server adds defaults to each container. With those, 3,000 are already over the limit on
/// values, so the review of 24,000 is sent straight to the webhook.
pub(super) fn very_many_containers_are_judged_or_said_not_to_be(gated: &Gated) {
    let Gated { cluster, installed, replica } = gated;
    let create = |count| {
        let object = with_containers(count, Some("example.com/a:1")).to_string();
        Outcome::of(cluster.kubectl().args(["create", "--dry-run=server", "--filename=-"]), &object)
    };
    assert_that!(create(1000), is_denied_by("quantity-suspicious"));
    let unchecked = create(3000);
    assert!(
        unchecked.succeeded && unchecked.stderr.contains("admitted unchecked"),
        "{unchecked:?}"
    );

    let cut_short_before = replica.metric(CUT_SHORT);
    let review = review_of(&with_containers(24_000, None));
    let answer = installed.peer(replica).validate(&review).unwrap();
    let is_cut_short = answer["warnings"].to_string().contains("ran out of time");
    assert!(answer["allowed"] == false || is_cut_short, "{answer}");
    assert_eq!(replica.metric(CUT_SHORT) - cut_short_before, f64::from(is_cut_short));
    gated.assert_a_fresh_error_is_denied();
}

/// A hang-up goes unnoticed if it comes before the body has been read, or after the answer. So the
/// test hangs up later each time, until one comes in between.
pub(super) fn a_caller_that_hangs_up_is_noticed(gated: &Gated) {
    let Gated { installed, replica, .. } = gated;
    let review = review_of(&with_containers(24_000, None)).to_string();
    let (peer, request) = (installed.peer(replica), Connection::request(review.as_bytes()));
    let mut pause = Duration::from_millis(1);
    wait_until("an abandoned review", || {
        let mut connection = peer.connect().unwrap();
        connection.send(&request).unwrap();
        thread::sleep(pause);
        pause = pause.mul_f64(1.5).min(Duration::from_millis(100));
        drop(connection);
        replica.metric("reviews_abandoned_total") > 0.0
    });
    gated.assert_a_fresh_error_is_denied();
}
