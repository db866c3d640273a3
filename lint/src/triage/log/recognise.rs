//! Finds the causes that one line shows, trying all patterns in a single pass.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

use crate::triage::causes::{self, Cause};

#[derive(Clone, Copy)]
pub(super) struct PatternMatch {
    pub(super) cause: &'static Cause,
    pub(super) is_fragment: bool,
}

pub(in crate::triage) struct Recogniser {
    patterns: RegexSet,
    /// What each of the patterns means.
    matches: Vec<PatternMatch>,
    preemption: Regex,
}

impl Recogniser {
    /// The patterns are slow to compile, so the process compiles them once.
    pub(in crate::triage) fn shared() -> &'static Self {
        static SHARED: LazyLock<Recogniser> = LazyLock::new(Recogniser::new);
        &SHARED
    }

    fn new() -> Self {
        let (patterns, matches): (Vec<String>, Vec<PatternMatch>) =
            causes::all().flat_map(patterns_of).unzip();
        Self {
            patterns: RegexSetBuilder::new(patterns)
                .unicode(false)
                .build()
                .expect("the patterns are valid"),
            matches,
            preemption: compile(
                r#"preemption: 0/\d+ nodes are available: (?s:.)*?(?:\.(?:[\s"'\\]|$)|$)"#,
            ),
        }
    }

    /// Removes the `preemption:` half of a scheduler's message. It uses the same phrases as the
    /// first half, but says why preemption would not help and not why the pod is Pending.
    pub(in crate::triage) fn without_preemption<'a>(&self, line: &'a str) -> Cow<'a, [u8]> {
        self.preemption.replace_all(line.as_bytes(), &b""[..])
    }

    pub(super) fn matches(&self, line: &[u8]) -> Vec<PatternMatch> {
        if !self.patterns.is_match(line) {
            return Vec::new();
        }
        let mut found: Vec<PatternMatch> =
            self.patterns.matches(line).iter().map(|index| self.matches[index]).collect();
        found.retain(|matched| {
            matched
                .cause
                .unless
                .is_none_or(|word| memchr::memmem::find(line, word.as_bytes()).is_none())
        });
        found.dedup_by_key(|matched| matched.cause.id);
        let is_best = |matched: &&PatternMatch| {
            !found.iter().any(|other| matched.cause.is_superseded_by(other.cause))
        };
        found.iter().filter(is_best).copied().collect()
    }

    /// The first cause that a message shows.
    pub(in crate::triage) fn cause(&self, message: &str) -> Option<&'static Cause> {
        self.matches(&self.without_preemption(message)).first().map(|matched| matched.cause)
    }
}

/// All of a cause's patterns. Only the first that matches a line is kept, and fragments come first
/// so that such a line counts as a fragment.
fn patterns_of(cause: &'static Cause) -> impl Iterator<Item = (String, PatternMatch)> {
    let own_id =
        cause.id.contains('.').then(|| format!(r"\b{}\.?(?:[^.\w]|$)", regex::escape(cause.id)));
    let fragments = cause.fragments.iter().map(|pattern| (pattern.to_string(), true));
    let patterns = cause
        .patterns
        .iter()
        .map(ToString::to_string)
        .chain(own_id)
        .map(|pattern| (pattern, false));
    fragments.chain(patterns).map(move |(pattern, is_fragment)| {
        (allow_line_breaks(&pattern), PatternMatch { cause, is_fragment })
    })
}

/// Lets a space in a pattern match a line break, for messages that were wrapped. `.` still stops at
/// a line break, so `.*` never joins two unrelated lines.
fn allow_line_breaks(pattern: &str) -> String {
    pattern.replace(' ', r"\s")
}

pub(super) fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(&allow_line_breaks(pattern))
        .unicode(false)
        .build()
        .expect("the pattern is valid")
}
