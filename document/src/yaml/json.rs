//! JSON documents. They skip the YAML parser, which is slower and refuses some valid JSON.

use serde::de::IgnoredAny;

use super::error::ErrorAt;
use super::events::PartText;
use super::{Located, Span, Style};
use crate::Document;

/// The length of the JSON value that starts the text, if one does.
pub(super) fn value_length(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Some(values.byte_offset())
}

pub(super) fn read(input: PartText, with_spans: bool) -> Result<Located, ErrorAt> {
    let document: Document = serde_json::from_str(input.text).map_err(|e| explain(input, &e))?;
    let spans = if with_spans { spans(input) } else { Vec::new() };
    Ok(Located { document, spans })
}

fn explain(input: PartText, error: &serde_json::Error) -> ErrorAt {
    let lines_above = input.text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines_above.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    // A `Document` accepts any JSON value, so a data error can only mean that a limit was passed.
    if error.is_data() {
        return ErrorAt::past_limit(input.offset + offset, cause);
    }
    ErrorAt::new(input.offset + offset, format!("invalid JSON: {cause}"))
}

/// Walks text that is known to be valid JSON. Its values come in the order of the document's slots.
fn spans(input: PartText) -> Vec<Span> {
    let bytes = input.text.as_bytes();
    let (mut spans, mut open) = (Vec::<Span>::new(), Vec::new());
    let (mut at, mut key) = (0, None);
    while let Some(&byte) = bytes.get(at) {
        let (length, style) = match byte {
            b'"' => (string_length(&bytes[at..]), Some(Style::DoubleQuoted)),
            b'{' | b'[' => (1, Some(Style::Flow)),
            _ if is_word(byte) => {
                (bytes[at..].iter().take_while(|&&byte| is_word(byte)).count(), Some(Style::Plain))
            }
            _ => (1, None),
        };
        let value = input.offset + at..input.offset + at + length;
        at += length;
        match byte {
            b'{' | b'[' => open.push(spans.len()),
            b'}' | b']' => {
                if let Some(container) = open.pop() {
                    spans[container].value.end = value.end;
                }
            }
            b':' => key = spans.pop().map(|string| string.value),
            _ => {}
        }
        if let Some(style) = style {
            spans.push(Span { key: key.take(), value, style, shared: false });
        }
    }
    spans
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.')
}

fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while bytes.get(at).is_some_and(|&byte| byte != b'"') {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}
