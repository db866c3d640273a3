//! The exact text that each kind of edit gives.

use serde_json::{Value, json};

use super::{add, remove, rename, replace, run};
use crate::fix::{Outcome, SkipReason};

#[track_caller]
fn check(before: &str, patch: &[Value], after: &str) {
    for line_break in ["\n", "\r\n"] {
        let fixed = run(before.replace('\n', line_break).as_bytes(), &[(0, patch.to_vec())]);
        assert_eq!(fixed.outcomes, [Outcome::Applied]);
        assert_eq!(
            String::from_utf8(fixed.bytes.unwrap()).unwrap(),
            after.replace('\n', line_break)
        );
    }
}

#[track_caller]
fn check_left_alone(text: &str, patch: &[Value], reason: SkipReason) {
    let fixed = run(text.as_bytes(), &[(0, patch.to_vec())]);
    assert_eq!((fixed.bytes, fixed.outcomes), (None, vec![Outcome::LeftAlone(reason)]));
}

#[test]
fn a_replaced_value_keeps_its_quotes_spacing_and_comment() {
    let to = |value| [replace("/a", value)];
    check("a:   x  # why\n", &to(json!("z")), "a:   z  # why\n");
    check("a: 'x'\n", &to(json!("it's")), "a: 'it''s'\n");
    check("a: \"x\"\n", &to(json!("z")), "a: \"z\"\n");
    check("a: \"2\" # two\n", &to(json!(2)), "a: 2 # two\n");
    check("a: x\n", &to(json!("2")), "a: \"2\"\n");
    check("a: x\n", &to(json!("no")), "a: \"no\"\n");
    check("a: # none\n", &to(json!(1)), "a: 1 # none\n");
    check("a: &unused 1\n", &to(json!(2)), "a: &unused 2\n");
    check("a: !!str 1\n", &to(json!(2)), "a: 2\n");
    check("é: \"it\\'s\"\na: 1", &to(json!(2)), "é: \"it\\'s\"\na: 2");
}

#[test]
fn a_script_changes_only_in_its_changed_words() {
    check(
        "a: | # run\n  exec app \\\n    --qps=5 \\\n    --burst=10\nb: 1\n",
        &[replace("/a", json!("exec app \\\n  --qps=50 \\\n  --burst=100\n"))],
        "a: | # run\n  exec app \\\n    --qps=50 \\\n    --burst=100\nb: 1\n",
    );
    check("a: >-\n  x 5\n  z 5\n", &[replace("/a", json!("x 5 z 9"))], "a: >-\n  x 5\n  z 9\n");
}

#[test]
fn a_replaced_container_changes_only_where_it_differs() {
    check(
        "a:\n  b: 'x' # keep\n  c: [1,  2]\n",
        &[replace("/a", json!({"b": "x", "c": [1, 3]}))],
        "a:\n  b: 'x' # keep\n  c: [1,  3]\n",
    );
}

#[test]
fn new_blocks_are_indented_like_the_rest() {
    let probe = [add("/a/probe", json!({"exec": {"command": ["true"]}}))];
    check(
        "a:\n    b:\n      - 1\n\n# next\nc: 1\n",
        &probe,
        "a:\n    b:\n      - 1\n    probe:\n        exec:\n            command:\n              - \"true\"\n\n# next\nc: 1\n",
    );
    check(
        "a:\n- b: 1",
        &[add("/a/0/c", json!([{"d": 1, "e": 2}]))],
        "a:\n- b: 1\n  c:\n  - d: 1\n    e: 2",
    );
    check("a: |+\n  x\n\n", &[add("/b", json!(1))], "a: |+\n  x\n\nb: 1\n");
}

#[test]
fn an_empty_placeholder_unfolds() {
    check("a: {} # fill in\n", &[add("/a/b", json!({"c": 1}))], "a: # fill in\n  b:\n    c: 1\n");
    check("a: []\n", &[add("/a/-", json!("--x=1"))], "a:\n- --x=1\n");
    check("a:\nb: 1\n", &[add("/a", json!({"c": 1}))], "a:\n  c: 1\nb: 1\n");
}

#[test]
fn list_items_come_and_go() {
    let list = "a:\n  - x # one\n  # about z\n  - z\n";
    check(list, &[add("/a/0", json!("w"))], "a:\n  - w\n  - x # one\n  # about z\n  - z\n");
    check(list, &[add("/a/1", json!("w"))], "a:\n  - x # one\n  - w\n  # about z\n  - z\n");
    check(list, &[remove("/a/1")], "a:\n  - x # one\n  # about z\n");
    check("a:\n- b: 1\n  c: 2\n- b: 3\n", &[remove("/a/0")], "a:\n- b: 3\n");
    check("a:\n- x\nb: 1\n", &[remove("/a/0")], "a: []\nb: 1\n");
}

#[test]
fn of_equal_items_the_named_one_goes() {
    check("a:\n- x\n- 'x'\n- z\n", &[remove("/a/0")], "a:\n- 'x'\n- z\n");
    check("a:\n- x\n- 'x'\n- z\n", &[remove("/a/1")], "a:\n- x\n- z\n");
}

#[test]
fn a_removed_entry_leaves_its_comment() {
    check("a: 1\nb: 2\nc: 3\n", &[remove("/b")], "a: 1\nc: 3\n");
    check("a: 1\nb: 2", &[remove("/b")], "a: 1");
    check("a:\n  b: 2 # why\n  c: 3\n", &[remove("/a/b")], "a:\n  # why\n  c: 3\n");
    check("a:\n- b: 1\n  c: 2\n", &[remove("/a/0/b")], "a:\n- c: 2\n");
    check("a: # top\n  b: 1\nc: 2\n", &[remove("/a/b")], "a: {} # top\nc: 2\n");
}

#[test]
fn a_key_is_renamed_or_succeeded_in_place() {
    check(
        "limit: # cap\n  cpu: '1'\nb: 1\n",
        &[rename("/limit", "/limits")],
        "limits: # cap\n  cpu: '1'\nb: 1\n",
    );
    let swap = [remove("/minAvailable"), add("/maxUnavailable", json!(1))];
    check("minAvailable: 80% # ha\nb: 1\n", &swap, "maxUnavailable: 1 # ha\nb: 1\n");
}

#[test]
fn brackets_stay_brackets() {
    check("a: {b: 1}\n", &[add("/a/c", json!({"d": "x"}))], "a: {b: 1, c: {d: x}}\n");
    check("a: { b: 1, c: 2 }\n", &[remove("/a/c")], "a: { b: 1 }\n");
    check("a: [1, 2, 3]\n", &[remove("/a/0")], "a: [2, 3]\n");
    check("a: [\n  1 # one\n]\n", &[add("/a/-", json!(2))], "a: [\n  1, # one\n  2\n]\n");
    check("a: [\"-v\"]\n", &[add("/a/-", json!("--qps=50"))], "a: [\"-v\", \"--qps=50\"]\n");
}

#[test]
fn json_stays_json() {
    let patch = [add("/a/c", json!({"d": "x"}))];
    check("{\"a\":{\"b\":1}}", &patch, "{\"a\":{\"b\":1,\"c\":{\"d\":\"x\"}}}");
    check(
        "{\n\t\"a\": {}\n}\n",
        &patch,
        "{\n\t\"a\": {\n\t\t\"c\": {\n\t\t\t\"d\": \"x\"\n\t\t}\n\t}\n}\n",
    );
    check("{\n  \"a\": 1,\n  \"b\": 2\n}\n", &[remove("/b")], "{\n  \"a\": 1\n}\n");
    check("{\n  \"a\": 1,\n  \"b\": 2\n}\n", &[remove("/a")], "{\n  \"b\": 2\n}\n");
}

#[test]
fn shared_values_are_left_alone() {
    let text = "a: &r\n  cpu: 1\nb: *r\nc:\n  <<: *r\n";
    for path in ["/a/cpu", "/b/cpu", "/c/cpu", "/b"] {
        check_left_alone(text, &[replace(path, json!(2))], SkipReason::Shared);
    }
    check_left_alone(text, &[add("/a/memory", json!(2))], SkipReason::Shared);
    check_left_alone(text, &[rename("/c/cpu", "/c/gpu")], SkipReason::Shared);
    check(text, &[add("/c/memory", json!(2))], &format!("{text}  memory: 2\n"));
}

#[test]
fn placeholders_are_left_alone() {
    check_left_alone("a: ${COUNT}\nb: 1\n", &[remove("/a")], SkipReason::Template);
    check_left_alone("a: '{{ .size }}'\n", &[replace("/a", json!(1))], SkipReason::Template);
}

#[test]
fn a_patch_applies_whole_or_not_at_all() {
    let patch = [replace("/a", json!(2)), replace("/b", json!(2))];
    check_left_alone("a: 1\nb: &x 1\nc: *x\n", &patch, SkipReason::Shared);
    check_left_alone("a: 1\n", &patch, SkipReason::DoesNotFit);
    // Removing the second key would bring the first back to life.
    check_left_alone("a: 1\na: 2\nb: 3\n", &[remove("/a")], SkipReason::Layout);
}

#[test]
fn a_patch_whose_indexes_have_moved_waits_for_the_next_round() {
    let patches = [remove("/a/0"), remove("/a/1"), replace("/b", json!(2))].map(|op| (0, vec![op]));
    let fixed = run(b"a: [x, w, z]\nb: 1\n", &patches);
    assert_eq!(fixed.outcomes, [Outcome::Applied, Outcome::Deferred, Outcome::Applied]);
    assert_eq!(fixed.bytes.unwrap(), b"a: [w, z]\nb: 2\n");
}
