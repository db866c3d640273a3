//! Standard output and error: buffered, without colour for pipes and `NO_COLOR`, and quiet when closed.

use std::io::{self, BufWriter, Write};

use anyhow::Context;

const BUFFER_BYTES: usize = 64 * 1024;

pub(crate) fn to_stdout(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    buffered(anstream::stdout().lock(), write)
}

/// For output that holds no colour, which is then passed on byte for byte.
pub(crate) fn to_raw_stdout(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    buffered(io::stdout().lock(), write)
}

pub(crate) fn to_stderr(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    buffered(anstream::stderr().lock(), write)
}

fn buffered(
    stream: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, stream);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}
