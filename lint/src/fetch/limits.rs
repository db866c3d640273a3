//! How large a source may be.

use std::path::Path;

use walkdir::WalkDir;

use super::error::PullError;

/// For one source, as it is downloaded and again as it is unpacked.
pub(super) const MAX_SOURCE_BYTES: u64 = 512 << 20;
const MAX_FILES: u64 = 200_000;

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, serde::Deserialize, serde::Serialize)]
pub(super) struct Size {
    pub(super) bytes: u64,
    files: u64,
}

impl Size {
    /// Of all the files at or under `path`. What cannot be read counts for nothing.
    pub(super) fn of(path: &Path) -> Self {
        let mut size = Self::default();
        for entry in WalkDir::new(path).into_iter().flatten() {
            if !entry.file_type().is_dir() {
                size.add_file(entry.metadata().map_or(0, |metadata| metadata.len()));
            }
        }
        size
    }

    pub(super) fn add_file(&mut self, bytes: u64) {
        self.bytes = self.bytes.saturating_add(bytes);
        self.files += 1;
    }

    pub(super) fn check(self, max_bytes: u64) -> Result<(), PullError> {
        if self.bytes > max_bytes {
            return Err(PullError::TooLarge(max_bytes));
        }
        if self.files > MAX_FILES {
            return Err(PullError::TooManyFiles(MAX_FILES));
        }
        Ok(())
    }
}
