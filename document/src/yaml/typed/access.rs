//! The contents of lists and maps, as serde sees them.

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::deserializer::ValueDeserializer;
use super::mismatch::Mismatch;
use crate::Node;

pub(super) struct Items<'a, I>(pub(super) ValueDeserializer<'a>, pub(super) I);

impl<'de, 'a, I: Iterator<Item = Node<'a>>> SeqAccess<'de> for Items<'a, I> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Mismatch> {
        self.1.next().map(|node| ValueDeserializer { node, ..self.0 }.read(seed)).transpose()
    }
}

pub(super) struct Entries<'a, I> {
    map: ValueDeserializer<'a>,
    entries: I,
    value: Node<'a>,
}

impl<'a, I> Entries<'a, I> {
    pub(super) fn new(map: ValueDeserializer<'a>, entries: I) -> Self {
        Self { map, entries, value: map.node }
    }
}

impl<'de, 'a, I: Iterator<Item = (&'a str, Node<'a>)>> MapAccess<'de> for Entries<'a, I> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Mismatch> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = value;
        let range = self.map.located.span(value).key.unwrap_or_default();
        // YAML reads a key such as `off` as the boolean false, so a key that is one word is taken
        // from the text.
        let written = &self.map.text[range.clone()];
        let key =
            if written.bytes().all(|byte| byte.is_ascii_alphabetic()) { written } else { key };
        let place = |mismatch: Mismatch| mismatch.place(range.start, || self.map.node.pointer());
        seed.deserialize(Key(key)).map(Some).map_err(place)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Mismatch> {
        ValueDeserializer { node: self.value, ..self.map }.read(seed)
    }
}

/// A key, which may be read as a string, as a type that wraps one, or as an enum.
struct Key<'a>(&'a str);

impl<'de> Deserializer<'de> for Key<'_> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_str(self.0)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        visitor.visit_enum(StrDeserializer::new(self.0))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
