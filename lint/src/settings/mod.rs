//! Finds and reads each `seaworthy.yaml`, and chooses between it and the run's options.

mod configs;
mod entry;
mod environments;
mod exclusions;
mod file;
mod namesakes;
mod overrides;
mod shared;
mod untrusted;

use std::path::{Path, PathBuf};

use seaworthy_policies::Config;

pub(crate) use configs::{Configs, FILE_NAME as CONFIG_FILE};
pub(crate) use entry::{EnvironmentEntry, EnvironmentId};
pub(crate) use file::Settings;
pub(crate) use overrides::Overrides;
pub(crate) use shared::shared_paths;
pub(crate) use untrusted::scope_files;

use crate::files::Files;
use crate::options::Options;

/// The config alone: `given`, else the nearest `seaworthy.yaml` from the current folder upward.
pub(crate) fn config(given: Option<&Path>) -> anyhow::Result<Config> {
    let mut options = Options::new(Vec::<PathBuf>::new());
    options.config = given.map(Path::to_owned);
    Ok(Configs::new(&Files::on_disk("."), &options)?.first().config.clone())
}
