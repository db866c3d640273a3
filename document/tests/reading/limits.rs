//! Input that is refused, and input just inside each limit.

use seaworthy_document::yaml::{MAX_FILE_BYTES, check_size, read_documents};
use seaworthy_document::{Document, MAX_DEPTH};
use serde_json::json;

use crate::{assert_refused, read};

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

fn is_past_limit(file: &str) -> bool {
    read_documents(file.as_bytes()).expect_err("it is refused").is_past_limit
}

#[test]
fn a_limit_is_told_from_a_fault_that_only_mentions_one() {
    assert!(is_past_limit(&nested(MAX_DEPTH + 1)));
    assert!(is_past_limit(&format!("{{\"a\": {}}}", nested(MAX_DEPTH))));
    assert!(is_past_limit(&format!("[&a {}, {}]", "x".repeat(100_000), "*a, ".repeat(400))));
    assert!(!is_past_limit("resources: *limits"));
    assert!(!is_past_limit("{\"limit\": 1} {\"limit\": ]"));
}

#[test]
fn nesting_is_limited_in_every_syntax() {
    assert!(read(nested(MAX_DEPTH)).is_array());
    assert!(serde_json::from_str::<Document>(&nested(MAX_DEPTH)).is_ok());
    assert!(serde_json::from_str::<Document>(&nested(MAX_DEPTH + 1)).is_err());
    for file in [
        nested(MAX_DEPTH + 1),
        nested(200_000),
        "- ".repeat(200_000),
        format!("{{\"a\": {}}}", nested(200_000)),
        format!("items: [{{a: {}}}]", nested(200_000)),
        format!("[&a {}, {}]", nested(100), nested(100).replace("[]", "[*a]")),
    ] {
        assert_refused(file, 1, "nested deeper than the limit of 120");
    }
}

#[test]
fn aliases_may_repeat_but_not_multiply() {
    let repeats = format!("a: &a {{b: [1, 2, 3], c: d}}\ne: [{}]", "*a, ".repeat(100));
    assert_eq!(read(repeats)[0]["e"][99], json!({"b": [1, 2, 3], "c": "d"}));
    for (open, close) in [("[", "]"), ("{<<: [", "]}")] {
        let level =
            |n: usize| format!("&a{} {open}{}{close}, ", n + 1, format!("*a{n}, ").repeat(9));
        let bomb = format!("[&a0 {{a: b}}, {}]", (0..30).map(level).collect::<String>());
        assert_refused(bomb, 1, "aliases expand");
    }
    assert_refused(
        format!("[&a {}, {}]", "x".repeat(100_000), "*a, ".repeat(400)),
        1,
        "aliases expand",
    );
}

#[test]
fn sizes_are_limited() {
    assert_eq!(check_size(MAX_FILE_BYTES), Ok(()));
    assert!(check_size(MAX_FILE_BYTES + 1).unwrap_err().message.contains("256 MiB"));
    assert_refused(format!("a: 1\n---\n- b\n{}", "#".repeat(32 << 20)), 3, "32 MiB");
}

#[test]
fn binary_data_and_merge_conflicts_are_named() {
    assert_refused(b"\x89PNG\r\n\x1A\n\0\0\0\rIHDR", 3, "binary data");
    assert_refused(b"a\0:\0 \x001\0", 1, "UTF-16 without a byte order mark");
    assert_refused("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> topic\n", 2, "merge conflict");
    let quoted = "a: |\n  <<<<<<< HEAD\n  >>>>>>> topic\n";
    assert_eq!(read(quoted), json!([{"a": "<<<<<<< HEAD\n>>>>>>> topic\n"}]));
}
