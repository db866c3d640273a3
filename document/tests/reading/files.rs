//! Encodings, line ends, and files of several documents.

use seaworthy_document::yaml::Source;
use serde_json::json;

use crate::{assert_refused, read, results};

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let clean = "# é\na: |\n  🚢\n  x\n---\n\n--- # empty\nnull\n---\nb: 2\n";
    let marked = format!("\u{FEFF}{clean}");
    let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect();
    let files: [Vec<u8>; 8] = [
        clean.into(),
        clean.replace('\n', "\r\n").into(),
        clean.replacen('\n', "\r\n", 5).into(),
        clean.replace('\n', "\r").into(),
        clean.replace("b: 2", "\u{FEFF}b: 2").into(),
        marked.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for file in files {
        assert_eq!(read(&file), json!([{"a": "🚢\nx\n"}, {"b": 2}]));
        let source = Source::decode(file.clone()).unwrap();
        assert_eq!(source.encode(source.text()), Some(file));
    }
}

#[test]
fn bytes_of_another_encoding_are_replaced_as_kubectl_replaces_them() {
    assert_eq!(read(b"a: caf\xE9 # \xE9\n"), json!([{"a": "caf\u{FFFD}"}]));
}

#[test]
fn json_objects_may_follow_each_other() {
    let file = "{\"a\": \"\\ud83d\\udea2\"}{\"b\": 2.0}\n{\n\t\"c\": 3\n}\n---\n{d: 4}\n---\n{\"e\": 5} # f\n";
    assert_eq!(read(file), json!([{"a": "🚢"}, {"b": 2}, {"c": 3}, {"d": 4}, {"e": 5}]));
}

#[test]
fn a_broken_document_does_not_stop_the_next() {
    for file in ["a: 1\n---\nb: [\n---\nc: 3\n", "{\"a\": 1}\n\n{\"b\": [}\n{\"c\": 3}\n"] {
        let lines = results(file).into_iter().map(|read| read.map_err(|error| error.line()));
        assert_eq!(
            lines.collect::<Vec<_>>(),
            [Ok(json!({"a": 1})), Err(Some(3)), Ok(json!({"c": 3}))]
        );
    }
}

#[test]
fn lists_are_flattened_and_give_their_type_to_items_without_one() {
    let file = "items: [{a: 1}, {kind: Pod}]\nkind: DeploymentList\napiVersion: apps/v1\n";
    assert_eq!(
        read(file),
        json!([{"a": 1, "kind": "Deployment", "apiVersion": "apps/v1"}, {"kind": "Pod"}])
    );
    assert_eq!(read("kind: List\nitems: [{a: 1}]"), json!([{"a": 1}]));
    assert_eq!(read("kind: List\nitems:\n"), json!([]));
    assert_eq!(read("items: [1]"), json!([{"items": [1]}]));
}

#[test]
fn a_large_list_is_read_item_by_item() {
    const COUNT: usize = 3000;
    let item = json!({"a": "x\n\n", "b": ["it's", "c\n- d"]});
    let block = "- a: |+\n    x\n\n  b: [\"it\\'s\", \"c\n\n- d\"]\n".repeat(COUNT);
    let list = json!({"apiVersion": "v1", "items": vec![item; COUNT], "kind": "PodList"});
    let files = [
        format!("apiVersion: v1\nitems:\n{block}kind: PodList\nmetadata: {{a: b}}\n"),
        format!("{list:#} # flow YAML"),
        list.to_string(),
    ];
    let expected =
        json!({"a": "x\n\n", "b": ["it's", "c\n- d"], "apiVersion": "v1", "kind": "Pod"});
    for file in files {
        assert_eq!(read(&file), json!(vec![&expected; COUNT]));
        assert_eq!(Source::decode(file.into()).unwrap().parts().len(), COUNT);
    }
}

#[test]
fn a_list_of_a_few_long_items_is_parsed_once() {
    let text = "x".repeat(30_000);
    let file = format!("kind: List\nitems:\n{}", format!("- a: {text}\n").repeat(5));
    assert_eq!(read(&file), json!(vec![json!({"a": text}); 5]));
    assert_eq!(Source::decode(file.into()).unwrap().parts().len(), 1);
}

#[test]
fn a_large_list_may_share_anchors_or_be_broken() {
    let items = "- name: a name that is long enough\n".repeat(3000);
    assert_eq!(
        read(format!("kind: List\nitems:\n- a: &a 1\n{items}- b: *a\n"))[3001],
        json!({"b": 1})
    );
    assert_refused(format!("kind: List\nitems:\n{items}- b: ]\n"), 3003, "invalid YAML");
}
