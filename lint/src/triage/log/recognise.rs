//! Finds the causes that one line shows, with all signs in a single pass.

use std::borrow::Cow;

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

use crate::triage::causes::{self, Cause};

#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub(super) cause: &'static Cause,
    pub(super) is_fragment: bool,
}

pub(in crate::triage) struct Recogniser {
    patterns: RegexSet,
    /// What each of the patterns means.
    hits: Vec<Hit>,
    preemption: Regex,
}

impl Recogniser {
    pub(in crate::triage) fn new() -> Self {
        let (patterns, hits): (Vec<String>, Vec<Hit>) = causes::all().flat_map(patterns_of).unzip();
        Self {
            patterns: RegexSetBuilder::new(patterns)
                .unicode(false)
                .build()
                .expect("the signs are valid"),
            hits,
            preemption: compile(
                r#"preemption: 0/\d+ nodes are available: (?s:.)*?(?:\.(?:[\s"'\\]|$)|$)"#,
            ),
        }
    }

    /// Drops the half of a scheduler's message that says why preemption would not help, in the same words.
    pub(in crate::triage) fn essence<'a>(&self, line: &'a str) -> Cow<'a, [u8]> {
        self.preemption.replace_all(line.as_bytes(), &b""[..])
    }

    pub(super) fn hits(&self, essence: &[u8]) -> Vec<Hit> {
        if !self.patterns.is_match(essence) {
            return Vec::new();
        }
        let mut found: Vec<Hit> =
            self.patterns.matches(essence).iter().map(|index| self.hits[index]).collect();
        found.retain(|hit| {
            hit.cause
                .unless
                .is_none_or(|word| memchr::memmem::find(essence, word.as_bytes()).is_none())
        });
        found.dedup_by_key(|hit| hit.cause.id);
        let is_best = |hit: &&Hit| !found.iter().any(|other| hit.cause.gives_way_to(other.cause));
        found.iter().filter(is_best).copied().collect()
    }

    /// The first cause that a message shows.
    pub(in crate::triage) fn cause(&self, message: &str) -> Option<&'static Cause> {
        self.hits(&self.essence(message)).first().map(|hit| hit.cause)
    }
}

/// Fragments come first, so that they win over a sign of the same cause.
fn patterns_of(cause: &'static Cause) -> impl Iterator<Item = (String, Hit)> {
    let own_id =
        cause.id.contains('.').then(|| format!(r"\b{}\.?(?:[^.\w]|$)", regex::escape(cause.id)));
    let fragments = cause.fragments.iter().map(|pattern| (pattern.to_string(), true));
    let signs =
        cause.signs.iter().map(ToString::to_string).chain(own_id).map(|pattern| (pattern, false));
    fragments
        .chain(signs)
        .map(move |(pattern, is_fragment)| (wrappable(&pattern), Hit { cause, is_fragment }))
}

/// Lets a phrase run over a line break. `.` still stops at one, so two lines never add up to a sign.
fn wrappable(pattern: &str) -> String {
    pattern.replace(' ', r"\s")
}

pub(super) fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(&wrappable(pattern)).unicode(false).build().expect("the pattern is valid")
}
