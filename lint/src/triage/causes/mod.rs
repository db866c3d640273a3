//! The messages that triage knows: how each is recognised, and what to tell the user about it.

mod admission;
mod autoscaler;
mod containers;
mod eviction;
mod hpa;
mod images;
mod scheduling;
mod throttling;
mod volumes;

pub(super) use throttling::{FAIRNESS_HEADERS, FAIRNESS_REJECTED, SENDER_UNKNOWN};

/// One thing that goes wrong. Patterns are regular expressions over ASCII.
#[derive(Debug)]
pub(super) struct Cause {
    /// An id with dots is the autoscaler's own id for this cause, and is itself searched for in the
    /// text.
    pub(super) id: &'static str,
    pub(super) title: &'static str,
    pub(super) sender: &'static str,
    pub(super) meaning: &'static str,
    pub(super) check: &'static [&'static str],
    pub(super) fix: &'static [&'static str],
    /// The lint rules that find it before it happens.
    pub(super) rules: &'static [&'static str],
    /// Whether it is only the effect of some other cause. Symptoms are listed last.
    pub(super) is_symptom: bool,
    /// A line that matches any of these shows the cause.
    pub(super) patterns: &'static [&'static str],
    /// Patterns for one line of a longer dump, such as the status line of an HTTP response. The
    /// lines around such a fragment may show a more exact cause.
    pub(super) fragments: &'static [&'static str],
    /// How many lines before and after a fragment are searched for a more exact cause.
    pub(super) context_lines: u64,
    /// A line that contains this text never shows the cause.
    pub(super) unless: Option<&'static str>,
    /// Prefixes of the ids that explain the same text better.
    pub(super) superseded_by: &'static [&'static str],
    pub(super) details: &'static [Detail],
}

/// Something worth quoting from a line that shows a cause.
#[derive(Debug)]
pub(super) struct Detail {
    pub(super) label: &'static str,
    pub(super) pattern: &'static str,
    /// Turns the pattern's capture groups into the text to show. A group that did not match is
    /// empty.
    pub(super) describe: fn(&[&str]) -> String,
}

impl Cause {
    const BLANK: Self = Self {
        id: "",
        title: "",
        sender: "",
        meaning: "",
        check: &[],
        fix: &[],
        rules: &[],
        is_symptom: false,
        patterns: &[],
        fragments: &[],
        context_lines: 0,
        unless: None,
        superseded_by: &[],
        details: &[],
    };

    /// A symptom explains nothing better than a cause does.
    pub(super) fn is_superseded_by(&self, other: &Self) -> bool {
        let is_listed = self.superseded_by.iter().any(|prefix| other.id.starts_with(prefix));
        is_listed && self.id != other.id && (self.is_symptom || !other.is_symptom)
    }
}

impl Detail {
    const fn quote(label: &'static str, pattern: &'static str) -> Self {
        Self { label, pattern, describe: |groups| groups.concat() }
    }
}

pub(super) fn all() -> impl Iterator<Item = &'static Cause> {
    [
        eviction::CAUSES,
        throttling::CAUSES,
        images::CAUSES,
        scheduling::CAUSES,
        containers::CAUSES,
        admission::CAUSES,
        volumes::CAUSES,
        hpa::CAUSES,
        autoscaler::CAUSES,
    ]
    .into_iter()
    .flatten()
}

pub(super) fn named(id: &str) -> Option<&'static Cause> {
    all().find(|cause| cause.id == id)
}
