//! JUnit XML: a failed test for each finding and a test in error for each unreadable input.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use seaworthy_policies::inert;

use super::{Place, Report};

struct Case<'a> {
    name: String,
    place: &'a Place,
    /// `failure` or `error`.
    element: &'static str,
    kind: String,
    message: &'a str,
    lines: Vec<String>,
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (failures, errors) = (report.findings.len(), report.errors.len());
    let counts =
        [("tests", (failures + errors).max(1)), ("failures", failures), ("errors", errors)]
            .map(|(name, count)| (name, count.to_string()));
    let attributes = || {
        let counts = counts.iter().map(|(name, count)| (*name, count.as_str()));
        [("name", "seaworthy")].into_iter().chain(counts)
    };
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(attributes()).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(attributes());
        suite.write_inner_content(|xml| write_cases(report, xml)).map(drop)
    })?;
    writeln!(xml.into_inner())
}

fn write_cases(report: &Report, xml: &mut Writer<&mut dyn Write>) -> io::Result<()> {
    if report.findings.is_empty() && report.errors.is_empty() {
        // Jenkins and others treat a report with no test as a failure.
        let passed = [("name", "no findings"), ("classname", "seaworthy")];
        return xml.create_element("testcase").with_attributes(passed).write_empty().map(drop);
    }
    let errors = report.errors.iter().map(|error| Case {
        name: "input error".to_owned(),
        place: &error.place,
        element: "error",
        kind: "input-error".to_owned(),
        message: &error.message,
        lines: vec![error.to_string()],
    });
    let failures = report.findings.iter().map(|entry| Case {
        name: format!("{}: {} {}", entry.rule.id(), entry.field.object, entry.field.pointer),
        place: &entry.field.place,
        element: "failure",
        kind: entry.severity.to_string(),
        message: &entry.message,
        lines: [entry.field.place.to_string()].into_iter().chain(entry.lines()).collect(),
    });
    errors.chain(failures).try_for_each(|case| write_case(&case, xml))
}

fn write_case(case: &Case<'_>, xml: &mut Writer<&mut dyn Write>) -> io::Result<()> {
    let (name, message) = (legal(case.name.trim_end()), legal(case.message));
    let file = legal(case.place.file.as_deref().unwrap_or("seaworthy"));
    let body = case.lines.iter().map(|line| legal(line)).collect::<Vec<_>>().join("\n");
    xml.create_element("testcase")
        .with_attributes([("name", name.as_str()), ("classname", file.as_str())])
        .write_inner_content(|xml| {
            xml.create_element(case.element)
                .with_attributes([("type", case.kind.as_str()), ("message", message.as_str())])
                .write_text_content(BytesText::new(&body))
                .map(drop)
        })
        .map(drop)
}

/// XML 1.0 has no way to write control characters or these two, even escaped.
fn legal(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
