//! Finds and reads `seaworthy.yaml`.

mod environments;
mod exclusions;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use seaworthy_policies::Config;
use seaworthy_policies::unstable::set_ruleset;

use self::environments::EnvironmentPaths;
use self::exclusions::Exclusions;
use crate::files::{Files, relative};
use crate::options::Options;
use crate::report::Remark;

const FILE_NAME: &str = "seaworthy.yaml";

#[derive(Debug)]
pub(crate) struct Settings {
    pub(crate) config: Config,
    /// The canonical folder that paths in the config start from.
    pub(crate) folder: PathBuf,
    pub(crate) exclusions: Exclusions,
    pub(crate) environments: EnvironmentPaths,
    /// One for each path of an environment that is not there.
    pub(crate) errors: Vec<Remark>,
    /// One for each other config among the inputs.
    pub(crate) notices: Vec<Remark>,
    written: Option<Arc<[u8]>>,
}

impl Settings {
    /// Reads `given`, else the config nearest to the first of `inputs` that has one.
    pub(crate) fn find(
        files: &Files,
        given: Option<&Path>,
        inputs: &[PathBuf],
    ) -> anyhow::Result<Self> {
        let mut notices = Vec::new();
        let file = given.map(Path::to_owned).or_else(|| choose(files, inputs, &mut notices));
        let (config, written) = match &file {
            Some(file) => (files.read_typed(file)?, Some(files.read_settings(file)?)),
            None => (Config::default(), None),
        };
        let file = file.unwrap_or_else(|| FILE_NAME.into());
        let folder = files.real(file.parent().unwrap_or(&file));
        let exclusions = Exclusions::new(&folder, &config.exclude)
            .with_context(|| file.display().to_string())?;
        let mut errors = Vec::new();
        let environments = EnvironmentPaths::new(files, &folder, &config, &mut errors);
        Ok(Self { config, folder, exclusions, environments, errors, notices, written })
    }

    /// The config of a run, with the options that beat it or add to it.
    pub(crate) fn for_options(files: &Files, options: &Options) -> anyhow::Result<Self> {
        let mut settings = Self::find(files, options.config.as_deref(), &options.paths)?;
        if let Some(ruleset) = options.ruleset {
            set_ruleset(&mut settings.config, ruleset);
        }
        let render = &mut settings.config.render;
        render.api_versions.extend_from_slice(&options.api_versions);
        render.fetch |= options.fetch;
        render.allow_remote |= render.fetch;
        Ok(settings)
    }

    /// Whether what was rendered and parsed under `other` holds under these settings too.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.folder == other.folder && self.written == other.written
    }
}

/// The config alone: `given`, else the nearest `seaworthy.yaml` from the current folder upward.
pub(crate) fn config(given: Option<&Path>) -> anyhow::Result<Config> {
    Ok(Settings::find(&Files::on_disk("."), given, &[])?.config)
}

/// A run has one config, so each other one that is found gets a notice.
fn choose(files: &Files, inputs: &[PathBuf], notices: &mut Vec<Remark>) -> Option<PathBuf> {
    let current = files.current();
    let mut found = Vec::new();
    if inputs.is_empty() {
        found.extend(nearest(files, current));
    }
    for input in inputs {
        let start = if files.exists(input) { files.real(input) } else { current.to_owned() };
        found.extend(nearest(files, &start));
    }
    let chosen = found.first()?;
    let chosen_name = relative(current, chosen);
    for other in found.iter().filter(|other| *other != chosen).collect::<BTreeSet<_>>() {
        let message =
            format!("not used: this run takes its settings from {}", chosen_name.display());
        notices.push(Remark::about(relative(current, other).to_string_lossy().into(), message));
    }
    Some(chosen_name)
}

fn nearest(files: &Files, start: &Path) -> Option<PathBuf> {
    start.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| files.is_file(file))
}
