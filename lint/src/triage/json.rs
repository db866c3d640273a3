//! The results as JSON.

use std::io::{self, Write};

use seaworthy_policies::ObjectId;
use seaworthy_policies::diagnose::{Culprit, Flow};
use serde_json::{Value, json};

use super::live::Diagnosis;
use super::log::{CauseGroup, LogSummary};

pub(crate) fn write(
    output: &mut dyn Write,
    log: &LogSummary,
    diagnosis: &Diagnosis,
) -> io::Result<()> {
    let uids = diagnosis
        .uids
        .iter()
        .map(|(uid, id)| json!({"uid": uid, "object": id.as_ref().map(object)}));
    let accounts = diagnosis.accounts.iter().map(
        |(name, flows)| json!({"name": name, "flows": flows.iter().map(flow).collect::<Value>()}),
    );
    let remarks = |messages: &[String]| {
        messages.iter().map(|message| json!({"message": message})).collect::<Value>()
    };
    let answer = json!({
        "version": 1,
        "causes": log.groups.iter().map(cause).collect::<Value>(),
        "culprits": diagnosis.culprits.iter().map(culprit).collect::<Value>(),
        "uids": uids.collect::<Value>(),
        "serviceAccounts": accounts.collect::<Value>(),
        "errors": remarks(&diagnosis.errors),
        "notices": remarks(&diagnosis.notices),
        "summary": {"lines": log.lines, "unrecognised": log.unrecognised},
    });
    crate::report::write_json(&answer, output)
}

fn cause(group: &CauseGroup) -> Value {
    let details = group.details.iter().filter(|detail| !detail.values.is_empty());
    let details = details.map(
        |detail| json!({"label": detail.label, "values": detail.values, "more": detail.has_more}),
    );
    json!({
        "id": group.cause.id,
        "title": group.cause.title,
        "count": group.count,
        "line": group.first_line,
        "text": group.example,
        "sender": group.cause.sender,
        "meaning": group.cause.meaning,
        "details": details.collect::<Value>(),
        "check": group.cause.check,
        "fix": group.cause.fix,
        "rules": group.cause.rules,
    })
}

fn culprit(culprit: &Culprit) -> Value {
    json!({
        "cause": culprit.cause,
        "severity": culprit.severity,
        "object": object(&culprit.object),
        "pointer": culprit.pointer,
        "message": culprit.message,
        "evidence": culprit.evidence,
        "fix": culprit.help,
    })
}

fn object(id: &ObjectId) -> Value {
    let namespace = Some(id.namespace()).filter(|namespace| !namespace.is_empty());
    json!({"apiVersion": id.api_version(), "kind": id.kind(), "namespace": namespace, "name": id.name()})
}

fn flow(flow: &Flow) -> Value {
    json!({
        "schema": flow.schema,
        "precedence": flow.precedence,
        "level": flow.level,
        "requests": flow.requests,
        "dangling": flow.is_dangling,
    })
}
