//! Turning documents into the model.

use seaworthy_builders::yaml::blocks_under;
use seaworthy_document::Document;
use seaworthy_policies::{Config, Context, Index, Object, Reading};
use serde_json::Value;

use crate::support::*;

fn reading(value: &Value) -> Reading {
    Object::read(Document::from_json(value).root(), &Config::default())
}

#[test]
fn each_wrong_type_is_a_problem_with_its_field_and_cause() {
    let web = deployment("web", 1)
        .with("/spec/replicas", "'3'")
        .pod("metadata/labels/version", "1.5")
        .container("args", "run")
        .container("resources/limits/memory", "512MB");
    let mut messages: Vec<_> =
        reading(&web).problems.into_iter().map(|problem| problem.message).collect();
    messages.sort();
    assert_eq!(
        messages,
        [
            r#"spec.replicas: expected a whole number of at most 32 bits, found the string "3""#,
            "spec.template.metadata.labels.version: expected a string (put it in quotes), found the number 1.5",
            r#"spec.template.spec.containers[0].args: expected a list, found the string "run""#,
            r#"spec.template.spec.containers[0].resources.limits.memory: "512MB" is not a quantity: write 512Mi"#,
        ]
    );
}

#[test]
fn an_object_with_a_problem_is_not_judged() {
    let object = reading(&deployment("web", 1).container("args", "run")).object.unwrap();
    assert!(Context::new(&Index::default(), &Config::default()).check(&object).is_empty());
}

#[test]
fn a_document_without_a_kind_is_no_object() {
    for text in ["{replicas: 3}", "[1]", "text", "{apiVersion: v1, kind: 3}"] {
        assert!(reading(&parse(text)).object.is_none(), "{text}");
    }
}

#[test]
fn any_value_in_any_field_gives_findings_or_problems_and_never_a_panic() {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        let fields = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, child)| (key.replace('/', "~1"), child));
        let items = value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child));
        for (key, child) in fields.chain(items) {
            pointers(child, format!("{at}/{key}"), all);
        }
        all.push(at);
    }
    let odd = parse(
        "[null, '', é, '$(', -1, 0, 2147483647, 1e300, 2147483647%, -5%, 9Ei, 1n, [], [null], {}, {'': ''}, true]",
    );
    let (config, mut random) = (Config::default(), fastrand::Rng::with_seed(1));
    for rule in seaworthy_policies::Rule::all() {
        let example = blocks_under(rule.page(), "Bad")[0];
        let mut findings = 0;
        let originals: Vec<_> = seaworthy_document::yaml::read_documents(example.as_bytes())
            .unwrap()
            .iter()
            .map(|it| it.root().to_json())
            .collect();
        for _ in 0..150 {
            let mut values = originals.clone();
            let (changed, mut all) = (&mut values[random.usize(..originals.len())], Vec::new());
            pointers(changed, String::new(), &mut all);
            *changed.pointer_mut(&random.choice(all).unwrap()).unwrap() =
                random.choice(odd.as_array().unwrap()).unwrap().clone();
            let mut index = Index::default();
            for (value, tag) in values.iter().zip(0..) {
                let Some(mut object) = reading(value).object else { continue };
                object.set_origin("example.yaml".into(), tag);
                index.insert(std::sync::Arc::new(object));
            }
            let host = crate::host::Documents { files: values, ..Default::default() };
            let mut context = Context::new(&index, &config);
            seaworthy_policies::unstable::set_host(&mut context, &host);
            findings += index.objects().map(|object| context.review(object).len()).sum::<usize>();
        }
        // Otherwise the changes broke every object before a rule could see it.
        assert_ne!(findings, 0, "{}", rule.id());
    }
}
