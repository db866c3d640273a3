//! What was found in a text.

use std::collections::BTreeSet;

use super::group::CauseGroup;

/// The causes that a message or a log shows.
#[derive(Default)]
pub struct LogSummary {
    /// Causes before mere symptoms, then the most frequent first.
    pub(in crate::triage) groups: Vec<CauseGroup>,
    /// Lines that are not blank.
    pub lines: u64,
    /// How many of those lines showed no cause.
    pub unrecognised: u64,
    /// The UIDs of flow schemas and priority levels, which a cluster can turn into names.
    pub(in crate::triage) uids: BTreeSet<String>,
    /// ServiceAccounts, as `NAMESPACE:NAME`.
    pub(in crate::triage) accounts: BTreeSet<String>,
}

impl LogSummary {
    pub(crate) fn has_causes(&self) -> bool {
        !self.groups.is_empty()
    }
}
