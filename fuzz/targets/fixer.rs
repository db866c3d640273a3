//! Any text, with a patch that its last three bytes choose. The result is that patch and no more.
#![no_main]

use seaworthy::unstable::{ObjectPatch, Outcome, apply_patches};
use seaworthy_document::Node;
use seaworthy_document::yaml::Source;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [file @ .., target, operation, value] = bytes else { return };
    let Ok(source) = Source::decode(file.to_vec()) else { return };
    let Some((place, Ok(document))) = source.documents().next() else { return };
    let mut nodes = Vec::new();
    collect(document.root(), &mut nodes);
    let patch = patch(&nodes[usize::from(*target) % nodes.len()].pointer(), *operation, *value);

    let fixed = apply_patches(&source, &[ObjectPatch { place, patch: &patch }]);
    assert_eq!(fixed.bytes.is_some(), fixed.outcomes == [Outcome::Applied]);
    let Some(bytes) = fixed.bytes else { return };
    let mut expected = objects(&source);
    json_patch::patch(expected[0].as_mut().unwrap(), &patch).unwrap();
    assert_eq!(objects(&Source::decode(bytes).unwrap()), expected);
});

fn collect<'a>(node: Node<'a>, nodes: &mut Vec<Node<'a>>) {
    nodes.push(node);
    for child in node.items().chain(node.entries().map(|(_, value)| value)) {
        collect(child, nodes);
    }
}

fn patch(path: &str, operation: u8, value: u8) -> json_patch::Patch {
    let values = [json!(1), json!("a b"), json!("no"), json!({"a": [{"b": ""}]}), json!([])];
    let value = &values[usize::from(value) % values.len()];
    let operation = match operation % 6 {
        0 => json!({"op": "remove", "path": path}),
        1 => json!({"op": "replace", "path": path, "value": value}),
        2 => json!({"op": "add", "path": path, "value": value}),
        3 => json!({"op": "add", "path": format!("{path}/-"), "value": value}),
        4 => json!({"op": "copy", "from": path, "path": "/copy"}),
        _ => json!({"op": "move", "from": path, "path": format!("{path}1")}),
    };
    serde_json::from_value(json!([operation])).unwrap_or_default()
}

fn objects(source: &Source) -> Vec<Option<Value>> {
    source.documents().map(|(_, document)| Some(document.ok()?.root().to_json())).collect()
}
