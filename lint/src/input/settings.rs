//! Finds and reads `seaworthy.yaml`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use seaworthy_policies::Config;

use super::{Exclusions, Remarks, paths, read_typed};
use crate::report::Remark;

const FILE_NAME: &str = "seaworthy.yaml";

#[derive(Debug)]
pub(super) struct Settings {
    pub(super) config: Config,
    /// The canonical folder that paths in the config start from.
    pub(super) folder: PathBuf,
    pub(super) exclusions: Exclusions,
}

impl Settings {
    pub(super) fn find(
        given: Option<&Path>,
        inputs: &[PathBuf],
        remarks: &mut Remarks,
    ) -> anyhow::Result<Self> {
        let file = given.map(Path::to_owned).or_else(|| choose(inputs, remarks));
        let config: Config = file.as_deref().map(read_typed).transpose()?.unwrap_or_default();
        let file = file.unwrap_or_else(|| FILE_NAME.into());
        let folder = paths::real(&Path::new(".").join(file.parent().unwrap_or(&file)));
        let exclusions = Exclusions::new(&folder, &config.exclude)
            .with_context(|| file.display().to_string())?;
        Ok(Self { config, folder, exclusions })
    }
}

/// The config nearest to the first input that has one. A run has one, so any others are named.
fn choose(inputs: &[PathBuf], remarks: &mut Remarks) -> Option<PathBuf> {
    let current = paths::real(Path::new("."));
    let start = |input: &PathBuf| if input.exists() { paths::real(input) } else { current.clone() };
    let starts = inputs.iter().map(start).chain(inputs.is_empty().then(|| current.clone()));
    let mut found =
        starts.filter_map(|start| nearest(&start)).map(|file| paths::relative(&current, &file));
    let chosen = found.next()?;
    for other in found.filter(|other| *other != chosen).collect::<BTreeSet<_>>() {
        let message = format!("not used: this run takes its settings from {}", chosen.display());
        remarks.notices.push(Remark::about(other.to_string_lossy().into(), message));
    }
    Some(chosen)
}

fn nearest(start: &Path) -> Option<PathBuf> {
    start.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file())
}
