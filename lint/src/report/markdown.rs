//! The report as GitHub's Markdown: by environment, worst first, and small enough for a comment.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::LazyLock;

use regex::Regex;
use seaworthy_policies::inert;

use super::{Diagnostic, Related, Report, counted};
use crate::text::shortened;

/// GitHub refuses a comment of more than 65,536 characters. This leaves room for the closing lines,
/// and for a few of the user's own.
const MAX_BYTES: usize = 60_000;
/// What was not checked may take this much of that.
const MAX_GAP_BYTES: usize = 10_000;
/// A longer text is cut, so that one finding cannot crowd out the rest.
const MAX_TEXT_CHARS: usize = 600;
const MOST_ENVIRONMENTS: usize = 8;
const MOST_RELATED: usize = 3;

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let start = format!("## Seaworthy\n\n**{}**\n", text(&report.verdict()));
    let gaps = gaps(report);
    let mut room = MAX_BYTES - start.len() - gaps.len();

    // The worst findings get the room first, whichever environment they are in.
    let mut sections: BTreeMap<String, (usize, String)> = BTreeMap::new();
    let mut written = 0;
    for finding in report.by_rule().concat() {
        let (heading, item) = (format!("\n### {}\n\n", heading(finding)), item(finding));
        let needed = item.len() + if sections.contains_key(&heading) { 0 } else { heading.len() };
        let Some(left) = room.checked_sub(needed) else { break };
        room = left;
        sections.entry(heading).or_insert((written, String::new())).1 += &item;
        written += 1;
    }
    let mut sections: Vec<_> = sections.into_iter().collect();
    sections.sort_by_key(|(_, (worst, _))| *worst);

    write!(out, "{start}{gaps}")?;
    for (heading, (_, items)) in sections {
        write!(out, "{heading}{items}")?;
    }
    if written < report.findings.len() {
        let rest = counted(report.findings.len() - written, "more finding");
        writeln!(out, "\n**{rest} did not fit here.** Run `seaworthy lint` to see all.")?;
    }
    for line in report.closing_lines() {
        writeln!(out, "\n{}", text(&line))?;
    }
    Ok(())
}

fn gaps(report: &Report) -> String {
    let gaps = report.gaps();
    let mut lines = Vec::new();
    for error in gaps.named_errors() {
        lines.push(format!("- **error**: {}\n", text(&error.to_string())));
    }
    for entry in gaps.not_errors() {
        lines.push(format!("- {}\n", text(&entry.placed(&entry.headline()))));
    }
    if lines.is_empty() {
        return String::new();
    }
    let mut section = "\n### Not checked\n\n".to_owned();
    for (number, line) in lines.iter().enumerate() {
        if section.len() + line.len() > MAX_GAP_BYTES {
            return section + &format!("- and {} more\n", lines.len() - number);
        }
        section += line;
    }
    section
}

/// A finding that several environments share stands once, under all of their names.
fn heading(finding: &Diagnostic) -> String {
    let mut names: Vec<_> = finding.environments.iter().collect();
    names.sort();
    let shown: Vec<_> = names.iter().take(MOST_ENVIRONMENTS).map(|name| code(name)).collect();
    match names.len() - shown.len() {
        _ if names.is_empty() => "Plain files".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn item(finding: &Diagnostic) -> String {
    let severity = match finding.once_opted_in {
        Some(later) => format!("{later}, not yet failing"),
        None => finding.severity.to_string(),
    };
    let (object, place) = (finding.field.object.to_string(), finding.field.location.to_string());
    let mut item = format!(
        "- **{severity}** `{}` on {} at {}\n  - {}\n",
        finding.rule.id(),
        code(&object),
        code(&place),
        text(&finding.message)
    );
    for Related { message, field } in finding.related.iter().take(MOST_RELATED) {
        let (object, place) = (field.object.to_string(), field.location.to_string());
        item += &format!("  - {} at {}: {}\n", code(&object), code(&place), text(message));
    }
    item + &format!("  - Help: {}\n", text(&finding.help))
}

fn cut(text: &str) -> String {
    shortened(&inert(text), MAX_TEXT_CHARS)
}

/// A backslash does not keep GitHub from making a link, a mention or an emoji. So each word that
/// could be more than text is written as code.
fn text(text: &str) -> String {
    /// A phrase in backticks with any punctuation after it, or else a word.
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"`([^`]+)`([.,;:]?)(?:\s|$)|\S+").expect("a valid pattern"));
    let text = cut(text);
    let mut words = Vec::new();
    for found in WORD.captures_iter(&text) {
        if let Some(phrase) = found.get(1) {
            words.push(span(phrase.as_str()) + &found[2]);
            continue;
        }
        let word = &found[0];
        let is_plain =
            |letter: char| letter.is_alphanumeric() || ",.;'\"%()/-=+×…".contains(letter);
        // At the start of a list item, `1.`, `-` and the like would begin a block.
        let begins_block = words.is_empty()
            && !word.ends_with(char::is_alphanumeric)
            && !word.starts_with(char::is_alphabetic);
        let is_text = word.trim_end_matches(':').chars().all(is_plain)
            && !word.to_ascii_lowercase().contains("www.")
            && !begins_block;
        words.push(if is_text { word.to_owned() } else { span(word) });
    }
    words.join(" ")
}

fn code(text: &str) -> String {
    span(&cut(text))
}

/// Where a backtick could end the span, or the text could pass for a tag, character references stand
/// for all punctuation.
fn span(text: &str) -> String {
    if !text.is_empty() && !text.contains(['`', '<', '>']) {
        return format!("`{text}`");
    }
    let mut span = "<code>".to_owned();
    for letter in text.chars() {
        if letter.is_ascii_punctuation() {
            span += &format!("&#{};", u32::from(letter));
        } else {
            span.push(letter);
        }
    }
    span + "</code>"
}
