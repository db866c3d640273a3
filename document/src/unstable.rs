//! Plumbing that Seaworthy's own crates share.
//!
//! **Unstable.** Nothing here is part of the public API, and any release may change or remove it.

/// Pass this name to `deserialize_newtype_struct` to ask for a scalar's text as it is written.
///
/// `yaml::read_typed` answers with `visit_string`, so that an unquoted `1.30` keeps its zero. Any
/// other format calls `visit_newtype_struct`, where the visitor can read the value as it comes.
pub const AS_WRITTEN: &str = "$seaworthy::AsWritten";
