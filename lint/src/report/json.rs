//! The report as JSON. Fields may be added to version 1, and none is removed.

use std::io::{self, Write};

use seaworthy_policies::Rule;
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
    let Report { findings, errors, notices, unchecked, environments, summary } = report;
    write_value(
        &Output { version: 1, findings, errors, notices, unchecked, environments, summary },
        out,
    )
}

pub(super) fn write_value(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    // serde_json writes in very small pieces, and each would be a dynamic call.
    let mut out = io::BufWriter::new(out);
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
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
