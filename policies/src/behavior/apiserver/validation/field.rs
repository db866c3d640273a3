//! A place in a document, with the tests that most fields need.
//!
//! A placeholder, or a value of the wrong type, passes every test here. It is neither absent nor known.

use std::cell::{RefCell, RefMut};
use std::fmt::Display;
use std::ops::RangeInclusive;

use foldhash::HashSet;
use seaworthy_document::{Node, Value};

use super::names::Format;
use crate::Quantity;
use crate::behavior::apiserver::schema::values::{
    Expected, is_unknown, quoted, refuse_enum, refuse_type,
};
use crate::model::{FieldError, FieldErrors};

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    /// The field, or the nearest mapping above it that is written.
    node: Node<'a>,
    /// The keys that lead from `node` to a field that is not written. An error under more
    /// absent keys than fit here points at the last that does.
    absent_keys: [&'static str; 3],
    absent_count: u8,
    /// It lies under something that is not a mapping.
    is_hidden: bool,
    errors: &'a RefCell<FieldErrors<'a>>,
}

impl<'a> Field<'a> {
    pub(super) fn root(node: Node<'a>, errors: &'a RefCell<FieldErrors<'a>>) -> Self {
        Self { node, absent_keys: [""; 3], absent_count: 0, is_hidden: false, errors }
    }

    fn value(self) -> Value<'a> {
        if self.is_hidden || self.absent_count > 0 { Value::Null } else { self.node.value() }
    }

    pub(super) fn get(mut self, key: &'static str) -> Self {
        match self.value() {
            Value::Map => {
                if let Some(node) = self.node.get(key) {
                    return Self { node, ..self };
                }
            }
            Value::Null => {}
            _ => self.is_hidden = true,
        }
        if let Some(slot) = self.absent_keys.get_mut(usize::from(self.absent_count)) {
            *slot = key;
            self.absent_count += 1;
        }
        self
    }

    pub(super) fn items(self) -> impl Iterator<Item = Self> + Clone {
        let is_list = self.value() == Value::Seq;
        self.node.items().take_while(move |_| is_list).map(move |node| Self { node, ..self })
    }

    pub(super) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> + Clone {
        let is_mapping = self.is_mapping();
        let entries = self.node.entries().take_while(move |_| is_mapping);
        entries.map(move |(key, node)| (key, Self { node, ..self }))
    }

    pub(super) fn is_absent(self) -> bool {
        !self.is_hidden && self.value() == Value::Null
    }

    pub(super) fn is_mapping(self) -> bool {
        self.value() == Value::Map
    }

    /// Whether it is absent, or is a string, list or mapping with nothing in it.
    pub(super) fn is_empty(self) -> bool {
        match self.value() {
            Value::Str(text) => text.is_empty(),
            Value::Seq => self.node.items().next().is_none(),
            Value::Map => self.node.entries().next().is_none(),
            _ => self.is_absent(),
        }
    }

    pub(super) fn has_items(self) -> bool {
        self.items().next().is_some()
    }

    /// The string as it is written, even if it is empty or a placeholder.
    pub(super) fn written(self) -> Option<&'a str> {
        if let Value::Str(text) = self.value() { Some(text) } else { None }
    }

    /// The string, unless it is empty or a placeholder.
    pub(super) fn text(self) -> Option<&'a str> {
        self.written().filter(|text| !text.is_empty() && !is_unknown(text))
    }

    /// The string, or `default` if there is none. `None` for a placeholder.
    pub(super) fn text_or(self, default: &'a str) -> Option<&'a str> {
        if self.is_empty() { Some(default) } else { self.text() }
    }

    pub(super) fn is(self, expected: &str) -> bool {
        self.written() == Some(expected)
    }

    pub(super) fn int(self) -> Option<i64> {
        if let Value::Int(number) = self.value() { Some(number) } else { None }
    }

    pub(super) fn int_or(self, default: i64) -> Option<i64> {
        if self.is_absent() { Some(default) } else { self.int() }
    }

    pub(super) fn is_true(self) -> bool {
        self.value() == Value::Bool(true)
    }

    pub(super) fn is_false(self) -> bool {
        self.value() == Value::Bool(false)
    }

    pub(super) fn is_off(self) -> bool {
        self.is_absent() || self.is_false()
    }

    pub(super) fn quantity(self) -> Option<Quantity> {
        match self.value() {
            Value::Int(units) => Some(Quantity::from_units(units)),
            Value::Float(number) => number.to_string().parse().ok(),
            Value::Str(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// `fault` continues a sentence that starts with the field's path.
    pub(super) fn refuse(
        self,
        fault: impl Display,
        help: impl Into<String>,
    ) -> RefMut<'a, FieldError> {
        let message = format!("{fault}, so the API server refuses the object");
        let keys = &self.absent_keys[..usize::from(self.absent_count)];
        // A template may add the absent field to its mapping.
        let is_templated = |(key, _): (&str, Node<'_>)| key.starts_with('{') || is_unknown(key);
        let may_be_there = !keys.is_empty() && self.node.entries().any(is_templated);
        RefMut::map(self.errors.borrow_mut(), |errors| {
            let error = errors.missing(self.node, keys, message).help(help);
            if self.is_hidden || may_be_there { error.before(0) } else { error }
        })
    }

    pub(super) fn require(self) -> Self {
        if self.is_empty() {
            let state = if self.is_absent() { "missing" } else { "empty" };
            self.refuse(format_args!("is required and {state}"), "give it a value");
        }
        self
    }

    pub(super) fn require_all(self, keys: &[&'static str]) {
        for key in keys {
            self.get(key).require();
        }
    }

    /// Refuses the field if it has any value. `reason` says when it may not.
    pub(super) fn forbid(self, reason: &str) {
        let is_set = match self.value() {
            Value::Str(_) => self.text().is_some(),
            Value::Seq => self.has_items(),
            other => other != Value::Null,
        };
        if is_set {
            self.refuse(format_args!("is set {reason}"), "remove it");
        }
    }

    pub(super) fn matches(self, format: Format) -> Self {
        if let Some(text) = self.written()
            && !text.is_empty()
            && let Some(fault) = format.fault(text)
            && !is_unknown(text)
        {
            self.refuse(format_args!("is {}, which {fault}", quoted(text)), format.help());
        }
        self
    }

    /// The same test, of the key that this field is under.
    pub(super) fn key_matches(self, key: &str, format: Format) {
        if let Some(fault) = format.fault(key)
            && !is_unknown(key)
            && !key.starts_with('{')
        {
            self.refuse(format_args!("has a key that {fault}"), format.help());
        }
    }

    /// For a field that the schema lets hold anything.
    pub(super) fn expect(self, expected: Expected) -> Self {
        match (expected, self.value()) {
            (_, Value::Null)
            | (Expected::List, Value::Seq)
            | (Expected::Mapping, Value::Map)
            | (Expected::String, Value::Str(_)) => {}
            _ => refuse_type(self.node, expected, &mut self.errors.borrow_mut()),
        }
        self
    }

    pub(super) fn one_of(self, values: &[&str]) -> Self {
        if !values.is_empty() && self.text().is_some_and(|text| !values.contains(&text)) {
            refuse_enum(self.node, values, &mut self.errors.borrow_mut());
        }
        self
    }

    pub(super) fn within(self, range: RangeInclusive<i64>) -> Self {
        if let Some(number) = self.int().filter(|number| !range.contains(number)) {
            let (least, most) = range.into_inner();
            let allowed = if most == i64::MAX {
                format!("{least} or more")
            } else {
                format!("{least} to {most}")
            };
            self.refuse(format_args!("is {number} and not {allowed}"), format!("use {allowed}"));
        }
        self
    }

    pub(super) fn at_least(self, least: i64) -> Self {
        self.within(least..=i64::MAX)
    }

    pub(super) fn port_number(self) -> Self {
        self.within(1..=65_535)
    }

    /// For a port that Go cannot tell from an absent one when it is 0.
    pub(super) fn optional_port_number(self) -> Self {
        self.within(0..=65_535)
    }

    pub(super) fn port_number_or_name(self) -> Self {
        if let Some(number) = self.text().and_then(|text| text.parse::<u16>().ok()) {
            let pointer = self.errors.borrow().pointer_of(self.node);
            self.refuse(
                format_args!("is the string \"{number}\", which is taken for a name"),
                "remove the quotes",
            )
            .fix([crate::fix::Edit::replace(pointer, number)]);
            return self;
        }
        self.port_number().matches(Format::PortName)
    }

    /// Tests that this mapping sets one of `keys`, and no more. Tells which is first.
    pub(super) fn exactly_one(self, keys: &[&'static str]) -> Option<&'static str> {
        let mut first = None;
        for (key, value) in self.entries() {
            let Some(key) = keys.iter().find(|it| **it == key) else { continue };
            match first {
                _ if value.is_absent() => {}
                None => first = Some(*key),
                Some(first) => value.forbid(&format!("as well as {first}")),
            }
        }
        // A misspelt key has been reported as unknown, and that is all there is to say.
        let is_misspelt = |(key, _): (&str, Self)| {
            is_unknown(key) || keys.iter().any(|it| crate::wording::is_typo(it, key))
        };
        let is_readable = self.is_mapping() || self.is_absent();
        if first.is_none() && is_readable && !self.entries().any(is_misspelt) {
            self.refuse(format_args!("has none of {}", keys.join(", ")), "add one of those");
        }
        first
    }
}

/// Refuses each field whose text an earlier one has.
pub(super) fn require_unique<'a>(fields: impl Iterator<Item = Field<'a>> + Clone) {
    if fields.clone().nth(1).is_none() {
        return;
    }
    let mut seen = HashSet::default();
    for field in fields {
        if let Some(text) = field.text()
            && !seen.insert(text)
        {
            field.refuse(
                format_args!("is {} for the second time", quoted(text)),
                "change or remove one of the two",
            );
        }
    }
}
