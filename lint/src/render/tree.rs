//! All that one run of a renderer reads, held in memory. The renderer gets a copy of it on disk, so
//! it sees unsaved text, writes nothing in the user's tree, and reads nothing that was not hashed.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::cache::KeyBuilder;
use crate::files::{Files, join_lexically, relative};

/// The folder that stands for the root of the file system, so that every relative path still works.
pub(super) const TREE: &str = "tree";

/// Its paths start at the folder that it is written to.
#[derive(Debug, Default)]
pub(super) struct Tree {
    files: BTreeMap<PathBuf, Vec<u8>>,
    links: BTreeMap<PathBuf, PathBuf>,
}

/// Where the copy of the absolute `path` is in a tree.
pub(super) fn copy_of(path: &Path) -> PathBuf {
    let mut copy = PathBuf::from(TREE);
    copy.extend(path.components().filter(|part| matches!(part, Component::Normal(_))));
    copy
}

impl Tree {
    pub(super) fn insert(&mut self, path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), content.into());
    }

    pub(super) fn has_copy(&self, path: &Path) -> bool {
        self.files.contains_key(&copy_of(path))
    }

    pub(super) fn remove_copy(&mut self, path: &Path) {
        self.files.remove(&copy_of(path));
    }

    /// Copies one of the user's files as we see it, and tells whether it could be read.
    pub(super) fn copy(&mut self, files: &Files, path: &Path) -> bool {
        if !files.is_file(path) {
            return false;
        }
        let Some(content) = files.content(path) else { return false };
        self.insert(copy_of(path), content);
        true
    }

    /// Copies the symbolic links on the way to the absolute `path`, and tells whether any is new.
    pub(super) fn copy_links(&mut self, files: &Files, path: &Path) -> bool {
        let before = self.links.len();
        let mut folder = PathBuf::new();
        for part in join_lexically(PathBuf::new(), path).components() {
            let written = folder.join(part);
            let real = match part {
                Component::Normal(_) => files.real(&written),
                _ => written.clone(),
            };
            if real != written {
                self.links.insert(copy_of(&written), Path::new(".").join(relative(&folder, &real)));
            }
            folder = real;
        }
        self.links.len() > before
    }

    pub(super) fn add_to(&self, key: &mut KeyBuilder) {
        for (path, content) in &self.files {
            key.add("file").add(path.as_os_str().as_encoded_bytes()).add(content);
        }
        for (path, target) in &self.links {
            key.add("link").add(path.as_os_str().as_encoded_bytes());
            key.add(target.as_os_str().as_encoded_bytes());
        }
    }

    pub(super) fn write(&self, root: &Path) -> io::Result<()> {
        let mut last_folder = None;
        for (path, content) in &self.files {
            if path.parent() != last_folder {
                last_folder = path.parent();
                fs::create_dir_all(root.join(last_folder.unwrap_or(Path::new(""))))?;
            }
            fs::write(root.join(path), content)?;
        }
        for (path, target) in &self.links {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            // Where the file system ignores case, another spelling of a name looks like a link.
            if !path.exists() {
                link(target, &path)?;
            }
        }
        Ok(())
    }
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(windows)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    if path.with_file_name(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, path)
    } else {
        std::os::windows::fs::symlink_file(target, path)
    }
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    /// Kustomize takes only a relative path to a base, and there is none to another drive.
    #[test]
    fn the_copy_of_a_folder_on_any_drive_is_inside_the_tree() {
        assert_eq!(copy_of(Path::new(r"\\?\D:\shop\prod")), Path::new(r"tree\shop\prod"));
    }
}
