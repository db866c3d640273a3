//! Where a target is kept, and which environment the config puts it in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::discover::{Release, Target};
use crate::files::Files;
use crate::settings::Settings;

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

/// The name that the config gives to a target's environment.
pub(crate) fn configured_environment(
    settings: &Settings,
    files: &Files,
    target: &Target,
) -> Option<Arc<str>> {
    if let Target::Release(release) = target
        && let Some(name) = chart_environment(settings, files, release)
    {
        return Some(name.into());
    }
    let by_path = |path| settings.environments.holding(path);
    let root_file = if let Target::Overlay(overlay) = target { overlay.root() } else { None };
    by_path(root_file.and_then(|file| file.path.as_deref()).unwrap_or(main_path(target))).cloned()
}

/// The release's name among the chart's environments in `render.charts`.
pub(super) fn chart_environment<'a>(
    settings: &Settings,
    files: &Files,
    release: &'a Release,
) -> Option<&'a str> {
    let name = release.environment.as_deref()?;
    let mut charts = settings.config.render.charts.iter();
    let is_listed = charts.any(|(folder, chart)| {
        chart.environments.contains_key(name)
            && files.real(&settings.folder.join(folder)) == release.chart
    });
    is_listed.then_some(name)
}
