//! The queues, with turns held by the test so that nothing depends on how fast a review is.

use http_body_util::BodyExt;
use seaworthy_builders::{With, budget, deployment, namespace};
use seaworthy_policies::config::webhook::Mode;
use serde_json::{Value, json};

use super::*;
use crate::admission::Decide;
use crate::admission::review::Review;
use crate::cache::Cache;
use crate::settings::Settings;

const HOUR: Duration = Duration::from_secs(3600);

fn answerer(decide: Decide) -> Answerer {
    let cache = Cache::holding(&[
        namespace("crowded", None),
        namespace("shop", None),
        deployment("web", 3).in_namespace("crowded"),
        deployment("web", 3).in_namespace("shop"),
    ]);
    let reviewer = Reviewer {
        mode: Mode::Enforce,
        own_namespace: None,
        settings: tokio::sync::watch::channel(Settings::default()).1,
        cache: Some(Arc::new(cache)),
        history: Arc::default(),
        metrics: Arc::new(Metrics::new()),
    };
    Answerer { route: "validate", decide, reviewer: Arc::new(reviewer) }
}

async fn ask(queues: &Queues, answerer: &Answerer, object: Value, timeout: Duration) -> Value {
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "one", "namespace": object["metadata"]["namespace"], "operation": "CREATE",
        "object": object,
    }});
    let reader = BodyReader::new(Limits::REVIEWS, Arc::new(Metrics::new()));
    let body = reader.receive(review.to_string().into()).await.unwrap();
    let response = queues.answer(answerer.clone(), body, timeout).await;
    let bytes = response.into_body().collect().await.unwrap().to_bytes();
    serde_json::from_slice::<Value>(&bytes).unwrap()["response"].take()
}

fn reports(answerer: &Answerer, sample: &str) -> bool {
    let text = answerer.reviewer.metrics.to_text(Vec::new()).unwrap();
    text.lines().any(|line| line.strip_prefix("seaworthy_") == Some(sample))
}

/// Takes the namespace's turn and every place in its queue, until the result is dropped.
async fn fill(turns: &Arc<Turns>, namespace: &'static str) -> impl Sized {
    let running = turns.take(namespace, Instant::now() + HOUR).await;
    let mut waiting = Vec::new();
    loop {
        let mut next = Box::pin(turns.take(namespace, Instant::now() + HOUR));
        if futures::poll!(&mut next).is_ready() {
            return (running, waiting);
        }
        waiting.push(next);
    }
}

/// Stands for a review that would never end by itself.
fn check_until_stopped(review: &Review<'_>) -> Verdict {
    let object = review.read(review.document).ok().unwrap();
    while !review.budget.ran_out() {
        review.across_objects().unwrap().check(&object);
    }
    Verdict::default()
}

#[tokio::test]
async fn a_namespace_with_full_queues_loses_only_its_own_findings_across_objects() {
    let (queues, answerer) = (Queues::new(), answerer(validate::decide));
    let _held = (fill(&queues.across, "crowded").await, fill(&queues.large, "crowded").await);
    let create = async |namespace, fields| {
        ask(&queues, &answerer, budget("web", fields).in_namespace(namespace), HOUR).await
    };
    assert_eq!(create("shop", "maxUnavailable: 0").await["allowed"], false);
    let warnings = create("shop", "minAvailable: 3").await["warnings"].to_string();
    assert!(warnings.contains("pdb-blocks-eviction"), "{warnings}");
    assert!(reports(&answerer, r#"reviews_cut_short_total{unchecked="across_objects"} 0"#));

    assert_eq!(create("crowded", "maxUnavailable: 0").await["allowed"], false);
    let warnings = create("crowded", "minAvailable: 3").await["warnings"].to_string();
    assert!(!warnings.contains("pdb-blocks-eviction") && warnings.contains("ran out of time"));
    assert!(reports(&answerer, r#"reviews_cut_short_total{unchecked="across_objects"} 2"#));
}

#[tokio::test]
async fn a_large_review_that_gets_no_turn_says_that_it_is_unchecked() {
    let (queues, answerer) = (Queues::new(), answerer(validate::decide));
    let _held = fill(&queues.large, "crowded").await;
    let large = budget("web", "maxUnavailable: 0").set("/padding", json!("x".repeat(200_000)));
    let answer = ask(&queues, &answerer, large.clone().in_namespace("crowded"), HOUR).await;
    assert_eq!((&answer["uid"], &answer["allowed"]), (&json!("one"), &json!(true)));
    assert!(answer["warnings"].to_string().contains("admitted unchecked"));
    assert!(reports(&answerer, r#"reviews_cut_short_total{unchecked="object"} 1"#));
    assert_eq!(ask(&queues, &answerer, large.in_namespace("shop"), HOUR).await["allowed"], false);
}

#[tokio::test]
async fn an_endless_review_is_stopped_by_its_budget_and_counted_once() {
    let (queues, answerer) = (Queues::new(), answerer(check_until_stopped));
    let object = deployment("web", 3).in_namespace("crowded");
    assert_eq!(ask(&queues, &answerer, object, USUAL_TIMEOUT).await["allowed"], true);
    assert!(reports(&answerer, r#"reviews_cut_short_total{unchecked="across_objects"} 1"#));
    assert!(reports(&answerer, r#"reviews_total{route="validate",decision="allowed"} 1"#));
    assert!(reports(&answerer, "reviews_abandoned_total 0"));
}

#[tokio::test]
async fn an_endless_review_stops_when_its_caller_has_gone() {
    let (queues, answerer) = (Queues::new(), answerer(check_until_stopped));
    let object = deployment("web", 3).in_namespace("crowded");
    let mut request = Box::pin(ask(&queues, &answerer, object, HOUR));
    assert!(futures::poll!(&mut request).is_pending());
    assert_eq!(queues.across.length("crowded"), 1);
    drop(request);
    let patience = Instant::now() + Duration::from_secs(60);
    assert!(queues.across.take("crowded", patience).await.is_some());
    assert!(reports(&answerer, "reviews_abandoned_total 1"));
}

#[test]
fn the_queue_and_the_timeout_are_read_as_the_api_server_sends_them() {
    assert_eq!(namespace_of(include_bytes!("../../../fixtures/deployment-update.json")), "default");
    assert_eq!(namespace_of(b"\xff"), "");
    for (query, seconds) in [("timeout=1s", 1), ("a=b&timeout=99s", 30), ("timeout=x", 3)] {
        let uri = format!("/validate?{query}").parse().unwrap();
        assert_eq!(timeout_of(&uri), Duration::from_secs(seconds), "{query}");
    }
}
