//! Where a target is kept, and which environment the config puts it in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::discover::Target;
use crate::settings::{EnvironmentId, Settings};

/// The files that a target reads. A chart's folder stands for all that is in it.
pub(super) fn paths_of(target: &Target) -> Vec<&Path> {
    match target {
        Target::File(file) => vec![&file.path],
        Target::Overlay(overlay) => overlay.inputs.iter().map(PathBuf::as_path).collect(),
        Target::Release(release) => {
            let mut paths = vec![release.chart.as_path()];
            paths.extend(release.dependencies.iter().map(PathBuf::as_path));
            paths.extend(release.values.iter().map(PathBuf::as_path));
            paths.extend(release.set_file.iter().map(|(_, path)| path.as_path()));
            paths
        }
        Target::Helmfile(helmfile) => vec![&helmfile.path],
    }
}

/// The file or folder that stands for a target.
pub(crate) fn main_path(target: &Target) -> &Path {
    match target {
        Target::File(file) => &file.path,
        Target::Overlay(overlay) => &overlay.folder,
        Target::Release(release) => &release.chart,
        Target::Helmfile(helmfile) => &helmfile.path,
    }
}

/// The name that a target's config gives to its environment.
pub(crate) fn configured_environment(settings: &Settings, target: &Target) -> Option<Arc<str>> {
    if let Target::Release(release) = target
        && release.declared_in.is_some()
    {
        return release.environment.as_deref().map(Into::into);
    }
    let root_file = if let Target::Overlay(overlay) = target { overlay.root() } else { None };
    let path = root_file.and_then(|file| file.path.as_deref()).unwrap_or(main_path(target));
    settings.environments.holding(path).cloned()
}

/// The environment that an overlay, a release or a helmfile is by itself.
pub(crate) fn own_environment(target: &Target) -> EnvironmentId {
    let mut id = EnvironmentId::at(main_path(target));
    if let Target::Release(release) = target {
        id.name = release.environment.as_deref().map(Into::into);
    }
    id
}
