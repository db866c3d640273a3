//! libyaml's events, with their marks turned into file offsets. This also works around the parser's
//! panics and the text that it refuses although kubectl accepts it.

use std::cell::Cell;
use std::io::{self, BufRead, Read};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use libyaml_safer::{Encoding, ErrorKind, EventData, Mark, Parser, ScalarStyle};

use super::error::ErrorAt;
use super::mask::Masked;

/// The text of one YAML document.
#[derive(Clone, Copy)]
pub(super) struct PartText<'a> {
    pub(super) text: &'a str,
    /// Where the text starts in its file.
    pub(super) offset: usize,
    /// The column of its first character, which is not 0 for an item cut out of a List.
    pub(super) indent: usize,
}

pub(super) struct Events<'a> {
    input: PartText<'a>,
    parser: Parser<ChunkedInput<'a>>,
    masked: &'a Masked<'a>,
}

/// Runs `read` over the input's events, a second time if the text needs more masking.
pub(super) fn read<T>(
    input: PartText,
    read: impl Fn(&mut Events) -> Result<T, ErrorAt>,
) -> Result<T, ErrorAt> {
    let attempt = |masked: Masked| {
        let indent = " ".repeat(input.indent);
        // kubectl ends every document with a line break, and a block scalar needs one.
        let last_break = if masked.text.ends_with(['\n', '\r']) { "" } else { "\n" };
        let mut parser = Parser::new();
        parser.set_encoding(Encoding::Utf8);
        parser.set_input(ChunkedInput([
            indent.as_bytes(),
            masked.text.as_bytes(),
            last_break.as_bytes(),
        ]));
        let mut events = Events { input, parser, masked: &masked };
        let failed = || Err(ErrorAt::new(input.offset, "the YAML parser failed on this document"));
        catch_quietly(|| read(&mut events)).unwrap_or_else(failed)
    };
    match attempt(Masked::apostrophes(input.text)) {
        Err(error) if error.message.contains("found unexpected ':'") => {
            attempt(Masked::apostrophes_and_colons(input.text))
        }
        result => result,
    }
}

impl Events<'_> {
    /// An event is large, and is copied once less where this is inlined.
    #[inline(always)]
    pub(super) fn next(&mut self) -> Result<(EventData, Range<usize>), ErrorAt> {
        let mut event = self.parser.parse().map_err(|error| self.explain(&error))?;
        if let EventData::Scalar { value, style, .. } = &mut event.data {
            self.masked.unmask(value, *style == ScalarStyle::DoubleQuoted);
        }
        Ok((event.data, self.offset(event.start_mark)..self.offset(event.end_mark)))
    }

    fn offset(&self, mark: Mark) -> usize {
        let fed = (mark.index as usize).saturating_sub(self.input.indent);
        self.input.offset + self.masked.original_offset(fed).min(self.input.text.len())
    }

    #[cold]
    fn explain(&self, error: &libyaml_safer::Error) -> ErrorAt {
        let PartText { text, offset: start, .. } = self.input;
        if error.kind() == ErrorKind::Reader
            && let Some((at, character)) = text.char_indices().find(|&(_, c)| is_forbidden(c))
        {
            let code = u32::from(character);
            return ErrorAt::new(
                start + at,
                format!("YAML forbids the control character U+{code:04X}"),
            );
        }
        // The parser notices a missing colon or an unclosed quote only later, often lines later.
        // The error is then reported where the construct began.
        let problem = error.problem();
        let is_unfinished = matches!(problem, "could not find expected ':'")
            || error.problem_mark().is_some_and(|mark| self.offset(mark) == start + text.len());
        let mark = if is_unfinished {
            error.context_mark().or(error.problem_mark())
        } else {
            error.problem_mark()
        };
        let last_character = start + text.trim_end().len();
        let offset = mark.map_or(start, |mark| self.offset(mark)).min(last_character);
        let cause = plain_cause(problem, text, offset - start).unwrap_or_else(|| {
            error.context().map_or(problem.to_owned(), |context| format!("{problem} {context}"))
        });
        ErrorAt::new(offset, format!("invalid YAML: {cause}"))
    }
}

/// A plain description of a common mistake, to use in place of the parser's own wording.
fn plain_cause(problem: &str, text: &str, at: usize) -> Option<String> {
    let (before, after) = text.split_at_checked(at)?;
    let follows_no_break_space = before.lines().rev().take(2).any(|line| line.contains(":\u{A0}"));
    Some(match after.chars().next() {
        Some('\t') => "a tab cannot indent; use spaces".into(),
        _ if text.starts_with("%YAML") => "kubectl does not accept a %YAML header".into(),
        _ if follows_no_break_space => "a colon just above has a no-break space after it".into(),
        Some(first) if problem.ends_with("cannot start any token") => {
            format!("a value cannot start with {first:?} unless it is quoted")
        }
        _ => return None,
    })
}

fn is_forbidden(character: char) -> bool {
    matches!(character, '\u{FFFE}' | '\u{FFFF}')
        || character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\u{85}')
}

thread_local! {
    static EXPECTING_PANIC: Cell<bool> = const { Cell::new(false) };
}

/// Catches a panic. One in the parser is not printed; one in this crate is, so that a fuzzer sees it.
fn catch_quietly<T>(work: impl FnOnce() -> T) -> Option<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let own_folder = file!().trim_end_matches("events.rs");
            if !EXPECTING_PANIC.get()
                || info.location().is_some_and(|it| it.file().starts_with(own_folder))
            {
                report(info);
            }
        }));
    });
    EXPECTING_PANIC.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    EXPECTING_PANIC.set(false);
    result.ok()
}

/// Hands over text in small pieces, since the parser widens all that it gets to 32-bit characters.
struct ChunkedInput<'a>([&'a [u8]; 3]);

const CHUNK_BYTES: usize = 4096;

impl BufRead for ChunkedInput<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let bytes = self.0.into_iter().find(|bytes| !bytes.is_empty()).unwrap_or_default();
        Ok(&bytes[..bytes.len().min(CHUNK_BYTES)])
    }

    fn consume(&mut self, count: usize) {
        if let Some(bytes) = self.0.iter_mut().find(|bytes| !bytes.is_empty()) {
            *bytes = &bytes[count..];
        }
    }
}

impl Read for ChunkedInput<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parser_panic_is_caught() {
        let mut parser = Parser::new();
        parser.set_input("a: |\n  no final line break".as_bytes());
        assert_eq!(catch_quietly(|| parser.count()), None);
        assert!(!EXPECTING_PANIC.get());
    }
}
