//! Typed access to a document's fields, which records each wrong type instead of stopping.

use std::cell::RefCell;
use std::fmt;

use seaworthy_document::{Node, Value};

use super::{CompactString, IntOrPercent, Problem, Quantity, Setting, is_placeholder};
use crate::pointer::AsPointer;

/// A place in a document. Null and absent are the same, as they are to the API server.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    node: Option<Node<'a>>,
    /// `None` when wrong types are passed over.
    problems: Option<&'a RefCell<Vec<Problem>>>,
}

/// The most problems that are kept for one object. Each needs a search for its pointer, which is
/// slow.
const MOST_PROBLEMS: usize = 20;

impl<'a> Field<'a> {
    pub(crate) fn new(node: Node<'a>, problems: &'a RefCell<Vec<Problem>>) -> Self {
        Self { node: None, problems: Some(problems) }.to(Some(node))
    }

    /// The root of a document that has been read once already, so that its problems are known.
    pub(crate) fn reread(node: Node<'a>) -> Self {
        Self { node: None, problems: None }.to(Some(node))
    }

    /// The same field, where a value of the wrong type reads as if it were absent. This is for
    /// fields that only refine a verdict, so that an odd one does not stop the object being checked.
    pub(crate) fn lenient(self) -> Self {
        Self { problems: None, ..self }
    }

    fn to(self, node: Option<Node<'a>>) -> Self {
        Self { node: node.filter(|node| !matches!(node.value(), Value::Null)), ..self }
    }

    pub(crate) fn value(self) -> Value<'a> {
        self.node.map_or(Value::Null, Node::value)
    }

    pub(crate) fn is_set(self) -> bool {
        self.node.is_some()
    }

    /// Finding it takes a search from the root. It is empty for a field that is not set.
    pub(crate) fn pointer(self) -> String {
        self.node.map(Node::pointer).unwrap_or_default()
    }

    /// Calls `read` with this field, if it is set.
    pub(crate) fn then<T>(self, read: impl FnOnce(Self) -> T) -> Option<T> {
        self.is_set().then(|| read(self))
    }

    /// Records that the API server could not decode this field.
    pub(crate) fn refuse(self, cause: impl fmt::Display) {
        let Some(problems) = self.problems else { return };
        let mut problems = problems.borrow_mut();
        if let Some(node) = self.node
            && problems.len() < MOST_PROBLEMS
        {
            let problem = Problem::new(node.pointer(), cause);
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
    }

    fn mismatch(self, expected: &str) {
        let found = match self.value() {
            Value::Null => return,
            Value::Bool(value) => format!("the boolean {value}"),
            Value::Int(value) => format!("the number {value}"),
            Value::Float(value) => format!("the number {value}"),
            Value::Str(text) => {
                format!("the string {:?}", text.chars().take(60).collect::<String>())
            }
            Value::Seq => "a list".to_owned(),
            Value::Map => "a mapping".to_owned(),
        };
        self.refuse(format_args!("expected {expected}, found {found}"));
    }

    /// The node if it `fits` the expected type. Otherwise the mismatch is recorded.
    fn node_if(self, fits: bool, expected: &str) -> Option<Node<'a>> {
        if !fits {
            self.mismatch(expected);
            return None;
        }
        self.node
    }

    fn mapping(self) -> Option<Node<'a>> {
        self.node_if(matches!(self.value(), Value::Map), "a mapping")
    }

    pub(crate) fn get(self, key: &str) -> Self {
        self.to(self.mapping().and_then(|node| node.get(key)))
    }

    /// Like [`Self::get`], but it is no problem if this field is not a mapping.
    pub(crate) fn peek(self, key: &str) -> Self {
        self.to(self.node.and_then(|node| node.get(key)))
    }

    pub(crate) fn at(self, pointer: impl AsPointer) -> Self {
        self.to(self.node.and_then(|node| node.at(pointer.as_pointer().as_str())))
    }

    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.mapping()
            .into_iter()
            .flat_map(Node::entries)
            .map(move |(key, node)| (key, self.to(Some(node))))
    }

    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let list = self.node_if(matches!(self.value(), Value::Seq), "a list");
        list.into_iter().flat_map(Node::items).map(move |node| self.to(Some(node)))
    }

    pub(crate) fn list<T>(self, read: impl FnMut(Self) -> T) -> Box<[T]> {
        self.items().map(read).collect()
    }

    pub(crate) fn str(self) -> Option<&'a str> {
        match self.value() {
            Value::Str(text) => return Some(text),
            Value::Seq | Value::Map => self.mismatch("a string"),
            _ => self.mismatch("a string (put it in quotes)"),
        }
        None
    }

    /// The string, or an empty one.
    pub(crate) fn string(self) -> CompactString {
        self.str().unwrap_or_default().into()
    }

    pub(crate) fn strings(self) -> Box<[CompactString]> {
        self.list(Self::string)
    }

    pub(crate) fn is(self, expected: &str) -> bool {
        self.str() == Some(expected)
    }

    /// A placeholder counts as false.
    pub(crate) fn flag(self) -> bool {
        match self.value() {
            Value::Bool(value) => return value,
            Value::Str(text) if is_placeholder(text) => {}
            _ => self.mismatch("true or false"),
        }
        false
    }

    pub(crate) fn int(self) -> Setting<i32> {
        let number = match self.value() {
            Value::Null => return Setting::Unset,
            Value::Str(text) if is_placeholder(text) => return Setting::Unknown,
            Value::Int(number) => i32::try_from(number).ok(),
            Value::Float(number) => Some(number as i32).filter(|whole| f64::from(*whole) == number),
            _ => None,
        };
        if number.is_none() {
            self.mismatch("a whole number of at most 32 bits");
        }
        number.map_or(Setting::Unknown, Setting::Is)
    }

    pub(crate) fn count(self) -> Setting<u32> {
        match self.int() {
            Setting::Is(..0) => {
                self.mismatch("zero or more");
                Setting::Unknown
            }
            number => number.map(i32::unsigned_abs),
        }
    }

    pub(crate) fn int_or_percent(self) -> Setting<IntOrPercent> {
        match self.value() {
            Value::Str(text) if !is_placeholder(text) => {
                let percent = text.strip_suffix('%').and_then(|digits| digits.parse().ok());
                if percent.is_none() {
                    self.mismatch("an unquoted whole number or a percentage such as 25%");
                }
                percent
                    .map_or(Setting::Unknown, |percent| Setting::Is(IntOrPercent::Percent(percent)))
            }
            _ => self.int().map(IntOrPercent::Int),
        }
    }

    pub(crate) fn quantity(self) -> Setting<Quantity> {
        let parsed = match self.value() {
            Value::Null => return Setting::Unset,
            Value::Int(units) => Ok(Quantity::from_units(units)),
            // kubectl sends the shortest text that gives this float back, and so does Display.
            Value::Float(number) => number.to_string().parse(),
            Value::Str(text) if is_placeholder(text) => return Setting::Unknown,
            Value::Str(text) => text.parse(),
            _ => {
                self.mismatch("a quantity");
                return Setting::Unknown;
            }
        };
        parsed.map_err(|error| self.refuse(error)).map_or(Setting::Unknown, Setting::Is)
    }
}
