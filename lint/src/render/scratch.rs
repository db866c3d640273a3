//! A private temporary folder for what a renderer reads.

use std::io;
use std::path::{Path, PathBuf};

use super::tree::TREE;

#[derive(Debug)]
pub(crate) struct Scratch {
    /// Removes the folder when it is dropped.
    _folder: tempfile::TempDir,
    path: PathBuf,
}

impl Scratch {
    pub(crate) fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        // Values can hold secrets.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("seaworthy-").tempdir()?;
        Ok(Self { path: folder.path().canonicalize()?, _folder: folder })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// A renderer's message, with the paths of the user's files in place of their copies. It no
    /// longer names this folder, so it is the same in every run.
    pub(super) fn restore_paths(&self, message: &str) -> String {
        let message = message.replace(&*self.path.join(TREE).to_string_lossy(), "");
        message.replace(&*self.path.to_string_lossy(), ".")
    }
}
