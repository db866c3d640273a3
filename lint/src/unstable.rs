//! What the `seaworthy` program and the fuzzer need. Any release may change or remove it.

pub use crate::commands::Cli;
pub use crate::exit::Exit;
