//! Builds a document straight from a serde format, with no value tree in between.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::builder::Builder;
use crate::tree::{Content, Document, TextRange};
use crate::{Limit, MAX_DEPTH, MAX_VALUES};

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize_without(deserializer, |_| false)
    }
}

impl Document {
    /// Deserializes, leaving out every map entry, at any depth, whose key `skip` accepts. The
    /// values of those entries are never stored.
    pub fn deserialize_without<'de, D: Deserializer<'de>>(
        deserializer: D,
        skip: fn(&str) -> bool,
    ) -> Result<Self, D::Error> {
        let mut builder = Builder::with_capacity(128, 2048);
        Append { builder: &mut builder, key: TextRange::EMPTY, depth: 0, skip }
            .deserialize(deserializer)?;
        if builder.text.len() >= u32::MAX as usize {
            return Err(de::Error::custom("the document is larger than 4 GiB"));
        }
        Ok(builder.finish())
    }
}

/// Appends the next value to the builder, under `key`.
struct Append<'b> {
    builder: &'b mut Builder,
    key: TextRange,
    depth: usize,
    skip: fn(&str) -> bool,
}

impl Append<'_> {
    fn scalar<E>(self, content: Content) -> Result<(), E> {
        self.builder.push(self.key, content);
        Ok(())
    }

    fn inner_depth<E: de::Error>(&self) -> Result<usize, E> {
        if self.depth >= MAX_DEPTH {
            return Err(E::custom(Limit::Depth));
        }
        Ok(self.depth + 1)
    }
}

impl<'de> DeserializeSeed<'de> for Append<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.builder.slots.len() >= MAX_VALUES {
            return Err(de::Error::custom(Limit::Values));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Append<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar(Content::Null)
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.scalar(Content::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.scalar(Content::Bool(flag))
    }

    fn visit_i64<E>(self, int: i64) -> Result<(), E> {
        self.scalar(Content::Int(int))
    }

    fn visit_u64<E>(self, int: u64) -> Result<(), E> {
        self.scalar(i64::try_from(int).map_or(Content::Float(int as f64), Content::Int))
    }

    fn visit_f64<E>(self, float: f64) -> Result<(), E> {
        self.scalar(Content::number(float))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        let text = self.builder.store(text);
        self.scalar(Content::Str(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let depth = self.inner_depth::<A::Error>()?;
        let Self { builder, skip, .. } = self;
        let list = builder.open_seq(self.key);
        while items
            .next_element_seed(Append { builder, key: TextRange::EMPTY, depth, skip })?
            .is_some()
        {}
        builder.close(list);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let depth = self.inner_depth::<A::Error>()?;
        let Self { builder, skip, .. } = self;
        let map = builder.open_map(self.key);
        while let Some(key) = entries.next_key_seed(StoreKey(builder))? {
            if skip(key.of(&builder.text)) {
                entries.next_value::<de::IgnoredAny>()?;
            } else {
                entries.next_value_seed(Append { builder, key, depth, skip })?;
            }
        }
        builder.close(map);
        Ok(())
    }
}

struct StoreKey<'b>(&'b mut Builder);

impl<'de> DeserializeSeed<'de> for StoreKey<'_> {
    type Value = TextRange;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<TextRange, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for StoreKey<'_> {
    type Value = TextRange;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string key")
    }

    fn visit_str<E>(self, key: &str) -> Result<TextRange, E> {
        Ok(self.0.store(key))
    }
}
