//! Renders a chart with `helm template`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use seaworthy_document::yaml;
use seaworthy_policies::KubeVersion;
use seaworthy_policies::config::render::Render;

use super::process::{self, Failure};
use super::trace::text;
use crate::input::paths::Names;
use crate::input::spot::FileName;
use crate::report::Remark;

pub(in crate::input) const CHART_FILE: &str = "Chart.yaml";

/// Kinds that charts ask for by name, and the release that brought each. Without a cluster Helm
/// knows only groups, and such a chart would fall back to an API version that is long removed.
const SERVED_KINDS: [(&str, u16); 8] = [
    ("apps/v1/DaemonSet", 9),
    ("apps/v1/Deployment", 9),
    ("apps/v1/StatefulSet", 9),
    ("networking.k8s.io/v1/Ingress", 19),
    ("networking.k8s.io/v1/IngressClass", 19),
    ("batch/v1/CronJob", 21),
    ("policy/v1/PodDisruptionBudget", 21),
    ("autoscaling/v2/HorizontalPodAutoscaler", 23),
];

/// A chart and the values that it is rendered with.
#[derive(Clone, Debug, Default)]
pub(in crate::input) struct Release {
    pub(in crate::input) chart: PathBuf,
    pub(in crate::input) environment: Option<String>,
    pub(in crate::input) name: Option<String>,
    pub(in crate::input) namespace: Option<String>,
    /// Absolute, so that Helm never takes one for a URL.
    pub(in crate::input) values: Vec<PathBuf>,
    pub(in crate::input) set: Vec<String>,
}

impl Release {
    pub(in crate::input) fn label(&self, names: &Names) -> Arc<str> {
        let chart = names.of(&self.chart);
        self.environment.as_ref().map_or(chart.clone(), |name| format!("{chart} ({name})").into())
    }

    /// A library chart has no output, so it gives nothing.
    pub(in crate::input) fn render(
        &self,
        version: KubeVersion,
        settings: &Render,
        names: &Names,
    ) -> Result<Vec<u8>, Remark> {
        let file = self.chart.join(CHART_FILE);
        let description =
            std::fs::read(&file).ok().and_then(|bytes| yaml::read_documents(&bytes).ok()?.pop());
        let field = |path| description.as_ref().map_or("", |document| text(document.root(), path));
        if field("/type") == "library" {
            return Ok(Vec::new());
        }
        let name = self.name.clone().unwrap_or_else(|| release_name(field("/name")));
        self.run(&name, version, settings).map_err(|failure| {
            let cause = match failure {
                Failure::Missing => "helm is not on PATH; install it, or set render.helm to false \
                                     in seaworthy.yaml"
                    .into(),
                other => format!("helm failed: {other}"),
            };
            let environment = self.environment.as_ref().map(|name| format!(" for {name}"));
            Remark::about(
                names.of(&file),
                format!("not rendered{}: {cause}", environment.unwrap_or_default()),
            )
        })
    }

    fn run(&self, name: &str, version: KubeVersion, settings: &Render) -> Result<Vec<u8>, Failure> {
        let mut command = Command::new("helm");
        command.args(["template", "--skip-tests", &format!("--kube-version={version}.0")]);
        command.arg(format!("--namespace={}", self.namespace.as_deref().unwrap_or("default")));
        command.args(self.values.iter().map(|path| format!("--values={}", csv_field(path))));
        let served = SERVED_KINDS.iter().filter(|(_, since)| version >= KubeVersion::minor(*since));
        command.args(served.map(|(kind, _)| format!("--api-versions={kind}")));
        command.args(self.set.iter().map(|pair| format!("--set={pair}")));
        if !settings.allow_remote && has_remote_schema(&self.chart) {
            command.arg("--skip-schema-validation");
        }
        command.args(["--", name]).arg(&self.chart);

        // An empty home: no plugin, repository or cluster of the user's is seen, and no cache is written.
        let home = tempfile::Builder::new().prefix("seaworthy-").tempdir()?;
        for variable in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_PLUGINS"] {
            command.env(variable, home.path());
        }
        command.env("KUBECONFIG", home.path().join("none")).env_remove("HELM_DEBUG");
        process::run(&mut command, settings, process::MAX_OUTPUT_BYTES)
    }
}

/// Helm splits `--values` at commas, as CSV.
fn csv_field(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('"', "\"\""))
}

/// The chart's name, as far as it is a legal release name.
fn release_name(chart: &str) -> String {
    const LONGEST: usize = 53;
    let legal = |character: char| if character.is_ascii_alphanumeric() { character } else { '-' };
    let name: String = chart.to_ascii_lowercase().chars().map(legal).take(LONGEST).collect();
    Some(name.trim_matches('-')).filter(|name| !name.is_empty()).unwrap_or("release").to_owned()
}

/// Helm fetches what the values schema of a chart or subchart refers to.
fn has_remote_schema(chart: &Path) -> bool {
    let schema = std::fs::read_to_string(chart.join("values.schema.json")).unwrap_or_default();
    let mut references = schema.split("\"$ref\"").skip(1);
    let mut subcharts = std::fs::read_dir(chart.join("charts")).into_iter().flatten().flatten();
    references.any(|rest| rest.trim_start_matches([':', ' ', '"']).starts_with("http"))
        || subcharts.any(|entry| {
            entry.file_type().is_ok_and(|kind| kind.is_dir()) && has_remote_schema(&entry.path())
        })
}

/// Which template gave each part of a chart's output.
#[derive(Debug)]
pub(in crate::input) struct Templates {
    /// Where each template's output starts, in order.
    starts: Vec<(usize, FileName)>,
}

impl Templates {
    pub(in crate::input) fn new(output: &str, chart: &Path, names: &Names) -> Self {
        const MARK: &str = "\n# Source: ";
        let named = |path: PathBuf| FileName { name: names.of(&path), path: Some(path) };
        let starts = output.match_indices(MARK).map(|(offset, _)| {
            let source = output[offset + MARK.len()..].lines().next().unwrap_or_default();
            let path = chart.join(source.split_once('/').map_or(source, |(_chart, inner)| inner));
            // A packed subchart's template is no file here.
            (offset, named(if path.is_file() { path } else { chart.join(CHART_FILE) }))
        });
        Self { starts: [(0, named(chart.join(CHART_FILE)))].into_iter().chain(starts).collect() }
    }

    pub(in crate::input) fn at(&self, offset: usize) -> &FileName {
        &self.starts[self.starts.partition_point(|(start, _)| *start <= offset) - 1].1
    }

    pub(in crate::input) fn files(&self) -> impl Iterator<Item = &FileName> {
        self.starts.iter().skip(1).map(|(_, file)| file)
    }
}
