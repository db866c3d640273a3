//! Hands Sprig's and Argo CD's functions to the template engine, within the limits.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use gotmpl::{FuncMap, TemplateError, Value};

use super::go_syntax::SHOW;
use super::go_value::{self, Dictionary, measure, string, to_text};
use super::limits::{self, Budget};
use super::{collection_functions, invalid, text_functions, unsupported};
use crate::report::NotChecked;

/// The engine's own functions that cannot make a value larger, and so need no watching.
const LEFT_TO_ENGINE: [&str; 11] =
    ["and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "len", "slice"];
/// Each verb of `printf` may be padded to 64 KiB.
const MAX_VERBS: usize = 256;

/// What the functions of one set share.
#[derive(Default)]
pub(super) struct Functions {
    pub(super) budget: Budget,
    running: Mutex<Running>,
}

/// What belongs to the template that is running.
#[derive(Default)]
struct Running {
    /// See [`Row::string_maps`](super::row::Row::string_maps).
    string_maps: Vec<Value>,
    /// The engine's errors have no room for a reason, so it waits here.
    refusal: Option<NotChecked>,
    /// When its time was last counted.
    counted: Option<Instant>,
}

impl Functions {
    /// A function that we lack is refused when it is called, so one in a branch that is not taken
    /// does no harm.
    pub(super) fn named(self: &Arc<Self>, names: BTreeSet<String>) -> FuncMap {
        let mut map = FuncMap::new();
        for name in names.into_iter().filter(|name| !LEFT_TO_ENGINE.contains(&name.as_str())) {
            let (functions, key) = (self.clone(), name.clone());
            let call = move |values: &[Value]| functions.allow(functions.call(&name, values));
            map.insert(key, Arc::new(call));
        }
        map
    }

    pub(super) fn start(&self, string_maps: Vec<Value>) {
        *self.running() = Running { string_maps, refusal: None, counted: Some(Instant::now()) };
    }

    /// Counts these bytes, and the time since the last count.
    pub(super) fn spend(&self, bytes: usize) -> Result<(), NotChecked> {
        let now = Instant::now();
        let before = self.running().counted.replace(now).unwrap_or(now);
        self.budget.spend_time(now - before)?;
        self.budget.spend(bytes)
    }

    /// Turns a refusal into an error of the engine's, and keeps it for `take_refusal`.
    pub(super) fn allow<T>(&self, result: Result<T, NotChecked>) -> Result<T, TemplateError> {
        result.map_err(|refusal| {
            self.running().refusal = Some(refusal);
            TemplateError::Exec("refused".into())
        })
    }

    pub(super) fn take_refusal(&self) -> Option<NotChecked> {
        self.running().refusal.take()
    }

    fn running(&self) -> MutexGuard<'_, Running> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn call(&self, name: &str, values: &[Value]) -> Result<Value, NotChecked> {
        let arguments = Arguments { name, values };
        if name == "index" {
            self.spend(go_value::BYTES_PER_VALUE)?;
            return self.index(&arguments);
        }
        let size = measure(values)?;
        let result = match name {
            SHOW => match arguments.value(0)? {
                number @ Value::Float(_) => string(to_text(number)),
                other => other.clone(),
            },
            "print" | "println" | "printf" | "html" | "js" | "urlquery" => {
                in_engine(&arguments, size)?
            }
            _ => match text_functions::call(&arguments)? {
                Some(result) => result,
                None => collection_functions::call(&arguments)?.ok_or_else(|| {
                    unsupported(format!("the template function `{name}` is not supported"))
                })?,
            },
        };
        self.spend(size + measure(std::slice::from_ref(&result))?)?;
        Ok(result)
    }

    fn index(&self, arguments: &Arguments<'_>) -> Result<Value, NotChecked> {
        let mut value = arguments.value(0)?.clone();
        for key in &arguments.values[1..] {
            let is_string_map = self.running().string_maps.iter().any(
                |other| matches!((other, &value), (Value::Map(a), Value::Map(b)) if Arc::ptr_eq(a, b)),
            );
            value = match value.index(key).map_err(|error| arguments.failed(error))? {
                Value::Nil if is_string_map => string(""),
                found => found,
            };
        }
        Ok(value)
    }
}

/// Runs one of the engine's own functions, which it offers only to a template.
fn in_engine(arguments: &Arguments<'_>, size: usize) -> Result<Value, NotChecked> {
    let has_exponent =
        |value: &Value| value.as_str().is_none() && to_text(value) != value.to_string();
    let has_own_verbs = arguments.name == "printf" && !arguments.text(0)?.contains("%v");
    if !has_own_verbs && arguments.values.iter().any(has_exponent) {
        return Err(arguments.unsupported("on a number that Go prints with an exponent"));
    }
    if arguments.name == "printf" {
        let format = arguments.text(0)?;
        if format.matches('%').count() > MAX_VERBS {
            return Err(unsupported(format!("`printf` passes the limit of {MAX_VERBS} verbs")));
        }
        // A verb such as `%[1]s` prints an argument again.
        limits::check_size(format.matches('[').count().saturating_mul(size))?;
    }
    let operands: String = (0..arguments.values.len()).map(|n| format!(" (index . {n})")).collect();
    let source = format!("{{{{{}{operands}}}}}", arguments.name);
    let output = gotmpl::execute(&source, &Value::List(arguments.values.into()));
    output.map(string).map_err(|error| arguments.failed(error))
}

/// One call. As in Go, an argument of the wrong type is an error.
pub(super) struct Arguments<'a> {
    pub(super) name: &'a str,
    pub(super) values: &'a [Value],
}

impl<'a> Arguments<'a> {
    pub(super) fn failed(&self, cause: impl std::fmt::Display) -> NotChecked {
        invalid(format!("the template function `{}` fails: {:.200}", self.name, cause.to_string()))
    }

    pub(super) fn unsupported(&self, what: &str) -> NotChecked {
        unsupported(format!("the template function `{}` is not supported {what}", self.name))
    }

    pub(super) fn value(&self, position: usize) -> Result<&'a Value, NotChecked> {
        self.values.get(position).ok_or_else(|| self.failed("too few arguments"))
    }

    pub(super) fn text(&self, position: usize) -> Result<&'a str, NotChecked> {
        self.typed(position, "a string", Value::as_str)
    }

    pub(super) fn integer(&self, position: usize) -> Result<i64, NotChecked> {
        self.typed(position, "an integer", Value::as_int)
    }

    pub(super) fn boolean(&self, position: usize) -> Result<bool, NotChecked> {
        self.typed(position, "a boolean", |value| match value {
            Value::Bool(value) => Some(*value),
            _ => None,
        })
    }

    pub(super) fn list(&self, position: usize) -> Result<&'a [Value], NotChecked> {
        self.typed(position, "a list", |value| match value {
            Value::List(items) => Some(&**items),
            _ => None,
        })
    }

    /// Go takes nil for an empty map.
    pub(super) fn map(&self, position: usize) -> Result<&'a Dictionary, NotChecked> {
        static EMPTY: Dictionary = Dictionary::new();
        self.typed(position, "a map", |value| match value {
            Value::Map(map) => Some(&**map),
            Value::Nil => Some(&EMPTY),
            _ => None,
        })
    }

    fn typed<T>(
        &self,
        position: usize,
        wanted: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<T, NotChecked> {
        let value = self.value(position)?;
        read(value).ok_or_else(|| self.failed(format!("it got {} for {wanted}", value.type_name())))
    }
}
