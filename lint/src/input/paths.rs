//! Paths are compared in their canonical form and shown as the user would write them.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// The canonical form of `path`, or just the absolute one where there is none, as for a pipe.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// The way from the folder `from` to `to`. Both are canonical.
pub(crate) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).filter(|_| shared > 0).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

/// The top of the Git work tree that holds `path`.
pub(crate) fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// `path` and the folders above it, up to the top of its repository if it is in one.
pub(crate) fn upward(path: &Path) -> impl Iterator<Item = &Path> {
    let top = repository(path);
    path.ancestors().take_while(move |folder| top.is_none_or(|top| folder.starts_with(top)))
}

/// Turns canonical paths back into names that fit how the user named the inputs.
#[derive(Debug)]
pub(crate) struct Names {
    current: PathBuf,
    /// Each canonical folder or file that the user named, with the name used.
    given: std::collections::HashMap<PathBuf, PathBuf>,
    prefers_absolute: bool,
}

impl Names {
    pub(crate) fn new() -> Self {
        Self { current: real(Path::new(".")), given: [].into(), prefers_absolute: false }
    }

    /// Records how the user spells `given`, and returns its canonical form.
    pub(crate) fn learn(&mut self, given: &Path) -> PathBuf {
        let path = real(given);
        self.prefers_absolute |= given.is_absolute();
        self.given.entry(path.clone()).or_insert_with(|| given.to_owned());
        path
    }

    pub(crate) fn of(&self, path: &Path) -> Arc<str> {
        let through_given = path
            .ancestors()
            .find_map(|root| Some(self.given.get(root)?.join(path.strip_prefix(root).ok()?)));
        let shown = through_given.unwrap_or_else(|| {
            if self.prefers_absolute && !path.starts_with(&self.current) {
                path.to_owned()
            } else {
                relative(&self.current, path)
            }
        });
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
