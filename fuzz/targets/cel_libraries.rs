//! The arguments of CEL's functions: two strings and two integers, on a line each, after a byte that
//! chooses the expression. Parsing is slow, so the target `cel` alone would try few of these.
#![no_main]

use seaworthy_policies::unstable::cel_has_value;
use serde_json::json;

const EXPRESSIONS: &str = include_str!("../seeds/cel_expressions.txt");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [choice, rest @ ..] = bytes else { return };
    let Ok(text) = str::from_utf8(rest) else { return };
    let mut lines = text.split('\n');
    let [a, b, i, j] = [(); 4].map(|()| lines.next().unwrap_or_default());
    let [i, j] = [i, j].map(|number| number.parse::<i64>().unwrap_or_default());
    let expression = EXPRESSIONS.lines().cycle().nth(usize::from(*choice)).unwrap();
    cel_has_value(expression, &json!({"a": a, "b": b, "i": i, "j": j}));
});
