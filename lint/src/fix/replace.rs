//! Edits that put another key or value in the place of one.

use std::ops::Range;

use seaworthy_document::Node;
use seaworthy_document::yaml::{Span, Style};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::layout::{Layout, NodeInParent};
use super::render::{double_quoted, new_lines, single_quoted};
use super::text::TextEdit;

pub(super) fn key(layout: &Layout, node: Node, name: &str) -> Vec<TextEdit> {
    let Some(key) = layout.span(node).key else { return Vec::new() };
    let spelling = match layout.text.get(key.clone()).chars().next() {
        Some('"') => double_quoted(name),
        Some('\'') => single_quoted(name),
        _ => layout.formatting().string(name),
    };
    vec![TextEdit::replace(key.clone(), spelling), TextEdit::replace(key, double_quoted(name))]
}

pub(super) fn value(layout: &Layout, field: NodeInParent, value: &Value) -> Vec<TextEdit> {
    let span = layout.span(field.node);
    let content = layout.content_start(&span)..span.value.end;
    let mut edits = Vec::new();
    if let (Some(old), Some(new)) = (field.node.as_str(), value.as_str()) {
        edits.extend(changed_words(layout, content.clone(), span.style, old, new));
    }
    if field.in_block {
        edits.extend(block_under_key(layout, &span, value));
    }
    let inline = layout.formatting().inline(value);
    let same_quotes = match (value.as_str(), span.style) {
        (Some(text), Style::DoubleQuoted) => Some(double_quoted(text)),
        (Some(text), Style::SingleQuoted) => Some(single_quoted(text)),
        _ => None,
    };
    for spelling in same_quotes.into_iter().chain([inline]) {
        match layout.after_colon(&span) {
            Some(colon) if span.style == Style::Block => {
                edits.push(TextEdit::replace(colon..content.end, format!(" {spelling}")));
            }
            _ if content.is_empty() => {
                edits.push(TextEdit::insert(content.end, format!(" {spelling}")))
            }
            _ => edits.push(TextEdit::replace(content.clone(), &spelling)),
        }
        // A tag such as `!!str` must go if the type changes.
        edits.push(TextEdit::replace(span.value.clone(), spelling));
    }
    edits
}

/// Writes a map or list on the lines under its key, and keeps a comment on the key's line.
pub(super) fn block_under_key(layout: &Layout, span: &Span, value: &Value) -> Option<TextEdit> {
    let (text, lines) = (&layout.text, layout.formatting().below_key(value));
    if lines.is_empty() {
        return None;
    }
    let colon = layout.after_colon(span)?;
    let column = text.column(span.key.as_ref()?.start);
    let end = span.value.end.max(colon);
    let below = new_lines(&lines, text.line_break(end), column);
    Some(TextEdit::delete(colon..end).then(TextEdit::insert(text.line_end(end), below)))
}

/// Changes words where they stand, so that a script or a folded string keeps its lines.
fn changed_words(
    layout: &Layout,
    content: Range<usize>,
    style: Style,
    old: &str,
    new: &str,
) -> Option<TextEdit> {
    let text = &layout.text;
    let mut at = match style {
        Style::BlockScalar => text.line_end(content.start),
        Style::Plain => content.start,
        _ => content.start + 1,
    };
    let mut edit = TextEdit::default();
    for change in TextDiff::from_words(old, new).iter_all_changes() {
        let (word, rest) = (change.value(), text.get(at..content.end));
        if change.tag() == ChangeTag::Insert {
            edit = edit.then(TextEdit::insert(at, word));
            continue;
        }
        let written = if word.trim().is_empty() {
            at..at + rest.len() - rest.trim_start().len()
        } else {
            let start = at + rest.find(word)?;
            start..start + word.len()
        };
        at = written.end;
        if change.tag() == ChangeTag::Delete {
            edit = edit.then(TextEdit::delete(written));
        }
    }
    Some(edit)
}
