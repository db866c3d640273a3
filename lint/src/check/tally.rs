//! What the findings of some objects came to. Each thread keeps one, and they are joined at the end.

use std::sync::Arc;

use seaworthy_policies::{Rule, Severity};

use super::baseline::{Match, Record};
use super::since::{EarlierFinding, Key};
use crate::locate::FixTarget;
use crate::report::{Diagnostic, Summary};

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) enum Status {
    Shown,
    /// Below the lowest severity that is shown.
    Hidden,
    Suppressed,
    Baselined,
    /// No worse than at the earlier revision.
    Unchanged,
}

/// A finding with its place in a file. It may yet be merged with the same one from another environment.
#[derive(Debug)]
pub(super) struct Placed {
    pub(super) diagnostic: Box<Diagnostic>,
    pub(super) status: Status,
    pub(super) target: Option<Result<FixTarget, &'static str>>,
    /// What the finding rests on, apart from names. Only findings of a named environment have it.
    pub(super) facts: Option<Box<str>>,
    /// Whether it is in a deployed chart, whose lines can serve any number of different objects.
    pub(super) is_of_release: bool,
    /// How many renders have it.
    pub(super) copies: u32,
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    pub(super) placed: Vec<Placed>,
    pub(super) summary: Summary,
    pub(super) fails: bool,
    pub(super) accepted: Vec<Record>,
    /// The records that are still found, each after the number of its baseline.
    pub(super) matched: Vec<(usize, Match)>,
    /// What an earlier revision is found to have.
    pub(super) recorded: Vec<EarlierFinding>,
    /// The earlier revision's findings that are still there.
    pub(super) remaining: Vec<Key>,
    /// The tag of each object whose annotation silenced a rule.
    pub(super) used_annotations: Vec<(u64, &'static Rule)>,
    /// The file and number of each comment that silenced a rule.
    pub(super) used_comments: Vec<(Arc<str>, usize)>,
}

impl Tally {
    pub(super) fn count(&mut self, status: Status, severity: Severity) {
        let summary = &mut self.summary;
        match status {
            Status::Shown => {}
            Status::Suppressed => summary.suppressed += 1,
            Status::Baselined => summary.baselined += 1,
            Status::Unchanged => summary.unchanged += 1,
            Status::Hidden => {
                summary.hidden += 1;
                summary.hidden_notes += usize::from(severity == Severity::Note);
            }
        }
    }

    pub(super) fn join(mut self, mut later: Self) -> Self {
        self.placed.append(&mut later.placed);
        self.accepted.append(&mut later.accepted);
        self.matched.append(&mut later.matched);
        self.used_annotations.append(&mut later.used_annotations);
        self.used_comments.append(&mut later.used_comments);
        self.recorded.append(&mut later.recorded);
        self.remaining.append(&mut later.remaining);
        self.fails |= later.fails;
        self.summary.unchanged += later.summary.unchanged;
        self.summary.suppressed += later.summary.suppressed;
        self.summary.baselined += later.summary.baselined;
        self.summary.hidden += later.summary.hidden;
        self.summary.hidden_notes += later.summary.hidden_notes;
        self
    }
}
