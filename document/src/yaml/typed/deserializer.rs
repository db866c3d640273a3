//! One value of a located document, as serde sees it.

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error as _, Visitor};

use super::access::{Entries, Items};
use super::mismatch::Mismatch;
use crate::unstable::AS_WRITTEN;
use crate::yaml::{Located, Style};
use crate::{Node, Value};

#[derive(Clone, Copy)]
pub(super) struct ValueDeserializer<'a> {
    pub(super) text: &'a str,
    pub(super) located: &'a Located,
    pub(super) node: Node<'a>,
}

impl<'a> ValueDeserializer<'a> {
    /// Reads this value, and gives its place to any error that has none.
    pub(super) fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Mismatch> {
        seed.deserialize(self).map_err(|mismatch| {
            mismatch.place(self.located.span(self.node).value.start, || self.node.pointer())
        })
    }

    /// A scalar as the user wrote it, before YAML made a number or a boolean of it.
    fn written_text(self) -> Option<String> {
        let span = self.located.span(self.node);
        match self.node.value() {
            Value::Str(text) => Some(text.to_owned()),
            Value::Null | Value::Seq | Value::Map => None,
            // Any anchor or tag comes before the last space.
            _ if span.style == Style::Plain => {
                self.text[span.value].split_whitespace().next_back().map(str::to_owned)
            }
            _ => Some(self.node.to_json().to_string()),
        }
    }

    fn entries(self, fields: &[&str]) -> Entries<'a, impl Iterator<Item = (&'a str, Node<'a>)>> {
        let is_unset =
            |(key, value): &(&str, Node)| value.value() == Value::Null && fields.contains(key);
        Entries::new(self, self.node.entries().filter(move |entry| !is_unset(entry)))
    }
}

/// Numbers and booleans are also accepted in quotes.
macro_rules! accept_quoted {
    ($($method:ident)*, $visit:ident) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
            match self.node.as_str().and_then(|text| text.trim().parse().ok()) {
                Some(parsed) => visitor.$visit(parsed),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for ValueDeserializer<'_> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.node.value() {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(flag),
            Value::Int(int) => match u64::try_from(int) {
                Ok(unsigned) => visitor.visit_u64(unsigned),
                Err(_) => visitor.visit_i64(int),
            },
            Value::Float(float) => visitor.visit_f64(float),
            Value::Str(text) => visitor.visit_str(text),
            Value::Seq => visitor.visit_seq(Items(self, self.node.items())),
            Value::Map => visitor.visit_map(self.entries(&[])),
        }
    }

    accept_quoted!(deserialize_bool, visit_bool);
    accept_quoted!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64, visit_i64);
    accept_quoted!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64, visit_u64);
    accept_quoted!(deserialize_f32 deserialize_f64, visit_f64);

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.written_text() {
            Some(word) => visitor.visit_string(word),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.node.value() {
            Value::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        if name == AS_WRITTEN
            && let Some(text) = self.written_text()
        {
            return visitor.visit_string(text);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        match self.node.value() {
            Value::Null | Value::Seq => visitor.visit_seq(Items(self, self.node.items())),
            Value::Map => self.deserialize_any(visitor),
            _ => visitor.visit_seq(Items(self, std::iter::once(self.node))),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        self.deserialize_struct("", &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.node.value() {
            Value::Null | Value::Map => visitor.visit_map(self.entries(fields)),
            // serde would fill the fields from a list by position.
            Value::Seq => Err(Mismatch::custom("expected a map, found a list")),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Mismatch> {
        match self.written_text() {
            Some(word) => visitor.visit_enum(StrDeserializer::new(&word)),
            None if self.node.entries().count() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(&[])))
            }
            None => Err(Mismatch::custom(format!("expected one of `{}`", variants.join("`, `")))),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mismatch> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}

#[cfg(test)]
mod tests {
    use serde::de::{Deserialize, Deserializer, Visitor};

    use crate::unstable::AS_WRITTEN;
    use crate::yaml::read_typed;

    #[derive(Debug, PartialEq)]
    enum Got {
        Text(String),
        Other,
    }

    impl<'de> Deserialize<'de> for Got {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_newtype_struct(AS_WRITTEN, Self::Other)
        }
    }

    impl<'de> Visitor<'de> for Got {
        type Value = Self;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("anything")
        }

        fn visit_str<E>(self, text: &str) -> Result<Self, E> {
            Ok(Self::Text(text.to_owned()))
        }

        fn visit_newtype_struct<D: Deserializer<'de>>(self, _: D) -> Result<Self, D::Error> {
            Ok(Self::Other)
        }
    }

    #[test]
    fn a_scalar_can_be_had_as_it_is_written() {
        let expected = [Got::Text("1.30".into()), Got::Text("1.3".into()), Got::Other];
        for file in ["- 1.30\n- '1.3'\n- {}\n", r#"[1.30, "1.3", {}]"#] {
            assert_eq!(read_typed::<Vec<Got>>(file.as_bytes()).unwrap(), expected, "{file}");
        }
    }
}
