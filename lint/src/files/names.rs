//! Paths are compared in their canonical form and shown as the user would write them.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::Files;

/// The path as text with forward slashes, so that it compares alike on every system.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// Whether the path has this extension, in any case.
pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted))
}

/// The way from the folder `from` to `to`. Both are canonical.
pub(crate) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    // There is no relative way from one Windows drive to another.
    if shared == 0 {
        return to.to_owned();
    }
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

/// Turns canonical paths back into names that fit how the user named the inputs.
#[derive(Clone, Debug)]
pub(crate) struct Names {
    current: PathBuf,
    /// Each canonical folder or file that the user named, with the name used.
    given: HashMap<PathBuf, PathBuf>,
    prefers_absolute: bool,
}

impl Names {
    pub(crate) fn new(files: &Files) -> Self {
        Self { current: files.current().to_owned(), given: [].into(), prefers_absolute: false }
    }

    /// Records how the user spells `given`, and returns its canonical form.
    pub(crate) fn learn(&mut self, files: &Files, given: &Path) -> PathBuf {
        let path = files.real(given);
        self.prefers_absolute |= given.is_absolute();
        self.given.entry(path.clone()).or_insert_with(|| given.to_owned());
        path
    }

    pub(crate) fn of(&self, path: &Path) -> Arc<str> {
        let through_given = path
            .ancestors()
            .find_map(|root| Some(self.given.get(root)?.join(path.strip_prefix(root).ok()?)));
        let shown = match through_given {
            Some(shown) => shown,
            None if self.prefers_absolute && !path.starts_with(&self.current) => path.to_owned(),
            None => relative(&self.current, path),
        };
        let tidy: PathBuf = shown.components().filter(|part| *part != Component::CurDir).collect();
        match tidy.to_string_lossy() {
            name if name.is_empty() => ".".into(),
            name if cfg!(windows) => name.replace('\\', "/").into(),
            name => name.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_climbs_only_as_far_as_it_must() {
        assert_eq!(relative(Path::new("/a/b/c"), Path::new("/a/d/e")), Path::new("../../d/e"));
        assert_eq!(relative(Path::new("/a"), Path::new("/a/d")), Path::new("d"));
    }
}
