//! How containers start: how long it takes, how long probes wait, and what runtimes do with memory.

pub(crate) mod buildpack;
pub(crate) mod ergonomics;
pub(crate) mod heap;
pub(crate) mod invalid_options;
pub(crate) mod jvm;
pub(crate) mod measurement;
mod node;
pub(crate) mod probe;
pub(crate) mod process;
mod products;
