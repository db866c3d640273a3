//! Runs the rules: those over a whole document while it is read, and the rest when it is checked.

mod check;
pub(crate) mod namespaces;
pub(crate) mod read;
#[cfg(test)]
mod tests;
