//! Whole files: several objects, encodings, diffs and writing.

use std::fs;

use serde_json::json;

use super::{add, remove, replace, run};
use crate::fix::{Outcome, SkipReason, diff, write};

#[test]
fn other_documents_and_mixed_line_ends_stay_as_they_are() {
    let file = b"a: [broken\n--- # two\r\na: 1\r\n---\n\n---\na: 1\n";
    let fixed = run(file, &[(2, vec![add("/b", json!(2))]), (1, vec![add("/b", json!(2))])]);
    assert_eq!(
        fixed.bytes.unwrap(),
        b"a: [broken\n--- # two\r\na: 1\r\nb: 2\r\n---\n\n---\na: 1\nb: 2\n"
    );
}

#[test]
fn items_of_small_and_large_lists_are_edited_where_they_stand() {
    for count in [3, 5000] {
        let item = "  - a: 1\n    b: 2 # two\n";
        let list = |items: &str| format!("kind: PodList\nitems:\n{items}apiVersion: v1\n");
        let patches = [(0, vec![remove("/a")]), (count - 1, vec![add("/c", json!({"d": 1}))])];
        let fixed = run(list(&item.repeat(count)).as_bytes(), &patches);
        let expected = format!("  - b: 2 # two\n{}    c:\n      d: 1\n", item.repeat(count - 1));
        assert_eq!(String::from_utf8(fixed.bytes.unwrap()).unwrap(), list(&expected));
    }
}

#[test]
fn the_encoding_stays() {
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    type Encode<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let encodings: [Encode; 3] =
        [&|text| text.into(), &|text| utf16(text, u16::to_le_bytes), &|text| {
            utf16(text, u16::to_be_bytes)
        }];
    for encode in encodings {
        let fixed = run(&encode("\u{FEFF}# 🚢\na: 1\n"), &[(0, vec![replace("/a", json!(2))])]);
        assert_eq!(fixed.bytes.unwrap(), encode("\u{FEFF}# 🚢\na: 2\n"));
    }
}

#[test]
fn a_file_that_cannot_be_written_back_is_left_alone() {
    let fixed = run(b"# caf\xE9\na: 1\n", &[(0, vec![replace("/a", json!(2))])]);
    assert_eq!(
        (fixed.bytes, fixed.outcomes),
        (None, vec![Outcome::LeftAlone(SkipReason::Encoding)])
    );
}

#[test]
fn a_diff_is_unified() {
    assert_eq!(
        diff("./x.yaml", "a: 1\nb: 1\n", "a: 1\nb: 2\n"),
        "--- a/x.yaml\n+++ b/x.yaml\n@@ -1,2 +1,2 @@\n a: 1\n-b: 1\n+b: 2\n"
    );
}

#[test]
fn a_file_that_changed_meanwhile_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.yaml");
    fs::write(&path, "edited by hand").unwrap();
    assert!(write(&path, b"as read", b"fixed").unwrap_err().to_string().contains("changed"));
    assert_eq!(fs::read(&path).unwrap(), b"edited by hand");
    write(&path, b"edited by hand", b"fixed").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"fixed");
}
