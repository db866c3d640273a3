//! The config that a repository starts with.

use std::collections::BTreeSet;
use std::path::Path;

use seaworthy_policies::KubeVersion;
use seaworthy_policies::unstable::newest_ruleset;

use crate::inputs::Inputs;
use crate::render::Producer;
use crate::report::{Reason, counted, json_line};

/// The config lists this many environments, and counts the others.
const MOST_ENVIRONMENTS: usize = 12;

/// It changes no verdict but by its rule set and its `baseline`. `folder` is canonical.
pub(crate) fn config(inputs: &Inputs, folder: &Path, baseline: Option<&Path>) -> String {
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
            "\n# The findings that are accepted for now. `seaworthy lint --write-baseline` renews it.\n\
             baseline: {path}\n"
        );
    }
    text += &environments(inputs, folder);
    let remote = inputs.unchecked.iter().filter(|it| it.reason == Reason::Remote).count();
    if remote > 0 {
        text += &format!(
            "\n# To check the {} too, let them be pulled into the cache.\n\
             # render: {{fetch: true}}\n",
            counted(remote, "remote source")
        );
    }
    text + "\n# A severity, or off, by rule or family. `seaworthy rules` lists them.\n\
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
        // One that a config further down governs is that config's to set.
        if entry.id.is_configured || entry.settings.folder != folder {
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
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.contains(['/', '.'])
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter));
    if is_plain { text.to_owned() } else { json_line(&text).unwrap_or_default() }
}
