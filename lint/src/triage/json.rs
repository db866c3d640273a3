//! The answer, for a program.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::log::{Group, Reading};

pub(super) fn write(output: &mut impl Write, reading: &Reading) -> io::Result<()> {
    let examples = reading
        .unrecognised_examples
        .iter()
        .map(|(line, text)| json!({"line": line, "text": text}));
    let answer = json!({
        "version": 1,
        "causes": reading.groups.iter().map(cause).collect::<Value>(),
        "unrecognised": examples.collect::<Value>(),
        "summary": {"lines": reading.lines, "unrecognised": reading.unrecognised},
    });
    writeln!(output, "{answer:#}")
}

fn cause(group: &Group) -> Value {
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
