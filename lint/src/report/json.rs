//! The report as JSON. Fields may be added to version 1, and none is removed.

use std::io::{self, Write};

use seaworthy_policies::{Rule, inert};
use serde::{Serialize, Serializer};

use super::{Diagnostics, EnvironmentSummary, Remark, Report, Summary, Unchecked};

#[derive(Serialize)]
struct Output<'a> {
    version: u32,
    findings: &'a Diagnostics,
    errors: &'a [Remark],
    notices: &'a [Remark],
    unchecked: &'a [Unchecked],
    environments: &'a [EnvironmentSummary],
    summary: &'a Summary,
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let Report { findings, errors, notices, unchecked, environments, summary, .. } = report;
    write_json(
        &Output { version: 1, findings, errors, notices, unchecked, environments, summary },
        out,
    )
}

/// Indented JSON that is safe to print.
pub(crate) fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // serde_json writes in very small pieces, and each would be a dynamic call.
    let mut out = io::BufWriter::new(out);
    serde_json::to_writer_pretty(Escaped(&mut out), value)?;
    writeln!(out)?;
    out.flush()
}

/// The same on one line.
pub(crate) fn json_line(value: &impl Serialize) -> serde_json::Result<String> {
    let mut line = Escaped(Vec::new());
    serde_json::to_writer(&mut line, value)?;
    Ok(String::from_utf8_lossy(&line.0).into_owned())
}

/// Escapes the characters that JSON allows in a string but a terminal obeys, such as U+009B and
/// U+202E. serde_json never splits a character between two writes.
struct Escaped<W>(W);

impl<W: Write> Write for Escaped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const DELETE: u8 = 0x7f;
        if bytes.iter().all(|byte| *byte < DELETE) {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        for character in String::from_utf8_lossy(bytes).chars() {
            let mut buffer = [0; 4];
            let text = &*character.encode_utf8(&mut buffer);
            if character < char::from(DELETE) || inert(text) == text {
                self.0.write_all(text.as_bytes())?;
                continue;
            }
            for unit in character.encode_utf16(&mut [0; 2]) {
                write!(self.0, "\\u{unit:04x}")?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(super) fn rule_id<S: Serializer>(rule: &&Rule, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(rule.id())
}

/// An array whose items are made as they are written, so that a long one is never held whole.
pub(super) struct Lazy<I>(pub(super) I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Lazy<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}
