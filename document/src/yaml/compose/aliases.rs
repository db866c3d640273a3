//! Anchors, aliases and `<<` merges. An alias is expanded into a copy, within a budget.

use std::collections::HashMap;
use std::ops::Range;

use super::{Composer, Key};
use crate::tree::{Content, Slot, TextRange, children};
use crate::yaml::error::ErrorAt;
use crate::yaml::{MAX_DOCUMENT_BYTES, Style};
use crate::{Limit, MAX_DEPTH};

/// Aliases may add this many values for each written one, which is about where kubectl stops too.
const COPIES_PER_VALUE: usize = 100;
const FREE_COPIES: usize = 1000;
const MAX_COPIES: usize = 1_000_000;

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Value(usize),
    /// An anchor on a key. Keys have no slots, so the content is kept here.
    Key(Content),
}

#[derive(Default)]
pub(super) struct Anchors {
    by_name: HashMap<String, Anchor>,
    /// The containers that have not ended yet.
    pub(super) open: Vec<usize>,
    copied_values: usize,
    copied_bytes: usize,
}

impl Anchors {
    pub(super) fn define(&mut self, name: Option<String>, anchor: Anchor) {
        if let Some(name) = name {
            self.by_name.insert(name, anchor);
        }
    }

    pub(super) fn find(&self, name: &str, offset: usize) -> Result<Anchor, ErrorAt> {
        let cause = match self.by_name.get(name) {
            Some(Anchor::Value(index)) if self.open.contains(index) => "is inside its own anchor",
            Some(anchor) => return Ok(*anchor),
            None => "has no anchor above it in this document",
        };
        Err(ErrorAt::new(offset, format!("the alias *{name} {cause}")))
    }
}

impl Composer<'_, '_> {
    pub(super) fn alias(
        &mut self,
        name: &str,
        key: Key,
        range: Range<usize>,
        depth: usize,
    ) -> Result<(), ErrorAt> {
        let original = match self.anchors.find(name, range.start)? {
            Anchor::Value(original) => original,
            Anchor::Key(content) => {
                self.push(key, content, range, Style::Alias);
                return Ok(());
            }
        };
        let copy = self.copy(original, range.start)?;
        if depth + height(&self.builder.slots, copy) > MAX_DEPTH {
            return Err(ErrorAt::past_limit(range.start, Limit::Depth));
        }
        self.written_to = range.end;
        self.builder.slots[copy].key = key.0;
        if let Some(span) = self.spans.as_mut().map(|spans| &mut spans[copy]) {
            (span.key, span.value, span.style) = (key.1, range, Style::Alias);
        }
        Ok(())
    }

    /// Appends the entries of the maps after `<<`. They replace keys above and yield to keys below.
    pub(super) fn merge(&mut self, key: Range<usize>, depth: usize) -> Result<(), ErrorAt> {
        let (offset, merged) = (key.start, self.builder.slots.len());
        let value = self.events.next()?;
        self.value(value, Key(TextRange::REPLACED, Some(key)), depth)?;
        self.mark_shared(merged..merged + 1);
        let maps = match self.builder.slots[merged].content {
            Content::Seq { .. } => children(&self.builder.slots, merged).collect(),
            _ => vec![merged],
        };
        // In `<<: [*a, *b]` the first map wins. The last entry with a key is the one that is kept,
        // so the maps are copied in reverse.
        for map in maps.into_iter().rev() {
            if !matches!(self.builder.slots[map].content, Content::Map { .. }) {
                return Err(ErrorAt::new(offset, "`<<` merges only a map or a list of maps"));
            }
            for entry in children(&self.builder.slots, map).collect::<Vec<_>>() {
                self.copy(entry, offset)?;
            }
        }
        Ok(())
    }

    fn copy(&mut self, original: usize, offset: usize) -> Result<usize, ErrorAt> {
        let slots = &self.builder.slots;
        let (copy, range) = (slots.len(), original..original + slots[original].size());
        let anchors = &mut self.anchors;
        let allowed = (copy - anchors.copied_values) * COPIES_PER_VALUE + FREE_COPIES;
        anchors.copied_values += range.len();
        anchors.copied_bytes += slots[range.clone()].iter().map(text_bytes).sum::<usize>();
        if anchors.copied_values > allowed.min(MAX_COPIES)
            || anchors.copied_bytes > MAX_DOCUMENT_BYTES
        {
            let message = format!(
                "aliases expand the document past the limit ({COPIES_PER_VALUE} times its written \
                 size, {MAX_COPIES} values or {} MiB)",
                MAX_DOCUMENT_BYTES >> 20
            );
            return Err(ErrorAt::past_limit(offset, message));
        }
        self.mark_shared(range.clone());
        self.builder.slots.extend_from_within(range.clone());
        if let Some(spans) = &mut self.spans {
            spans.extend_from_within(range);
        }
        Ok(copy)
    }

    fn mark_shared(&mut self, range: Range<usize>) {
        if let Some(spans) = &mut self.spans {
            for span in &mut spans[range] {
                span.shared = true;
            }
        }
    }
}

fn height(slots: &[Slot], index: usize) -> usize {
    match slots[index].content {
        Content::Seq { .. } | Content::Map { .. } => {
            1 + children(slots, index).map(|child| height(slots, child)).max().unwrap_or(0)
        }
        _ => 0,
    }
}

fn text_bytes(slot: &Slot) -> usize {
    let key = if slot.key == TextRange::REPLACED { 0 } else { slot.key.len as usize };
    match slot.content {
        Content::Str(text) => key + text.len as usize,
        _ => key,
    }
}
