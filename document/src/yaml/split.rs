//! Cuts a file into documents by its lines, before any parsing, as kubectl does.

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;

use super::error::ErrorAt;
use super::list::ListType;
use super::{MAX_DOCUMENTS, json, large_list};

/// A stretch of a file that can be parsed alone.
pub(super) struct Part {
    pub(super) range: Range<usize>,
    pub(super) syntax: Syntax,
    /// Set if this is one item of a large List.
    pub(super) list: Option<Arc<ListType>>,
}

pub(super) enum Syntax {
    Json,
    Yaml { indent: u32 },
    Broken(Box<ErrorAt>),
}

const SEPARATOR: &str = "---";

/// Refuses a file that is binary or has a merge conflict, since none of its documents can be
/// trusted.
pub(super) fn check_is_text(text: &str) -> Result<(), ErrorAt> {
    if let Some(nul) = memchr::memchr(0, text.as_bytes()) {
        let message = "the file holds binary data, or is UTF-16 without a byte order mark";
        return Err(ErrorAt::new(nul, message));
    }
    if let Some(start) = lines_starting_with(text, "<<<<<<< ").next()
        && lines_starting_with(&text[start..], ">>>>>>> ").next().is_some()
    {
        return Err(ErrorAt::new(start, "the file holds an unresolved merge conflict"));
    }
    Ok(())
}

pub(super) fn split(text: &str) -> Result<Vec<Part>, ErrorAt> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for separator in lines_starting_with(text, SEPARATOR) {
        add_documents(text, start..separator, &mut parts)?;
        let line = text[separator..].split_inclusive(['\n', '\r']).next().unwrap_or_default();
        start = separator + line.len();
        let rest = line[SEPARATOR.len()..].trim();
        if !rest.is_empty() && !rest.starts_with('#') {
            let message = "kubectl allows only a comment after `---` on its line";
            let syntax = Syntax::Broken(Box::new(ErrorAt::new(separator, message)));
            add(text, Part { range: separator..start, syntax, list: None }, &mut parts)?;
        }
    }
    add_documents(text, start..text.len(), &mut parts)?;
    Ok(parts)
}

/// Adds what lies between two separators: one YAML document, or JSON objects back to back.
fn add_documents(text: &str, range: Range<usize>, parts: &mut Vec<Part>) -> Result<(), ErrorAt> {
    // Files that were joined with `cat` keep their byte order marks.
    let mut rest = text[range.clone()].trim_start_matches('\u{FEFF}');
    while !rest.trim_ascii_start().is_empty() {
        let (length, syntax) = first_document(rest);
        let start = range.end - rest.len();
        add(text, Part { range: start..start + length, syntax, list: None }, parts)?;
        rest = &rest[length..];
    }
    Ok(())
}

fn first_document(text: &str) -> (usize, Syntax) {
    let starts_object = |text: &str| text.trim_ascii_start().starts_with('{');
    let yaml = Syntax::Yaml { indent: 0 };
    if !starts_object(text) {
        return (text.len(), yaml);
    }
    if let Some(length) = json::value_length(text)
        && (starts_object(&text[length..]) || text[length..].trim_ascii_start().is_empty())
    {
        return (length, Syntax::Json);
    }
    // This is flow YAML or broken JSON. It ends where the next object starts, so that an error in
    // it leaves that object readable.
    let next =
        lines_starting_with(text, "{").find(|&at| text[..at].trim_ascii_end().ends_with('}'));
    (next.unwrap_or(text.len()), yaml)
}

fn add(text: &str, part: Part, parts: &mut Vec<Part>) -> Result<(), ErrorAt> {
    let start = part.range.start;
    match large_list::items(text, &part) {
        Ok(Some(items)) => parts.extend(items),
        Ok(None) => parts.push(part),
        Err(error) => parts.push(Part { syntax: Syntax::Broken(Box::new(error)), ..part }),
    }
    if parts.len() > MAX_DOCUMENTS {
        return Err(too_many_documents(start));
    }
    Ok(())
}

pub(super) fn too_many_documents(offset: usize) -> ErrorAt {
    let message = format!("the file holds more than the limit of {MAX_DOCUMENTS} documents");
    ErrorAt::past_limit(offset, message)
}

fn lines_starting_with(text: &str, prefix: &'static str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memmem::find_iter(bytes, prefix).filter(|&at| at == 0 || matches!(bytes[at - 1], b'\n' | b'\r'))
}
