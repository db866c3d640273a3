//! A compact, read-only tree for Kubernetes objects.
//!
//! A [`Document`] comes from any serde format, from a [`serde_json::Value`], or, with the feature
//! `yaml`, from YAML read as kubectl reads it. A [`Node`] is a cheap view of one place in it.

mod builder;
mod deserialize;
mod json_schema;
mod node;
#[doc(hidden)]
pub mod pointer;
mod tree;
#[doc(hidden)]
pub mod unstable;
#[cfg(feature = "yaml")]
pub mod yaml;

pub use node::{Node, Value};
pub use tree::Document;

/// Maps and lists may be nested this deep, and no deeper.
pub const MAX_DEPTH: usize = 120;

/// One document may hold this many values, and no more.
pub const MAX_VALUES: usize = 4_000_000;

/// The limits that apply to JSON and YAML alike, as errors.
#[derive(Debug, thiserror::Error)]
enum Limit {
    #[error("maps and lists are nested deeper than the limit of {MAX_DEPTH} levels")]
    Depth,
    #[error("the document holds more than the limit of {MAX_VALUES} values")]
    Values,
}
