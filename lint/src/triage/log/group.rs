//! All the lines that show one cause.

use regex::bytes::Regex;

use super::recognise::compile;
use crate::text::shortened;
use crate::triage::causes::Cause;

const MAX_VALUES: usize = 10;
const MAX_QUOTE_CHARS: usize = 300;

pub(in crate::triage) struct CauseGroup {
    pub(in crate::triage) cause: &'static Cause,
    pub(in crate::triage) count: u64,
    pub(in crate::triage) first_line: u64,
    pub(in crate::triage) example: String,
    pub(in crate::triage) details: Vec<DetailValues>,
}

/// The first few distinct values of one of the cause's details.
pub(in crate::triage) struct DetailValues {
    pub(in crate::triage) label: &'static str,
    pub(in crate::triage) values: Vec<String>,
    pub(in crate::triage) has_more: bool,
    pattern: Regex,
}

impl CauseGroup {
    pub(super) fn new(cause: &'static Cause, first_line: u64, example: &str) -> Self {
        let details = cause.details.iter().map(|detail| DetailValues {
            label: detail.label,
            values: Vec::new(),
            has_more: false,
            pattern: compile(detail.pattern),
        });
        Self {
            cause,
            count: 0,
            first_line,
            example: shortened(&example.replace('\n', " "), MAX_QUOTE_CHARS),
            details: details.collect(),
        }
    }

    pub(super) fn add(&mut self, line: &[u8]) {
        self.count += 1;
        for (seen, detail) in self.details.iter_mut().zip(self.cause.details) {
            if seen.has_more {
                continue;
            }
            for found in seen.pattern.captures_iter(line) {
                let groups: Vec<&str> = found
                    .iter()
                    .skip(1)
                    .map(|group| {
                        group.and_then(|group| str::from_utf8(group.as_bytes()).ok()).unwrap_or("")
                    })
                    .collect();
                let value = shortened(&(detail.describe)(&groups), MAX_QUOTE_CHARS);
                if seen.values.contains(&value) {
                    continue;
                }
                if seen.values.len() == MAX_VALUES {
                    seen.has_more = true;
                    break;
                }
                seen.values.push(value);
            }
        }
    }
}
