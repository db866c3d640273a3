//! SARIF 2.1.0, as code scanning services read it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use seaworthy_policies::{Rule, inert};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{Lazy, write_value};
use super::{Diagnostic, Field, Location, Position, Remark, Report};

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
        report.findings.iter().map(|finding| (finding.rule.id(), finding.rule)).collect();
    let run = Run {
        tool: json!({"driver": {
            "name": "seaworthy",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": rules.into_values().map(descriptor).collect::<Value>(),
        }}),
        invocations: [json!({
            "executionSuccessful": report.errors.is_empty(),
            "toolExecutionNotifications": notifications(report),
        })],
        column_kind: "unicodeCodePoints",
        results: Lazy(report.findings.iter().map(|finding| result(finding))),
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

fn result(finding: &Diagnostic) -> Value {
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        let mut location = sarif_location(&related.field);
        location["id"] = id.into();
        location["message"] = message(&related.message);
        location
    });
    json!({
        "ruleId": finding.rule.id(),
        "level": finding.severity,
        "message": message(&format!("{}; {}", finding.headline(), finding.help)),
        "locations": [sarif_location(&finding.field)],
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": {"seaworthy/v1": finding.fingerprint},
    })
}

fn notifications(report: &Report) -> Vec<Value> {
    let gaps = report.gaps();
    let of_remark = |level, remark: &Remark| notification(level, &remark.location, &remark.message);
    let mut all: Vec<_> =
        gaps.named_errors().iter().map(|error| of_remark("error", error)).collect();
    for entry in gaps.not_errors() {
        let mut unchecked = notification("warning", &entry.location, &entry.description());
        unchecked["properties"] = json!({"reason": entry.reason});
        all.push(unchecked);
    }
    all.extend(report.no_workloads().map(|remark| of_remark("warning", &remark)));
    all.extend(report.notices.iter().map(|notice| of_remark("note", notice)));
    all
}

fn notification(level: &str, location: &Location, text: &str) -> Value {
    let locations = physical(location).map(|location| json!({"physicalLocation": location}));
    json!({
        "level": level,
        "message": message(text),
        "locations": Value::from_iter(locations),
    })
}

/// Brackets would make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = inert(text).replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn sarif_location(field: &Field) -> Value {
    let name = field.object.to_string();
    let mut both = json!({"logicalLocations": [{"fullyQualifiedName": name, "kind": "resource"}]});
    if let Some(physical) = physical(&field.location) {
        both["physicalLocation"] = physical;
    }
    both
}

fn physical(location: &Location) -> Option<Value> {
    let mut physical = json!({"artifactLocation": {"uri": uri(location.file.as_ref()?)}});
    if let Some(Position { line, column }) = location.position {
        physical["region"] = json!({"startLine": line, "startColumn": column});
    }
    Some(physical)
}

fn uri(file: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let scheme = match Path::new(file).is_absolute() {
        true if file.starts_with('/') => "file://",
        true => "file:///",
        false => "",
    };
    format!("{scheme}{}", utf8_percent_encode(file, ESCAPED))
}
