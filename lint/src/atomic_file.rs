//! Replaces a file so that a crash or a full disk leaves either the old content or the new.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::path::Path;

/// Writes `content` to `path`, following a link to it. An existing file keeps its mode, its owner
/// and its other hard links.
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
    let mut can_replace = true;
    if let Some(metadata) = &existing {
        // The owner comes first, since changing it clears some bits of the mode.
        can_replace = !has_other_names(metadata) && copy_owner(metadata, draft.as_file()).is_ok();
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    if can_replace {
        return draft.persist(&target).map(drop).map_err(|failure| failure.error);
    }
    // Only writing in place keeps the links and the owner. Should that fail, the draft has it all.
    let file = File::options().write(true).open(&target)?;
    overwrite(file, content).map_err(|error| match draft.keep() {
        Ok((_, kept)) => {
            io::Error::new(error.kind(), format!("{error}; {} has the new content", kept.display()))
        }
        Err(_) => error,
    })
}

fn overwrite(mut file: File, content: &[u8]) -> io::Result<()> {
    file.write_all(content)?;
    file.set_len(content.len() as u64)?;
    file.sync_all()
}

/// Whether it has further hard links. Only Unix tells.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(crate) fn has_other_names(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(metadata) > 1;
    #[cfg(not(unix))]
    false
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn copy_owner(from: &Metadata, to: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let own = to.metadata()?;
        if (own.uid(), own.gid()) != (from.uid(), from.gid()) {
            fchown(to, Some(from.uid()), Some(from.gid()))?;
        }
    }
    Ok(())
}

/// What an ordinary `open` would ask for, so that the umask decides and not tempfile's 0600.
fn new_file_permissions() -> Option<Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    #[cfg(not(unix))]
    None
}
