//! Decides whether a Git source is the repository that is being linted.

use std::path::{Path, PathBuf};

use crate::fetch::{Fetcher, Reference, Remote, git_remotes, repository_name, same_repository};
use crate::files::Files;
use crate::options::Options;
use crate::report::NotChecked;
use crate::settings::Settings;

/// The files of a source.
#[derive(Clone, Debug)]
pub(super) struct SourceRoot {
    /// Canonical.
    pub(super) folder: PathBuf,
    /// Whether they were fetched or put together, and so are not the user's own files.
    pub(super) is_copy: bool,
}

impl SourceRoot {
    /// The canonical form of a path in the source. `None` if it leads out of it.
    pub(super) fn resolve(&self, files: &Files, path: impl AsRef<Path>) -> Option<PathBuf> {
        let path = path.as_ref();
        let real = files.real(&self.folder.join(path.strip_prefix("/").unwrap_or(path)));
        if !real.starts_with(&self.folder) {
            // If the repository is untrusted, this makes an error of the attempt.
            let _ = files.admit(real);
            return None;
        }
        Some(real)
    }
}

/// The repository that holds a root.
#[derive(Debug)]
pub(super) struct Repository {
    /// The top of the Git work tree. Without Git, each folder that the user may have meant as the top.
    tops: Vec<PathBuf>,
    /// The names of its remotes' repositories.
    names: Vec<String>,
}

impl Repository {
    pub(super) fn tops(files: &Files, options: &Options, folder: &Path) -> Vec<PathBuf> {
        if let Some(top) = files.repository(folder) {
            return vec![top.to_owned()];
        }
        let given = options.paths.iter().chain(&options.with).map(|path| files.real(path));
        let mut tops: Vec<_> = given.chain([files.current().to_owned()]).collect();
        tops.retain(|top| folder.starts_with(top) && !files.is_outside(top));
        tops.dedup();
        if tops.is_empty() {
            tops.push(folder.to_owned());
        }
        tops
    }

    pub(super) fn new(files: &Files, tops: Vec<PathBuf>) -> Self {
        let names = git_remotes(files, &tops[0]).iter().map(|url| name_of(url)).collect();
        Self { tops, names }
    }

    /// This repository, if it has `path`.
    pub(super) fn having(&self, files: &Files, path: &str) -> Option<SourceRoot> {
        let mut roots =
            self.tops.iter().map(|top| SourceRoot { folder: top.clone(), is_copy: false });
        roots.find(|root| root.resolve(files, path).is_some_and(|path| files.exists(&path)))
    }

    /// The files of the Git source at `url`, of which `path` is wanted.
    pub(super) fn source(
        &self,
        (files, settings, fetcher): (&Files, &Settings, &Fetcher),
        url: &str,
        reference: Reference,
        path: &str,
    ) -> Result<SourceRoot, NotChecked> {
        let is_mapped = settings.config.render.sources.keys().any(|key| same_repository(key, url));
        if !is_mapped {
            let is_named = self.names.contains(&name_of(url));
            // A URL with a variable left in it names no repository that could be compared.
            let cannot_tell = self.names.is_empty() || url.contains("${");
            if (is_named || cannot_tell)
                && let Some(root) = self.having(files, path)
            {
                return Ok(root);
            }
            // Another branch of this repository can have folders that this one lacks.
            let is_main = match &reference {
                Reference::Branch(name) | Reference::Revision(name) => {
                    ["main", "master"].contains(&name.trim_start_matches("refs/heads/"))
                }
                other => *other == Reference::Default,
            };
            if is_named && is_main {
                return Ok(SourceRoot { folder: self.tops[0].clone(), is_copy: false });
            }
        }
        let folder = fetcher.repository(&Remote::Git { url: url.to_owned(), reference })?;
        Ok(SourceRoot { is_copy: fetcher.is_fetched(&folder), folder: files.real(&folder) })
    }
}

fn name_of(url: &str) -> String {
    repository_name(url).to_lowercase()
}
