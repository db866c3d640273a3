//! SARIF 2.1.0, as code scanning services read it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use seaworthy_policies::{Rule, inert};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{Lazy, write_json};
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
    write_json(&Log { schema: SCHEMA, version: "2.1.0", runs: [run] }, out)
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
    let locations =
        location.file().map(|file| json!({"physicalLocation": physical(file, location.position)}));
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

/// Code scanning refuses a result that has no file. A live object gets a path that stands for it.
fn sarif_location(field: &Field) -> Value {
    let id = &field.object.0;
    let stand_in = || {
        let parts = ["cluster", id.namespace(), id.kind(), id.name()];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("/")
    };
    let file = field.location.file().map_or_else(stand_in, str::to_owned);
    json!({
        "logicalLocations": [{"fullyQualifiedName": field.object.to_string(), "kind": "resource"}],
        "physicalLocation": physical(&file, field.location.position),
    })
}

/// Code scanning needs a region too. Line 1 stands for the whole file.
fn physical(file: &str, position: Option<Position>) -> Value {
    let region = match position {
        Some(Position { line, column }) => json!({"startLine": line, "startColumn": column}),
        None => json!({"startLine": 1}),
    };
    json!({"artifactLocation": {"uri": uri(file)}, "region": region})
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

#[cfg(test)]
mod tests {
    use seaworthy_policies::ObjectId;

    use super::*;
    use crate::report::ObjectName;

    #[test]
    fn a_live_object_has_a_path_and_a_region() {
        let object = ObjectName(ObjectId::new("apps/v1", "Deployment", "shop", "cart"));
        let field = Field { object, pointer: "".into(), location: Location::default() };
        let uri = "cluster/shop/Deployment/cart";
        let expected = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": 1}});
        assert_eq!(sarif_location(&field)["physicalLocation"], expected);
    }
}
