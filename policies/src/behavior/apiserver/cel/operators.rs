//! The operators that look into lists and maps, which may hold unknown values.

use std::cmp::Ordering;

use cel::Value;
use cel::common::ast::operators as names;
use cel::objects::{Key, OptionalValue};

use super::value::{
    Unknown, downcast, error, known, no_such_key, no_such_overload, optional, sorted_keys,
};
use super::{Activation, Outcome};

impl Activation<'_> {
    /// `None` for what is left to the library.
    pub(super) fn operate(&mut self, name: &str, arguments: &[Value]) -> Option<Outcome> {
        let order = |test: fn(Ordering) -> bool, one, other| Ok(test(compare(one, other)?).into());
        Some(match (name, arguments) {
            (names::LOGICAL_NOT, [Value::Bool(flag)]) => Ok((!flag).into()),
            (names::EQUALS, [one, other]) => self.equals(one, other).map(Value::Bool),
            (names::NOT_EQUALS, [one, other]) => self.equals(one, other).map(|it| (!it).into()),
            (names::LESS, [one, other]) => order(Ordering::is_lt, one, other),
            (names::LESS_EQUALS, [one, other]) => order(Ordering::is_le, one, other),
            (names::GREATER, [one, other]) => order(Ordering::is_gt, one, other),
            (names::GREATER_EQUALS, [one, other]) => order(Ordering::is_ge, one, other),
            (names::INDEX, [holder, key]) => index(holder, key, false),
            (names::OPT_INDEX | names::OPT_SELECT, [holder, key]) => index(holder, key, true),
            (names::IN, [item, Value::List(items)]) => self.contains(items, item).map(Value::Bool),
            (names::IN, [key, holder @ Value::Map(_)]) => {
                find(holder, key).map(|it| it.is_some().into())
            }
            (names::ADD, [Value::List(one), Value::List(other)]) => {
                let joined = |()| [&one[..], &other[..]].concat().into();
                self.charge(one.len() + other.len()).map(joined)
            }
            ("size", [Value::List(items)]) => Ok(Value::Int(items.len() as i64)),
            ("size", [Value::Map(map)]) => self
                .charge(map.map.len())
                .and_then(|()| Ok(Value::Int(sorted_keys(map)?.len() as i64))),
            ("dyn", [value]) => Ok(value.clone()),
            _ => return None,
        })
    }

    pub(super) fn contains(&mut self, items: &[Value], wanted: &Value) -> Outcome<bool> {
        self.fold(items, true, |this, item| this.equals(item, wanted))
    }

    pub(super) fn equals(&mut self, one: &Value, other: &Value) -> Outcome<bool> {
        self.charge(1)?;
        match (known(one)?, known(other)?) {
            (Value::List(one), Value::List(other)) if one.len() == other.len() => {
                self.deeper(|this| {
                    this.fold(one.iter().zip(other.iter()), false, |it, (one, other)| {
                        it.equals(one, other)
                    })
                })
            }
            (Value::Map(one), Value::Map(other)) => {
                self.charge(one.map.len() + other.map.len())?;
                let keys = sorted_keys(one)?;
                if keys != sorted_keys(other)? {
                    return Ok(false);
                }
                self.deeper(|this| {
                    this.fold(keys, false, |it, key| it.equals(&one.map[key], &other.map[key]))
                })
            }
            (Value::List(_), _) => Ok(false),
            (one, other) => {
                let held = |value| downcast(value).and_then(OptionalValue::value);
                match held(one).zip(held(other)) {
                    Some((one, other)) => self.deeper(|this| this.equals(one, other)),
                    None => Ok(one == other),
                }
            }
        }
    }
}

pub(super) fn compare(one: &Value, other: &Value) -> Outcome<Ordering> {
    match (known(one)?, known(other)?) {
        (Value::Bytes(one), Value::Bytes(other)) => Ok(one.cmp(other)),
        (Value::Null, _) => no_such_overload(),
        (one, other) => one.partial_cmp(other).map_or_else(no_such_overload, Ok),
    }
}

/// `holder[key]`, or `holder[?key]`. Under an optional, every step is optional.
pub(super) fn index(holder: &Value, key: &Value, is_optional: bool) -> Outcome {
    if let Some(holder) = downcast::<OptionalValue>(holder) {
        return holder.value().map_or(Ok(optional(None)), |inner| index(known(inner)?, key, true));
    }
    match (find(holder, key), holder) {
        (Ok(found), _) if is_optional => Ok(optional(found.cloned())),
        (Ok(Some(value)), _) => Ok(value.clone()),
        (Ok(None), Value::List(_)) => error("index out of bounds"),
        (Ok(None), _) => no_such_key(&to_key(key)?),
        (Err(failure), _) => Err(failure),
    }
}

pub(super) fn has(holder: &Value, field: &str) -> Outcome {
    if let Some(holder) = downcast::<OptionalValue>(holder) {
        return holder.value().map_or(Ok(false.into()), |inner| has(known(inner)?, field));
    }
    Ok(find(holder, &field.into())?.is_some().into())
}

fn find<'v>(holder: &'v Value, key: &Value) -> Outcome<Option<&'v Value>> {
    let found = match (holder, to_key(key)?) {
        (Value::Map(map), key) => map.map.get(&key),
        (Value::List(items), Key::Int(at)) => usize::try_from(at).ok().and_then(|at| items.get(at)),
        (Value::List(items), Key::Uint(at)) => items.get(at as usize),
        (Value::List(_), _) => return no_such_overload(),
        // To the server a null or a scalar is something that has no fields.
        _ => None,
    };
    if let Some(value) = found
        && downcast::<Unknown>(value).is_some_and(|unknown| !unknown.is_set)
    {
        known(value)?;
    }
    Ok(found)
}

fn to_key(key: &Value) -> Outcome<Key> {
    match key {
        Value::Float(number) if number.fract() == 0.0 => Ok(Key::Int(*number as i64)),
        other => other.clone().try_into().or_else(|_| no_such_overload()),
    }
}
