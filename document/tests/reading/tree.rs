//! The tree, whatever it was read from.

use seaworthy_document::{Document, Value};
use serde_json::json;

#[test]
fn pointers_lead_to_nodes_and_back() {
    let object = json!({"a": [1, {"b/~": null, "": 0.5}], "c": "d"});
    let document = Document::from_json(&object);
    for pointer in ["", "/a", "/a/0", "/a/1/b~1~0", "/a/1/", "/c"] {
        let node = document.root().at(pointer).unwrap();
        assert_eq!(
            (node.pointer().as_str(), Some(&node.to_json())),
            (pointer, object.pointer(pointer))
        );
    }
    for pointer in ["a", "/b", "/a/2", "/a/x", "/c/0"] {
        assert!(document.root().at(pointer).is_none(), "{pointer}");
    }
}

#[test]
fn the_last_of_equal_keys_wins_in_maps_of_any_size() {
    for size in [1, 100] {
        let others: String = (0..size).map(|key| format!("\"{key}\": 0, ")).collect();
        let document: Document =
            serde_json::from_str(&format!(r#"{{"a": {{"b": 1}}, {others}"a": 2}}"#)).unwrap();
        assert_eq!(document.root().get("a").unwrap().value(), Value::Int(2));
        assert_eq!(document.root().entries().count(), size + 1);
    }
}

#[test]
fn entries_can_be_skipped() {
    let mut text = serde_json::Deserializer::from_str(r#"{"a": {"big": [1, 2], "b": 1}}"#);
    let document = Document::deserialize_without(&mut text, |key| key == "big").unwrap();
    assert_eq!(document.root().to_json(), json!({"a": {"b": 1}}));
}
