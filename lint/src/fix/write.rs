//! Saves a fixed file.

use std::path::Path;

use anyhow::{Context, ensure};

/// Replaces a file atomically, unless someone changed it since it was read.
pub(crate) fn write(path: &Path, before: &[u8], after: &[u8]) -> anyhow::Result<()> {
    let metadata = std::fs::metadata(path).context("cannot write the fixes")?;
    ensure!(metadata.is_file(), "cannot write the fixes: this is not a regular file");
    // The new file is renamed over the old one, which would succeed even if the user may not write
    // the old one. Opening it first checks that.
    std::fs::File::options().write(true).open(path).context("cannot write the fixes")?;
    let current = std::fs::read(path).context("cannot write the fixes")?;
    ensure!(current == before, "the file changed while it was checked, so no fix was written");
    crate::atomic_file::write(path, after).with_context(|| {
        let is_unchanged = std::fs::read(path).is_ok_and(|current| current == before);
        format!(
            "cannot write the fixes{}",
            if is_unchanged { "; the file is unchanged" } else { "" }
        )
    })
}
