mod examples;
mod files;
mod properties;

use json_patch::Patch;
use seaworthy_document::yaml::Source;
use serde_json::{Value, json};

use super::{Fixed, ObjectPatch, apply};

fn add(path: &str, value: Value) -> Value {
    json!({"op": "add", "path": path, "value": value})
}

fn replace(path: &str, value: Value) -> Value {
    json!({"op": "replace", "path": path, "value": value})
}

fn remove(path: &str) -> Value {
    json!({"op": "remove", "path": path})
}

fn rename(from: &str, path: &str) -> Value {
    json!({"op": "move", "from": from, "path": path})
}

/// Applies patches, each a list of operations, to the objects with the given numbers.
fn run(file: &[u8], patches: &[(usize, Vec<Value>)]) -> Fixed {
    let source = Source::decode(file.to_vec()).unwrap();
    let places: Vec<_> = source.documents().map(|(place, _)| place).collect();
    let parse = |operations: &[Value]| serde_json::from_value::<Patch>(operations.into()).unwrap();
    let patches: Vec<_> =
        patches.iter().map(|(object, patch)| (places[*object], parse(patch))).collect();
    let requests: Vec<_> =
        patches.iter().map(|(place, patch)| ObjectPatch { place: *place, patch }).collect();
    apply(&source, &requests)
}
