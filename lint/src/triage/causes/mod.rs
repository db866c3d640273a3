//! The messages that triage knows: how each is recognised, and what to tell the user about it.

mod autoscaler;
mod containers;
mod eviction;
mod images;
mod scheduling;
mod throttling;

pub(super) use throttling::{FAIRNESS_HEADERS, FAIRNESS_REJECTED, SENDER_UNKNOWN};

/// One thing that goes wrong. Patterns are regular expressions over ASCII.
#[derive(Debug)]
pub(super) struct Cause {
    /// An id with dots is the autoscaler's own, and is also a sign.
    pub(super) id: &'static str,
    pub(super) title: &'static str,
    pub(super) sender: &'static str,
    pub(super) meaning: &'static str,
    pub(super) check: &'static [&'static str],
    pub(super) fix: &'static [&'static str],
    /// The lint rules that find it before it happens.
    pub(super) rules: &'static [&'static str],
    /// It only points at a cause, so it is listed after the causes.
    pub(super) is_symptom: bool,
    /// Any one of these in a line shows the cause.
    pub(super) signs: &'static [&'static str],
    /// Signs that are one line of a longer dump, so that the lines around them may say more.
    pub(super) fragments: &'static [&'static str],
    /// How many lines away from a fragment its dump may extend.
    pub(super) reach: u64,
    /// A word that makes the signs mean nothing.
    pub(super) unless: Option<&'static str>,
    /// Prefixes of the ids that explain the same text better.
    pub(super) yields_to: &'static [&'static str],
    pub(super) details: &'static [Detail],
}

/// Something worth quoting from a line that shows a cause.
#[derive(Debug)]
pub(super) struct Detail {
    pub(super) label: &'static str,
    pub(super) pattern: &'static str,
    /// Words the pattern's groups; a group that took no part is empty.
    pub(super) word: fn(&[&str]) -> String,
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
        signs: &[],
        fragments: &[],
        reach: 0,
        unless: None,
        yields_to: &[],
        details: &[],
    };

    pub(super) fn gives_way_to(&self, other: &Self) -> bool {
        self.id != other.id && self.yields_to.iter().any(|prefix| other.id.starts_with(prefix))
    }
}

impl Detail {
    const fn quote(label: &'static str, pattern: &'static str) -> Self {
        Self { label, pattern, word: |groups| groups.concat() }
    }
}

pub(super) fn all() -> impl Iterator<Item = &'static Cause> {
    [
        eviction::CAUSES,
        throttling::CAUSES,
        images::CAUSES,
        scheduling::CAUSES,
        containers::CAUSES,
        autoscaler::CAUSES,
    ]
    .into_iter()
    .flatten()
}

pub(super) fn named(id: &str) -> Option<&'static Cause> {
    all().find(|cause| cause.id == id)
}
