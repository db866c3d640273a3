//! How a document is stored: one flat list of slots in reading order, and one string.

use std::fmt;

use crate::Node;
use crate::builder::Builder;

/// One parsed JSON or YAML value, held in two allocations.
#[derive(Clone)]
pub struct Document {
    /// Never empty. A container is followed by all of its descendants.
    pub(crate) slots: Vec<Slot>,
    pub(crate) text: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(crate) key: TextRange,
    pub(crate) content: Content,
}

#[derive(Clone, Copy)]
pub(crate) enum Content {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(TextRange),
    Seq { descendants: u32 },
    Map { descendants: u32 },
}

impl Content {
    /// A whole float becomes an integer, as it does when kubectl sends it on as JSON.
    pub(crate) fn number(float: f64) -> Self {
        let is_whole = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
        if is_whole { Self::Int(float as i64) } else { Self::Float(float) }
    }
}

/// A range of [`Document::text`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct TextRange {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

impl TextRange {
    pub(crate) const EMPTY: Self = Self { start: 0, len: 0 };
    /// The key of an entry that a later entry with the same key replaced. The entry stays in the
    /// list of slots, so that no index changes, and readers skip it.
    pub(crate) const REPLACED: Self = Self { start: u32::MAX, len: u32::MAX };

    /// Keys are compared very often. Most that differ do so in their length or their first byte.
    pub(crate) fn is(self, text: &str, other: &str) -> bool {
        self.len as usize == other.len()
            && other
                .bytes()
                .next()
                .is_none_or(|first| text.as_bytes().get(self.start as usize) == Some(&first))
            && self.of(text) == other
    }

    pub(crate) fn of(self, text: &str) -> &str {
        let start = self.start as usize;
        text.get(start..start.saturating_add(self.len as usize)).unwrap_or_default()
    }
}

impl Slot {
    /// How many slots this value takes, its own included.
    pub(crate) fn size(&self) -> usize {
        match self.content {
            Content::Seq { descendants } | Content::Map { descendants } => descendants as usize + 1,
            _ => 1,
        }
    }
}

/// The indexes of the children of the container at `parent`, without the replaced entries.
pub(crate) fn children(slots: &[Slot], parent: usize) -> impl Iterator<Item = usize> + Clone {
    let end = parent + slots[parent].size();
    let mut next = parent + 1;
    std::iter::from_fn(move || {
        while next < end {
            let child = next;
            next += slots[child].size();
            if slots[child].key != TextRange::REPLACED {
                return Some(child);
            }
        }
        None
    })
}

impl Document {
    /// The outermost value.
    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }

    /// Copies a JSON value. Integers beyond `i64` become floats.
    pub fn from_json(value: &serde_json::Value) -> Self {
        let mut builder = Builder::default();
        copy_json(&mut builder, TextRange::EMPTY, value);
        builder.finish()
    }
}

fn copy_json(builder: &mut Builder, key: TextRange, value: &serde_json::Value) {
    use serde_json::Value as Json;
    let content = match value {
        Json::Null => Content::Null,
        Json::Bool(flag) => Content::Bool(*flag),
        Json::Number(number) => match number.as_i64() {
            Some(int) => Content::Int(int),
            None => number.as_f64().map_or(Content::Null, Content::number),
        },
        Json::String(text) => Content::Str(builder.store(text)),
        Json::Array(items) => {
            let list = builder.open_seq(key);
            for item in items {
                copy_json(builder, TextRange::EMPTY, item);
            }
            return builder.close(list);
        }
        Json::Object(entries) => {
            let map = builder.open_map(key);
            for (name, value) in entries {
                let name = builder.store(name);
                copy_json(builder, name, value);
            }
            return builder.close(map);
        }
    };
    builder.push(key, content);
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}
