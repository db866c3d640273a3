//! Adds to and removes from maps and lists in brackets, which is all of JSON.

use json_patch::jsonptr::Pointer;
use seaworthy_document::Node;
use seaworthy_document::yaml::{Span, Style};
use serde_json::{Value, json};

use super::layout::{Layout, NodeInParent, children, start_of};
use super::render::{double_quoted, pretty_json};
use super::replace;
use super::text::TextEdit;

pub(super) fn insert<'a>(
    layout: &Layout<'a>,
    parent: NodeInParent<'a>,
    name: &str,
    value: &Value,
) -> Vec<TextEdit> {
    let (formatting, span) = (layout.formatting(), layout.span(parent.node));
    let is_list = parent.node.value() == seaworthy_document::Value::Seq;
    let key = if is_list { String::new() } else { formatting.key(name) };
    let first = children(parent.node).next().map(|first| layout.span(first).style);
    let inline = match value.as_str() {
        Some(text) if first == Some(Style::DoubleQuoted) => format!("{key}{}", double_quoted(text)),
        _ => format!("{key}{}", formatting.inline(value)),
    };
    let open = layout.content_start(&span);
    if first.is_none() {
        let whole = if is_list { json!([value]) } else { json!({ name: value }) };
        let is_bare = layout.text.get(open + 1..span.value.end - 1).trim().is_empty();
        let filled = if is_bare { fill_empty(layout, parent, &whole) } else { None };
        return filled.into_iter().chain([TextEdit::insert(open + 1, inline)]).collect();
    }
    let count = if is_list { name.parse().unwrap_or(0) } else { usize::MAX };
    let mut siblings = layout.written_children(parent.node);
    let above = siblings.by_ref().take(count).last();
    let neighbour = above.clone().or_else(|| siblings.next());
    let (gap, new) = match neighbour.as_ref().and_then(|span| new_line(layout, start_of(span))) {
        Some(gap) if formatting.is_json => {
            let new = key + &pretty_json(value, &gap, json_step(layout));
            (gap, new)
        }
        Some(gap) => (gap, inline),
        None => (formatting.space().to_owned(), inline),
    };
    match above {
        Some(above) => after(layout, &above, &gap, &new),
        None => {
            let first = neighbour.map_or(open + 1, |span| start_of(&span));
            vec![TextEdit::insert(first, format!("{new},{gap}"))]
        }
    }
}

/// Fills an empty container such as `resources: {}` over several lines, if the text around it is
/// written that way.
fn fill_empty(layout: &Layout, parent: NodeInParent, whole: &Value) -> Option<TextEdit> {
    let span = layout.span(parent.node);
    if parent.in_block {
        return replace::block_under_key(layout, &span, whole);
    }
    if !layout.formatting().is_json {
        return None;
    }
    let gap = new_line(layout, start_of(&span))?;
    Some(TextEdit::replace(span.value, pretty_json(whole, &gap, json_step(layout))))
}

/// The break and indentation before `at`, if it starts a line.
fn new_line(layout: &Layout, at: usize) -> Option<String> {
    Some([layout.text.line_break(at), layout.text.indentation(at)?].concat())
}

/// One level of indentation: how much deeper the root's first key stands than its last bracket.
fn json_step<'a>(layout: &Layout<'a>) -> &'a str {
    let step = layout.node_at(Pointer::root()).and_then(|root| {
        let outer = layout.text.indentation(layout.span(root.node).value.end - 1)?;
        let first = layout.written_children(root.node).next()?;
        layout.text.indentation(start_of(&first))?.strip_prefix(outer)
    });
    step.unwrap_or("  ")
}

fn after(layout: &Layout, above: &Span, gap: &str, new: &str) -> Vec<TextEdit> {
    let (text, end) = (&layout.text, above.value.end);
    let next = text.skip_blanks(end);
    let has_comma = text.from(next).starts_with(',');
    let rest = text.from(if has_comma { text.skip_blanks(next + 1) } else { next });
    let mut edits = Vec::new();
    // A trailing comment stays on the line of the value that it describes.
    if rest.starts_with('#') && gap.starts_with(['\n', '\r']) {
        let (before, behind) = if has_comma { ("", ",") } else { (",", "") };
        let below = TextEdit::insert(text.line_end(end), format!("{gap}{new}{behind}"));
        edits.push(TextEdit::insert(end, before).then(below));
    }
    edits.push(TextEdit::insert(end, format!(",{gap}{new}")));
    // In `{a: }` the colon needs its space.
    edits.push(TextEdit::insert(end, format!(" ,{gap}{new}")));
    edits
}

pub(super) fn remove<'a>(layout: &Layout<'a>, parent: Node<'a>, node: Node) -> Vec<TextEdit> {
    let (text, span) = (&layout.text, layout.span(node));
    let (start, end) = (start_of(&span), span.value.end);
    let erase = |end: usize| match text.indentation(start) {
        Some(_) if text.ends_line(end) => TextEdit::delete(text.whole_lines(start..end)),
        _ if text.ends_line(end) => TextEdit::delete(text.skip_blanks_back(start)..end),
        _ => TextEdit::delete(start..text.skip_blanks(end)),
    };
    let next = text.next_token(end);
    if text.from(next).starts_with(',') {
        let apart = erase(end).then(TextEdit::delete(next..next + 1));
        return vec![if next == text.skip_blanks(end) { erase(next + 1) } else { apart }];
    }
    // The last child has no comma after it, so the comma before it is removed.
    let above = layout.written_children(parent).take_while(|other| *other != span).last();
    let Some(above) = above else { return vec![erase(end)] };
    let comma = text.next_token(above.value.end);
    if text.get(comma + 1..start).trim().is_empty()
        && !text.from(text.skip_blanks(end)).starts_with('#')
    {
        return vec![TextEdit::delete(comma..end)];
    }
    vec![TextEdit::delete(comma..comma + 1).then(erase(end))]
}
