//! Fills a document in reading order.

use std::collections::HashMap;

use crate::tree::{Content, Document, Slot, TextRange, children};

/// Up to this many keys, comparing each pair is faster than hashing.
const SMALL_MAP: usize = 24;

#[derive(Default)]
pub(crate) struct Builder {
    pub(crate) slots: Vec<Slot>,
    pub(crate) text: String,
    entries: Vec<usize>,
}

impl Builder {
    pub(crate) fn with_capacity(slots: usize, text: usize) -> Self {
        let (slots, text) = (Vec::with_capacity(slots), String::with_capacity(text));
        Self { slots, text, entries: Vec::new() }
    }

    pub(crate) fn store(&mut self, text: &str) -> TextRange {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        TextRange { start, len: text.len() as u32 }
    }

    pub(crate) fn push(&mut self, key: TextRange, content: Content) -> usize {
        self.slots.push(Slot { key, content });
        self.slots.len() - 1
    }

    pub(crate) fn open_seq(&mut self, key: TextRange) -> usize {
        self.push(key, Content::Seq { descendants: 0 })
    }

    pub(crate) fn open_map(&mut self, key: TextRange) -> usize {
        self.push(key, Content::Map { descendants: 0 })
    }

    /// Ends a container. Where a map has a key twice, the last entry replaces the earlier one, and
    /// the two are not merged.
    pub(crate) fn close(&mut self, container: usize) {
        let count = (self.slots.len() - container - 1) as u32;
        match &mut self.slots[container].content {
            Content::Seq { descendants } => *descendants = count,
            Content::Map { descendants } => {
                *descendants = count;
                self.replace_duplicates(container);
            }
            _ => {}
        }
    }

    fn replace_duplicates(&mut self, map: usize) {
        let Self { slots, text, entries } = self;
        entries.clear();
        entries.extend(children(slots, map));
        if entries.len() > SMALL_MAP {
            let mut seen = HashMap::with_capacity(entries.len());
            for &entry in entries.iter() {
                if let Some(earlier) = seen.insert(slots[entry].key.of(text), entry) {
                    slots[earlier].key = TextRange::REPLACED;
                }
            }
            return;
        }
        for (position, &entry) in entries.iter().enumerate() {
            let key = slots[entry].key.of(text);
            if entries[position + 1..].iter().any(|&later| slots[later].key.is(text, key)) {
                slots[entry].key = TextRange::REPLACED;
            }
        }
    }

    pub(crate) fn finish(mut self) -> Document {
        if self.slots.is_empty() {
            self.push(TextRange::EMPTY, Content::Null);
        }
        Document { slots: self.slots, text: self.text }
    }
}
