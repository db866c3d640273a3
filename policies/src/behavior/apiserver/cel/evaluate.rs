//! The walk over an expression, and its cost.

use std::sync::Arc;

use cel::common::ast::{CallExpr, EntryExpr, Expr, ListExpr, MapExpr, operators};
use cel::objects::{Key, Map, OptionalValue};
use cel::{IdedExpr, Value};

use super::declarations::{function_name, is_type_name};
use super::regex::Patterns;
use super::value::{downcast, error, known, no_such_overload};
use super::{Failure, Outcome, Program, library, lists};

/// A server allows an expression a cost of 1,000,000, and a binding or a custom resource ten times
/// that. A step here costs about what it does there.
const EXPRESSION_COST: u64 = 1_000_000;
const TOTAL_COST: u64 = 10_000_000;
/// The parser bounds one expression's nesting. This bounds a chain of variables.
const MOST_DEPTH: usize = 150;

/// The names that expressions can use, and what they have cost so far.
pub(crate) struct Activation<'a> {
    /// The innermost comes last.
    pub(super) names: Vec<(&'a str, Value)>,
    variables: Vec<Variable<'a>>,
    pub(crate) patterns: Patterns,
    left_in_total: u64,
    left: u64,
    depth: usize,
}

/// One of a policy's `variables`. It is evaluated when it is first used.
struct Variable<'a> {
    name: &'a str,
    program: &'a Program,
    outcome: Option<Outcome>,
}

impl<'a> Activation<'a> {
    pub(crate) fn new(names: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let names = names.into_iter().collect();
        Self {
            names,
            variables: Vec::new(),
            patterns: Patterns::default(),
            left_in_total: TOTAL_COST,
            left: 0,
            depth: 0,
        }
    }

    pub(crate) fn add_variable(&mut self, name: &'a str, program: &'a Program) {
        self.variables.push(Variable { name, program, outcome: None });
    }

    /// Lowers what all further expressions may cost together.
    pub(crate) fn limit_cost(&mut self, most: u64) {
        self.left_in_total = self.left_in_total.min(most);
    }

    pub(crate) fn cost_left(&self) -> u64 {
        self.left_in_total
    }

    pub(crate) fn run(&mut self, program: &'a Program) -> Outcome {
        let Ok(tree) = &program.tree else {
            return Err(Failure::Unknown("an expression that does not parse".into()));
        };
        let outer = std::mem::replace(&mut self.left, EXPRESSION_COST);
        let outcome = self.evaluate(tree);
        self.left = outer;
        outcome
    }

    pub(crate) fn run_test(&mut self, program: &'a Program) -> Outcome<bool> {
        match self.run(program)? {
            Value::Bool(flag) => Ok(flag),
            _ => error("its value is not a bool"),
        }
    }

    /// Call it before the work that it pays for.
    pub(super) fn charge(&mut self, cost: usize) -> Outcome<()> {
        let cost = cost as u64;
        let is_within = cost <= self.left.min(self.left_in_total);
        self.left = self.left.saturating_sub(cost);
        self.left_in_total = self.left_in_total.saturating_sub(cost);
        if is_within { Ok(()) } else { Err(Failure::Runaway) }
    }

    /// Pays for reading the whole value, which must be known in all its parts.
    pub(super) fn charge_for(&mut self, value: &Value) -> Outcome<()> {
        self.charge(1)?;
        match known(value)? {
            Value::String(text) => self.charge(text.len() / 10),
            Value::Bytes(bytes) => self.charge(bytes.len() / 10),
            Value::List(items) => {
                self.deeper(|it| items.iter().try_for_each(|item| it.charge_for(item)))
            }
            Value::Map(map) => {
                self.deeper(|it| map.map.values().try_for_each(|item| it.charge_for(item)))
            }
            other => match downcast(other).and_then(OptionalValue::value) {
                Some(inner) => self.deeper(|it| it.charge_for(inner)),
                None => Ok(()),
            },
        }
    }

    pub(super) fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.depth >= MOST_DEPTH {
            return Err(Failure::Runaway);
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    /// The result is never a stand-in for an unknown value, though it may hold some.
    pub(super) fn evaluate(&mut self, tree: &'a IdedExpr) -> Outcome {
        self.charge(1)?;
        let value = self.deeper(|this| match &tree.expr {
            Expr::Literal(literal) => library::literal(literal),
            Expr::Ident(name) => this.resolve(name, tree),
            Expr::Select(select) => this.select(&select.operand, &select.field, tree),
            Expr::Call(call) => this.call(call),
            Expr::List(list) => this.list(list),
            Expr::Map(map) => this.map(map),
            _ => Err(Failure::Unknown("a struct literal".into())),
        })?;
        known(&value)?;
        Ok(value)
    }

    pub(super) fn test(&mut self, tree: &'a IdedExpr) -> Outcome<bool> {
        if let Value::Bool(flag) = self.evaluate(tree)? { Ok(flag) } else { no_such_overload() }
    }

    fn lookup(&self, name: &str) -> Option<&Value> {
        self.names.iter().rev().find(|(other, _)| *other == name).map(|(_, value)| value)
    }

    fn resolve(&self, name: &str, tree: &IdedExpr) -> Outcome {
        match self.lookup(name) {
            Some(value) => Ok(value.clone()),
            None if is_type_name(name) => library::type_named(tree),
            None => Err(Failure::Unknown(format!("the name {name}").into())),
        }
    }

    fn select(&mut self, operand: &'a IdedExpr, field: &str, whole: &IdedExpr) -> Outcome {
        if self.is_unbound(operand, "variables") {
            return self.variable(field);
        }
        if matches!(&operand.expr, Expr::Select(it) if self.is_unbound(&it.operand, "google")) {
            return library::type_named(whole);
        }
        super::operators::index(&self.evaluate(operand)?, &field.into(), false)
    }

    pub(super) fn is_unbound(&self, tree: &IdedExpr, expected: &str) -> bool {
        matches!(&tree.expr, Expr::Ident(name) if name == expected && self.lookup(name).is_none())
    }

    pub(super) fn variable(&mut self, name: &str) -> Outcome {
        let Some(at) = self.variables.iter().position(|variable| variable.name == name) else {
            return Err(Failure::Unknown(format!("the variable {name}").into()));
        };
        if let Some(outcome) = &self.variables[at].outcome {
            return outcome.clone();
        }
        // The names that a macro has bound at the place of use are not the variable's to see.
        let globals = self.names.iter().position(|(name, _)| name.is_empty());
        let hidden = self.names.split_off(globals.unwrap_or(self.names.len()));
        let outcome = self.run(self.variables[at].program);
        self.names.extend(hidden);
        self.variables[at].outcome = Some(outcome.clone());
        outcome
    }

    /// Runs `work` with further names in view. An empty name goes before them, as a mark.
    pub(super) fn with_names<T>(
        &mut self,
        names: impl IntoIterator<Item = (&'a str, Value)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.names.len();
        self.names.push(("", Value::Null));
        self.names.extend(names);
        let result = work(self);
        self.names.truncate(outer);
        result
    }

    fn call(&mut self, call: &'a CallExpr) -> Outcome {
        match (call.func_name.as_str(), &call.args[..]) {
            (operators::LOGICAL_AND, sides) => self.fold(sides, false, Self::test).map(Value::Bool),
            (operators::LOGICAL_OR, sides) => self.fold(sides, true, Self::test).map(Value::Bool),
            (operators::CONDITIONAL, [condition, then, otherwise]) => {
                let chosen = if self.test(condition)? { then } else { otherwise };
                self.evaluate(chosen)
            }
            _ => self.expand(call).unwrap_or_else(|| self.call_function(call)),
        }
    }

    /// `||` if `decisive` is true, and `&&` if it is false. A decisive operand outweighs an unknown
    /// one, and that outweighs an error.
    pub(super) fn fold<T>(
        &mut self,
        operands: impl IntoIterator<Item = T>,
        decisive: bool,
        mut test: impl FnMut(&mut Self, T) -> Outcome<bool>,
    ) -> Outcome<bool> {
        let mut outcome = Ok(!decisive);
        for operand in operands {
            match (test(self, operand), &outcome) {
                (Ok(flag), _) if flag == decisive => return Ok(decisive),
                (Err(Failure::Runaway), _) => return Err(Failure::Runaway),
                (failed @ Err(_), Ok(_))
                | (failed @ Err(Failure::Unknown(_)), Err(Failure::Error(_))) => outcome = failed,
                _ => {}
            }
        }
        outcome
    }

    fn call_function(&mut self, call: &'a CallExpr) -> Outcome {
        let (name, target) = function_name(call, |name| self.lookup(name).is_some());
        let mut arguments = Vec::with_capacity(call.args.len() + 1);
        for argument in target.into_iter().chain(&call.args) {
            arguments.push(self.evaluate(argument)?);
        }
        if let Some(outcome) = self.operate(&name, &arguments) {
            return outcome;
        }
        // These only pass a value on, so it may hold what is unknown.
        if !matches!(&*name, "hasValue" | "value" | "optional.of") {
            arguments.iter().try_for_each(|argument| self.charge_for(argument))?;
        }
        self.charge(library::further_cost(&name, &arguments))?;
        let of_lists = lists::call(self, &name, &arguments);
        of_lists.unwrap_or_else(|| {
            library::call(&name, target.is_some(), &arguments, &mut self.patterns)
        })
    }

    fn list(&mut self, list: &'a ListExpr) -> Outcome {
        let mut items = Vec::with_capacity(list.elements.len());
        for (at, element) in list.elements.iter().enumerate() {
            items.extend(self.element(element, list.optional_indices.contains(&at))?);
        }
        Ok(items.into())
    }

    fn map(&mut self, map: &'a MapExpr) -> Outcome {
        let mut entries = std::collections::HashMap::new();
        for entry in &map.entries {
            let EntryExpr::MapEntry(entry) = &entry.expr else { return no_such_overload() };
            let key: Key = self.evaluate(&entry.key)?.try_into().or_else(|_| no_such_overload())?;
            if let Some(value) = self.element(&entry.value, entry.optional)? {
                entries.insert(key, value);
            }
        }
        Ok(Value::Map(Map { map: Arc::new(entries) }))
    }

    fn element(&mut self, tree: &'a IdedExpr, is_optional: bool) -> Outcome<Option<Value>> {
        let value = self.evaluate(tree)?;
        Ok(match downcast::<OptionalValue>(&value) {
            Some(optional) if is_optional => optional.value().cloned(),
            _ => Some(value),
        })
    }
}
