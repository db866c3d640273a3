//! Lists the files under a folder.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{WalkBuilder, WalkState};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::scope::link_refusal;
use super::{Files, Names, has_extension, relative, with_slashes};
use crate::report::Remark;

const MAX_LISTED: usize = 1_000_000;
/// A few folders that each link twice to the next one already make millions of paths, and each such
/// link is slow to follow, since it is compared with every folder above it.
const MAX_LINKED_FOLDERS: usize = 2_000;

/// What a walk found. Paths are canonical, so a file reached twice is listed once.
#[derive(Debug, Default)]
pub(crate) struct Walked {
    pub(crate) files: BTreeSet<PathBuf>,
    pub(crate) errors: Vec<Remark>,
}

enum Found {
    File(PathBuf),
    Link(PathBuf),
    Failure(ignore::Error),
}

/// Tells whether a canonical file or folder is left out of a walk.
type IsExcluded<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

/// Finds the files under `roots` that may hold manifests, honouring `.gitignore`. Each folder is
/// entered once, however many links lead to it.
pub(crate) fn walk(
    files: &Files,
    roots: &[PathBuf],
    is_excluded: IsExcluded<'_>,
    names: &mut Names,
) -> Walked {
    let mut walked = Walked::default();
    let mut roots = roots.to_vec();
    let mut next = 0;
    while let Some(root) = roots.get(next) {
        next += 1;
        if files.is_outside(root) {
            continue;
        }
        for path in files.unsaved_under(root) {
            // For a file that is also on disk, the walk decides, so that `.gitignore` still counts.
            if may_hold_manifests(path) && !is_excluded(path) && !is_on_disk(files, path) {
                walked.files.insert(path.to_owned());
            }
        }
        if files.unsaved_under(root).next().is_some() && !is_on_disk(files, root) {
            continue;
        }
        let (mut found_files, mut links) = (Vec::new(), BTreeSet::new());
        for found in list(files, root, is_excluded) {
            match found {
                Found::File(path) | Found::Link(path) if files.is_under_hidden(&path) => {}
                Found::File(path) => found_files.push(path),
                Found::Link(path) => drop(links.insert(path)),
                Found::Failure(error) => walked.errors.push(describe(&error, names)),
            }
        }
        // Comparing paths is slow, and a set is built from sorted ones with few comparisons.
        found_files.par_sort_unstable();
        if walked.files.is_empty() {
            walked.files = found_files.into_iter().collect();
        } else {
            walked.files.extend(found_files);
        }
        for link in links {
            follow(files, &link, &mut roots, &mut walked, names);
        }
    }
    walked
}

impl Files {
    /// Every file under the canonical `folder`, as a renderer would find them: through links, and
    /// whatever Git ignores. It fails if some part of it cannot be listed.
    pub(crate) fn all_under(&self, folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
        let mut found: BTreeSet<_> = self.unsaved_under(folder).map(Path::to_owned).collect();
        if !is_on_disk(self, folder) {
            return Ok(found);
        }
        self.admit(folder.to_owned())?;
        let is_listed = |entry: &walkdir::DirEntry| {
            entry.file_name() != ".git"
                && !self.hides(entry.path())
                && (!entry.path_is_symlink() || self.admit(entry.path().to_owned()).is_ok())
        };
        let entries = WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_listed);
        let mut linked_folders = 0;
        for (count, entry) in entries.enumerate() {
            let entry = entry.map_err(|error| unlisted(folder, &error))?;
            linked_folders += usize::from(entry.path_is_symlink() && entry.file_type().is_dir());
            if count >= MAX_LISTED {
                return Err(io::Error::other(format!("it has over {MAX_LISTED} entries")));
            }
            if linked_folders > MAX_LINKED_FOLDERS {
                let message = format!("it has over {MAX_LINKED_FOLDERS} links to folders");
                return Err(io::Error::other(message));
            }
            if entry.file_type().is_file() {
                found.insert(entry.into_path());
            }
        }
        Ok(found)
    }
}

/// Names the path from `folder`, so that a report is the same wherever the repository is.
fn unlisted(folder: &Path, error: &walkdir::Error) -> io::Error {
    let path = with_slashes(&relative(folder, error.path().unwrap_or(folder)));
    io::Error::other(match error.io_error() {
        Some(cause) if cause.kind() == io::ErrorKind::NotFound => {
            format!("{path} is a broken link")
        }
        Some(cause) => format!("./{path}: {cause}"),
        None => format!("{path} is a link to a folder that holds it"),
    })
}

fn is_on_disk(files: &Files, path: &Path) -> bool {
    files.has_disk && !files.is_under_hidden(path) && path.exists()
}

fn list(files: &Files, root: &Path, is_excluded: IsExcluded<'_>) -> mpsc::IntoIter<Found> {
    let (sender, receiver) = mpsc::channel();
    let is_trusted = !files.is_untrusted();
    WalkBuilder::new(root)
        .hidden(false)
        .ignore(false)
        .git_global(false)
        // A stranger could commit a file and ignore it too, and an ignore file can be a link.
        .git_ignore(is_trusted)
        .git_exclude(is_trusted)
        .parents(is_trusted)
        // Inside a repository, this keeps out the ignore files above it, as Git does.
        .require_git(files.repository(root).is_some())
        .threads(rayon::current_num_threads())
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                let found = match entry {
                    Err(error) => Found::Failure(error),
                    Ok(entry) if entry.file_name() == ".git" => return WalkState::Skip,
                    Ok(entry) if is_excluded(entry.path()) => return WalkState::Skip,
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
    let has = |wanted| has_extension(path, wanted);
    has("yaml") || has("yml") || has("json") || path.ends_with("Kustomization")
        // Packed charts and helmfiles.
        || has("tgz") || has("gotmpl")
}

fn follow(
    files: &Files,
    link: &Path,
    roots: &mut Vec<PathBuf>,
    walked: &mut Walked,
    names: &mut Names,
) {
    let name = names.of(link);
    if files.is_outside(link) {
        if may_hold_manifests(link) || link.is_dir() {
            walked.errors.push(link_refusal(name));
        }
        return;
    }
    let target = match link.canonicalize() {
        Ok(target) => target,
        Err(error) => {
            // A dangling link to a build output, say, is harmless unless it is named like a manifest.
            if may_hold_manifests(link) || error.kind() != io::ErrorKind::NotFound {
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
        roots.push(names.learn(files, Path::new(&*name)));
    } else if target.is_file() && may_hold_manifests(link) {
        let path = if is_covered { target } else { names.learn(files, Path::new(&*name)) };
        walked.files.insert(path);
    }
}

fn describe(error: &ignore::Error, names: &Names) -> Remark {
    match error {
        ignore::Error::WithDepth { err, .. } => describe(err, names),
        ignore::Error::WithPath { path, err } => {
            Remark::about(names.of(path), format!("cannot read: {err}"))
        }
        other => Remark::general(other.to_string()),
    }
}
