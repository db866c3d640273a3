//! What a policy sees here, beside what a server makes of the same object.

use seaworthy_document::Document;
use seaworthy_policies::unstable::{Host, admitted_form, set_host};
use seaworthy_policies::{Config, Context, Index, Object};
use serde_json::Value;

use crate::samples;
use crate::server::{Server, refusal};

#[derive(Debug)]
struct OneDocument(Value);

impl Host for OneDocument {
    fn document(&self, _: &Object) -> Option<Document> {
        Some(Document::from_json(&self.0))
    }

    fn report_unchecked(&self, _: &Object, _: &Object, _: &str, _: &str) {}
}

fn compare_all(objects: &[Value]) -> usize {
    let (server, config, index) = (Server::start(), Config::default(), Index::default());
    let (mut differences, mut compared) = (Vec::new(), 0);
    for manifest in objects.iter().filter(|it| server.collection(it).is_some()) {
        let reply = server.dry_run(manifest);
        if refusal(&reply).is_some() {
            continue;
        }
        let mut object =
            Object::read(Document::from_json(manifest).root(), &config).object.unwrap();
        object.default_namespace("default");
        let (host, mut context) = (OneDocument(manifest.clone()), Context::new(&index, &config));
        set_host(&mut context, &host);
        let (ours, stand_ins) = admitted_form(context, &object).unwrap();
        let mut found = Vec::new();
        compare(&ours, &reply.json(), "", &stand_ins, &mut found);
        differences.extend(found.into_iter().map(|it| format!("{}: {it}", object.id())));
        compared += 1;
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    compared
}

fn compare(ours: &Value, theirs: &Value, at: &str, stand_ins: &[String], found: &mut Vec<String>) {
    let is_unknown = |text: &str| text.contains('$') || text.starts_with("kube-api-access-");
    if stand_ins.iter().any(|it| it == at) || ours.as_str().is_some_and(is_unknown) {
        return;
    }
    match (ours, theirs) {
        (Value::Object(one), Value::Object(other)) => {
            for key in one.keys().chain(other.keys().filter(|key| !one.contains_key(*key))) {
                let at = format!("{at}/{}", key.replace('/', "~1"));
                compare(&ours[key], &theirs[key], &at, stand_ins, found);
            }
        }
        (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            for (index, (one, other)) in one.iter().zip(other).enumerate() {
                compare(one, other, &format!("{at}/{index}"), stand_ins, found);
            }
        }
        _ if ours == theirs || ours.as_f64().is_some_and(|it| Some(it) == theirs.as_f64()) => {}
        _ => found.push(format!(
            "{at} is {:.100} and not {:.100}",
            ours.to_string(),
            theirs.to_string()
        )),
    }
}

#[test]
#[ignore = "needs a control plane"]
fn rare_fields_get_the_servers_defaults() {
    assert!(compare_all(&samples::own()) > 20);
}

mod corpus {
    #[test]
    #[ignore = "needs ../shared and a control plane"]
    fn real_objects_get_the_servers_defaults() {
        assert!(super::compare_all(&crate::samples::of_corpus()) > 800);
    }
}
