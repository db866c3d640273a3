//! A chart together with the values that it is rendered with.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_policies::KubeVersion;

use crate::files::Names;

pub(crate) const CHART_FILE: &str = "Chart.yaml";

#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub(crate) struct Release {
    /// A folder or an archive.
    pub(crate) chart: PathBuf,
    pub(crate) environment: Option<String>,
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

    pub(crate) fn uses(&self, path: &Path) -> bool {
        path.starts_with(&self.chart) || self.values.iter().any(|values| values == path)
    }
}
