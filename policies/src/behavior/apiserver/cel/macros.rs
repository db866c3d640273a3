//! The calls that do not evaluate all their arguments first: `has`, the loops, and some on optionals.

use std::collections::HashMap;
use std::mem::discriminant;
use std::sync::Arc;

use cel::common::ast::{CallExpr, Expr};
use cel::objects::{Key, Map, OptionalValue};
use cel::{IdedExpr, Value};

use super::operators::{compare, has};
use super::value::{downcast, error, known, no_such_overload, optional, sorted_keys};
use super::{Activation, Failure, Outcome};

/// The names that a macro binds, and the expressions that see them. `None` if the call is no macro
/// that binds any.
pub(super) fn split_arguments(call: &CallExpr) -> Option<(Vec<&str>, &[IdedExpr])> {
    call.target.as_ref()?;
    let bound = match (call.func_name.as_str(), call.args.len()) {
        ("all" | "exists" | "exists_one" | "existsOne", count @ (2 | 3)) => count - 1,
        ("filter" | "sortBy" | "optMap" | "optFlatMap", 2) | ("map", 2 | 3) => 1,
        ("transformList" | "transformMap" | "transformMapEntry", 3 | 4) => 2,
        _ => return None,
    };
    let (names, bodies) = call.args.split_at(bound);
    let names =
        names.iter().map(|it| if let Expr::Ident(name) = &it.expr { Some(&**name) } else { None });
    Some((names.collect::<Option<_>>()?, bodies))
}

/// One turn of a loop: the index or key, and the item or value.
type Turn = (Value, Value);

/// A loop's names, and whether it is over a map.
#[derive(Clone, Copy)]
struct Binding<'n, 'a> {
    names: &'n [&'a str],
    is_map: bool,
}

impl<'a> Activation<'a> {
    /// `None` if the call is a plain function's.
    pub(super) fn expand(&mut self, call: &'a CallExpr) -> Option<Outcome> {
        match (call.func_name.as_str(), call.target.as_deref(), &call.args[..]) {
            ("has", None, [IdedExpr { expr: Expr::Select(select), .. }]) => {
                if self.is_unbound(&select.operand, "variables") {
                    return Some(self.variable(&select.field).map(|_| true.into()));
                }
                Some(self.evaluate(&select.operand).and_then(|holder| has(&holder, &select.field)))
            }
            (name @ ("or" | "orValue"), Some(target), [fallback]) => {
                Some(self.or(target, fallback, name == "or"))
            }
            (name, Some(target), _) => {
                let (names, bodies) = split_arguments(call)?;
                Some(
                    self.evaluate(target)
                        .and_then(|range| self.run_macro(name, &range, &names, bodies)),
                )
            }
            _ => None,
        }
    }

    fn or(
        &mut self,
        target: &'a IdedExpr,
        fallback: &'a IdedExpr,
        stays_optional: bool,
    ) -> Outcome {
        let first = self.evaluate(target)?;
        match downcast(&first).map(OptionalValue::value) {
            Some(Some(_)) if stays_optional => Ok(first),
            Some(Some(value)) => Ok(value.clone()),
            Some(None) => self.evaluate(fallback),
            None => no_such_overload(),
        }
    }

    fn run_macro(
        &mut self,
        name: &str,
        range: &Value,
        names: &[&'a str],
        bodies: &'a [IdedExpr],
    ) -> Outcome {
        let Some((body, filters)) = bodies.split_last() else { return no_such_overload() };
        if name.starts_with("opt") {
            let Some(holder) = downcast::<OptionalValue>(range) else { return no_such_overload() };
            let Some(value) = holder.value() else { return Ok(range.clone()) };
            let mapped = self.with_names([(names[0], value.clone())], |it| it.evaluate(body))?;
            return Ok(if name == "optMap" { optional(Some(mapped)) } else { mapped });
        }
        let turns = self.turns(range)?;
        let binding = Binding { names, is_map: matches!(range, Value::Map(_)) };
        if matches!(name, "all" | "exists") {
            let test = |this: &mut Self, turn| this.in_turn(binding, turn, |it| it.test(body));
            return self.fold(&turns, name == "exists", test).map(Value::Bool);
        }
        let mut results = Vec::new();
        for turn in &turns {
            let result = self.in_turn(binding, turn, |this| match filters {
                [filter] if !this.test(filter)? => Ok(None),
                _ => this.evaluate(body).map(Some),
            })?;
            results.extend(result.map(|result| (turn, result)));
        }
        collect(name, binding.is_map, results)
    }

    fn turns(&mut self, range: &Value) -> Outcome<Vec<Turn>> {
        match range {
            Value::List(items) => {
                self.charge(items.len() / 10)?;
                Ok((0..).map(Value::Int).zip(items.iter().cloned()).collect())
            }
            Value::Map(map) => {
                self.charge(map.map.len())?;
                Ok(sorted_keys(map)?
                    .into_iter()
                    .map(|key| (key.into(), map.map[key].clone()))
                    .collect())
            }
            _ => no_such_overload(),
        }
    }

    fn in_turn<T>(
        &mut self,
        Binding { names, is_map }: Binding<'_, 'a>,
        (key, value): &Turn,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        // A single name gets a list's items, but a map's keys.
        let first = if names.len() == 1 && !is_map { value } else { key };
        self.with_names(names.iter().copied().zip([first.clone(), value.clone()]), work)
    }
}

/// Makes a loop's value of what its body gave in each turn.
fn collect(name: &str, is_map: bool, mut results: Vec<(&Turn, Value)>) -> Outcome {
    let element = |(key, value): &Turn| if is_map { key.clone() } else { value.clone() };
    match name {
        "map" | "transformList" => {
            Ok(results.into_iter().map(|(_, it)| it).collect::<Vec<_>>().into())
        }
        "transformMap" | "transformMapEntry" => collect_map(name == "transformMap", results),
        "sortBy" => {
            for pair in results.windows(2) {
                compare(&pair[0].1, &pair[1].1)?;
                // Large integers and floats have no consistent order, and sorting them may panic.
                if discriminant(&pair[0].1) != discriminant(&pair[1].1) {
                    return Err(Failure::Unknown("the order of numbers of several types".into()));
                }
            }
            results.sort_by(|one, other| {
                compare(&one.1, &other.1).unwrap_or(std::cmp::Ordering::Equal)
            });
            Ok(results.into_iter().map(|(turn, _)| element(turn)).collect::<Vec<_>>().into())
        }
        _ => {
            let mut kept = Vec::new();
            for (turn, result) in results {
                match result {
                    Value::Bool(true) => kept.push(element(turn)),
                    Value::Bool(false) => {}
                    _ => return no_such_overload(),
                }
            }
            Ok(if name == "filter" { kept.into() } else { (kept.len() == 1).into() })
        }
    }
}

fn collect_map(keeps_keys: bool, results: Vec<(&Turn, Value)>) -> Outcome {
    let mut map: HashMap<Key, Value> = HashMap::new();
    for ((key, _), result) in results {
        if keeps_keys {
            map.insert(key.clone().try_into().or_else(|_| no_such_overload())?, result);
            continue;
        }
        let Value::Map(entries) = known(&result)? else { return no_such_overload() };
        for (key, value) in entries.map.iter() {
            if map.insert(key.clone(), value.clone()).is_some() {
                return error(format!("insert failed: key {key} already exists"));
            }
        }
    }
    Ok(Value::Map(Map { map: Arc::new(map) }))
}
