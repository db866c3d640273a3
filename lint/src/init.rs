//! The config that a repository starts with.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use seaworthy_policies::KubeVersion;
use seaworthy_policies::unstable::newest_ruleset;

use crate::files::{Files, Names, relative, walk, with_slashes};
use crate::inputs::Inputs;
use crate::render::Producer;
use crate::report::{Reason, counted, json_line};
use crate::settings::EnvironmentId;

/// The config lists this many environments, and counts the others.
const MOST_ENVIRONMENTS: usize = 12;

/// The config's `render.charts`, for each chart that nothing deploys and that has several files
/// named `values-NAME.yaml`. A single one is as often an example.
pub(crate) fn chart_environments(files: &Files, inputs: &Inputs) -> String {
    let folder = files.current();
    let mut deployed = HashSet::new();
    for (number, loaded) in inputs.manifests.all().iter().enumerate() {
        if let Producer::Helm { release, .. } = &loaded.render.producer
            && inputs.manifests.destination(number).provenance.is_some()
        {
            deployed.insert(release.chart.as_path());
        }
    }
    let walked = walk(files, &[folder.to_owned()], &|_| false, &mut Names::new(files)).files;
    let mut by_chart: BTreeMap<&Path, Vec<String>> = BTreeMap::new();
    for path in &walked {
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".yaml"));
        let name = name.and_then(|name| name.strip_prefix("values")?.strip_prefix(['-', '.', '_']));
        if let (Some(name), Some(chart)) = (name, path.parent()) {
            let (name, values) = (scalar(name), scalar(&with_slashes(&relative(folder, path))));
            by_chart
                .entry(chart)
                .or_default()
                .push(format!("        {name}: {{values: [{values}]}}\n"));
        }
    }
    let mut text = String::new();
    for (chart, lines) in by_chart {
        let charts = chart.ancestors().filter(|it| walked.contains(&it.join("Chart.yaml")));
        if lines.len() > 1
            && charts.eq([chart])
            && !deployed.contains(chart)
            && inputs.configs.nearest(files, chart).folder == folder
        {
            let key = scalar(&EnvironmentId::at(chart).path_from(folder));
            text += &format!("    {key}:\n      environments:\n{}", lines.concat());
        }
    }
    if text.is_empty() {
        return text;
    }
    format!("  # These charts are rendered once for each of their values files.\n  charts:\n{text}")
}

/// `folder` is canonical, and `charts` comes from [`chart_environments`].
pub(crate) fn config(
    inputs: &Inputs,
    folder: &Path,
    charts: &str,
    baseline: Option<&Path>,
) -> String {
    let (ruleset, version) = (newest_ruleset(), KubeVersion::default());
    let mut text = format!(
        "# Seaworthy's settings. The command line, the hook, the editor and CI all read them.\n\
         version: 1\n\n\
         # Rules from later sets are shown, and fail nothing until this is raised.\n\
         ruleset: {ruleset}\n\n\
         # The lowest severity that fails a run: note, warning, error or never.\n\
         failOn: warning\n\n\
         # The version that your clusters run. This one is assumed.\n\
         # kubeVersion: \"{version}\"\n"
    );
    if let Some(path) = baseline {
        let path = scalar(&path.to_string_lossy());
        text += &format!(
            "\n# The findings that are accepted for now. `seaworthy lint --write-baseline FILE` renews it.\n\
             baseline: {path}\n"
        );
    }
    text += &environments(inputs, folder);
    let remote = inputs.unchecked.iter().filter(|it| it.reason == Reason::Remote).count();
    if remote > 0 || !charts.is_empty() {
        text += "\nrender:\n";
    }
    if remote > 0 {
        let sources = counted(remote, "remote source");
        text += &format!(
            "  # With true, the {sources} can be pulled and checked too.\n  fetch: false\n"
        );
    }
    text + charts
        + "\n# A severity, or off, by rule or family. `seaworthy rules` lists them.\n\
           # rules: {requests-missing: note}\n\n\
           # What not to check.\n\
           # exclude: [{paths: [examples]}]\n"
}

/// Clusters come before overlays and charts that nothing deploys.
fn environments(inputs: &Inputs, folder: &Path) -> String {
    let mut found = BTreeSet::new();
    for environment in &inputs.environments {
        let (Some(name), Some(first)) = (&environment.name, environment.renders.first()) else {
            continue;
        };
        let Some(entry) = &inputs.manifests.destination(*first).entry else { continue };
        // One with a name is listed under its chart, and a config further down sets its own.
        if entry.id.name.is_some() || entry.settings.folder != folder {
            continue;
        }
        let is_chart =
            matches!(inputs.manifests.all()[*first].render.producer, Producer::Helm { .. });
        let rank = if name.is_cluster { 0 } else { 1 + u8::from(is_chart) };
        found.insert((rank, entry.id.path_from(folder)));
    }
    let mut listed = BTreeSet::new();
    let keys: Vec<_> = found.iter().map(|(_, key)| key).filter(|key| listed.insert(*key)).collect();
    if keys.is_empty() {
        return String::new();
    }
    let mut text =
        "\n# These are found without being listed. Each can have settings of its own, such as\n\
                    # {kubeVersion: \"1.33\", rules: {disruption: note}}.\n\
                    environments:\n"
            .to_owned();
    for key in keys.iter().take(MOST_ENVIRONMENTS) {
        text += &format!("  {}: {{}}\n", scalar(key));
    }
    if keys.len() > MOST_ENVIRONMENTS {
        text += &format!("  # and {} more\n", keys.len() - MOST_ENVIRONMENTS);
    }
    text
}

/// Quoted, unless YAML can only read it as this text.
fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && !KEYWORDS.contains(&text.to_ascii_lowercase().as_str())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter));
    if is_plain { text.to_owned() } else { json_line(&text).unwrap_or_default() }
}
