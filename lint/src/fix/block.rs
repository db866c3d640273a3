//! Adds to and removes from maps and lists that are shaped by indentation.

use std::ops::Range;

use seaworthy_document::Node;
use seaworthy_document::yaml::Span;
use serde_json::Value;

use super::layout::{Layout, NodeInParent, children};
use super::render::new_lines;
use super::text::TextEdit;

pub(super) fn insert<'a>(
    layout: &Layout<'a>,
    parent: Node<'a>,
    name: &str,
    value: &Value,
) -> Vec<TextEdit> {
    let (text, formatting, column) =
        (&layout.text, layout.formatting(), layout.block_column(parent));
    let (lines, above) = match name.parse::<usize>() {
        Ok(index) if parent.items().next().is_some() => {
            (formatting.item(value), parent.items().take(index).last())
        }
        _ => (formatting.entry(name, value), Some(parent)),
    };
    let Some(above) = above else {
        let dash = layout.content_start(&layout.span(parent));
        let next_line = new_lines(&[String::new()], text.line_break(dash), column);
        return vec![TextEdit::insert(dash, lines.join(&next_line) + &next_line)];
    };
    let end = layout.span(above).value.end;
    let lines = new_lines(&lines, text.line_break(end), column);
    // If the value above is a `|+` string, the blank lines after it are part of it. The second edit
    // therefore inserts below them.
    vec![
        TextEdit::insert(text.line_end(end), &lines),
        TextEdit::insert(text.end_of_blank_lines(end), lines),
    ]
}

pub(super) fn remove<'a>(
    layout: &Layout<'a>,
    parent: NodeInParent<'a>,
    node: Node,
) -> Vec<TextEdit> {
    let (text, span) = (&layout.text, layout.span(node));
    let start = span.key.as_ref().map_or_else(|| dash(layout, parent.node, &span), |key| key.start);
    let written = start..span.value.end.max(start);
    if children(parent.node).count() == 1 {
        return empty(layout, parent, written);
    }
    let next = text.next_token(written.end);
    let mut edits = Vec::new();
    if text.indentation(start).is_some() {
        edits.extend(own_lines(layout, written.clone()));
    } else if text.get(written.end..next).trim().is_empty() {
        // When the first entry of `- key: value` is removed, the next one moves up behind the dash.
        edits.push(TextEdit::delete(start..next));
    }
    edits.push(TextEdit::delete(start..text.skip_blanks(written.end)));
    edits
}

/// Removes the lines of an entry, but keeps a comment at the end of the last one.
fn own_lines(layout: &Layout, written: Range<usize>) -> Vec<TextEdit> {
    let text = &layout.text;
    if !text.ends_line(written.end) {
        return vec![TextEdit::delete(written.start..text.skip_blanks(written.end))];
    }
    // Blank lines that are left behind would join a `|+` string above.
    let with_blank_lines = written.start..text.end_of_blank_lines(written.end);
    [written, with_blank_lines].map(|range| TextEdit::delete(text.whole_lines(range))).into()
}

/// A block with nothing in it would be null, so it becomes `{}` or `[]`.
fn empty(layout: &Layout, parent: NodeInParent, only_child: Range<usize>) -> Vec<TextEdit> {
    let brackets = if parent.node.items().next().is_some() { "[]" } else { "{}" };
    let mut edits = Vec::new();
    if let Some(colon) = layout.after_colon(&layout.span(parent.node)) {
        let after_key = TextEdit::insert(colon, format!(" {brackets}"));
        let removals = own_lines(layout, only_child.clone());
        edits.extend(removals.into_iter().map(|removal| after_key.clone().then(removal)));
        edits.push(TextEdit::replace(colon..only_child.end, format!(" {brackets}")));
    }
    edits.push(TextEdit::replace(only_child, brackets));
    edits
}

/// The offset of the dash of an item. The search starts from the item above, since a comment may
/// stand between a dash and its value.
fn dash(layout: &Layout, list: Node, item: &Span) -> usize {
    let above = list.items().map(|node| layout.span(node)).take_while(|span| span != item).last();
    match above {
        Some(above) => layout.text.next_token(above.value.end),
        None => layout.content_start(&layout.span(list)),
    }
}
