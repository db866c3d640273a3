//! CEL expressions, each evaluated by a real server and by the linter.

use seaworthy_builders::bound_policy;
use seaworthy_tests::control_plane::wait_until;
use serde_json::{Value, json};

use crate::linter::findings_on;
use crate::policies::web;
use crate::server::{Server, refusal, warnings};

#[derive(Debug, PartialEq)]
enum Answer {
    True,
    False,
    Error,
    /// The policy cannot be created.
    Refused,
}

#[test]
#[ignore = "needs a control plane"]
fn each_expression_has_the_servers_value() {
    let sources: Vec<_> =
        include_str!("expressions.txt").lines().filter(|it| !it.is_empty()).collect();
    let server = Server::start();
    let (mut theirs, mut policies) = (Vec::new(), Vec::new());
    // The last one fails always, and so shows when all are in force.
    for (number, source) in sources.iter().chain(&["false"]).enumerate() {
        let only = json!({"matchLabels": {format!("p{number}"): "on"}});
        let spec = json!({"validations": [{"expression": source, "message": "false"}]});
        let [policy, binding] = bound_policy(
            &format!("p{number}"),
            spec,
            json!({"validationActions": ["Warn"], "matchResources": {"objectSelector": only}}),
        );
        theirs.push(refusal(&server.dry_run(&policy)).map(|_| Answer::Refused));
        if theirs[number].is_none() {
            server.create(&policy);
            server.create(&binding);
        }
        policies.extend([policy, binding]);
    }
    let last = format!("'p{}'", sources.len());
    wait_until("the policies", || {
        warnings(&server.dry_run(&labelled(sources.len()))).iter().any(|it| it.contains(&last))
    });

    let mut subject = web();
    for number in 0..sources.len() {
        subject["metadata"]["labels"][format!("p{number}")] = "on".into();
    }
    let ours = findings_on(&[&[subject][..], &policies].concat(), &[], &["--select=admission"]);
    let mut differences = Vec::new();
    for (number, source) in sources.iter().enumerate() {
        let said = warnings(&server.dry_run(&labelled(number)))
            .into_iter()
            .find(|it| it.contains(&format!("'p{number}'")));
        let own = ours[0].iter().find(|it| it.contains(&format!("policy p{number} ")));
        let on_policy = &ours[1 + 2 * number];
        let answer = |said: Option<&String>| match said {
            None => Answer::True,
            Some(text) if text.contains("resulted in error") => Answer::Error,
            Some(_) => Answer::False,
        };
        let expected = theirs[number].take().unwrap_or(answer(said.as_ref()));
        let is_refused = on_policy.iter().any(|it| it.contains("field-invalid"));
        let found = if is_refused { Answer::Refused } else { answer(own) };
        if found != expected || (!is_refused && !on_policy.is_empty()) {
            differences.push(format!(
                "{source}\n    {expected:?} {said:?}\n    {found:?} {own:?} {on_policy:?}"
            ));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// A server cuts a long list of warnings short, so each policy is asked by itself.
fn labelled(number: usize) -> Value {
    let mut object = web();
    object["metadata"]["labels"][format!("p{number}")] = "on".into();
    object
}
