//! Reads a message or a log of any length, and groups its lines by cause.

mod group;
mod lines;
mod recognise;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};
use std::io::{self, Read};

pub(super) use group::Group;
pub(super) use recognise::Recogniser;
use regex::bytes::Regex;

use super::causes::{self, Cause, FAIRNESS_HEADERS, FAIRNESS_REJECTED, SENDER_UNKNOWN};
use recognise::Hit;

/// Text up to this size may be one message that a terminal or a chat window has wrapped.
const WRAPPED_BYTES: usize = 4096;
const MAX_MENTIONS: usize = 50;

/// What a text says.
#[derive(Default)]
pub(super) struct Reading {
    /// Causes before mere symptoms, then the most frequent first.
    pub(super) groups: Vec<Group>,
    /// Lines that are not blank.
    pub(super) lines: u64,
    pub(super) unrecognised: u64,
    /// The UIDs of flow schemas and priority levels, which a cluster can turn into names.
    pub(super) uids: BTreeSet<String>,
    /// ServiceAccounts, as `NAMESPACE:NAME`.
    pub(super) accounts: BTreeSet<String>,
}

pub(super) fn read(input: impl Read, recogniser: &Recogniser) -> io::Result<Reading> {
    let mut tally = Tally::new(recogniser);
    let mut joined = String::new();
    lines::read(input, |number, line| {
        tally.add(number, line);
        if joined.len() <= WRAPPED_BYTES {
            joined.extend([line, "\n"]);
        }
    })?;
    let by_line = tally.finish();
    if by_line.lines < 2
        || joined.len() > WRAPPED_BYTES
        || by_line.groups.iter().any(|group| !group.cause.is_symptom)
    {
        return Ok(by_line);
    }
    let mut tally = Tally::new(recogniser);
    tally.add(1, joined.trim_end());
    let whole = tally.finish();
    let is_better = whole.groups.iter().any(|group| !group.cause.is_symptom);
    Ok(if is_better { whole } else { by_line })
}

struct Tally<'a> {
    recogniser: &'a Recogniser,
    mentions: Regex,
    reading: Reading,
    /// Fragments that wait for the lines after them.
    waiting: VecDeque<Fragment>,
    /// What the last few lines showed, by position.
    recent: VecDeque<(u64, Hit)>,
    longest_reach: u64,
    /// Counts what was added, where a very long line is added in pieces.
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

impl<'a> Tally<'a> {
    fn new(recogniser: &'a Recogniser) -> Self {
        Self {
            recogniser,
            mentions: recognise::compile(concat!(
                r"(?i:(?:FlowSchema|PriorityLevel)[- ]UID)\W{1,12}([0-9a-fA-F-]{36})",
                r"|system:serviceaccount:([a-z0-9-]{1,63}:[a-z0-9.-]{0,252}[a-z0-9])",
            )),
            reading: Reading::default(),
            waiting: VecDeque::new(),
            recent: VecDeque::new(),
            position: 0,
            last_line: (0, false),
            longest_reach: causes::all().map(|cause| cause.reach).max().unwrap_or(0),
        }
    }

    fn add(&mut self, number: u64, line: &str) {
        self.position += 1;
        let position = self.position;
        self.settle_before(position.saturating_sub(self.longest_reach));
        self.note_mentions(line);
        let hits = self.recogniser.hits(&self.recogniser.essence(line));
        self.note_line(number, !hits.is_empty());
        let shows = |id| hits.iter().any(|hit| hit.cause.id == id);
        if shows(SENDER_UNKNOWN) && shows(FAIRNESS_HEADERS) {
            return self.count(fairness_rejected(), number, line);
        }
        for hit in hits {
            self.recent.push_back((position, hit));
            if hit.is_fragment {
                self.waiting.push_back(Fragment {
                    position,
                    number,
                    cause: hit.cause,
                    line: line.to_owned(),
                });
            } else {
                self.count(hit.cause, number, line);
            }
        }
    }

    fn note_line(&mut self, number: u64, is_recognised: bool) {
        if number != self.last_line.0 {
            self.last_line = (number, false);
            self.reading.lines += 1;
            self.reading.unrecognised += 1;
        }
        if is_recognised && !self.last_line.1 {
            self.last_line.1 = true;
            self.reading.unrecognised -= 1;
        }
    }

    fn note_mentions(&mut self, line: &str) {
        if !self.mentions.is_match(line.as_bytes()) {
            return;
        }
        for found in self.mentions.captures_iter(line.as_bytes()) {
            for (group, seen) in [(1, &mut self.reading.uids), (2, &mut self.reading.accounts)] {
                if let Some(text) = found.get(group).filter(|_| seen.len() < MAX_MENTIONS) {
                    seen.insert(String::from_utf8_lossy(text.as_bytes()).to_lowercase());
                }
            }
        }
    }

    fn settle_before(&mut self, position: u64) {
        while let Some(fragment) =
            self.waiting.pop_front_if(|fragment| fragment.position < position)
        {
            self.count(self.cause_of(&fragment), fragment.number, &fragment.line);
        }
        while self.recent.pop_front_if(|(seen, _)| *seen + self.longest_reach < position).is_some()
        {
        }
    }

    /// The nearest line that explains a fragment decides; a 429 that nothing explains is flow control's if
    /// flow control's headers follow it.
    fn cause_of(&self, fragment: &Fragment) -> &'static Cause {
        let distance = |position: u64| position.abs_diff(fragment.position);
        let nearby = || {
            self.recent.iter().filter(|(position, _)| distance(*position) <= fragment.cause.reach)
        };
        let explanation = nearby()
            .filter(|(_, hit)| !hit.is_fragment && fragment.cause.gives_way_to(hit.cause))
            .min_by_key(|(position, _)| distance(*position));
        if let Some((_, hit)) = explanation {
            return hit.cause;
        }
        let is_rejection =
            nearby().any(|(position, hit)| match (fragment.cause.id, hit.cause.id) {
                (SENDER_UNKNOWN, FAIRNESS_HEADERS) => *position > fragment.position,
                (FAIRNESS_HEADERS, SENDER_UNKNOWN) => {
                    *position < fragment.position && hit.is_fragment
                }
                _ => false,
            });
        if is_rejection { fairness_rejected() } else { fragment.cause }
    }

    fn count(&mut self, cause: &'static Cause, number: u64, line: &str) {
        let groups = &mut self.reading.groups;
        let index =
            groups.iter().position(|group| group.cause.id == cause.id).unwrap_or_else(|| {
                groups.push(Group::new(cause, number, line));
                groups.len() - 1
            });
        groups[index].add(&self.recogniser.essence(line));
    }

    fn finish(mut self) -> Reading {
        self.settle_before(u64::MAX);
        self.reading.groups.sort_by_key(|group| (group.cause.is_symptom, Reverse(group.count)));
        self.reading
    }
}

fn fairness_rejected() -> &'static Cause {
    causes::named(FAIRNESS_REJECTED).expect("the cause is in the catalogue")
}
