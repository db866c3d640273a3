//! JUnit XML: a failed test for each finding, a test in error for each unreadable input, and a
//! skipped test for each unchecked source.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use seaworthy_policies::inert;

use super::{Location, Remark, Report};

struct Case<'a> {
    name: String,
    location: &'a Location,
    /// `failure`, `error` or `skipped`.
    element: &'static str,
    /// A skipped test has none.
    kind: Option<String>,
    message: &'a str,
    lines: Vec<String>,
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (failures, errors) = (report.findings.len(), report.errors.len());
    let no_workloads = report.no_workloads();
    let skipped = skipped_cases(report, no_workloads.as_ref());
    let tests = (failures + errors + skipped.len()).max(1);
    let counts =
        [("tests", tests), ("failures", failures), ("errors", errors), ("skipped", skipped.len())]
            .map(|(name, count)| (name, count.to_string()));
    let attributes = || {
        let counts = counts.iter().map(|(name, count)| (*name, count.as_str()));
        [("name", "seaworthy")].into_iter().chain(counts)
    };
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(attributes()).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(attributes());
        suite.write_inner_content(|xml| write_cases(report, skipped, xml)).map(drop)
    })?;
    writeln!(xml.into_inner())
}

fn skipped_cases<'a>(report: &'a Report, no_workloads: Option<&'a Remark>) -> Vec<Case<'a>> {
    let mut cases = Vec::new();
    for entry in report.gaps().not_errors() {
        let subject = entry.object.as_ref().map_or(entry.location.to_string(), ToString::to_string);
        cases.push(Case {
            name: format!("{}: {subject}", entry.reason.id()),
            location: &entry.location,
            element: "skipped",
            kind: None,
            message: &entry.message,
            lines: vec![
                entry.placed(&entry.headline()),
                format!("help: {}", entry.reason.next_step()),
            ],
        });
    }
    cases.extend(no_workloads.map(|remark| Case {
        name: "workloads".to_owned(),
        location: &remark.location,
        element: "skipped",
        kind: None,
        message: &remark.message,
        lines: Vec::new(),
    }));
    cases
}

fn write_cases(
    report: &Report,
    skipped: Vec<Case<'_>>,
    xml: &mut Writer<&mut dyn Write>,
) -> io::Result<()> {
    if report.findings.is_empty() && report.errors.is_empty() && skipped.is_empty() {
        // Jenkins and others treat a report with no test as a failure.
        let passed = [("name", "no findings"), ("classname", "seaworthy")];
        return xml.create_element("testcase").with_attributes(passed).write_empty().map(drop);
    }
    let errors = report.gaps().named_errors();
    let errors = errors.iter().map(|error| Case {
        name: "input error".to_owned(),
        location: &error.location,
        element: "error",
        kind: Some("input-error".to_owned()),
        message: &error.message,
        lines: vec![error.to_string()],
    });
    let failures = report.findings.iter().map(|finding| Case {
        name: format!("{}: {} {}", finding.rule.id(), finding.field.object, finding.field.pointer),
        location: &finding.field.location,
        element: "failure",
        kind: Some(finding.severity.to_string()),
        message: &finding.message,
        lines: [finding.field.location.to_string()].into_iter().chain(finding.lines()).collect(),
    });
    for case in errors.chain(failures).chain(skipped) {
        write_case(&case, xml)?;
    }
    Ok(())
}

fn write_case(case: &Case<'_>, xml: &mut Writer<&mut dyn Write>) -> io::Result<()> {
    let (name, message) = (legal(case.name.trim_end()), legal(case.message));
    let file = legal(case.location.file.as_deref().unwrap_or("seaworthy"));
    let body = case.lines.iter().map(|line| legal(line)).collect::<Vec<_>>().join("\n");
    xml.create_element("testcase")
        .with_attributes([("name", name.as_str()), ("classname", file.as_str())])
        .write_inner_content(|xml| {
            xml.create_element(case.element)
                .with_attributes(case.kind.as_deref().map(|kind| ("type", kind)))
                .with_attribute(("message", message.as_str()))
                .write_text_content(BytesText::new(&body))
                .map(drop)
        })
        .map(drop)
}

/// XML 1.0 has no way to write control characters or these two, even escaped.
fn legal(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
