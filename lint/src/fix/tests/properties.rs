//! Random objects, written in random styles, take random patches.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use seaworthy_document::yaml::read_documents;
use serde_json::{Value, json};

use super::{add, remove, rename, replace, run};
use crate::fix::{Outcome, SkipReason};

const KEYS: [&str; 6] = ["a", "b", "name", "on", "x/y", "é"];
const STRINGS: [&str; 10] =
    ["", "x", "2", "no", "a b", "--qps=5", "it's", "a: #b", "one\ntwo\n", "é\u{85}"];

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        select(&STRINGS[..]).prop_map(Value::from),
        select(vec![json!(null), json!(true), json!(0), json!(-7), json!(1.5)]),
    ];
    scalar.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            maps(inner, 0)
        ]
    })
}

fn maps(values: impl Strategy<Value = Value>, least: usize) -> impl Strategy<Value = Value> {
    prop::collection::vec((select(&KEYS[..]), values), least..5).prop_map(Value::from_iter)
}

/// Writes YAML by its own means, taking each choice of style from a list.
struct Author {
    choices: Vec<usize>,
    comments: usize,
}

impl Author {
    fn choose(&mut self, options: usize) -> usize {
        self.choices.rotate_left(1);
        self.choices[0] % options
    }

    fn end_line(&mut self) -> String {
        self.comments += 1;
        ["\n".to_owned(), "\n\n".to_owned(), format!("  # c{};\n", self.comments)][self.choose(3)]
            .clone()
    }

    fn word(&mut self, text: &str) -> String {
        match self.choose(3) {
            0 if ["a", "b", "name", "x", "x/y", "--qps=5", "a b"].contains(&text) => {
                text.to_owned()
            }
            1 if !text.contains(char::is_control) => format!("'{}'", text.replace('\'', "''")),
            _ => json!(text).to_string().replace('\u{85}', "\\N"),
        }
    }

    fn flow(&mut self, value: &Value, column: usize) -> String {
        let (parts, [open, close]): (Vec<_>, _) = match value {
            Value::String(text) => return self.word(text),
            Value::Array(items) => {
                (items.iter().map(|item| self.flow(item, column)).collect(), ["[", "]"])
            }
            Value::Object(map) => {
                let entry =
                    |(key, value): (&String, _)| self.word(key) + ": " + &self.flow(value, column);
                (map.iter().map(entry).collect(), ["{", "}"])
            }
            other => return other.to_string(),
        };
        let gap = if self.choose(3) == 0 { format!("\n {:column$}", "") } else { " ".to_owned() };
        format!("{open}{gap}{}{gap}{close}", parts.join(&format!(",{gap}")))
    }

    /// The lines of a map or list at a column. Empty for anything else.
    fn block(&mut self, value: &Value, column: usize) -> String {
        let mut text = String::new();
        for (key, value) in value.as_object().into_iter().flatten() {
            text +=
                &format!("{:column$}{}:{}", "", self.word(key), self.child(value, column, true));
        }
        for item in value.as_array().into_iter().flatten() {
            text += &format!("{:column$}-{}", "", self.child(item, column, false));
        }
        text
    }

    fn child(&mut self, value: &Value, column: usize, has_key: bool) -> String {
        let step = if has_key && value.is_array() { self.choose(2) * 2 } else { 2 };
        match (self.choose(4), self.block(value, column + step)) {
            (1.., _) if value == "one\ntwo\n" => {
                format!(" |\n{0:column$}  one\n{0:column$}  two\n", "")
            }
            (2.., _) if value.is_null() => self.end_line(),
            (2.., block) if !block.is_empty() && !has_key => format!(" {}", block.trim_start()),
            (1.., block) if !block.is_empty() => self.end_line() + &block,
            _ => format!(" {}{}", self.flow(value, column), self.end_line()),
        }
    }
}

fn paths(path: &str, value: &Value, all: &mut Vec<String>) {
    let entries =
        value.as_object().into_iter().flatten().map(|(key, value)| (key.replace('/', "~1"), value));
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(i, item)| (i.to_string(), item));
    for (name, child) in entries.chain(items) {
        all.push(format!("{path}/{name}"));
        paths(&format!("{path}/{name}"), child, all);
    }
}

/// An operation that fits the object, and whether it must keep every comment.
fn operation(object: &Value, target: Index, kind: u8, value: Value) -> (Value, bool) {
    let mut all = Vec::new();
    paths("", object, &mut all);
    let path = target.get(&all);
    let parent = path.rsplit_once('/').unwrap().0;
    let (old, in_map) =
        (object.pointer(path).unwrap(), object.pointer(parent).unwrap().is_object());
    let is_scalar = !old.is_object() && !old.is_array();
    match kind {
        0 => (remove(path), is_scalar),
        1 => (replace(path, value), is_scalar),
        2 if in_map => (rename(path, &format!("{parent}/new")), true),
        2 => (add(path, value), true),
        3 if old.is_object() => (add(&format!("{path}/new"), value), true),
        3 if old.is_array() => (add(&format!("{path}/-"), value), true),
        _ => (add(&format!("{parent}/{}", if in_map { "new" } else { "-" }), value), true),
    }
}

fn read(file: &[u8]) -> Vec<Value> {
    read_documents(file).unwrap().iter().map(|document| document.root().to_json()).collect()
}

fn is_subsequence(short: &str, long: &str) -> bool {
    let mut rest = long.chars();
    short.chars().all(|wanted| rest.any(|found| found == wanted))
}

proptest! {
    #![proptest_config(Config {
        cases: 600, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn a_patch_applies_changes_nothing_else_and_converges(
        object in maps(values(), 1),
        choices in prop::collection::vec(0..12usize, 1..40),
        (syntax, line_break) in (0..6u8, select(&["\n", "\r\n"][..])),
        (target, kind, value) in (any::<Index>(), 0..5u8, values()),
    ) {
        let body = match syntax {
            0 => format!("{object}\n"),
            1 => format!("{object:#}\n"),
            _ => Author { choices, comments: 0 }.block(&object, 0),
        };
        let [head, body, tail] = ["first:  1 # head\n---\n", &body, "---\nlast: [ 2 ]"].map(|text| text.replace('\n', line_break));
        let before = format!("{head}{body}{tail}");
        prop_assert_eq!(&read(before.as_bytes())[1], &object, "{}", before);

        let (operation, keeps_comments) = operation(&object, target, kind, value);
        let mut expected = object.clone();
        json_patch::patch(&mut expected, &[serde_json::from_value(operation.clone()).unwrap()]).unwrap();
        prop_assume!(expected != object);
        let fixed = run(before.as_bytes(), &[(1, vec![operation.clone()])]);
        prop_assert_eq!(fixed.outcomes, [Outcome::Applied], "{}\n{}", operation, before);

        let after = String::from_utf8(fixed.bytes.unwrap()).unwrap();
        let shown = format!("{operation}\n{before}\n=>\n{after}");
        prop_assert_eq!(&read(after.as_bytes())[1], &expected, "{}", shown);
        let new_body = after.strip_prefix(&head).and_then(|rest| rest.strip_suffix(&tail)).unwrap();
        prop_assert_eq!(new_body.matches('\n').count(), new_body.matches(line_break).count(), "{}", shown);
        if keeps_comments {
            prop_assert_eq!(new_body.matches("# c").count(), body.matches("# c").count(), "{}", shown);
        }
        if operation["op"] == "add" {
            let without_brackets = body.replace(['{', '}', '[', ']', ' ', '\r', '\n'], "");
            prop_assert!(is_subsequence(&without_brackets, new_body), "{}", shown);
        }
        if syntax < 2 {
            prop_assert_eq!(&serde_json::from_str::<Value>(new_body).unwrap(), &expected);
        }

        let again = run(after.as_bytes(), &[(1, vec![replace("", expected)])]);
        prop_assert_eq!((again.bytes, again.outcomes), (None, vec![Outcome::LeftAlone(SkipReason::DoesNotFit)]));
    }
}
