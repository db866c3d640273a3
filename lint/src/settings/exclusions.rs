//! The config's exclusions that name paths, which only the linter can apply.

use std::path::{Path, PathBuf};

use anyhow::Context;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use seaworthy_policies::config::Exclusion;

/// Patterns are written as in a `.gitignore` in the config's folder.
#[derive(Debug, Default)]
pub(crate) struct Exclusions {
    folder: PathBuf,
    /// Each with its index in the config's list.
    entries: Vec<(usize, Gitignore, Exclusion)>,
}

impl Exclusions {
    pub(super) fn new(folder: &Path, exclusions: &[Exclusion]) -> anyhow::Result<Self> {
        let mut entries = Vec::new();
        for (index, exclusion) in exclusions.iter().enumerate() {
            if !exclusion.paths.is_empty() {
                entries.push((index, compile(&exclusion.paths)?, exclusion.clone()));
            }
        }
        Ok(Self { folder: folder.to_owned(), entries })
    }

    /// The entries whose patterns match the canonical `path`, each with its index in the config.
    pub(crate) fn at(&self, path: &Path) -> impl Iterator<Item = (usize, &Exclusion)> {
        self.entries.iter().filter_map(move |(index, patterns, exclusion)| {
            let inner =
                path.strip_prefix(&self.folder).ok().filter(|inner| *inner != Path::new(""));
            let found = patterns.matched_path_or_any_parents(inner?, path.is_dir());
            found.is_ignore().then_some((*index, exclusion))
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
