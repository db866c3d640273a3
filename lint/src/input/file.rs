//! One decoded text: a file, standard input or a renderer's output.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_document::yaml::{self, MAX_FILE_BYTES, Source};

use super::comments::Comments;
use crate::report::Remark;

#[derive(Debug)]
pub(crate) struct SourceFile {
    pub(crate) name: Arc<str>,
    /// Canonical. Standard input and rendered text have none.
    pub(crate) path: Option<PathBuf>,
    pub(crate) source: Arc<Source>,
    pub(crate) comments: Comments,
}

impl SourceFile {
    pub(super) fn open(path: &Path, name: Arc<str>) -> Result<Arc<Self>, Remark> {
        let bytes = read(path, &name)?;
        Self::decode(bytes, name, Some(path.to_owned()))
    }

    pub(super) fn stdin() -> Result<Arc<Self>, Remark> {
        let name: Arc<str> = "<stdin>".into();
        let bytes =
            read_capped(io::stdin().lock(), 0).map_err(|error| unreadable(&name, &error))?;
        Self::decode(bytes, name, None)
    }

    pub(crate) fn decode(
        bytes: Vec<u8>,
        name: Arc<str>,
        path: Option<PathBuf>,
    ) -> Result<Arc<Self>, Remark> {
        let source = Source::decode(bytes).map_err(|error| refused(&name, error))?;
        let comments = Comments::scan(source.text());
        Ok(Arc::new(Self { name, path, source: Arc::new(source), comments }))
    }

    pub(super) fn text(&self) -> &str {
        self.source.text()
    }

    /// Whether text that cannot be parsed was meant as a manifest.
    pub(super) fn resembles_manifest(&self, range: Range<usize>) -> bool {
        let text = &self.text()[range];
        let is_identity = |line: &str| line.starts_with("apiVersion") || line.starts_with("kind:");
        text.contains("\"apiVersion\"")
            || text.contains("apiVersion:")
            || text.lines().any(is_identity)
    }
}

/// Reads a config, baseline or profiles file.
pub(crate) fn read_typed<T: serde::de::DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let name: Arc<str> = path.to_string_lossy().into();
    read(path, &name)
        .and_then(|bytes| yaml::read_typed(&bytes).map_err(|error| refused(&name, error)))
        .map_err(|remark| anyhow::anyhow!("{remark}"))
}

/// Whether the start of a JSON file shows a manifest. Most JSON in a repository is something else.
pub(super) fn json_may_be_manifest(path: &Path) -> bool {
    const WINDOW: u64 = 1 << 20;
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(WINDOW).read_to_end(&mut start));
    // Without its zero bytes, UTF-16 spells the key as UTF-8 does.
    start.retain(|byte| *byte != 0);
    read.is_err() || memchr::memmem::find(&start, b"apiVersion").is_some()
}

fn read(path: &Path, name: &Arc<str>) -> Result<Vec<u8>, Remark> {
    let file = File::open(path).map_err(|error| unreadable(name, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    yaml::check_size(size).map_err(|error| refused(name, error))?;
    read_capped(file, size).map_err(|error| unreadable(name, &error))
}

/// One byte past the limit is enough for the decoder to refuse it.
fn read_capped(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(name: &Arc<str>, error: &io::Error) -> Remark {
    Remark::about(name.clone(), format!("cannot read: {error}"))
}

pub(super) fn refused(name: &Arc<str>, error: yaml::Error) -> Remark {
    Remark::at(name.clone(), error.position, error.message)
}
