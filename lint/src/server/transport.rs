//! Reads the editor's messages. `lsp_server`'s own reader allocates whatever length a header claims,
//! and stops for good at the first message that it cannot parse.

use std::io::{self, BufRead, Read};

use anyhow::{Context, bail};
use lsp_server::Message;

const MAX_MESSAGE_BYTES: u64 = 32 << 20;
const MAX_HEADER_BYTES: u64 = 1024;

pub(super) enum Received {
    Message(Message),
    /// Why one message was passed over. The next can still be read.
    Dropped(String),
    /// It is no longer known where a message starts.
    Broken(anyhow::Error),
}

/// Hands over each message until the input ends or `deliver` returns false.
pub(super) fn read_all(mut input: impl BufRead, deliver: impl Fn(Received) -> bool) {
    loop {
        let received = match read(&mut input) {
            Ok(Some(received)) => received,
            Ok(None) => return,
            Err(error) => {
                deliver(Received::Broken(error.context("the editor's input cannot be read")));
                return;
            }
        };
        if !deliver(received) {
            return;
        }
    }
}

fn read(input: &mut impl BufRead) -> anyhow::Result<Option<Received>> {
    let Some(length) = content_length(input)? else { return Ok(None) };
    let mut content = input.take(length);
    if length > MAX_MESSAGE_BYTES {
        io::copy(&mut content, &mut io::sink())?;
        let limit = MAX_MESSAGE_BYTES >> 20;
        return Ok(Some(Received::Dropped(format!("it is over the limit of {limit} MiB"))));
    }
    let mut bytes = Vec::new();
    content.read_to_end(&mut bytes)?;
    // Neovim sends a buffer's bytes as they are, even those that are not UTF-8.
    Ok(Some(match serde_json::from_str(&String::from_utf8_lossy(&bytes)) {
        Ok(message) => Received::Message(message),
        Err(error) => Received::Dropped(error.to_string()),
    }))
}

/// Reads one message's headers. `None` at the end of the input.
fn content_length(input: &mut impl BufRead) -> anyhow::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.take(MAX_HEADER_BYTES).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        if line == "\r\n" {
            return Ok(Some(length.context("a message has no Content-Length")?));
        }
        let Some((name, value)) = line.strip_suffix("\r\n").and_then(|it| it.split_once(':'))
        else {
            bail!("`{:.40}` is no header", line.trim_end());
        };
        if name.eq_ignore_ascii_case("Content-Length") {
            length = Some(value.trim().parse().context("a Content-Length is no number")?);
        }
    }
}
