//! Which of the config's environments a file, an overlay or a chart belongs to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_policies::Config;
use seaworthy_policies::unstable::environments;

use crate::files::Files;

/// Each canonical path of each environment, with the environment's name.
#[derive(Debug, Default)]
pub(crate) struct EnvironmentPaths(Vec<(PathBuf, Arc<str>)>);

impl EnvironmentPaths {
    pub(super) fn new(files: &Files, folder: &Path, config: &Config) -> Self {
        let mut paths = Vec::new();
        for (name, environment) in environments(config) {
            for written in &environment.paths {
                paths.push((files.real(&folder.join(written)), name.as_str().into()));
            }
        }
        Self(paths)
    }

    /// The environment with the nearest path at or above the canonical `path`.
    pub(crate) fn holding(&self, path: &Path) -> Option<&Arc<str>> {
        let above = self.0.iter().filter(|(start, _)| path.starts_with(start));
        above.max_by_key(|(start, _)| start.as_os_str().len()).map(|(_, name)| name)
    }
}
