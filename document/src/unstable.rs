//! Plumbing that Seaworthy's own crates share.
//!
//! **Unstable.** Nothing here is part of the public API, and any release may change or remove it.

#[cfg(feature = "yaml")]
use crate::Document;
use crate::Node;
pub use crate::json_schema::without_descriptions;
#[cfg(feature = "yaml")]
use crate::yaml::{Error, Place, Source};

/// Pass this name to `deserialize_newtype_struct` to ask for a scalar's text as it is written.
///
/// `yaml::read_typed` answers with `visit_string`, so that an unquoted `1.30` keeps its zero. Any
/// other format calls `visit_newtype_struct`, where the visitor can read the value as it comes.
pub const AS_WRITTEN: &str = "$seaworthy::AsWritten";

/// The string at a JSON Pointer, or the empty one.
pub fn text_at<'a>(node: Node<'a>, pointer: &str) -> &'a str {
    node.at(pointer).and_then(Node::as_str).unwrap_or_default()
}

/// As [`Source::parse`], but a description in a CRD's `spec` may have lost its text.
#[cfg(feature = "yaml")]
pub fn parse_for_checks(source: &Source, part: u32) -> Vec<(Place, Result<Document, Error>)> {
    match source.parse_definition(part) {
        Some(definition) => vec![(Place { part, item: 0 }, Ok(definition))],
        None => source.parse(part),
    }
}
