//! From a pointer back to the text.

use seaworthy_document::yaml::Source;

/// The key, value, line and column at a pointer in the file's last object.
fn find(file: &str, pointer: &str) -> (String, String, usize, usize) {
    let source = Source::decode(file.into()).expect("the file is text");
    let (place, _) = source.documents().last().expect("the file has an object");
    let located = source.locate(place.part).remove(place.item as usize).expect("it is readable");
    let (span, _) = located.nearest(pointer);
    let position = source.position(span.value.start);
    let text = |range: std::ops::Range<usize>| source.text()[range].to_owned();
    (span.key.map(text).unwrap_or_default(), text(span.value), position.line, position.column)
}

#[track_caller]
fn check(file: &str, pointer: &str, (key, value, line, column): (&str, &str, usize, usize)) {
    assert_eq!(find(file, pointer), (key.to_owned(), value.to_owned(), line, column));
}

#[test]
fn columns_count_characters_and_lines_count_any_break() {
    check("\u{FEFF}a: 1", "/a", ("a", "1", 1, 4));
    check("a: 1\r\n---\r\n# é\nb: {é🚢: x, 'c': \"d\"}\r\n", "/b/c", ("'c'", "\"d\"", 4, 17));
    check("a: [\"\\'\", b:, c]", "/a/2", ("", "c", 1, 15));
    check("a: \"x\u{2028}y\"\nb: 1", "/b", ("b", "1", 2, 4));
    check(&format!("{}a: 1", "# é\r\n".repeat(999)), "/a", ("a", "1", 1000, 4));
}

#[test]
fn a_block_ends_with_its_last_value() {
    check("a:\n  b: |\n    x\n\n# next\nc: 1\n", "/a", ("a", "b: |\n    x", 2, 3));
    check("a:\n- 1 # one\nb:\n", "/a", ("a", "- 1", 2, 1));
}

#[test]
fn a_missing_field_is_shown_at_its_nearest_ancestor() {
    check("a:\n  b: 1\n", "/a/c/d", ("a", "b: 1", 2, 3));
}

#[test]
fn a_value_is_found_where_it_takes_effect() {
    check("a: 1\na: 2\n", "/a", ("a", "2", 2, 4));
    check("a: &a {b: 1}\nc: *a\n", "/c", ("c", "*a", 2, 4));
    check("a: &a {b: 1}\nc: {<<: *a}\n", "/c/b", ("b", "1", 1, 11));
}

#[test]
fn json_and_list_items_have_spans_in_their_file() {
    check(
        "{}\n{\"a\": \"\\\":\", \"a/b\":\n [true, {\"c\": -1e3}]}",
        "/a~1b/1/c",
        ("\"c\"", "-1e3", 3, 15),
    );
    for count in [2, 9000] {
        let list = format!("kind: List\nitems:\n{}", "  - a: 1\n    b: 2\n".repeat(count));
        check(&list, "/a", ("a", "1", 1 + 2 * count, 8));
    }
}
