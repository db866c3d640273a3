//! SARIF 2.1.0, as code scanning services read it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use seaworthy_policies::{Rule, inert};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{Lazy, write_value};
use super::{Entry, Field, Place, Position, Remark, Report};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

#[derive(Serialize)]
struct Log<R> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<R>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<R> {
    tool: Value,
    invocations: [Value; 1],
    column_kind: &'static str,
    results: R,
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rules: BTreeMap<_, _> =
        report.findings.iter().map(|entry| (entry.rule.id(), entry.rule)).collect();
    let errors = report.errors.iter().map(|remark| notification("error", remark));
    let notices = report.notices.iter().map(|remark| notification("note", remark));
    let run = Run {
        tool: json!({"driver": {
            "name": "seaworthy",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": rules.into_values().map(descriptor).collect::<Value>(),
        }}),
        invocations: [json!({
            "executionSuccessful": report.errors.is_empty(),
            "toolExecutionNotifications": errors.chain(notices).collect::<Value>(),
        })],
        column_kind: "unicodeCodePoints",
        results: Lazy(report.findings.iter().map(|entry| result(entry))),
    };
    write_value(&Log { schema: SCHEMA, version: "2.1.0", runs: [run] }, out)
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.id(),
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.summary()},
        "help": {"text": rule.page(), "markdown": rule.page()},
        "properties": {"tags": ["reliability", rule.family()]},
    })
}

fn result(entry: &Entry) -> Value {
    let related = entry.related.iter().enumerate().map(|(id, related)| {
        let mut location = location(&related.field);
        location["id"] = id.into();
        location["message"] = message(&related.message);
        location
    });
    json!({
        "ruleId": entry.rule.id(),
        "level": entry.severity,
        "message": message(&format!("{}; {}", entry.headline(), entry.help)),
        "locations": [location(&entry.field)],
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": {"seaworthy/v1": entry.fingerprint},
    })
}

fn notification(level: &str, remark: &Remark) -> Value {
    let locations = physical(&remark.place).map(|place| json!({"physicalLocation": place}));
    json!({
        "level": level,
        "message": message(&remark.message),
        "locations": Value::from_iter(locations),
    })
}

/// Brackets would make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = inert(text).replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn location(field: &Field) -> Value {
    let name = field.object.to_string();
    let mut location =
        json!({"logicalLocations": [{"fullyQualifiedName": name, "kind": "resource"}]});
    if let Some(place) = physical(&field.place) {
        location["physicalLocation"] = place;
    }
    location
}

fn physical(place: &Place) -> Option<Value> {
    let mut physical = json!({"artifactLocation": {"uri": uri(place.file.as_ref()?)}});
    if let Some(Position { line, column }) = place.position {
        physical["region"] = json!({"startLine": line, "startColumn": column});
    }
    Some(physical)
}

fn uri(file: &str) -> String {
    let mut uri = String::new();
    if Path::new(file).is_absolute() {
        uri.push_str(if file.starts_with('/') { "file://" } else { "file:///" });
    }
    for byte in file.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri.push_str(&format!("%{byte:02X}"));
        }
    }
    uri
}
