use std::time::Instant;

use super::*;

#[test]
fn answers_a_real_review_in_the_form_that_the_api_server_demands() {
    let review = recorded("pdb-create");
    let (status, text) = Hook::enforcing().post("/validate?timeout=5s", review.to_string());
    let expected = json!({
        "apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
        "response": {"uid": review["request"]["uid"], "allowed": true},
    });
    assert_eq!((status, text), (StatusCode::OK, expected.to_string()));
    assert_eq!(wire::uid(review.to_string().as_bytes()), review["request"]["uid"]);
    for name in ["deployment-create", "deployment-update"] {
        assert_eq!(
            Hook::enforcing().ask("/validate", &recorded(name)).outcome(),
            "warned spread-too-strict"
        );
    }
}

#[test]
fn a_malformed_review_gets_400_with_the_cause() {
    let changed = |changes| merged(recorded("pdb-create"), changes).to_string().into_bytes();
    let nested = format!(r#"{{"request": {{"object": {}"#, "[".repeat(20_000));
    let hook = Hook::enforcing();
    for (body, cause) in [
        (Vec::new(), "EOF"),
        (b"\xff{}".to_vec(), "invalid utf-8"),
        (nested.into_bytes(), "nested deeper than"),
        (changed(json!({"request": null})), "missing field `request`"),
        (changed(json!({"request": {"uid": null}})), "missing field `uid`"),
        (changed(json!({"request": {"operation": "PUT"}})), "unknown variant `PUT`"),
        (changed(json!({"request": {"object": 3}})), "request.object is missing"),
        (changed(json!({"apiVersion": "admission.k8s.io/v1beta1"})), "v1beta1"),
    ] {
        let (status, text) = hook.post("/validate", body);
        assert!(status == StatusCode::BAD_REQUEST && text.contains(cause), "{cause}: {text}");
    }
    assert!(hook.reports(r#"seaworthy_refusals_total{reason="malformed"} 8"#));
}

#[test]
fn an_object_that_cannot_be_read_is_admitted_but_not_silently() {
    let reply = Hook::enforcing().create(&deployment_of(2, &[container("web", "512MB")]));
    assert_eq!(reply.outcome(), "warned seaworthy");
    assert!(reply.warnings()[0].contains("admitted unchecked: spec.template.spec.containers[0]"));
}

#[test]
fn very_many_values_are_admitted_unchecked_but_long_text_is_judged() {
    let with = |value| merged(blocking_budget(), json!({"padding": value}));
    let reply = Hook::enforcing().create(&with(json!(vec![0; 50_000])));
    assert_eq!((&reply.0["uid"], &reply.0["allowed"]), (&json!("one"), &json!(true)));
    assert_eq!(reply.warnings(), [wording::too_many_values()]);
    let reply = Hook::enforcing().create(&with(json!("\"[,".repeat(200_000))));
    assert_eq!(reply.outcome(), "denied pdb-blocks-eviction");
}

#[tokio::test]
async fn a_panic_admits_with_a_warning() {
    let hook = Hook::among("", &[]);
    let body = review("CREATE", &Value::Null, &blocking_budget()).to_string();
    let decide: Decide = |_| panic!("a faulty rule");
    let answerer = answer::Answerer { route: "validate", decide, reviewer: Arc::clone(&hook.0) };
    let response = answerer.answer(body.as_bytes(), &Budget::brief(), Instant::now()).unwrap();
    let (status, text) = text_of(response).await;
    let expected = json!({"uid": "one", "allowed": true, "warnings": [wording::PANICKED]});
    assert_eq!(status, StatusCode::OK);
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["response"], expected);
    assert!(hook.reports("seaworthy_panics_total 1"));
}

#[test]
fn warnings_are_single_lines_that_fit_with_the_worst_first() {
    let bare =
        |number| json!({"name": format!("c{number}\n\u{1b}[2J"), "image": "example.com/a:1"});
    let mut containers: Vec<_> = (0..200).map(bare).collect();
    containers.push(container("last", "400m"));
    let reply = Hook::new(Mode::Warn, "", None).create(&deployment_of(2, &containers));
    let warnings = reply.warnings();
    assert!(warnings[0].starts_with("quantity-suspicious: "));
    assert!(warnings[1].starts_with("requests-missing: ") && warnings[1].contains(r"c0\n\u{1b}"));
    assert!(warnings.iter().all(|warning| !warning.contains(char::is_control)));
    assert!(warnings.concat().chars().count() < 4096);
    let rest = format!("seaworthy: and {} more", 201 - (warnings.len() - 1));
    assert!(warnings.last().unwrap().starts_with(&rest));

    let faulty: Vec<_> = (0..200).map(|number| container(&format!("c{number}"), "400m")).collect();
    assert_eq!(Hook::enforcing().create(&deployment_of(2, &faulty)).denial().lines().count(), 11);
}
