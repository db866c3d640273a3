//! Replaces a file so that a crash or a full disk leaves either the old content or the new.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::Path;

/// Writes `content` to `path`, keeping the mode of an existing file and following a link to it.
pub(crate) fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // Renaming over a pipe or a device such as /dev/stdout would remove it.
        return fs::write(path, content);
    }
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder =
        target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    if let Some(permissions) = new_file_permissions() {
        builder.permissions(permissions);
    }
    let mut draft = builder.prefix(".seaworthy-").suffix(".tmp").tempfile_in(folder)?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    draft.persist(&target).map(drop).map_err(|failure| failure.error)
}

/// What an ordinary `open` would ask for, so that the umask decides and not tempfile's 0600.
fn new_file_permissions() -> Option<Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    #[cfg(not(unix))]
    None
}
