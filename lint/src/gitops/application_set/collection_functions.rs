//! Sprig's functions on defaults, lists, maps, numbers and versions.

use std::sync::Arc;

use gotmpl::Value;

use super::functions::Arguments;
use super::go_value::{BYTES_PER_VALUE, Dictionary, dictionary, string, to_text};
use super::limits::check_size;
use crate::fetch::lenient_version;
use crate::report::NotChecked;

/// `None` if the function is not one of these.
pub(super) fn call(call: &Arguments<'_>) -> Result<Option<Value>, NotChecked> {
    let values = call.values;
    let later = values.get(1..).unwrap_or_default();
    let or_nil = |found: Option<&Value>| found.cloned().unwrap_or(Value::Nil);
    Ok(Some(match call.name {
        "default" => later.first().filter(|it| it.is_truthy()).unwrap_or(call.value(0)?).clone(),
        "empty" => Value::Bool(!call.value(0)?.is_truthy()),
        "coalesce" => or_nil(values.iter().find(|value| value.is_truthy())),
        "all" => Value::Bool(values.iter().all(Value::is_truthy)),
        "any" => Value::Bool(values.iter().any(Value::is_truthy)),
        "ternary" => call.value(if call.boolean(2)? { 0 } else { 1 })?.clone(),
        "kindOf" => string(kind(call.value(0)?)),
        "kindIs" => Value::Bool(call.text(0)? == kind(call.value(1)?)),

        "list" | "tuple" => list(values),
        "first" | "mustFirst" => or_nil(call.list(0)?.first()),
        "last" | "mustLast" => or_nil(call.list(0)?.last()),
        "rest" => list(call.list(0)?.iter().skip(1)),
        "initial" => list(call.list(0)?.split_last().map_or(&[][..], |(_, initial)| initial)),
        "reverse" => list(call.list(0)?.iter().rev()),
        "append" | "push" => list(call.list(0)?.iter().chain([call.value(1)?])),
        "prepend" => list([call.value(1)?].into_iter().chain(call.list(0)?)),
        "concat" => {
            let lists = (0..values.len()).map(|position| call.list(position));
            list(lists.collect::<Result<Vec<_>, _>>()?.into_iter().flatten())
        }
        "compact" => list(call.list(0)?.iter().filter(|item| item.is_truthy())),
        "without" => list(call.list(0)?.iter().filter(|item| !later.contains(item))),
        "uniq" => {
            let mut seen = std::collections::HashSet::new();
            list(call.list(0)?.iter().filter(|item| seen.insert(format!("{item:?}"))))
        }
        "has" | "mustHas" => {
            Value::Bool(*call.value(1)? != Value::Nil && call.list(1)?.contains(call.value(0)?))
        }
        "join" => {
            let (separator, parts) = (call.text(0)?, texts(call.value(1)?));
            check_size(separator.len().saturating_mul(parts.len()))?;
            string(parts.join(separator))
        }
        "sortAlpha" => {
            let mut sorted = texts(call.value(0)?);
            sorted.sort();
            Value::List(sorted.iter().map(string).collect())
        }
        "until" => {
            let end = call.integer(0)?;
            check_size((end.unsigned_abs() as usize).saturating_mul(BYTES_PER_VALUE))?;
            Value::List((0..end.abs()).map(|step| Value::Int(step * end.signum())).collect())
        }

        "dict" => dictionary(values.chunks(2).map(|pair| {
            (to_text(&pair[0]).into(), pair.get(1).cloned().unwrap_or_else(|| string("")))
        })),
        "get" => call.map(0)?.get(call.text(1)?).cloned().unwrap_or_else(|| string("")),
        "hasKey" => Value::Bool(call.map(0)?.contains_key(call.text(1)?)),
        "keys" if values.len() == 1 => Value::List(call.map(0)?.keys().map(string).collect()),
        "values" => list(call.map(0)?.values()),
        "pick" | "omit" => {
            let is_kept = |key: &str| later.contains(&string(key)) == (call.name == "pick");
            dictionary(call.map(0)?.clone().into_iter().filter(|(key, _)| is_kept(key)))
        }
        "dig" => dig(call)?,
        "deepCopy" | "mustDeepCopy" => match call.value(0)? {
            Value::Map(map) => dictionary((**map).clone()),
            other => other.clone(),
        },
        "set" => {
            let entry = (call.text(1)?.into(), call.value(2)?.clone());
            dictionary(unshared_map(call)?.into_iter().chain([entry]))
        }
        "merge" | "mustMerge" | "mergeOverwrite" | "mustMergeOverwrite" => {
            let mut merged = unshared_map(call)?;
            for position in 1..values.len() {
                merge(&mut merged, call.map(position)?, call.name.ends_with("Overwrite"));
            }
            dictionary(merged)
        }

        "int" | "int64" => Value::Int(integer(call.value(0)?)),
        "atoi" => Value::Int(call.text(0)?.parse().unwrap_or(0)),
        "add1" => Value::Int(integer(call.value(0)?).wrapping_add(1)),
        "add" => fold(call, i64::checked_add)?,
        "sub" => fold(call, i64::checked_sub)?,
        "mul" => fold(call, i64::checked_mul)?,
        "div" => fold(call, i64::checked_div)?,
        "mod" => fold(call, i64::checked_rem)?,
        "max" => fold(call, |a, b| Some(a.max(b)))?,
        "min" => fold(call, |a, b| Some(a.min(b)))?,
        "semverCompare" => {
            let is_met = meets(call.text(0)?, call.text(1)?);
            Value::Bool(is_met.ok_or_else(|| call.unsupported("with this range or version"))?)
        }
        _ => return Ok(None),
    }))
}

fn list<'a>(items: impl IntoIterator<Item = &'a Value>) -> Value {
    Value::List(items.into_iter().cloned().collect())
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Nil => "invalid",
        Value::List(_) => "slice",
        other => other.type_name(),
    }
}

/// A value that is no list stands for a list of one.
fn texts(value: &Value) -> Vec<String> {
    let items = match value {
        Value::List(items) => items,
        single => std::slice::from_ref(single),
    };
    items.iter().filter(|item| **item != Value::Nil).map(to_text).collect()
}

/// The arguments are keys, a default and a map.
fn dig(call: &Arguments<'_>) -> Result<Value, NotChecked> {
    let [keys @ .., default, map] = call.values else {
        return Err(call.failed("too few arguments"));
    };
    let mut found = map;
    for position in 0..keys.len() {
        let Value::Map(map) = found else {
            return Err(call.failed(format!("it met {} for a map", found.type_name())));
        };
        match map.get(call.text(position)?) {
            Some(value) => found = value,
            None => return Ok(default.clone()),
        }
    }
    Ok(found.clone())
}

/// In Go these functions change their first argument, which the engine cannot do. That makes no
/// difference only if nothing else holds the map, as after `dict` or `deepCopy`.
fn unshared_map(call: &Arguments<'_>) -> Result<Dictionary, NotChecked> {
    if matches!(call.value(0)?, Value::Map(map) if Arc::strong_count(map) > 1) {
        return Err(call.unsupported("on a parameter or variable, which it would change"));
    }
    call.map(0).cloned()
}

fn merge(base: &mut Dictionary, other: &Dictionary, overwrites: bool) {
    for (key, value) in other {
        match (base.get_mut(key), value) {
            (Some(Value::Map(base)), Value::Map(other)) => {
                merge(Arc::make_mut(base), other, overwrites);
            }
            (Some(present), _) if !overwrites && present.is_truthy() => {}
            (_, Value::Nil) if !overwrites => {}
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

/// Sprig takes whatever is no number for zero.
fn integer(value: &Value) -> i64 {
    match value {
        Value::String(text) => text.strip_suffix(".0").unwrap_or(text).parse().unwrap_or(0),
        Value::Bool(value) => i64::from(*value),
        other => other.as_int().unwrap_or(0),
    }
}

fn fold(call: &Arguments<'_>, step: fn(i64, i64) -> Option<i64>) -> Result<Value, NotChecked> {
    let first = integer(call.value(0)?);
    let result = call.values[1..].iter().map(integer).try_fold(first, step);
    result.map(Value::Int).ok_or_else(|| call.failed("the result is no integer"))
}

/// Only plain comparisons, which mean the same to Sprig as to SemVer. `None` for anything else.
fn meets(range: &str, version: &str) -> Option<bool> {
    let (version, _) = lenient_version(version)?;
    let mut is_any_met = false;
    for alternative in range.split("||") {
        let mut rest = alternative.trim();
        let mut is_met = true;
        let mut allows_prerelease = Vec::new();
        while !rest.is_empty() {
            let operand = rest.trim_start_matches(['<', '>', '=', '!']);
            let operator = &rest[..rest.len() - operand.len()];
            let operand = operand.trim_start();
            let (bound, after) = operand.split_once([' ', ',']).unwrap_or((operand, ""));
            let (bound, is_whole) = lenient_version(bound)?;
            let order = version.cmp_precedence(&bound);
            is_met &= match operator {
                ">=" => order.is_ge(),
                "<" => order.is_lt(),
                ">" if is_whole => order.is_gt(),
                "<=" if is_whole => order.is_le(),
                "=" | "" if is_whole => order.is_eq(),
                _ => return None,
            };
            allows_prerelease.push(!bound.pre.is_empty());
            rest = after.trim_start_matches([' ', ',']);
        }
        if !version.pre.is_empty() {
            // Sprig's versions differ on a range in which only some bounds are prereleases.
            if allows_prerelease.contains(&true) && allows_prerelease.contains(&false) {
                return None;
            }
            is_met &= allows_prerelease.contains(&true);
        }
        is_any_met |= is_met && !allows_prerelease.is_empty();
    }
    Some(is_any_met)
}
