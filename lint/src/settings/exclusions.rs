//! The config's exclusions that name paths, which only the linter can apply.

use std::path::{Path, PathBuf};

use anyhow::Context;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use seaworthy_policies::Finding;
use seaworthy_policies::config::Exclusion;

/// Patterns are written as in a `.gitignore` in the config's folder.
#[derive(Debug)]
pub(crate) struct Exclusions {
    folder: PathBuf,
    entries: Vec<(Gitignore, Exclusion)>,
}

impl Exclusions {
    pub(super) fn new(folder: &Path, exclusions: &[Exclusion]) -> anyhow::Result<Self> {
        let mut entries = Vec::new();
        for exclusion in exclusions.iter().filter(|exclusion| !exclusion.paths.is_empty()) {
            entries.push((compile(&exclusion.paths)?, exclusion.clone()));
        }
        Ok(Self { folder: folder.to_owned(), entries })
    }

    /// Whether the canonical `path` need not be read at all.
    pub(crate) fn cover(&self, path: &Path) -> bool {
        self.at(path).any(Exclusion::is_by_path_alone)
    }

    /// Whether a finding in the file at `path` is dropped.
    pub(crate) fn cover_finding(&self, finding: &Finding<'_>, path: &Path) -> bool {
        self.at(path).any(|exclusion| exclusion.covers(finding.rule, finding.object))
    }

    fn at(&self, path: &Path) -> impl Iterator<Item = &Exclusion> {
        self.entries.iter().filter_map(move |(patterns, exclusion)| {
            let inner =
                path.strip_prefix(&self.folder).ok().filter(|inner| *inner != Path::new(""));
            patterns
                .matched_path_or_any_parents(inner?, path.is_dir())
                .is_ignore()
                .then_some(exclusion)
        })
    }
}

fn compile(patterns: &[String]) -> anyhow::Result<Gitignore> {
    let mut builder = GitignoreBuilder::new("");
    for pattern in patterns {
        let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
        builder
            .add_line(None, anchored.unwrap_or(pattern))
            .with_context(|| format!("exclude: bad path pattern `{pattern}`"))?;
    }
    Ok(builder.build()?)
}
