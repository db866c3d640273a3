//! Finds by experiment what OpenAPI does not say: which empty values survive decoding, and which
//! enums the server enforces.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;

use anyhow::{Context, Result};
use seaworthy_tests::control_plane::{Api, TIMEOUT};
use seaworthy_tests::process::wait_for;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::openapi::{Absent, Release, Resource, Shape};

/// A type's name and a field's.
type FieldName = (String, String);

/// Deep enough for the last field of a CronJob's pod template.
const MOST_DEPTH: usize = 12;
const NO_SUCH_VALUE: &str = "NoSuchValue";

/// The audit log holds each object as it was decoded, even if it was then refused.
pub(crate) struct AuditLog(TempDir);

impl AuditLog {
    pub(crate) fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let policy = json!({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
            "rules": [
                {"level": "None", "users": ["system:apiserver"]},
                {"level": "Request", "verbs": ["create"]},
            ],
        });
        fs::write(folder.path().join("policy.json"), policy.to_string())?;
        Ok(Self(folder))
    }

    pub(crate) fn flags(&self) -> Vec<String> {
        let folder = self.0.path().display();
        vec![
            format!("--audit-policy-file={folder}/policy.json"),
            format!("--audit-log-path={folder}/audit.log"),
            "--audit-log-maxsize=10000".to_owned(),
        ]
    }

    /// The decoded objects by the id of their request, once the log has `last`.
    fn objects(&self, last: &str) -> Result<BTreeMap<String, Value>> {
        let read = || fs::read_to_string(self.0.path().join("audit.log")).ok();
        let is_whole = |log: &String| log.contains(last) && log.ends_with('\n');
        let log = wait_for("the audit log", TIMEOUT, || read().filter(is_whole))?;
        let mut objects = BTreeMap::new();
        for line in log.lines() {
            let mut event: Value = serde_json::from_str(line)?;
            let id = event["auditID"].as_str().unwrap_or_default().to_owned();
            objects.insert(id, event["requestObject"].take());
        }
        Ok(objects)
    }
}

/// Go drops a `false` that is held by value and keeps one behind a pointer, and a policy can tell.
pub(crate) fn find_empty_values(api: &Api, audit: &AuditLog, release: &mut Release) -> Result<()> {
    let mut sent = Vec::new();
    for resource in release.kinds.values() {
        let shape = Shape::Object(resource.type_name.clone());
        let mut samples = vec![sample(release, &shape, MOST_DEPTH, true, &mut Vec::new())];
        for depth in 0..MOST_DEPTH {
            samples.push(sample(release, &shape, depth, false, &mut Vec::new()));
        }
        samples.dedup();
        for object in samples.into_iter().flatten() {
            let reply = api.call("POST", &dry_run(resource), Some(&object))?;
            let id = reply.headers.get("audit-id").context("no audit id")?.to_str()?.to_owned();
            sent.push((id, shape.clone(), object));
        }
    }
    let decoded = audit.objects(&sent.last().context("no kinds")?.0)?;
    let mut seen = Observations::default();
    for (id, shape, object) in &sent {
        seen.compare(release, shape, object, decoded.get(id).unwrap_or(&Value::Null));
    }
    for (type_name, fields) in &mut release.types {
        for (key, field) in fields {
            let name = (type_name.clone(), key.clone());
            field.keeps_zero = seen.keeps_zero.contains(&name);
            if field.when_absent == Absent::Nothing {
                field.when_absent = seen.when_absent.get(&name).copied().unwrap_or(Absent::Nothing);
            }
        }
    }
    Ok(())
}

fn dry_run(resource: &Resource) -> String {
    format!("{}?dryRun=All&fieldValidation=Ignore", resource.path)
}

/// A value with every struct down to `depth`. Its scalars are zero, or else left out.
fn sample<'a>(
    release: &'a Release,
    shape: &'a Shape,
    depth: usize,
    with_zeros: bool,
    within: &mut Vec<&'a str>,
) -> Option<Value> {
    match shape {
        Shape::Scalar(name) if with_zeros => zero(name),
        Shape::List(item) if matches!(**item, Shape::Object(_)) => {
            Some(json!([sample(release, item, depth, with_zeros, within)?]))
        }
        Shape::Object(name) if !within.contains(&name.as_str()) => {
            let mut object = Map::new();
            if depth == 0 {
                return Some(object.into());
            }
            within.push(name);
            for (key, field) in &release.types[name] {
                if let Some(value) = sample(release, &field.shape, depth - 1, with_zeros, within) {
                    object.insert(key.clone(), value);
                }
            }
            within.pop();
            Some(object.into())
        }
        _ => None,
    }
}

fn zero(scalar: &str) -> Option<Value> {
    match scalar {
        "string" => Some(json!("")),
        "bool" => Some(json!(false)),
        "int32" | "int64" | "number" => Some(json!(0)),
        _ => None,
    }
}

#[derive(Default)]
struct Observations {
    keeps_zero: BTreeSet<FieldName>,
    when_absent: BTreeMap<FieldName, Absent>,
}

impl Observations {
    fn compare(&mut self, release: &Release, shape: &Shape, sent: &Value, decoded: &Value) {
        match shape {
            Shape::List(item) => self.compare(release, item, &sent[0], &decoded[0]),
            Shape::Object(name) if sent.is_object() && decoded.is_object() => {
                for (key, field) in &release.types[name] {
                    let name = (name.clone(), key.clone());
                    match (sent.get(key), &field.shape) {
                        (None, _) => self.note_absent(name, decoded.get(key)),
                        (Some(zero), Shape::Scalar(_)) if decoded[key] == *zero => {
                            self.keeps_zero.insert(name);
                        }
                        (Some(inner), shape) => self.compare(release, shape, inner, &decoded[key]),
                    }
                }
            }
            _ => {}
        }
    }

    fn note_absent(&mut self, name: FieldName, written: Option<&Value>) {
        let absent = match written {
            Some(Value::Null) => Absent::Null,
            Some(it) if [json!(""), json!(0), json!(false), json!("0")].contains(it) => {
                Absent::Zero
            }
            _ => Absent::Nothing,
        };
        // What shows in only some places is a default of those places, and no fact about the type.
        let known = self.when_absent.entry(name).or_insert(absent);
        if *known != absent {
            *known = Absent::Nothing;
        }
    }
}

/// Forgets the values of each enum in which the server lets a made-up value pass.
pub(crate) fn keep_enforced_enums(api: &Api, release: &mut Release) -> Result<()> {
    let mut enforced = BTreeSet::new();
    for resource in release.kinds.values() {
        for (name, object) in with_wrong_values(release, resource) {
            if enforced.contains(&name) {
                continue;
            }
            let answer = api.call("POST", &dry_run(resource), Some(&object))?.json();
            let mut causes = answer["details"]["causes"].as_array().into_iter().flatten();
            if causes.any(|it| it["message"].as_str().is_some_and(|it| it.contains(NO_SUCH_VALUE)))
            {
                enforced.insert(name);
            }
        }
    }
    for (type_name, fields) in &mut release.types {
        for (key, field) in fields {
            if !enforced.contains(&(type_name.clone(), key.clone())) {
                field.values.clear();
            }
        }
    }
    Ok(())
}

/// For each enum that a kind holds, the smallest object with a made-up value in it.
fn with_wrong_values(release: &Release, resource: &Resource) -> Vec<(FieldName, Value)> {
    let mut objects = Vec::new();
    let mut visited = BTreeSet::new();
    let mut queue = VecDeque::from([(&resource.type_name, Vec::new())]);
    while let Some((type_name, path)) = queue.pop_front() {
        for (key, field) in &release.types[type_name] {
            let path = [path.clone(), vec![(key, &field.shape)]].concat();
            if !field.values.is_empty() {
                objects.push(((type_name.clone(), key.clone()), nest(&path)));
            }
            if let Shape::Object(inner) = field.shape.innermost()
                && key != "status"
                && visited.insert(inner)
            {
                queue.push_back((inner, path));
            }
        }
    }
    objects
}

fn nest(path: &[(&String, &Shape)]) -> Value {
    let mut value = json!(NO_SUCH_VALUE);
    for (key, shape) in path.iter().rev() {
        let inner = match shape {
            Shape::List(_) => json!([value]),
            Shape::Map(_) => json!({"key": value}),
            _ => value,
        };
        value = json!({key.as_str(): inner});
    }
    // Without a name, some kinds are refused before the rest is looked at.
    value["metadata"]["name"] = json!("probe");
    value
}
