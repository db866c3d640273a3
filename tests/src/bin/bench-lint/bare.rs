//! The least that any linter built on this parser must do: read each file and pull its events.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub(crate) fn parse_folder(folder: &Path) -> Result<usize> {
    files_under(folder)?.iter().map(|file| count_events(&fs::read(file)?)).sum()
}

pub(crate) fn count_events(bytes: &[u8]) -> Result<usize> {
    let mut input = bytes;
    let mut parser = libyaml_safer::Parser::new();
    parser.set_input_string(&mut input);
    parser.try_fold(0, |count, event| Ok(event.map(|_| count + 1)?))
}

pub(crate) fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() { files.extend(files_under(&path)?) } else { files.push(path) }
    }
    files.sort();
    Ok(files)
}
