//! Finds the files under a folder that may hold manifests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{WalkBuilder, WalkState};

use super::exclusions::Exclusions;
use super::paths::{self, Names};
use crate::report::Remark;

/// What a walk found. Paths are canonical, so a file reached twice is listed once.
#[derive(Debug, Default)]
pub(super) struct Walked {
    pub(super) files: BTreeSet<PathBuf>,
    pub(super) errors: Vec<Remark>,
}

enum Found {
    File(PathBuf),
    Link(PathBuf),
    Failure(ignore::Error),
}

/// Walks `roots`, honouring `.gitignore`. Each folder is entered once, however many links lead to it.
pub(super) fn walk(roots: &[PathBuf], exclusions: &Exclusions, names: &mut Names) -> Walked {
    let mut walked = Walked::default();
    let mut roots = roots.to_vec();
    let mut next = 0;
    while let Some(root) = roots.get(next) {
        next += 1;
        let mut links = BTreeSet::new();
        for found in list(root, exclusions) {
            match found {
                Found::File(path) => drop(walked.files.insert(path)),
                Found::Link(path) => drop(links.insert(path)),
                Found::Failure(error) => walked.errors.push(failure(&error, names)),
            }
        }
        for link in links {
            follow(&link, &mut roots, &mut walked, names);
        }
    }
    walked
}

fn list(root: &Path, exclusions: &Exclusions) -> impl Iterator<Item = Found> + use<> {
    let (sender, receiver) = mpsc::channel();
    WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .git_global(false)
        // Inside a repository, this keeps out the ignore files above it, as Git does.
        .require_git(paths::repository(root).is_some())
        .threads(rayon::current_num_threads())
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                let found = match entry {
                    Err(error) => Found::Failure(error),
                    Ok(entry) if entry.file_name() == ".git" => return WalkState::Skip,
                    Ok(entry) if exclusions.cover(entry.path()) => return WalkState::Skip,
                    Ok(entry) if entry.path_is_symlink() => Found::Link(entry.into_path()),
                    Ok(entry) if is_file(&entry) && may_hold_manifests(entry.path()) => {
                        Found::File(entry.into_path())
                    }
                    Ok(_) => return WalkState::Continue,
                };
                sender.send(found).map_or(WalkState::Quit, |()| WalkState::Continue)
            })
        });
    receiver.into_iter()
}

fn is_file(entry: &ignore::DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_file())
}

fn may_hold_manifests(path: &Path) -> bool {
    let has = |wanted| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
    has("yaml") || has("yml") || has("json") || path.ends_with("Kustomization")
}

fn follow(link: &Path, roots: &mut Vec<PathBuf>, walked: &mut Walked, names: &mut Names) {
    let name = names.of(link);
    let target = match link.canonicalize() {
        Ok(target) => target,
        Err(error) => {
            // A dangling link that is not named like a manifest, such as a build output, hides none.
            if may_hold_manifests(link) || error.kind() != std::io::ErrorKind::NotFound {
                let message = format!("cannot follow this symbolic link: {error}");
                walked.errors.push(Remark::about(name, message));
            }
            return;
        }
    };
    let is_covered = roots.iter().any(|root| target.starts_with(root));
    if link.starts_with(&target) {
        let message = "symbolic link loop: it leads to a folder that holds it, and is not followed";
        walked.errors.push(Remark::about(name, message));
    } else if target.is_dir() && !is_covered {
        roots.push(names.learn(Path::new(&*name)));
    } else if target.is_file() && may_hold_manifests(link) {
        walked.files.insert(if is_covered { target } else { names.learn(Path::new(&*name)) });
    }
}

fn failure(error: &ignore::Error, names: &Names) -> Remark {
    match error {
        ignore::Error::WithDepth { err, .. } => failure(err, names),
        ignore::Error::WithPath { path, err } => {
            Remark::about(names.of(path), format!("cannot read: {err}"))
        }
        other => Remark::general(other.to_string()),
    }
}
