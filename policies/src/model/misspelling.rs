//! Keys that were meant to be a container's requests or limits.

use seaworthy_document::Value;

use super::{CPU, Field, MEMORY};
use crate::pointer::{PointerBuf, pointer};

/// A key that Kubernetes does not read as its author meant it. The pointers start at the container.
pub(crate) struct Misspelling {
    pub(crate) written: PointerBuf,
    pub(crate) meant: PointerBuf,
}

impl Misspelling {
    pub(crate) fn find(container: Field<'_>) -> Vec<Self> {
        let mut found = Vec::new();
        let mut add = |written, meant| found.push(Self { written, meant });
        for (key, value) in container.entries() {
            if key == "resources" || value.value() != Value::Map {
                continue;
            }
            if let Some(list) = list_meant(key) {
                add(pointer![key], pointer!["resources", list]);
            } else if resembles(key, "resources") && value.entries().next().is_some() {
                add(pointer![key], pointer!["resources"]);
            }
        }
        for (key, value) in entries_of_mapping(container.get("resources")) {
            match (list_meant(key), resource_meant(key)) {
                (Some(list), _) if list != key => {
                    add(pointer!["resources", key], pointer!["resources", list]);
                }
                (Some(list), _) => {
                    for (name, _) in entries_of_mapping(value) {
                        if let Some(meant) = meant_within(list, name) {
                            add(pointer!["resources", list, name], meant);
                        }
                    }
                }
                (None, Some(resource)) => {
                    add(pointer!["resources", key], pointer!["resources", "requests", resource]);
                }
                (None, None) => {}
            }
        }
        found
    }
}

/// What a key in `requests` or `limits` was meant to be, if it is wrong.
fn meant_within(list: &str, key: &str) -> Option<PointerBuf> {
    // A wrong indent puts one list inside the other.
    if let Some(other_list) = list_meant(key) {
        return Some(pointer!["resources", other_list]);
    }
    let resource = resource_meant(key)?;
    (resource != key).then(|| pointer!["resources", list, resource])
}

/// Unlike [`Field::entries`], this does not count another type of value as a problem.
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
