//! Quantities.

use cel::Value;
use cel::objects::Opaque;

use super::{compare_as, opaque};
use crate::Quantity;
use crate::behavior::apiserver::canonical_quantity::{
    canonical_quantity, is_held_as_integer, rounded_to_millis,
};
use crate::behavior::apiserver::cel::value::{downcast, error};
use crate::behavior::apiserver::cel::{Failure, Outcome};

/// With whether the server holds it as an integer.
#[derive(Debug, Eq)]
struct Amount(Quantity, bool);

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Opaque for Amount {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Quantity"
    }
}

pub(super) fn call(name: &str, arguments: &[Value]) -> Option<Outcome> {
    match (name, arguments) {
        ("isQuantity", [Value::String(text)]) => {
            return Some(Ok(canonical_quantity(text).is_some().into()));
        }
        ("quantity", [Value::String(text)]) => return Some(parse(text)),
        _ => {}
    }
    let Amount(own, is_integer) = *downcast(arguments.first()?)?;
    let whole = i64::try_from(own.units()).ok().filter(|_| is_integer);
    let other = match arguments.get(1) {
        Some(Value::Int(units)) => Some((Quantity::from_units(*units), true)),
        other => other.and_then(downcast).map(|Amount(amount, is_integer)| (*amount, *is_integer)),
    };
    Some(Ok(match (name, other) {
        ("isInteger", None) => whole.is_some().into(),
        ("asInteger", None) if whole.is_none() => {
            return Some(error("cannot convert value to integer"));
        }
        ("asInteger", None) => Value::Int(whole?),
        ("asApproximateFloat", None) => Value::Float(own.millis() as f64 / 1000.0),
        ("sign", None) => Value::Int(own.millis().signum() as i64),
        ("add", Some((other, is_too))) => opaque(Amount(own + other, is_integer && is_too)),
        ("sub", Some((other, is_too))) => opaque(Amount(own - other, is_integer && is_too)),
        (name, Some((other, _))) => compare_as(name, own.cmp(&other))?,
        _ => return None,
    }))
}

fn parse(text: &str) -> Outcome {
    let Some(exact) = canonical_quantity(text) else { return error("it is no quantity") };
    match exact.parse() {
        Ok(amount) if rounded_to_millis(text) == Some(exact) => {
            Ok(opaque(Amount(amount, is_held_as_integer(text))))
        }
        _ => Err(Failure::Unknown("a quantity that is finer than a thousandth".into())),
    }
}
