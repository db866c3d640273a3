//! The folders of the cache. They hold Secrets, and whoever could write there could change a verdict.

use std::path::Path;
use std::{fs, io};

/// Makes the folder if it is not there, and closes it to others. It fails for another user's folder.
#[cfg(unix)]
pub(crate) fn make_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, PermissionsExt};

    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    if is_another_users(folder) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    // The folder may have been made by something else, such as a CI cache that was restored.
    let mode = fs::metadata(folder)?.permissions().mode();
    if mode & 0o077 != 0 {
        fs::set_permissions(folder, fs::Permissions::from_mode(mode & 0o700))?;
    }
    Ok(())
}

#[cfg(unix)]
pub(crate) fn is_another_users(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    fs::metadata(folder).is_ok_and(|it| it.uid() != rustix::process::geteuid().as_raw())
}

/// A folder in the user's profile inherits its access rules from there.
#[cfg(not(unix))]
pub(crate) fn make_private(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

#[cfg(not(unix))]
pub(crate) fn is_another_users(_folder: &Path) -> bool {
    false
}
