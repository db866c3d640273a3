//! What one folder holds, of any type of file.

use std::path::{Path, PathBuf};

use super::Files;

impl Files {
    /// In no order. A folder that cannot be read holds only its unsaved files.
    pub(crate) fn directly_in(&self, folder: &Path) -> Vec<PathBuf> {
        let unsaved = self.unsaved_under(folder).filter(|path| path.parent() == Some(folder));
        let mut paths: Vec<_> = unsaved.map(Path::to_owned).collect();
        if let Ok(entries) = self.disk_path(folder).and_then(std::fs::read_dir) {
            let on_disk = entries.flatten().map(|entry| entry.path());
            paths.extend(on_disk.filter(|path| !self.is_unsaved(path)));
        }
        paths
    }
}
