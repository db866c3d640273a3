//! A temporary folder for one run of a renderer. It can hold copies of the user's files, since a
//! renderer reads only the disk and nothing may be written in the user's tree.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::files::Files;

/// The folder that stands for the root of the file system, so that every relative path still works.
pub(super) const TREE: &str = "tree";

#[derive(Debug)]
pub(super) struct Scratch {
    /// Removes the folder when it is dropped.
    _folder: tempfile::TempDir,
    path: PathBuf,
}

impl Scratch {
    pub(super) fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("seaworthy-").tempdir()?;
        Ok(Self { path: folder.path().canonicalize()?, _folder: folder })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Where the copy of the absolute `path` is.
    pub(super) fn copy_of(&self, path: &Path) -> PathBuf {
        let mut copy = self.path.join(TREE);
        copy.extend(path.components().filter(|part| matches!(part, Component::Normal(_))));
        copy
    }

    /// Copies a file as we see it. One that cannot be read is left for the renderer to report.
    pub(super) fn copy(&self, files: &Files, path: &Path) -> io::Result<PathBuf> {
        let copy = self.copy_of(path);
        if files.is_file(path)
            && let Ok(content) = files.read(&files.real(path), &"".into())
        {
            fs::create_dir_all(copy.parent().unwrap_or(&self.path))?;
            fs::write(&copy, content)?;
        }
        Ok(copy)
    }

    /// A renderer's message, with the paths of the user's files in place of their copies.
    pub(super) fn restore_paths(&self, message: &str) -> String {
        message.replace(&*self.path.join(TREE).to_string_lossy(), "")
    }
}
