//! Kubernetes' functions on lists, and the sets library.

use std::cmp::Ordering;

use cel::Value;
use cel::common::ast::operators::ADD;

use super::operators::compare;
use super::value::{error, optional};
use super::{Activation, Outcome, library};

pub(super) fn call(
    activation: &mut Activation<'_>,
    name: &str,
    arguments: &[Value],
) -> Option<Outcome> {
    let [Value::List(items), rest @ ..] = arguments else { return None };
    let mut has_all = |holder: &[Value], wanted: &[Value]| {
        activation.fold(wanted, false, |this, item| this.contains(holder, item))
    };
    Some(match (name, rest) {
        ("isSorted", []) => is_sorted(items),
        ("sum", []) => sum(items),
        ("min", []) => extreme(name, items, Ordering::Less),
        ("max", []) => extreme(name, items, Ordering::Greater),
        ("first", []) => Ok(optional(items.first().cloned())),
        ("last", []) => Ok(optional(items.last().cloned())),
        ("indexOf", [wanted]) => Ok(position(items.iter().position(|it| it == wanted))),
        ("lastIndexOf", [wanted]) => Ok(position(items.iter().rposition(|it| it == wanted))),
        ("sets.contains", [Value::List(others)]) => has_all(items, others).map(Value::Bool),
        ("sets.equivalent", [Value::List(others)]) => {
            has_all(items, others).and_then(|has| Ok((has && has_all(others, items)?).into()))
        }
        ("sets.intersects", [Value::List(others)]) => activation
            .fold(others.iter(), true, |this, it| this.contains(items, it))
            .map(Value::Bool),
        _ => return None,
    })
}

fn position(found: Option<usize>) -> Value {
    Value::Int(found.map_or(-1, |at| at as i64))
}

fn is_sorted(items: &[Value]) -> Outcome {
    for pair in items.windows(2) {
        if compare(&pair[0], &pair[1])?.is_gt() {
            return Ok(false.into());
        }
    }
    Ok(true.into())
}

fn sum(items: &[Value]) -> Outcome {
    let Some((first, rest)) = items.split_first() else { return Ok(Value::Int(0)) };
    let mut total = first.clone();
    for item in rest {
        if matches!(item, Value::String(_) | Value::Bytes(_) | Value::List(_)) {
            return error("no such overload");
        }
        total = library::call_standard(ADD, false, &[total, item.clone()])?;
    }
    Ok(total)
}

fn extreme(name: &str, items: &[Value], wanted: Ordering) -> Outcome {
    let Some(mut best) = items.first() else {
        return error(format!("{name} called on empty list"));
    };
    for item in items {
        if compare(item, best)? == wanted {
            best = item;
        }
    }
    Ok(best.clone())
}
