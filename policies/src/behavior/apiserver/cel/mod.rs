//! CEL as an API server has it.
//!
//! The `cel` crate parses, and runs the standard functions. The walk over an expression is ours,
//! since the crate's has no cost limit, no unknown values and no macros with two variables.

mod compiled;
mod declarations;
mod evaluate;
mod library;
mod lists;
mod macros;
mod operators;
pub(crate) mod regex;
mod runaways;
#[cfg(test)]
mod tests;
mod value;

use std::sync::Arc;

use cel::IdedExpr;

use self::compiled::Compiled;

pub(crate) use cel::Value;
pub(crate) use declarations::{Declarations, Rejection};
pub(crate) use evaluate::Activation;
pub(crate) use runaways::Runaways;
pub(crate) use value::{
    ENCRYPTED, PLACEHOLDER, from_json, is_filled_in_later, map_of, optional, put, unknown,
};

/// The server's own limit on an expression, in characters.
const LONGEST_EXPRESSION: usize = 100_000;

const PARSER_STACK_BYTES: usize = 64 << 20;
const PARSER_FAILED: &str = "the parser could not run";

/// Why an expression has no value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Failure {
    /// The server gets this error too.
    Error(String),
    /// Only a server can tell. This continues the words "it depends on".
    Unknown(Arc<str>),
    /// It ran past the cost limit.
    Runaway,
}

pub(crate) type Outcome<T = Value> = Result<T, Failure>;

#[derive(Debug)]
pub(crate) struct Program {
    /// Or the syntax error.
    tree: Result<IdedExpr, String>,
}

impl Program {
    pub(crate) fn compile(source: &str) -> Arc<Self> {
        static PROGRAMS: Compiled<Arc<Program>> = Compiled::new();
        PROGRAMS.get(source, || (Arc::new(Self { tree: parse(source) }), source.len())).0
    }
}

/// Whether the expression has a value, given `x`. It is for the fuzzer.
pub fn has_value(expression: &str, x: &serde_json::Value) -> bool {
    let program = Program::compile(expression);
    Activation::new([("x", from_json(x))]).run(&program).is_ok()
}

/// What a failed check says: its `messageExpression` if that gives one short line, or else its
/// `message`.
pub(crate) fn message_of<'a>(
    activation: &mut Activation<'a>,
    expression: Option<&'a Program>,
    message: &str,
) -> Option<String> {
    const LONGEST_MESSAGE: usize = 5 << 10;
    if let Some(Ok(Value::String(text))) = expression.map(|program| activation.run(program))
        && (1..=LONGEST_MESSAGE).contains(&text.trim().len())
        && !text.trim().contains('\n')
    {
        return Some(text.trim().to_owned());
    }
    Some(message.trim().to_owned()).filter(|text| !text.is_empty())
}

fn parse(source: &str) -> Result<IdedExpr, String> {
    if source.chars().count() > LONGEST_EXPRESSION {
        return Err(format!("it is longer than the limit of {LONGEST_EXPRESSION} characters"));
    }
    // The parser's own limit on nesting allows more than fits the stack of a worker thread.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(PARSER_STACK_BYTES);
        let parsing = thread.spawn_scoped(scope, || parse_here(source)).ok();
        parsing.and_then(|it| it.join().ok()).unwrap_or_else(|| Err(PARSER_FAILED.to_owned()))
    })
}

fn parse_here(source: &str) -> Result<IdedExpr, String> {
    // This environment has no macros, so each stays a plain call.
    let parser = cel::Env::default().parser().enable_ident_escape_syntax(true);
    parser.parse(source).map_err(|errors| match errors.errors.first() {
        Some(error) => format!("{}, at {}:{}", error.msg, error.pos.0, error.pos.1),
        None => errors.to_string(),
    })
}
