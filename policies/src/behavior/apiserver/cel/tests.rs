//! What the comparison with a real server cannot show: unknown values, limits and versions.

use serde_json::json;

use super::*;
use crate::KubeVersion;

fn run(source: &str) -> Outcome {
    let mut object =
        from_json(&json!({"images": ["app:1", "app:${TAG}"], "script": "echo $(A) $1"}));
    put(&mut object, &["uid".into()], unknown("the uid", true));
    put(&mut object, &["class".into()], unknown("the class", false));
    let program = Program::compile(source);
    Activation::new([("object", object)]).run(&program)
}

#[test]
fn an_unknown_value_decides_nothing_and_hides_nothing_that_is_decided() {
    for (source, expected) in [
        ("object.images.all(i, i.endsWith(':2'))", Some(false)),
        ("object.images.exists(i, i.endsWith(':1'))", Some(true)),
        ("object.images.all(i, i.endsWith(':1'))", None),
        ("'app:1' in object.images && object.images.size() == 2", Some(true)),
        ("'app:2' in object.images", None),
        ("object.images == ['app:2', '']", Some(false)),
        ("object.images.join() == ''", None),
        ("has(object.uid) && object.?uid.hasValue()", Some(true)),
        ("object.?uid.orValue('') == ''", None),
        ("has(object.class)", None),
        ("object.size() > 0", None),
        ("object.nothing == 1 || object.uid == ''", None),
        ("object.script.startsWith('echo')", Some(true)),
    ] {
        match (run(source), expected) {
            (Ok(value), Some(expected)) => assert_eq!(value, Value::Bool(expected), "{source}"),
            (outcome, _) => assert!(
                expected.is_none() && matches!(outcome, Err(Failure::Unknown(_))),
                "{source}"
            ),
        }
    }
}

#[test]
fn work_and_memory_past_the_cost_limit_are_stopped() {
    let hundred = format!("{:?}", Vec::from_iter(0..100));
    let doubling = |step: &str| format!("['aaaaaaaaaa']{}.size() > 0", step.repeat(40));
    for source in [
        format!(
            "{hundred}.all(a, {hundred}.all(b, {hundred}.all(c, {hundred}.all(d, true)))) || true"
        ),
        doubling(".map(a, a + a)"),
        doubling(".map(a, a.replace('a', a))"),
        format!("[[1]]{}.all(a, a == a)", ".map(a, [a, a])".repeat(40)),
        "lists.range(1000000000).size() > 0".to_owned(),
    ] {
        assert_eq!(run(&source), Err(Failure::Runaway), "{source:.60}");
    }
}

#[test]
fn deep_nesting_is_refused_and_overflows_no_stack() {
    for depth in [20, 90, 20_000] {
        for (before, after) in
            [("(", ")"), ("[", "]"), ("dyn(", ")"), ("", "+1"), ("", ".a"), ("", "||a")]
        {
            let outcome = run(&format!("{}1{}", before.repeat(depth), after.repeat(depth)));
            assert!(depth < 100 || outcome.is_err(), "{before}{after}");
        }
    }
}

#[test]
fn a_function_can_be_used_from_the_release_after_the_one_that_added_it() {
    let is_declared = |source: &str, minor| {
        let program = Program::compile(source);
        let (version, names) = (KubeVersion::minor(minor), vec!["object"]);
        Declarations { version, names, variables: Vec::new() }.check(&program).is_ok()
    };
    for (source, first) in
        [("object.all(k, v, k == v)", 33), ("isSemver('1')", 34), ("[1].sort()", 35)]
    {
        assert_eq!([first - 1, first].map(|minor| is_declared(source, minor)), [false, true]);
    }
    assert!(is_declared("object.all(ip, ip.size() > 1)", 30) && !is_declared("[1].all(a, b)", 34));
}

#[test]
fn patterns_are_compiled_only_up_to_a_total_size() {
    let matching = |pattern| run(&format!("lists.range(40).all(i, !'a'.matches({pattern}))"));
    assert_eq!(matching("'.{1000}'"), Ok(true.into()));
    assert_eq!(matching("'b' + string(i)"), Ok(true.into()));
    assert!(matches!(matching("'.{1000}' + string(i)"), Err(Failure::Unknown(_))));
}

#[test]
fn only_keys_of_one_type_are_sorted() {
    assert_eq!(run("[1, 2].sortBy(a, -a) == [2, 1]"), Ok(true.into()));
    assert!(matches!(run("[dyn(1), dyn(2.0)].sortBy(a, a)"), Err(Failure::Unknown(_))));
}
