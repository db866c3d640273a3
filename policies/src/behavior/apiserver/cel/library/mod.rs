//! Functions: Kubernetes' own libraries, and then the standard ones of the `cel` crate.

mod formats;
mod network;
mod quantity;
mod semver;
mod strings;
mod url;

use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::objects::OptionalValue;
use cel::{Context, Env, ExecutionError, IdedExpr, Value};

pub(super) use self::strings::further_cost;
use super::regex::Patterns;
use super::value::{downcast, error, optional};
use super::{Failure, Outcome};

/// It gives `None` for a call that is not its own.
type Library = fn(&str, &[Value]) -> Option<Outcome>;

const LIBRARIES: [Library; 6] =
    [quantity::call, call_on_optional, network::call, url::call, semver::call, formats::call];

/// A member function has its target as the first argument.
pub(super) fn call(
    name: &str,
    is_member: bool,
    arguments: &[Value],
    patterns: &mut Patterns,
) -> Outcome {
    let own = strings::call(name, arguments, patterns);
    let own = own.or_else(|| LIBRARIES.iter().find_map(|library| library(name, arguments)));
    own.unwrap_or_else(|| call_standard(name, is_member, arguments))
}

pub(super) fn literal(literal: &LiteralValue) -> Outcome {
    Value::try_from(literal.to_val().as_ref()).map_err(failure)
}

pub(super) fn type_named(name: &IdedExpr) -> Outcome {
    standard_context().resolve(name).map_err(failure)
}

fn standard_context() -> Context<'static, 'static> {
    static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| {
        let mut env = Env::stdlib();
        for extension in [cel::extensions::strings, cel::extensions::lists] {
            env.add_extension(extension).expect("the crate's extensions do not clash");
        }
        Arc::new(env)
    });
    Context::with_env(STANDARD.clone())
}

pub(super) fn call_standard(name: &str, is_member: bool, arguments: &[Value]) -> Outcome {
    let (mut context, mut args) = (standard_context(), Vec::new());
    for (argument, letter) in arguments.iter().zip('a'..) {
        context.add_variable_from_value(letter, argument.clone());
        args.push(IdedExpr { id: 0, expr: Expr::Ident(letter.into()) });
    }
    let target = is_member.then(|| Box::new(args.remove(0)));
    let expr = Expr::Call(CallExpr { func_name: name.to_owned(), target, args });
    context.resolve(&IdedExpr { id: 0, expr }).map_err(failure)
}

fn failure(error: ExecutionError) -> Failure {
    let message = match error {
        ExecutionError::FunctionError { function, message } => format!("{function}: {message}"),
        ExecutionError::DivisionByZero(_) => "division by zero".to_owned(),
        ExecutionError::RemainderByZero(_) => "modulus by zero".to_owned(),
        ExecutionError::Overflow(..) => "integer overflow".to_owned(),
        // The other errors print their operands, which may come from a Secret.
        _ => "no such overload".to_owned(),
    };
    Failure::Error(message)
}

fn call_on_optional(name: &str, arguments: &[Value]) -> Option<Outcome> {
    let held = || downcast::<OptionalValue>(arguments.first()?).map(OptionalValue::value);
    Some(match (name, arguments) {
        ("optional.of", [value]) => Ok(optional(Some(value.clone()))),
        ("hasValue", [_]) => Ok(held()?.is_some().into()),
        ("value", [_]) => held()?.cloned().map_or_else(|| error("optional.none() dereference"), Ok),
        _ => return None,
    })
}

fn opaque(value: impl cel::objects::Opaque) -> Value {
    Value::Opaque(Arc::new(value))
}

/// The functions that a quantity and a version share.
fn compare_as(name: &str, order: std::cmp::Ordering) -> Option<Value> {
    Some(match name {
        "compareTo" => Value::Int(order as i64),
        "isGreaterThan" => order.is_gt().into(),
        "isLessThan" => order.is_lt().into(),
        _ => return None,
    })
}
