//! Keeps what the renderers gave from one run to the next. No failure here is an error: an entry
//! that cannot be read is a miss, and one that cannot be written is rendered again next time.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use crate::files::make_private;

const SHA256_OUTPUT_LEN: usize = 32;
const MAX_BYTES: u64 = 512 << 20;
/// A smaller entry counts as this much, which bounds their number too.
const MIN_ENTRY_BYTES: u64 = 32 << 10;
/// The folder is trimmed at a run's first write, and again each time it has written this much.
const TRIM_EVERY_BYTES: u64 = 32 << 20;
/// An entry's time of last use is only this exact, which spares most hits a write.
const USE_RESOLUTION: Duration = Duration::from_secs(600);
const DRAFT_PREFIX: &str = "draft-";
const OUTPUT: u8 = b'+';
const REFUSAL: u8 = b'-';

/// A renderer's output, or its message if it refused.
pub(super) type Entry = Result<Vec<u8>, String>;

pub(super) struct KeyBuilder(Sha256);

impl KeyBuilder {
    pub(super) fn new() -> Self {
        let mut key = Self(Sha256::new());
        key.add("render 1").add(env!("CARGO_PKG_VERSION"));
        key
    }

    /// Each part comes after its length, so that no two lists of parts give the same bytes.
    pub(super) fn add(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part.as_ref());
        self
    }

    pub(super) fn finish(self) -> String {
        format!("{:x}", self.0.finalize())
    }
}

/// Each entry is a file named after its key.
#[derive(Debug)]
pub(super) struct Cache {
    folder: PathBuf,
    written: AtomicU64,
}

impl Cache {
    /// `None` if the folder cannot be made, or is another user's.
    pub(super) fn open(root: &Path) -> Option<Self> {
        let folder = root.join("renders");
        make_private(&folder).ok()?;
        Some(Self { folder, written: AtomicU64::new(0) })
    }

    pub(super) fn get(&self, key: &str) -> Option<Entry> {
        let path = self.folder.join(key);
        let mut file = File::open(&path).ok()?;
        let metadata = file.metadata().ok()?;
        if metadata.len() > MAX_BYTES {
            return None;
        }
        let mut bytes = vec![0; metadata.len() as usize];
        file.read_exact(&mut bytes).ok()?;
        let entry = decode(key, bytes)?;
        if metadata.modified().is_ok_and(|used| is_older(used, USE_RESOLUTION)) {
            let file = File::options().write(true).open(&path);
            let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(entry)
    }

    pub(super) fn put(&self, key: &str, entry: Result<&[u8], &str>) {
        let _ = self.write(key, entry);
        let size = MIN_ENTRY_BYTES.max(entry.unwrap_or_else(str::as_bytes).len() as u64);
        let before = self.written.fetch_add(size, Ordering::Relaxed);
        if before == 0 || before / TRIM_EVERY_BYTES != (before + size) / TRIM_EVERY_BYTES {
            let _ = self.trim();
        }
    }

    /// The rename shows other runs a whole entry or none. Nothing is synced, because the checksum
    /// catches what a power cut leaves.
    fn write(&self, key: &str, entry: Result<&[u8], &str>) -> io::Result<()> {
        let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(&self.folder)?;
        encode(key, entry, &mut draft)?;
        draft.persist(self.folder.join(key))?;
        Ok(())
    }

    /// Removes the entries that were used least recently, and the drafts that killed runs left.
    fn trim(&self) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.folder)?.flatten() {
            // Another run may have removed it since it was listed.
            let Ok(metadata) = entry.metadata() else { continue };
            let (name, used) = (entry.file_name(), metadata.modified()?);
            let name = name.to_string_lossy();
            if name.starts_with(DRAFT_PREFIX) && is_older(used, USE_RESOLUTION) {
                let _ = fs::remove_file(entry.path());
            } else if name.len() == 2 * SHA256_OUTPUT_LEN {
                entries.push((used, metadata.len().max(MIN_ENTRY_BYTES), entry.path()));
            }
        }
        entries.sort();
        let mut kept = 0;
        for (_, size, path) in entries.iter().rev() {
            kept += size;
            // This leaves room for what is written before the next trim.
            if kept > MAX_BYTES - TRIM_EVERY_BYTES {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Writes an entry as it is stored: the content, a byte for its kind, and a checksum.
pub fn encode(key: &str, entry: Result<&[u8], &str>, out: &mut impl Write) -> io::Result<()> {
    let (content, kind) = match entry {
        Ok(output) => (output, OUTPUT),
        Err(message) => (message.as_bytes(), REFUSAL),
    };
    out.write_all(content)?;
    out.write_all(&[&[kind], checksum(key, content, kind).as_ref()].concat())
}

/// `None` if the bytes are not those that were stored under this key.
pub fn decode(key: &str, mut bytes: Vec<u8>) -> Option<Entry> {
    let stored = bytes.split_off(bytes.len().checked_sub(SHA256_OUTPUT_LEN)?);
    let kind = bytes.pop()?;
    if stored != checksum(key, &bytes, kind).as_ref() {
        return None;
    }
    Some(if kind == OUTPUT { Ok(bytes) } else { Err(String::from_utf8(bytes).ok()?) })
}

/// It covers the key, so that an entry under another's name is a miss too.
fn checksum(key: &str, content: &[u8], kind: u8) -> impl AsRef<[u8]> + use<> {
    let mut sum = KeyBuilder::new();
    sum.add(key).add(content).add([kind]);
    sum.0.finalize()
}

fn is_older(time: SystemTime, age: Duration) -> bool {
    time.elapsed().is_ok_and(|elapsed| elapsed > age)
}
