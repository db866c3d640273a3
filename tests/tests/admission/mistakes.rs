//! Objects with small mistakes in them, sent through both the linter and a server's dry run.

use fastrand::Rng;
use serde_json::Value;

use crate::linter::{REFUSING, findings_on};
use crate::mutation::with_mistake;
use crate::samples;
use crate::server::{Server, refusal};

/// These plugins refuse a pod for what else the cluster lacks.
const NO_LOOKUPS: &str = "--disable-admission-plugins=ServiceAccount,Priority,RuntimeClass";

struct Trial {
    object: Value,
    what: String,
    refusal: Option<String>,
}

/// Tries the objects, and `count` mistakes in those that the server accepts. Asserts that the linter
/// refuses nothing that the server accepts, and gives the share of its refusals that the linter has.
pub(crate) fn share_caught(
    server: &Server,
    objects: &[Value],
    context: &[Value],
    count: usize,
) -> f64 {
    let seed = std::env::var("SEED").map_or(15, |text| text.parse().unwrap());
    let (mut trials, mut accepted, mut random) = (Vec::new(), Vec::new(), Rng::with_seed(seed));
    let name = |object: &Value| format!("{} {}", object["kind"], object["metadata"]["name"]);
    for object in objects.iter().filter(|object| server.collection(object).is_some()) {
        // Those that it refuses are patches and templates, which nobody sends as they are.
        if refusal(&server.dry_run(object)).is_none() {
            accepted.push(object);
            trials.push(Trial { object: object.clone(), what: name(object), refusal: None });
        }
    }
    while trials.len() < accepted.len() + count {
        let original = accepted[random.usize(..accepted.len())];
        let Some((object, what)) = with_mistake(original, &mut random) else { continue };
        let refusal = refusal(&server.dry_run_in(&server.collection(original).unwrap(), &object));
        trials.push(Trial { object, what: format!("{}: {what}", name(original)), refusal });
    }

    let (mut refused, mut missed, mut false_alarms) = (0, Vec::new(), Vec::new());
    for (trial, said) in trials.iter().zip(lint(&trials, context)) {
        refused += usize::from(trial.refusal.is_some());
        match (&trial.refusal, said.first()) {
            (Some(refusal), None) => missed.push(format!("{}\n    {refusal:.300}", trial.what)),
            (None, Some(said)) => false_alarms.push(format!("{}\n    {said:.300}", trial.what)),
            _ => {}
        }
    }
    let caught = refused - missed.len();
    let outcome = format!(
        "{} objects and {count} mistakes: the server refuses {refused}, and the linter {caught} of those",
        accepted.len()
    );
    #[allow(clippy::print_stdout)]
    {
        println!("missed:\n{}\n{outcome}", missed.join("\n"));
    }
    assert!(false_alarms.is_empty(), "false alarms:\n{}", false_alarms.join("\n"));
    assert!(refused > count / 4, "{outcome}");
    caught as f64 / refused as f64
}

/// What the linter refuses in each object. A LimitRange or a CRD would bear on the others.
fn lint(trials: &[Trial], context: &[Value]) -> Vec<Vec<String>> {
    let select = format!("--select={REFUSING}");
    let mut said = vec![Vec::new(); trials.len()];
    for wants_ranges in [false, true] {
        let is_wanted = |at: &usize| (trials[*at].object["kind"] == "LimitRange") == wants_ranges;
        let chosen: Vec<usize> = (0..trials.len()).filter(is_wanted).collect();
        let objects: Vec<_> = chosen.iter().map(|at| trials[*at].object.clone()).collect();
        if objects.is_empty() {
            continue;
        }
        for (at, found) in chosen.into_iter().zip(findings_on(&objects, context, &[&select])) {
            said[at] = found.into_iter().filter(|it| !it.starts_with("unchecked")).collect();
        }
    }
    said
}

#[test]
#[ignore = "needs a control plane"]
fn mistakes_in_rare_fields_are_judged_as_the_server_judges_them() {
    let (server, objects) = (Server::start_with(&[NO_LOOKUPS]), samples::own());
    for object in &objects {
        assert_eq!(refusal(&server.dry_run(object)), None);
    }
    assert!(share_caught(&server, &objects, &[], 3000) >= 0.98);
}

mod corpus {
    use super::*;

    #[test]
    #[ignore = "needs ../shared and a control plane"]
    fn the_linter_refuses_nothing_that_the_server_accepts_and_nearly_all_that_it_refuses() {
        let server = Server::start_with(&[NO_LOOKUPS]);
        assert!(share_caught(&server, &samples::of_corpus(), &[], 5000) >= 0.98);
    }
}
