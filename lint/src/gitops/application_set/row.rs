//! One result of a generator: the parameters for one Application.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::go_value;

#[derive(Clone, Debug, Default)]
pub(super) struct Row {
    pub(super) parameters: Map<String, Value>,
    pub(super) inputs: Vec<PathBuf>,
    /// The dotted names of the parameters that Go types as maps of strings. A key that is missing
    /// from one of those is an empty string, where any other map gives `<no value>`.
    pub(super) string_maps: BTreeSet<&'static str>,
}

impl Row {
    pub(super) fn new(parameters: Map<String, Value>) -> Self {
        Self { parameters, ..Self::default() }
    }

    pub(super) fn set(&mut self, key: impl Into<String>, value: impl Into<Value>) {
        self.parameters.insert(key.into(), value.into());
    }

    /// Merges maps deeply. Everything else in `other` replaces what is here.
    pub(super) fn override_with(&mut self, other: &Self) {
        merge(&mut self.parameters, &other.parameters);
        self.string_maps.extend(&other.string_maps);
        for input in &other.inputs {
            if !self.inputs.contains(input) {
                self.inputs.push(input.clone());
            }
        }
    }

    /// Every scalar as text, by its dotted name. An item of a list is named by its number.
    pub(super) fn flattened(&self) -> BTreeMap<String, String> {
        let mut flat = BTreeMap::new();
        for (key, value) in &self.parameters {
            flatten(key.clone(), value, &mut flat);
        }
        flat
    }

    /// Turns every parameter into text, which is all that the default template style can use.
    pub(super) fn print_values(&mut self) {
        for value in self.parameters.values_mut().filter(|value| !value.is_string()) {
            *value = go_value::to_text(&go_value::from_json(value)).into();
        }
    }

    /// About how many bytes it takes, even when flattened.
    pub(super) fn size(&self) -> usize {
        self.parameters.iter().map(|(key, value)| size(key.len(), value)).sum()
    }
}

fn merge(base: &mut Map<String, Value>, other: &Map<String, Value>) {
    for (key, value) in other {
        match (base.get_mut(key), value) {
            (Some(Value::Object(base)), Value::Object(other)) => merge(base, other),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

fn flatten(name: String, value: &Value, flat: &mut BTreeMap<String, String>) {
    match value {
        Value::Object(map) => {
            for (key, value) in map {
                flatten(format!("{name}.{key}"), value, flat);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                flatten(format!("{name}.{index}"), item, flat);
            }
        }
        scalar => drop(flat.insert(name, go_value::to_text(&go_value::from_json(scalar)))),
    }
}

fn size(name: usize, value: &Value) -> usize {
    let content = match value {
        Value::Object(map) => map.iter().map(|(key, value)| size(name + key.len(), value)).sum(),
        Value::Array(items) => items.iter().map(|item| size(name + 2, item)).sum(),
        Value::String(text) => text.len(),
        _ => 0,
    };
    go_value::BYTES_PER_VALUE + name + content
}
