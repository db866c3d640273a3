//! Reads a packed chart into memory.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::helm::MAX_CHART_BYTES;

pub(crate) const MAX_CHART_FILES: usize = 10_000;

pub(crate) fn is_archive(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".tgz") || name.ends_with(".tar.gz")
}

/// The files that are `wanted`, by their path below the archive's top folder.
pub(crate) fn unpack(
    archive: &[u8],
    mut wanted: impl FnMut(&Path) -> bool,
) -> io::Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut archive =
        tar::Archive::new(flate2::read::MultiGzDecoder::new(archive).take(MAX_CHART_BYTES));
    let mut files = BTreeMap::new();
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        let end = entry.raw_file_position().saturating_add(entry.size());
        if count >= MAX_CHART_FILES || end >= MAX_CHART_BYTES {
            return Err(io::Error::new(
                io::ErrorKind::FileTooLarge,
                "it holds more than 10,000 files or 100 MiB",
            ));
        }
        if !entry.header().entry_type().is_file() {
            continue;
        }
        // Helm takes a backslash for a separator on every system.
        let written = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        let path: PathBuf = Path::new(&written).components().skip(1).collect();
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(io::Error::other("one of its paths leads out of the chart"));
        }
        if path.file_name().is_some() && wanted(&path) {
            let mut content = Vec::new();
            entry.read_to_end(&mut content)?;
            files.insert(path, content);
        }
    }
    Ok(files)
}
