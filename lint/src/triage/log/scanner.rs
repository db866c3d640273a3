//! Counts lines by cause as they come, keeping only the few that later lines may explain.

use std::cmp::Reverse;
use std::collections::VecDeque;

use regex::bytes::Regex;

use super::group::CauseGroup;
use super::recognise::{self, PatternMatch, Recogniser};
use super::summary::LogSummary;
use crate::triage::causes::{self, Cause, FAIRNESS_HEADERS, FAIRNESS_REJECTED, SENDER_UNKNOWN};

/// At most this many UIDs are kept, and as many ServiceAccounts.
const MAX_MENTIONS: usize = 50;

pub(super) struct LogScanner<'a> {
    recogniser: &'a Recogniser,
    mentions: Regex,
    summary: LogSummary,
    /// Fragments that wait for the lines after them.
    waiting: VecDeque<Fragment>,
    /// What the last few lines showed, by position.
    recent: VecDeque<(u64, PatternMatch)>,
    most_context_lines: u64,
    /// How many pieces of text were added. It differs from the line number, because blank lines are
    /// left out and a very long line comes in several pieces.
    position: u64,
    /// The number of the last line, and whether any piece of it was recognised.
    last_line: (u64, bool),
}

struct Fragment {
    position: u64,
    number: u64,
    cause: &'static Cause,
    line: String,
}

impl<'a> LogScanner<'a> {
    pub(super) fn new(recogniser: &'a Recogniser) -> Self {
        Self {
            recogniser,
            mentions: recognise::compile(concat!(
                r"(?i:(?:FlowSchema|PriorityLevel)[- ]UID)\W{1,12}([0-9a-fA-F-]{36})",
                r"|system:serviceaccount:([a-z0-9-]{1,63}:[a-z0-9.-]{0,252}[a-z0-9])",
            )),
            summary: LogSummary::default(),
            waiting: VecDeque::new(),
            recent: VecDeque::new(),
            position: 0,
            last_line: (0, false),
            most_context_lines: causes::all().map(|cause| cause.context_lines).max().unwrap_or(0),
        }
    }

    pub(super) fn add(&mut self, number: u64, line: &str) {
        self.position += 1;
        let position = self.position;
        self.settle_before(position.saturating_sub(self.most_context_lines));
        self.note_mentions(line);
        let matches = self.recogniser.matches(&self.recogniser.without_preemption(line));
        self.note_line(number, !matches.is_empty());
        let shows = |id| matches.iter().any(|matched| matched.cause.id == id);
        if shows(SENDER_UNKNOWN) && shows(FAIRNESS_HEADERS) {
            return self.count(fairness_rejected(), number, line);
        }
        for matched in matches {
            self.recent.push_back((position, matched));
            if matched.is_fragment {
                self.waiting.push_back(Fragment {
                    position,
                    number,
                    cause: matched.cause,
                    line: line.to_owned(),
                });
            } else {
                self.count(matched.cause, number, line);
            }
        }
    }

    fn note_line(&mut self, number: u64, is_recognised: bool) {
        if number != self.last_line.0 {
            self.last_line = (number, false);
            self.summary.lines += 1;
            self.summary.unrecognised += 1;
        }
        if is_recognised && !self.last_line.1 {
            self.last_line.1 = true;
            self.summary.unrecognised -= 1;
        }
    }

    fn note_mentions(&mut self, line: &str) {
        if !self.mentions.is_match(line.as_bytes()) {
            return;
        }
        for found in self.mentions.captures_iter(line.as_bytes()) {
            for (group, seen) in [(1, &mut self.summary.uids), (2, &mut self.summary.accounts)] {
                if seen.len() < MAX_MENTIONS
                    && let Some(text) = found.get(group)
                {
                    seen.insert(String::from_utf8_lossy(text.as_bytes()).to_lowercase());
                }
            }
        }
    }

    /// Counts the fragments before `position`, now that the lines after them have been seen.
    fn settle_before(&mut self, position: u64) {
        while let Some(fragment) =
            self.waiting.pop_front_if(|fragment| fragment.position < position)
        {
            self.count(self.cause_of(&fragment), fragment.number, &fragment.line);
        }
        self.recent.retain(|(seen, _)| *seen + self.most_context_lines >= position);
    }

    /// The cause to count a fragment under. The nearest line that shows a more exact cause decides.
    /// Failing that, a 429 that is followed by the headers of API Priority and Fairness was sent by
    /// it.
    fn cause_of(&self, fragment: &Fragment) -> &'static Cause {
        let distance = |position: u64| position.abs_diff(fragment.position);
        let nearby = || {
            self.recent
                .iter()
                .filter(|(position, _)| distance(*position) <= fragment.cause.context_lines)
        };
        let explanation = nearby()
            .filter(|(_, matched)| {
                !matched.is_fragment && fragment.cause.is_superseded_by(matched.cause)
            })
            .min_by_key(|(position, _)| distance(*position));
        if let Some((_, matched)) = explanation {
            return matched.cause;
        }
        let is_rejection =
            nearby().any(|(position, matched)| match (fragment.cause.id, matched.cause.id) {
                (SENDER_UNKNOWN, FAIRNESS_HEADERS) => *position > fragment.position,
                (FAIRNESS_HEADERS, SENDER_UNKNOWN) => {
                    *position < fragment.position && matched.is_fragment
                }
                _ => false,
            });
        if is_rejection { fairness_rejected() } else { fragment.cause }
    }

    fn count(&mut self, cause: &'static Cause, number: u64, line: &str) {
        let groups = &mut self.summary.groups;
        let index =
            groups.iter().position(|group| group.cause.id == cause.id).unwrap_or_else(|| {
                groups.push(CauseGroup::new(cause, number, line));
                groups.len() - 1
            });
        groups[index].add(&self.recogniser.without_preemption(line));
    }

    pub(super) fn finish(mut self) -> LogSummary {
        self.settle_before(u64::MAX);
        self.summary.groups.sort_by_key(|group| (group.cause.is_symptom, Reverse(group.count)));
        self.summary
    }
}

fn fairness_rejected() -> &'static Cause {
    causes::named(FAIRNESS_REJECTED).expect("the cause is in the catalogue")
}
