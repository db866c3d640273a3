//! Renders a chart with `helm template`.

use std::path::{Path, PathBuf};
use std::process::Command;

use seaworthy_policies::KubeVersion;

use super::Renderer;
use super::process::{self, ProcessError};
use super::scratch::Scratch;
use crate::discover::{CHART_FILE, Release};
use crate::files::{Files, text_at};
use crate::report::Remark;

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

pub(super) fn template(renderer: &Renderer<'_>, release: &Release) -> Result<Vec<u8>, Remark> {
    let path = release.chart.join(CHART_FILE);
    let file_name = renderer.names.of(&path);
    // If this cannot be read, Helm says why.
    let file = renderer.files.open(&path, file_name.clone()).ok();
    let metadata = file.as_ref().and_then(|file| file.documents().all.last());
    let field = |path| metadata.map_or("", |(_, located)| text_at(located.document().root(), path));
    // A library chart has no output, and Helm refuses to render one.
    if field("/type") == "library" {
        return Ok(Vec::new());
    }
    let name = release.name.clone().unwrap_or_else(|| release_name(field("/name")));
    run(renderer, release, &name).map_err(|error| {
        let cause = match error {
            ProcessError::Missing => "helm is not on PATH; install it, or set render.helm to \
                                      false in seaworthy.yaml"
                .into(),
            other => format!("helm failed: {other}"),
        };
        let environment = release.environment.as_ref().map(|name| format!(" for {name}"));
        let environment = environment.unwrap_or_default();
        Remark::about(file_name, format!("not rendered{environment}: {cause}"))
    })
}

fn run(renderer: &Renderer<'_>, release: &Release, name: &str) -> Result<Vec<u8>, ProcessError> {
    let Renderer { files, settings, version, .. } = *renderer;
    let scratch = Scratch::new()?;
    let mut command = Command::new("helm");
    command.args(["template", "--skip-tests", &format!("--kube-version={version}.0")]);
    command.arg(format!("--namespace={}", release.namespace.as_deref().unwrap_or("default")));
    for path in &release.values {
        let path = if files.is_unsaved(path) { scratch.copy(files, path)? } else { path.clone() };
        command.arg(format!("--values={}", csv_field(&path)));
    }
    for (kind, since) in SERVED_KINDS {
        if version >= KubeVersion::minor(since) {
            command.arg(format!("--api-versions={kind}"));
        }
    }
    command.args(release.set.iter().map(|pair| format!("--set={pair}")));
    if !settings.allow_remote && has_remote_schema(files, &release.chart) {
        command.arg("--skip-schema-validation");
    }
    command.args(["--", name]).arg(chart_on_disk(files, &release.chart, &scratch)?);

    // With an empty home, Helm sees no plugin, repository or cluster of the user's.
    let home = scratch.path().join("home");
    for variable in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_PLUGINS"] {
        command.env(variable, &home);
    }
    command.env("KUBECONFIG", home.join("none")).env_remove("HELM_DEBUG");
    let output = process::run(&mut command, settings, process::MAX_OUTPUT_BYTES);
    output.map_err(|error| error.reworded(|message| scratch.restore_paths(message)))
}

/// The chart's own folder, or a copy if some of it is unsaved.
fn chart_on_disk(files: &Files, chart: &Path, scratch: &Scratch) -> std::io::Result<PathBuf> {
    if files.unsaved_under(chart).next().is_none() {
        return Ok(chart.to_owned());
    }
    let unlisted = || std::io::Error::other("the chart's folder cannot be listed");
    for path in files.all_under(chart).ok_or_else(unlisted)? {
        scratch.copy(files, &path)?;
    }
    Ok(scratch.copy_of(chart))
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
    match name.trim_matches('-') {
        "" => "release".to_owned(),
        name => name.to_owned(),
    }
}

/// Helm fetches whatever the values schema of a chart or subchart refers to.
fn has_remote_schema(files: &Files, chart: &Path) -> bool {
    for path in files.all_under(chart).unwrap_or_default() {
        if !path.ends_with("values.schema.json") {
            continue;
        }
        let schema = files.read(&path, &"".into()).unwrap_or_default();
        let schema = String::from_utf8_lossy(&schema);
        let mut references = schema.split("\"$ref\"").skip(1);
        if references.any(|rest| rest.trim_start_matches([':', ' ', '"']).starts_with("http")) {
            return true;
        }
    }
    false
}
