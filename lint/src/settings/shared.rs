//! The paths whose policies, definitions and limits hold in every environment.

use std::path::PathBuf;
use std::sync::Arc;

use seaworthy_policies::unstable::lookup_paths;

use super::Settings;
use crate::files::{Files, join_lexically};
use crate::options::Options;

impl Settings {
    /// The config's `with`.
    pub(crate) fn lookup_paths(&self) -> impl Iterator<Item = PathBuf> {
        lookup_paths(&self.config)
            .iter()
            .map(|path| join_lexically(self.folder.clone(), path.as_ref()))
    }
}

/// They are canonical. A `--with` that holds what is being linted, as a hook's does, is only the
/// rest of the repository, and gives an environment nothing that linting all of it would not.
pub(crate) fn shared_paths<'a>(
    files: &Files,
    options: &Options,
    configs: impl IntoIterator<Item = &'a Arc<Settings>>,
) -> Vec<PathBuf> {
    let mut paths: Vec<_> = options.with.iter().map(|path| files.real(path)).collect();
    paths.retain(|with| !options.paths.iter().any(|path| files.real(path).starts_with(with)));
    paths
        .extend(configs.into_iter().flat_map(|it| it.lookup_paths()).map(|path| files.real(&path)));
    paths
}
