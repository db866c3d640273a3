//! Whether an apply changes a stored value.
//!
//! An apply leaves alone what the manifest omits, unless the last apply had it. So what a server or
//! a mutating webhook has added is no change.

use serde_json::Value;

use crate::Quantity;
use crate::behavior::apiserver::schema::values::is_unknown;
use crate::pointer::PointerBuf;

/// One place in an object. Each is null where that version lacks it.
#[derive(Clone, Copy)]
pub(super) struct Versions<'v> {
    /// The manifest, decoded.
    pub(super) written: &'v Value,
    pub(super) defaulted: &'v Value,
    /// What kubectl has kept of the manifest that it applied last.
    pub(super) last_applied: &'v Value,
    pub(super) stored: &'v Value,
}

/// A place, what it holds, and what it would hold.
type Difference = (PointerBuf, Value, Value);

impl<'v> Versions<'v> {
    pub(super) fn under(self, key: &str) -> Self {
        let Self { written, defaulted, last_applied, stored } = self;
        Self {
            written: &written[key],
            defaulted: &defaulted[key],
            last_applied: &last_applied[key],
            stored: &stored[key],
        }
    }

    /// With `is_whole`, a key that the manifest omits from a written value is removed too.
    pub(super) fn first_change(
        self,
        at: PointerBuf,
        exceptions: &[&str],
        is_whole: bool,
    ) -> Option<Difference> {
        let changed = |at| Some((at, self.stored.clone(), self.defaulted.clone()));
        if self.defaulted == self.stored || self.written.as_str().is_some_and(is_unknown) {
            return None;
        }
        if self.written.is_null() {
            let is_removed = !self.last_applied.is_null() && !is_empty(self.stored);
            return if is_removed { changed(at) } else { None };
        }
        match (self.written, self.stored) {
            (Value::Object(written), Value::Object(stored)) => {
                let own = Self {
                    last_applied: if is_whole { self.stored } else { self.last_applied },
                    ..self
                };
                let keys =
                    written.keys().chain(stored.keys().filter(|key| !written.contains_key(*key)));
                let mut keys =
                    keys.filter(|key| !exceptions.contains(&key.as_str()) && !is_unknown(key));
                keys.find_map(|key| {
                    own.under(key).first_change(
                        at.with_trailing_token(key.as_str()),
                        exceptions,
                        is_whole,
                    )
                })
            }
            (Value::Array(written), Value::Array(stored)) => {
                self.first_in_list(written, stored, at, exceptions, is_whole)
            }
            (Value::String(written), Value::String(stored))
                if is_amount(&at) && is_same_amount(written, stored) =>
            {
                None
            }
            _ => changed(at),
        }
    }

    fn first_in_list(
        self,
        written: &'v [Value],
        stored: &'v [Value],
        at: PointerBuf,
        exceptions: &[&str],
        is_whole: bool,
    ) -> Option<Difference> {
        let key = ["mountPath", "name"]
            .into_iter()
            .find(|key| written.iter().all(|it| it[key].is_string()));
        // Admission adds tolerations to a Pod, and those are among its exceptions.
        if key.is_none() && written.len() != stored.len() {
            return Some((at, self.stored.clone(), self.defaulted.clone()));
        }
        let matching = |list: &'v Value, item: &Value, index: usize| match key {
            Some(key) => list
                .as_array()
                .and_then(|all| all.iter().rfind(|it| it[key] == item[key]))
                .unwrap_or(&Value::Null),
            None => &list[index],
        };
        for (index, item) in written.iter().enumerate() {
            if key.is_some_and(|key| item[key].as_str().is_some_and(is_unknown)) {
                return None;
            }
            let own = Self {
                written: matching(self.written, item, index),
                defaulted: matching(self.defaulted, item, index),
                last_applied: matching(self.last_applied, item, index),
                stored: matching(self.stored, item, index),
            };
            if let Some(difference) =
                own.first_change(at.with_trailing_token(index), exceptions, is_whole)
            {
                return Some(difference);
            }
        }
        let is_removed = |(index, item): &(usize, &Value)| {
            matching(self.written, item, *index).is_null()
                && !matching(self.last_applied, item, *index).is_null()
        };
        let (_, removed) = stored.iter().enumerate().find(is_removed)?;
        Some((at, removed.clone(), Value::Null))
    }
}

/// A server stores some fields that were left out with an empty value.
fn is_empty(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_object().is_some_and(|it| it.values().all(is_empty))
}

fn is_amount(at: &PointerBuf) -> bool {
    at.as_str().contains("/resources/") || at.as_str().ends_with("/sizeLimit")
}

/// The server compares amounts, and not their spelling.
fn is_same_amount(one: &str, other: &str) -> bool {
    one.parse::<Quantity>().is_ok_and(|one| other.parse() == Ok(one))
}
