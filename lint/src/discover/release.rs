//! A chart together with the values that it is rendered with.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_policies::KubeVersion;

use super::chart_file::local_dependencies;
use crate::files::{Files, Names};
use crate::helm::CHART_FILE;

#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub(crate) struct Release {
    /// A folder or an archive.
    pub(crate) chart: PathBuf,
    pub(crate) environment: Option<String>,
    /// The config whose `render.charts` has that environment. It need not be the chart's nearest.
    pub(crate) declared_in: Option<PathBuf>,
    pub(crate) name: Option<String>,
    pub(crate) namespace: Option<String>,
    /// Absolute, so that Helm never takes one for a URL.
    pub(crate) values: Vec<PathBuf>,
    /// YAML or JSON that comes after the values files.
    pub(crate) inline_values: Option<String>,
    pub(crate) set: Vec<String>,
    pub(crate) set_string: Vec<String>,
    /// Each key with the absolute file whose content it gets.
    pub(crate) set_file: Vec<(String, PathBuf)>,
    /// Files that are merged in order and replace the chart's `values.yaml`. A relative one is in
    /// the chart.
    pub(crate) default_values: Vec<ValuesFile>,
    /// Kustomizations without `resources`. Each is applied to the output of the one before.
    pub(crate) post_renderers: Vec<serde_json::Value>,
    pub(crate) kube_version: Option<KubeVersion>,
    pub(crate) api_versions: Vec<String>,
    /// The name of the HelmRelease or Application that deploys it. Such a release gets exactly these
    /// values, and no others are tried if they fail.
    pub(crate) label: Option<Arc<str>>,
    /// The folders of its `file://` dependencies. See [`with_dependencies`](Self::with_dependencies).
    pub(crate) dependencies: BTreeSet<PathBuf>,
    /// Set for a packed chart that a walk met. By default a run does not fail if it cannot be checked.
    pub(crate) is_found_archive: bool,
}

#[derive(Clone, Debug, Eq, PartialEq)]
pub(crate) struct ValuesFile {
    pub(crate) path: PathBuf,
    pub(crate) may_be_missing: bool,
}

impl Release {
    /// `charts/shop`, or `charts/shop (prod)`.
    pub(crate) fn label(&self, names: &Names) -> Arc<str> {
        if let Some(label) = &self.label {
            return label.clone();
        }
        let chart = names.of(&self.chart);
        match &self.environment {
            Some(name) => format!("{chart} ({name})").into(),
            None => chart,
        }
    }

    /// Whether nothing says how it is deployed: no GitOps object, and no environment of the config.
    pub(crate) fn is_standalone(&self) -> bool {
        self.label.is_none() && self.environment.is_none()
    }

    /// Lets [`uses`](Self::uses) know the charts that this one depends on.
    pub(crate) fn with_dependencies(self, files: &Files) -> Self {
        Self { dependencies: local_dependencies(files, &self.chart), ..self }
    }

    /// The file that stands for the whole chart: its `Chart.yaml`, or the archive.
    pub(crate) fn chart_file(&self, files: &Files) -> PathBuf {
        if files.is_file(&self.chart) { self.chart.clone() } else { self.chart.join(CHART_FILE) }
    }

    pub(crate) fn uses(&self, path: &Path) -> bool {
        path.starts_with(&self.chart)
            || self.dependencies.iter().any(|folder| path.starts_with(folder))
            || self.values.iter().any(|values| values == path)
            || self.default_values.iter().any(|values| values.path == path)
            || self.set_file.iter().any(|(_, file)| file == path)
    }
}
