//! Keeps pulled sources from one run to the next.
//!
//! An entry is a folder that holds the content and a record of its size. It appears and goes by one
//! rename, so no run ever sees half of one. The record's time is that of the entry's last use.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::limits::Size;
use crate::files::{is_another_users, make_private};

const MAX_STORE_BYTES: u64 = 2 << 30;
/// Whatever was used more recently than this may be in use by another run.
const IN_USE: Duration = Duration::from_secs(60 * 60);
const RECORD: &str = "size.json";
const ENTRY_PREFIX: &str = "seaworthy-source-";
const DRAFT_PREFIX: &str = "seaworthy-draft-";

/// The name of an entry, and of the content in it. No text of a manifest's is in either.
pub(super) struct Key {
    entry: String,
    content: &'static str,
}

impl Key {
    pub(super) fn chart(url: &str, version: &str) -> Self {
        Self::new("chart.tgz", url, version.as_bytes())
    }

    pub(super) fn chart_by_content(archive: &[u8]) -> Self {
        Self::new("chart.tgz", "", archive)
    }

    pub(super) fn repository(url: &str, revision: &str) -> Self {
        Self::new("files", url, revision.as_bytes())
    }

    fn new(content: &'static str, url: &str, version: &[u8]) -> Self {
        let source = format!("{content}\0{}\0{url}", url.len());
        let digest = Sha256::new().chain_update(source).chain_update(version).finalize();
        Self { entry: format!("{ENTRY_PREFIX}{digest:.32x}"), content }
    }
}

#[derive(Debug)]
pub(super) struct Store {
    /// The canonical folder in the user's cache, which may not exist yet.
    lasting: Option<PathBuf>,
    /// For a run with no cache, or with one that cannot be written. It comes with its canonical path.
    temporary: OnceLock<(TempDir, PathBuf)>,
}

impl Store {
    pub(super) fn new(lasting: Option<PathBuf>) -> Self {
        let lasting = lasting.filter(|folder| !is_another_users(folder));
        Self { lasting, temporary: OnceLock::new() }
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.lasting.iter().chain(self.temporary.get().map(|(_, path)| path))
    }

    pub(super) fn contains(&self, path: &Path) -> bool {
        self.folders().any(|folder| path.starts_with(folder))
    }

    /// The path of an entry's content. A damaged entry is a miss.
    pub(super) fn get(&self, key: &Key) -> Option<PathBuf> {
        self.folders().find_map(|folder| open(folder, key))
    }

    /// An empty folder from which content can be renamed into the store.
    pub(super) fn draft(&self) -> io::Result<TempDir> {
        if let Some(Ok(draft)) = self.lasting.as_deref().map(draft_in) {
            return Ok(draft);
        }
        if let Some((_, path)) = self.temporary.get() {
            return draft_in(path);
        }
        let folder = tempfile::Builder::new().prefix("seaworthy-sources-").tempdir()?;
        let path = folder.path().canonicalize()?.join("sources");
        draft_in(&self.temporary.get_or_init(|| (folder, path)).1)
    }

    /// Moves `content`, which is in a draft, into the store, and returns its new path.
    pub(super) fn put(&self, key: &Key, content: &Path) -> io::Result<PathBuf> {
        let folder = self.folders().find(|folder| content.starts_with(folder));
        let folder = folder.ok_or(io::ErrorKind::CrossesDevices)?;
        let draft = draft_in(folder)?;
        fs::write(draft.path().join(RECORD), serde_json::to_vec(&Size::of(content))?)?;
        fs::rename(content, draft.path().join(key.content))?;

        let entry = folder.join(&key.entry);
        if fs::rename(draft.path(), &entry).is_err() && open(folder, key).is_none() {
            // What is in the way is not the work of a parallel run, but a damaged entry.
            remove(folder, &entry)?;
            fs::rename(draft.path(), &entry)?;
        }
        // A store that cannot be trimmed now still works, and the next pull tries again.
        let _ = trim(folder);
        Ok(entry.join(key.content))
    }
}

fn open(folder: &Path, key: &Key) -> Option<PathBuf> {
    let entry = folder.join(&key.entry);
    // A cache that is mounted read-only is of use all the same.
    if let Ok(record) = File::options().write(true).open(entry.join(RECORD)) {
        let _ = record.set_modified(SystemTime::now());
    }
    let content = entry.join(key.content);
    (recorded_size(&entry)? == Size::of(&content)).then_some(content)
}

fn recorded_size(entry: &Path) -> Option<Size> {
    serde_json::from_slice(&fs::read(entry.join(RECORD)).ok()?).ok()
}

fn draft_in(folder: &Path) -> io::Result<TempDir> {
    make_private(folder)?;
    tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(folder)
}

fn remove(folder: &Path, entry: &Path) -> io::Result<()> {
    let draft = draft_in(folder)?;
    fs::rename(entry, draft.path().join("removed"))
}

/// Removes what killed runs have left, and then the longest unused entries until the rest fits.
fn trim(folder: &Path) -> io::Result<()> {
    let mut total = 0u64;
    let mut unused = Vec::new();
    for found in fs::read_dir(folder)? {
        let path = found?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_draft = name.starts_with(DRAFT_PREFIX);
        // The user may have named a cache folder that has a `sources` of its own.
        if !is_draft && !name.starts_with(ENTRY_PREFIX) {
            continue;
        }
        let Ok(metadata) = path.join(RECORD).metadata().or_else(|_| path.metadata()) else {
            continue;
        };
        let age = metadata.modified()?.elapsed().unwrap_or_default();
        match recorded_size(&path) {
            Some(size) if !is_draft => {
                total = total.saturating_add(size.bytes);
                if age > IN_USE {
                    unused.push((age, size.bytes, path));
                }
            }
            _ if age > IN_USE => remove(folder, &path)?,
            _ => {}
        }
    }
    unused.sort();
    while total > MAX_STORE_BYTES
        && let Some((_, bytes, path)) = unused.pop()
    {
        remove(folder, &path)?;
        total = total.saturating_sub(bytes);
    }
    Ok(())
}
