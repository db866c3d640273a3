//! Keys that were meant to be a container's requests or limits.

use seaworthy_document::Value;

use super::{CPU, Field, MEMORY, Text};
use crate::pointer::escape;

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

pub(super) fn list_meant(key: &str) -> Option<&'static str> {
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
