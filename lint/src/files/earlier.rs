//! The files as they were at an earlier revision: the disk, with the differences laid over it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Files;

/// How a revision differs from the disk. Each path is in a canonical folder.
#[derive(Debug, Default)]
pub(crate) struct Differences {
    /// What the revision had in the files that have been changed or deleted since.
    pub(crate) content: BTreeMap<PathBuf, Arc<[u8]>>,
    /// The files and links that it did not have.
    pub(crate) added: BTreeSet<PathBuf>,
}

impl Files {
    /// Every file keeps its path, so what has not changed is found in the cache of renders.
    pub(crate) fn earlier(&self, differences: Differences) -> Self {
        let Differences { content, added } = differences;
        Self { unsaved: content, hidden: added, ..Self::new(&self.current, self.has_disk) }
    }

    /// Whether a program that read the canonical `folder` from the disk would see other files.
    pub(crate) fn differs_under(&self, folder: &Path) -> bool {
        let first_hidden = self.hidden.range(folder.to_owned()..).next();
        self.unsaved_under(folder).next().is_some()
            || first_hidden.is_some_and(|path| path.starts_with(folder))
    }

    /// Whether the absolute `path`, as it is written, is hidden or leads through a hidden link.
    pub(super) fn is_under_hidden(&self, path: &Path) -> bool {
        !self.hidden.is_empty() && path.ancestors().any(|above| self.hidden.contains(above))
    }

    pub(super) fn hides(&self, path: &Path) -> bool {
        !self.hidden.is_empty() && self.is_under_hidden(&self.real(path))
    }
}
