//! Requests and limits as written, and the keys that were meant to be them.

use seaworthy_document::Value;

use super::{Field, Quantity, Setting, Text, is_placeholder};
use crate::pointer::escape;

pub(crate) const CPU: &str = "cpu";
pub(crate) const MEMORY: &str = "memory";

/// Amounts by resource name, sorted. `None` is a placeholder.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ResourceList(Box<[(Text, Option<Quantity>)]>);

impl ResourceList {
    pub(crate) fn read(field: Field<'_>) -> Self {
        if is_left_open(field) {
            return Self(Box::new([(CPU.into(), None), (MEMORY.into(), None)]));
        }
        let mut amounts: Box<[(Text, _)]> = field
            .entries()
            // A list nested in the other is a misspelling, not a bad quantity.
            .filter(|(name, amount)| {
                !matches!(amount.value(), Value::Map) || list_meant(name).is_none()
            })
            .map(|(name, amount)| (name.into(), amount.quantity().or(Quantity::ZERO)))
            .collect();
        amounts.sort_by(|left, right| left.0.cmp(&right.0));
        Self(amounts)
    }

    pub(crate) fn get(&self, resource: &str) -> Setting<Quantity> {
        match self.0.iter().find(|(name, _)| name == resource) {
            Some((_, amount)) => amount.map_or(Setting::Unknown, Setting::Is),
            None => Setting::Unset,
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<K: Into<Text>> FromIterator<(K, Quantity)> for ResourceList {
    fn from_iter<I: IntoIterator<Item = (K, Quantity)>>(amounts: I) -> Self {
        let mut amounts: Box<[(Text, _)]> =
            amounts.into_iter().map(|(name, amount)| (name.into(), Some(amount))).collect();
        amounts.sort_by(|left, right| left.0.cmp(&right.0));
        Self(amounts)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Resources {
    pub(crate) requests: ResourceList,
    pub(crate) limits: ResourceList,
    /// Whether `resources` and `resources.requests` hold a mapping, which decides where a fix adds to.
    pub(crate) is_written: bool,
    pub(crate) requests_are_written: bool,
}

impl Resources {
    pub(crate) fn read(field: Field<'_>) -> Self {
        let list =
            |key| ResourceList::read(if is_left_open(field) { field } else { field.get(key) });
        Self {
            requests: list("requests"),
            limits: list("limits"),
            is_written: field.is_set(),
            requests_are_written: matches!(field.value(), Value::Map)
                && field.get("requests").is_set(),
        }
    }
}

fn is_left_open(field: Field<'_>) -> bool {
    matches!(field.value(), Value::Str(text) if is_placeholder(text))
}

/// A key that Kubernetes does not read as its author meant it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Misspelling {
    /// JSON Pointers from the container.
    pub(crate) written: Text,
    pub(crate) meant: Text,
    /// Whether the meant key is free, so that renaming loses nothing.
    pub(crate) is_vacant: bool,
}

impl Misspelling {
    pub(crate) fn find(container: Field<'_>) -> Box<[Self]> {
        let mut found = Vec::new();
        let mut note = |parent: &str, key: &str, meant: String| {
            let is_vacant = !container.at(&meant).is_set();
            found.push(Self {
                written: format!("{parent}/{}", escape(key)).into(),
                meant: meant.into(),
                is_vacant,
            });
        };
        let mappings = container.entries().filter(|(_, value)| matches!(value.value(), Value::Map));
        for (key, value) in mappings.filter(|(key, _)| *key != "resources") {
            if let Some(list) = list_meant(key) {
                note("", key, format!("/resources/{list}"));
            } else if resembles(key, "resources") && value.entries().next().is_some() {
                note("", key, "/resources".to_owned());
            }
        }
        let resources = container.get("resources");
        for (key, value) in entries_of_mapping(resources) {
            match (list_meant(key), resource_meant(key)) {
                (Some(list), _) if list != key => {
                    note("/resources", key, format!("/resources/{list}"))
                }
                (None, Some(resource)) => {
                    note("/resources", key, format!("/resources/requests/{resource}"))
                }
                (Some(list), _) => {
                    for (name, _) in entries_of_mapping(value) {
                        let meant = match (list_meant(name), resource_meant(name)) {
                            (Some(inner), _) => format!("/resources/{inner}"),
                            (_, Some(resource)) if resource != name => {
                                format!("/resources/{list}/{resource}")
                            }
                            _ => continue,
                        };
                        note(&format!("/resources/{list}"), name, meant);
                    }
                }
                (None, None) => {}
            }
        }
        found.into()
    }
}

fn entries_of_mapping(field: Field<'_>) -> impl Iterator<Item = (&str, Field<'_>)> {
    matches!(field.value(), Value::Map).then(|| field.entries()).into_iter().flatten()
}

fn list_meant(key: &str) -> Option<&'static str> {
    ["requests", "limits"].into_iter().find(|list| resembles(key, list))
}

fn resource_meant(key: &str) -> Option<&'static str> {
    let is_any =
        |spellings: &[&str]| spellings.iter().any(|spelling| key.eq_ignore_ascii_case(spelling));
    if is_any(&[CPU, "cpus", "vcpu", "cores"]) {
        Some(CPU)
    } else if is_any(&["mem", "ram"]) || resembles(key, MEMORY) {
        Some(MEMORY)
    } else {
        is_any(&["ephemeral-storage", "ephemeralstorage", "ephemeral_storage"])
            .then_some("ephemeral-storage")
    }
}

fn resembles(key: &str, word: &str) -> bool {
    key == word
        || (key.len().abs_diff(word.len()) <= 1
            && key.as_bytes()[0].eq_ignore_ascii_case(&word.as_bytes()[0])
            && strsim::osa_distance(&key.to_ascii_lowercase(), word) <= 1)
}
