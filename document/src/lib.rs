//! A compact, read-only tree for Kubernetes objects.
//!
//! A [`Document`] comes from any serde format, from a [`serde_json::Value`], or, with the feature
//! `yaml`, from YAML read as kubectl reads it. A [`Node`] is a cheap view of one place in it.

mod builder;
mod deserialize;
mod node;
pub mod pointer;
mod tree;

pub use node::{Node, Value};
pub use tree::Document;

/// Maps and lists may be nested this deep, and no deeper.
pub const MAX_DEPTH: usize = 120;
