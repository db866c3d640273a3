//! Reads a message or a log of any length, and groups its lines by cause.

mod group;
mod lines;
mod recognise;
mod scanner;
mod summary;
#[cfg(test)]
mod tests;

use std::io::{self, Read};

pub(super) use self::group::CauseGroup;
pub(super) use self::recognise::Recogniser;
use self::scanner::LogScanner;
pub use self::summary::LogSummary;

/// Text up to this size may be one message that a terminal or a chat window has wrapped.
const WRAPPED_BYTES: usize = 4096;

/// Reads a text line by line. If a short text shows no cause that way, it is tried again as one
/// message that was wrapped.
pub fn read(input: impl Read) -> io::Result<LogSummary> {
    let recogniser = Recogniser::shared();
    let mut scanner = LogScanner::new(recogniser);
    let mut joined = String::new();
    lines::read(input, |number, line| {
        scanner.add(number, line);
        if joined.len() <= WRAPPED_BYTES {
            joined.extend([line, "\n"]);
        }
    })?;
    let by_line = scanner.finish();
    if by_line.lines < 2
        || joined.len() > WRAPPED_BYTES
        || by_line.groups.iter().any(|group| !group.cause.is_symptom)
    {
        return Ok(by_line);
    }
    let mut scanner = LogScanner::new(recogniser);
    scanner.add(1, joined.trim_end());
    let whole = scanner.finish();
    let is_better = whole.groups.iter().any(|group| !group.cause.is_symptom);
    Ok(if is_better { whole } else { by_line })
}
