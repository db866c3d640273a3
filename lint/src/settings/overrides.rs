//! The one place that chooses between a flag, a live cluster, an environment's entry and a config.

use std::path::PathBuf;

use seaworthy_policies::KubeVersion;

use super::entry::EnvironmentEntry;
use super::file::Settings;
use crate::files::Files;
use crate::options::Options;

/// What the flags and a live cluster say. They beat every config.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Overrides {
    version: Option<KubeVersion>,
    has_nodes: bool,
}

impl Overrides {
    pub(crate) fn new(options: &Options, live_version: Option<KubeVersion>) -> Self {
        Self {
            version: options.kube_version.or(live_version),
            has_nodes: options.nodes.is_some() || options.cluster.is_some(),
        }
    }

    /// The version that both the renderers and the rules take.
    pub(crate) fn version(
        self,
        settings: &Settings,
        entry: Option<&EnvironmentEntry>,
    ) -> KubeVersion {
        let of_environment = entry.and_then(EnvironmentEntry::kube_version);
        self.version.or(of_environment).or(settings.config.kube_version).unwrap_or_default()
    }

    /// The file of nodes that the config adds to an environment.
    pub(crate) fn nodes(self, files: &Files, entry: &EnvironmentEntry) -> Option<PathBuf> {
        if self.has_nodes { None } else { entry.nodes(files) }
    }
}
