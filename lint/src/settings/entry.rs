//! The one lookup of what a config's `environments` say about an environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_policies::unstable::{EnvironmentSettings, config_for, environments};
use seaworthy_policies::{Config, KubeVersion};

use super::configs::Configs;
use super::file::Settings;
use crate::files::{Files, relative, with_slashes};

/// What an environment is known by, whichever folder the linter runs in and whatever else it lints.
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct EnvironmentId {
    /// The canonical overlay, chart or folder of root deployers, or else that of the naming config.
    pub(crate) path: PathBuf,
    /// The name in the config, or else the one that tells a chart's renders apart.
    pub(crate) name: Option<Arc<str>>,
    /// Whether a config names it, so that `path` is that config's folder.
    pub(crate) is_configured: bool,
    /// `None` for the cluster that has the root deployers.
    pub(crate) destination: Option<Arc<str>>,
}

impl EnvironmentId {
    pub(crate) fn at(path: &Path) -> Self {
        Self { path: path.to_owned(), name: None, is_configured: false, destination: None }
    }

    pub(crate) fn configured(settings: &Settings, name: &Arc<str>) -> Self {
        Self { name: Some(name.clone()), is_configured: true, ..Self::at(&settings.folder) }
    }

    /// Its path from the canonical folder `top`, with forward slashes.
    pub(crate) fn path_from(&self, top: &Path) -> String {
        match with_slashes(&relative(top, &self.path)) {
            path if path.is_empty() => ".".to_owned(),
            path => path,
        }
    }
}

/// An environment, with the entries that a config has for it.
#[derive(Debug)]
pub(crate) struct EnvironmentEntry {
    pub(crate) id: EnvironmentId,
    pub(crate) settings: Arc<Settings>,
    /// Every key that could stand for it, without a destination.
    spellings: Vec<String>,
    /// The keys that the config has, from the most general. A later one beats an earlier one.
    pub(crate) keys: Vec<String>,
}

impl EnvironmentEntry {
    /// A key is a name from the config, or a path from the config's folder or from the top of the
    /// repository. A chart's environment may follow in brackets, and so may a destination.
    pub(crate) fn new(
        files: &Files,
        configs: &Configs,
        settings: Arc<Settings>,
        id: EnvironmentId,
    ) -> Arc<Self> {
        let mut spellings = Vec::new();
        if id.is_configured {
            spellings.extend(id.name.as_deref().map(str::to_owned));
        } else if !environments(&settings.config).is_empty() {
            let mut top = files.repository(&id.path);
            if top.is_none() && !id.path.starts_with(&settings.folder) {
                top = id.path.ancestors().filter(|above| configs.named().contains(*above)).last();
            }
            spellings.extend(top.map(|top| id.path_from(top)));
            spellings.push(id.path_from(&settings.folder));
            spellings.dedup();
            if let Some(name) = &id.name {
                let paths = spellings.clone();
                spellings.extend(paths.iter().map(|path| format!("{path} ({name})")));
            }
        }
        let keys = keys_in(&settings, spellings.clone());
        Arc::new(Self { id, settings, spellings, keys })
    }

    /// The part of this environment that goes to one cluster.
    pub(crate) fn at_destination(&self, destination: Option<&str>) -> Arc<Self> {
        let cluster = destination.unwrap_or("in-cluster");
        let mut keys = self.spellings.clone();
        keys.extend(self.spellings.iter().map(|general| format!("{general} ({cluster})")));
        Arc::new(Self {
            id: EnvironmentId { destination: destination.map(Into::into), ..self.id.clone() },
            settings: self.settings.clone(),
            spellings: self.spellings.clone(),
            keys: keys_in(&self.settings, keys),
        })
    }

    fn layers(&self) -> impl DoubleEndedIterator<Item = &EnvironmentSettings> {
        self.keys.iter().filter_map(|key| environments(&self.settings.config).get(key))
    }

    pub(crate) fn kube_version(&self) -> Option<KubeVersion> {
        self.layers().rev().find_map(|layer| layer.kube_version)
    }

    /// The canonical file that holds its nodes.
    pub(crate) fn nodes(&self, files: &Files) -> Option<PathBuf> {
        let written = self.layers().rev().find_map(|layer| layer.nodes.as_ref())?;
        Some(files.real(&self.settings.folder.join(written)))
    }

    pub(crate) fn variables(&self) -> BTreeMap<String, String> {
        self.layers().flat_map(|layer| layer.variables.clone()).collect()
    }

    /// `config` with this environment's rules laid over it.
    pub(crate) fn lay_rules_over(&self, config: &Config) -> Config {
        self.layers().fold(config.clone(), |config, layer| config_for(&config, layer))
    }
}

fn keys_in(settings: &Settings, mut keys: Vec<String>) -> Vec<String> {
    keys.retain(|key| environments(&settings.config).contains_key(key));
    keys
}
