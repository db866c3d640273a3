//! What the user named, and so which files a run may read and write.
//!
//! A path that the user types is trusted, but a link on its way may have come with the repository:
//! `deploy` can be a committed link to `/etc`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::{Files, STDIN, join_lexically, lock, relative, with_slashes};
use crate::atomic_file::has_other_names;
use crate::report::Remark;

pub(super) const OUTSIDE: &str = "--untrusted reads nothing outside the repository or in its .git";

/// Every path in it is canonical.
#[derive(Debug, Default)]
pub(super) struct Scope {
    /// The folders that are linted or that hold a linted file.
    linted: HashSet<PathBuf>,
    /// What the user named. Only these may be pipes, or lie outside an untrusted repository.
    named: HashSet<PathBuf>,
    confinement: Option<Mutex<Confinement>>,
}

#[derive(Debug, Default)]
struct Confinement {
    /// The folders whose files may be read.
    tops: HashSet<PathBuf>,
    /// How each path that leads out through a link was written, by where it leads.
    links: HashMap<PathBuf, PathBuf>,
    refused: BTreeSet<PathBuf>,
}

impl Confinement {
    /// A checkout's `.git` can hold the token that it was fetched with.
    fn holds(&self, real: &Path) -> bool {
        let is_git = |folder: &Path| {
            folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case(".git"))
        };
        real.ancestors().take_while(|above| !is_git(above)).any(|above| self.tops.contains(above))
    }
}

impl Files {
    /// Tells which paths are `linted`, and which `others` the user named. If `is_untrusted`, nothing
    /// else is read but the repositories of the linted paths.
    pub(crate) fn set_scope(&mut self, linted: &[&Path], others: &[&Path], is_untrusted: bool) {
        self.scope = None;
        let mut scope = Scope::default();
        let mut confinement = Confinement::default();
        let mut own_folders = HashSet::new();
        for given in linted.iter().filter(|given| **given != Path::new(STDIN)) {
            let link = self.committed_link(given, &|link| link == self.current.join(given));
            let path = link.clone().unwrap_or_else(|| self.real(given));
            let is_folder = link.is_none() && self.is_folder(&path);
            let folder = if is_folder { &path } else { path.parent().unwrap_or(&path) };
            scope.linted.insert(folder.to_owned());
            // A path that is not there must not open up the folder above it.
            if link.is_none() && self.exists(&path) {
                own_folders.insert(folder.to_owned());
            }
            if link.is_none() || !is_untrusted {
                scope.named.insert(self.real(given));
            }
        }
        if is_untrusted {
            for folder in &scope.linted {
                let top = self.repository(folder).map(Path::to_owned);
                confinement.tops.extend(top.or_else(|| own_folders.take(folder)));
            }
            if scope.linted.is_empty() {
                confinement.tops.extend(self.repository(&self.current).map(Path::to_owned));
            }
        }
        for given in others {
            if !is_untrusted || self.committed_link(given, &|link| scope.lints(link)).is_none() {
                scope.named.insert(self.real(given));
            }
        }
        scope.confinement = is_untrusted.then(|| Mutex::new(confinement));
        self.scope = Some(scope);
    }

    /// The first link on the way to `given` that is in a Git work tree, under the current folder, or
    /// `is_suspect`. Others belong to the machine, as `/tmp` does on macOS.
    fn committed_link(&self, given: &Path, is_suspect: &dyn Fn(&Path) -> bool) -> Option<PathBuf> {
        let mut written = PathBuf::new();
        let mut reached = PathBuf::new();
        for part in self.current.join(given).components() {
            written.push(part);
            reached = join_lexically(reached, part.as_ref());
            if !self.has_disk || !reached.is_symlink() {
                continue;
            }
            let folder = self.real(reached.parent()?);
            let link = folder.join(part);
            let is_under_current =
                self.current.parent().is_some() && folder.starts_with(&self.current);
            if is_under_current
                || self.repository(&folder).is_some()
                || is_suspect(&written)
                || is_suspect(&link)
            {
                return Some(link);
            }
            reached = self.real(&link);
        }
        None
    }

    pub(crate) fn is_untrusted(&self) -> bool {
        self.confinement().is_some()
    }

    fn confinement(&self) -> Option<&Mutex<Confinement>> {
        self.scope.as_ref()?.confinement.as_ref()
    }

    fn is_named(&self, real: &Path) -> bool {
        self.scope.as_ref().is_some_and(|scope| scope.named.contains(real))
    }

    /// Whether the canonical `path` may be a pipe or a device. Opening one can block for ever.
    pub(super) fn may_be_pipe(&self, path: &Path) -> bool {
        self.scope.is_none() || self.is_named(path)
    }

    /// Whether reading `path` would be refused. Asking does not count as a refusal.
    pub(crate) fn is_outside(&self, path: &Path) -> bool {
        let Some(confinement) = self.confinement() else { return false };
        let real = self.real(path);
        !self.is_named(&real) && !lock(confinement).holds(&real)
    }

    /// Whether the files in the canonical `folder` may be read. A search upward asks this first.
    pub(crate) fn may_look_in(&self, folder: &Path) -> bool {
        self.confinement().is_none_or(|confinement| lock(confinement).holds(folder))
    }

    /// The form in which the absolute `path` may be opened. A refusal is kept for the report.
    pub(crate) fn admit(&self, path: PathBuf) -> io::Result<PathBuf> {
        let Some(confinement) = self.confinement() else { return Ok(path) };
        let mut real = self.real(&path);
        if self.is_named(&real) {
            return Ok(real);
        }
        // `real` takes what it cannot resolve as it is written, which must not pass for being inside.
        if lock(confinement).holds(&real) {
            real = path.canonicalize()?;
        }
        let mut confinement = lock(confinement);
        if confinement.holds(&real) {
            return Ok(real);
        }
        confinement.refused.insert(real);
        Err(io::Error::new(io::ErrorKind::PermissionDenied, OUTSIDE))
    }

    /// Lets a canonical folder be read that we have filled with the repository's own files.
    pub(crate) fn admit_copy(&self, folder: &Path) {
        if let Some(confinement) = self.confinement() {
            lock(confinement).tops.insert(folder.to_owned());
        }
    }

    /// Lets a refusal name the link that is at fault, and not only where it leads.
    pub(super) fn note_link(&self, written: &Path, real: &Path) {
        let Some(confinement) = self.confinement() else { return };
        let written = join_lexically(PathBuf::new(), written);
        let mut confinement = lock(confinement);
        if written != real && !confinement.holds(real) && confinement.holds(&written) {
            let known = confinement.links.entry(real.to_owned()).or_insert(written.clone());
            // Threads come in any order, and the report must not depend on it.
            *known = written.min(known.clone());
        }
    }

    pub(super) fn forget_refusals(&self) {
        if let Some(confinement) = self.confinement() {
            let mut confinement = lock(confinement);
            confinement.refused.clear();
            confinement.links.clear();
        }
    }

    /// An error for each path that was refused, whatever became of the code that asked for it.
    pub(crate) fn refusals(&self) -> Vec<Remark> {
        let Some(confinement) = self.confinement() else { return Vec::new() };
        let Confinement { links, refused, .. } = &*lock(confinement);
        let name = |path: &Path| with_slashes(&relative(&self.current, path));
        let mut errors = Vec::new();
        for path in refused {
            if path.ancestors().skip(1).any(|above| refused.contains(above)) {
                continue;
            }
            errors.push(match path.ancestors().filter_map(|above| links.get(above)).last() {
                Some(link) => link_refusal(name(link).into()),
                None => Remark::general(format!("{} was refused: {OUTSIDE}", name(path))),
            });
        }
        errors
    }

    /// Whether a fix may change the file at `path`, which it may not if a link leads out to it.
    pub(crate) fn may_fix(&self, path: &Path) -> bool {
        let Some(scope) = &self.scope else { return true };
        scope.lints(&self.real(path)) && !self.is_outside(path) && !self.is_shared(path)
    }

    /// Whether an untrusted file has another name, which may be outside the repository.
    fn is_shared(&self, path: &Path) -> bool {
        self.is_untrusted()
            && self
                .current
                .join(path)
                .metadata()
                .is_ok_and(|it| it.is_file() && has_other_names(&it))
    }

    /// Fails if the repository is untrusted and could decide where a write to `given` goes.
    pub(crate) fn check_output(&self, given: &Path) -> anyhow::Result<()> {
        let Some(scope) = self.scope.as_ref().filter(|_| self.is_untrusted()) else {
            return Ok(());
        };
        if let Some(link) = self.committed_link(given, &|link| scope.lints(link)) {
            anyhow::bail!(
                "{}: cannot write: {} is a link, and --untrusted writes through none in the repository",
                given.display(),
                relative(&self.current, &link).display()
            );
        }
        anyhow::ensure!(
            !self.is_shared(given),
            "{}: cannot write: it has other hard links, which --untrusted refuses",
            given.display()
        );
        Ok(())
    }
}

impl Scope {
    fn lints(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.linted.contains(above))
    }
}

pub(super) fn link_refusal(name: std::sync::Arc<str>) -> Remark {
    Remark::about(name, format!("this link was refused: {OUTSIDE}"))
}
