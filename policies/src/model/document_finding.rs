//! What is kept of a rule over a whole document, once the document is gone.

use crate::{Fix, Severity};

/// A finding that owns its data, so that it can be stored in the object that it is about.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DocumentFinding {
    pub(crate) rule_id: &'static str,
    pub(crate) ruleset: u32,
    /// As the rule gave it. The config is applied when the object is checked.
    pub(crate) severity: Severity,
    pub(crate) pointer: String,
    pub(crate) part: String,
    pub(crate) message: String,
    pub(crate) help: String,
    /// The pointer and message of each related field, all in the same object.
    pub(crate) related: Vec<(String, String)>,
    pub(crate) fix: Option<Fix>,
}
