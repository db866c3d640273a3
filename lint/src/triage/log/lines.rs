//! Cuts a log into clean lines in bounded memory, however it was saved.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::{Captures, Regex};

/// A longer line is examined in pieces of this size.
const PIECE_BYTES: usize = 64 * 1024;

const COMPRESSED: [(&[u8], &str); 4] = [
    (b"\x1f\x8b", "gzip"),
    (b"PK\x03\x04", "zip"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\xfd7zXZ", "xz"),
];

/// Calls `visit` with the number and text of each line that is not blank.
pub(super) fn read(input: impl Read, mut visit: impl FnMut(u64, &str)) -> io::Result<()> {
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(refuse_archives(input)?);
    let mut unfolder = Unfolder::default();
    split(BufReader::with_capacity(PIECE_BYTES, decoded), |number, bytes| {
        unfolder.push(number, &clean(&String::from_utf8_lossy(bytes)), &mut visit);
    })?;
    unfolder.flush(&mut visit);
    Ok(())
}

fn refuse_archives(mut input: impl Read) -> io::Result<impl Read> {
    let mut head = Vec::new();
    input.by_ref().take(8).read_to_end(&mut head)?;
    match COMPRESSED.iter().find(|(magic, _)| head.starts_with(magic)) {
        Some((_, format)) => {
            Err(io::Error::other(format!("it is compressed with {format}; unpack it first")))
        }
        None => Ok(io::Cursor::new(head).chain(input)),
    }
}

/// Splits at LF, CRLF and CR, and drops the NULs that UTF-16 without a byte order mark leaves.
fn split(mut input: impl BufRead, mut visit: impl FnMut(u64, &[u8])) -> io::Result<()> {
    let (mut line, mut number, mut after_return) = (Vec::new(), 1, false);
    loop {
        let available = input.fill_buf()?;
        if available.is_empty() {
            visit(number, &line);
            return Ok(());
        }
        let stop = memchr::memchr3(b'\n', b'\r', 0, available);
        let text = &available[..stop.unwrap_or(available.len())];
        after_return &= text.is_empty();
        line.extend_from_slice(text);
        while line.len() > PIECE_BYTES {
            let cut = piece_end(&line[..PIECE_BYTES]);
            visit(number, &line[..cut]);
            line.drain(..cut);
        }
        match stop.map(|at| available[at]) {
            Some(b'\n') if after_return => after_return = false,
            Some(ending @ (b'\n' | b'\r')) => {
                visit(number, &line);
                line.clear();
                number += 1;
                after_return = ending == b'\r';
            }
            _ => {}
        }
        let used = text.len() + usize::from(stop.is_some());
        input.consume(used);
    }
}

/// Where to cut a very long line. Such lines are usually JSON, so a cut before a field keeps each
/// message whole.
fn piece_end(piece: &[u8]) -> usize {
    let half = piece.len() / 2;
    memchr::memmem::rfind(&piece[half..], b",\"").map_or(piece.len(), |at| half + at + 1)
}

/// Removes colour codes, and undoes the ways that JSON, YAML, HTML and word processors write
/// quotes.
fn clean(line: &str) -> Cow<'_, str> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"(?<apostrophe>''|\\+'|\\u0027|&#0?39;|&#x27;|&apos;|[\u{2018}\u{2019}])",
            r"|(?<quote>\\u0022|&#34;|&quot;|[\u{201c}\u{201d}])",
            r"|(?<space>\u{a0}|\t)",
            r"|\x1b\[[0-9;?]*[A-Za-z]|\u{feff}",
        );
        Regex::new(pattern).expect("the pattern is valid")
    });
    ESCAPES.replace_all(line, |found: &Captures| {
        let plain = [("apostrophe", "'"), ("quote", "\""), ("space", " ")];
        plain.iter().find(|(group, _)| found.name(group).is_some()).map_or("", |(_, text)| text)
    })
}

/// Joins the lines over which `kubectl -o yaml` folds a long `message:`.
#[derive(Default)]
struct Unfolder {
    /// The first line's number, and the column of its key.
    open: Option<(u64, usize)>,
    text: String,
}

impl Unfolder {
    fn push(&mut self, number: u64, line: &str, visit: &mut impl FnMut(u64, &str)) {
        let content = line.trim();
        if content.is_empty() {
            return;
        }
        let indent = line.len() - line.trim_start().len();
        if self.open.is_some_and(|(_, column)| indent > column) && self.text.len() < PIECE_BYTES {
            self.text.push(' ');
            self.text.push_str(content);
            return;
        }
        self.flush(visit);
        let key = content.strip_prefix("- ").unwrap_or(content);
        if key.starts_with("message: ") || key.starts_with("note: ") {
            self.open = Some((number, indent + content.len() - key.len()));
            self.text.push_str(content);
        } else {
            visit(number, content);
        }
    }

    fn flush(&mut self, visit: &mut impl FnMut(u64, &str)) {
        if let Some((number, _)) = self.open.take() {
            visit(number, &self.text);
            self.text.clear();
        }
    }
}
