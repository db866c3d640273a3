//! Regular expressions, and what functions on strings cost.

use cel::Value;

use crate::behavior::apiserver::cel::regex::Patterns;
use crate::behavior::apiserver::cel::{Failure, Outcome};

pub(super) fn call(name: &str, arguments: &[Value], patterns: &mut Patterns) -> Option<Outcome> {
    let [Value::String(text), Value::String(other), rest @ ..] = arguments else { return None };
    let most = match (name, rest) {
        ("startsWith", []) => return Some(Ok(text.starts_with(&**other).into())),
        ("endsWith", []) => return Some(Ok(text.ends_with(&**other).into())),
        ("contains", []) => return Some(Ok(text.contains(&**other).into())),
        ("matches" | "find" | "findAll", []) => usize::MAX,
        ("findAll", [Value::Int(most)]) => usize::try_from(*most).unwrap_or(usize::MAX),
        _ => return None,
    };
    let Some(pattern) = patterns.compile(other) else {
        return Some(Err(Failure::Unknown(
            "a regular expression that does not compile here or is too large".into(),
        )));
    };
    let text = text.as_str();
    let found = || pattern.find_iter(text).map(|found| &text[found.range()]);
    Some(Ok(match name {
        "matches" => pattern.is_match(text).into(),
        "find" => found().next().unwrap_or_default().into(),
        _ => found().take(most).collect::<Vec<_>>().into(),
    }))
}

/// What a call costs beyond the reading of its arguments, where its work or its result can be larger.
pub(crate) fn further_cost(name: &str, arguments: &[Value]) -> usize {
    use Value::{Int, List, String};
    match (name, arguments) {
        ("matches" | "find" | "findAll", [String(text), String(pattern), ..]) => {
            (text.len() / 10 + 1).saturating_mul(pattern.len() / 4 + 1)
        }
        ("indexOf" | "lastIndexOf", [String(text), String(part), ..]) => {
            (text.len() / 10).saturating_mul(part.len() / 10)
        }
        ("replace", [String(text), String(old), String(new), ..]) => {
            text.matches(&**old).count().saturating_mul(new.len()) / 10
        }
        ("split", [String(text), String(separator), ..]) => text.matches(&**separator).count(),
        ("join", [List(items), String(separator)]) => {
            items.len().saturating_mul(separator.len()) / 10
        }
        ("distinct", [List(items)]) => items.len().saturating_mul(items.len()),
        ("lists.range", [Int(count)]) => usize::try_from(*count).unwrap_or(0),
        _ => 0,
    }
}
