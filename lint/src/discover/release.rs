//! A chart together with the values that it is rendered with.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::files::Names;

pub(crate) const CHART_FILE: &str = "Chart.yaml";

#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub(crate) struct Release {
    pub(crate) chart: PathBuf,
    pub(crate) environment: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) namespace: Option<String>,
    /// Absolute, so that Helm never takes one for a URL.
    pub(crate) values: Vec<PathBuf>,
    pub(crate) set: Vec<String>,
}

impl Release {
    /// `charts/shop`, or `charts/shop (prod)`.
    pub(crate) fn label(&self, names: &Names) -> Arc<str> {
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
