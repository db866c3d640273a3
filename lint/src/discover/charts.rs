//! Chooses the charts to render and their values, and takes their files from among the plain ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::chart_data::ChartData;
use super::chart_file::local_dependencies;
use super::kustomization::is_kustomization;
use super::listing::Listing;
use super::packed_charts;
use super::release::Release;
use super::remarks::{Remarks, Role};
use crate::files::{Files, Names};
use crate::helm::CHART_FILE;
use crate::options::Options;
use crate::report::Remark;
use crate::settings::Configs;

const INNER_FOLDERS: [&str; 3] = ["templates", "charts", "crds"];

/// The folders that hold a `Chart.yaml`.
#[derive(Debug)]
pub(super) struct Charts(BTreeSet<PathBuf>);

impl Charts {
    /// The charts in the listing, and those that hold a path that the user gave.
    pub(super) fn find(files: &Files, listing: &Listing, given: &[PathBuf]) -> Self {
        let mut folders = BTreeSet::new();
        for path in listing.keys().filter(|path| path.ends_with(CHART_FILE)) {
            folders.extend(path.parent().map(Path::to_owned));
        }
        let is_chart = |folder: &Path| files.is_file(&folder.join(CHART_FILE));
        for path in given {
            // A subchart that is named as a folder is rendered without its parent.
            if !files.exists(path) || is_chart(path) {
                continue;
            }
            let path = files.real(path);
            let above = files.upward(&path).filter(|folder| is_chart(folder));
            folders.extend(above.map(Path::to_owned));
        }
        Self(folders)
    }

    /// The chart that renders `path`: the nearest above it, or the one whose subchart that is.
    pub(super) fn holding<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        if self.0.is_empty() {
            return None;
        }
        let mut holder: Option<&Path> = None;
        for folder in path.ancestors().filter(|folder| self.0.contains(*folder)) {
            if holder.is_none_or(|inner| inner.starts_with(folder.join("charts"))) {
                holder = Some(folder);
            }
        }
        holder
    }

    /// Removes the charts' own files from the listing, and returns what to render for those that
    /// are being linted. Also returns which of those files the user named.
    pub(super) fn claim(
        &self,
        files: &Files,
        listing: &mut Listing,
        options: &Options,
        configs: &Configs,
        names: &Names,
        remarks: &mut Remarks,
    ) -> anyhow::Result<(Vec<Release>, Vec<PathBuf>)> {
        let is_enabled = |config: &Path| configs.of_config(files, config).config.render.helm;
        let config_of = |chart: &Path| configs.nearest(files, chart).path.clone();
        let configured = configured(files, configs);
        // By chart and config, any values files of the chart's own that the user named.
        let mut wanted: BTreeMap<(PathBuf, PathBuf), Vec<PathBuf>> = BTreeMap::new();
        let mut named = Vec::new();
        listing.retain(|path, role| {
            let mut users = users_of(files, configs, &configured, path);
            let holder = self.holding(path);
            let is_inner = holder.is_some_and(|chart| is_in_inner_folder(path, chart));
            let is_values = holder.is_some_and(|chart| is_values_file(path, chart));
            let is_own = is_inner || is_values || path.ends_with(CHART_FILE) || !users.is_empty();
            users.extend(holder.map(|chart| (chart.to_owned(), config_of(chart))));
            if is_own {
                let is_rendered = users.iter().any(|(_, config)| is_enabled(config));
                if !is_rendered || (*role == Role::Found && !is_inner) {
                    remarks.skip(*role, names.of(path), "not checked: render.helm is false");
                }
            }
            if *role == Role::Named || (*role == Role::Found && is_own) {
                for user in users {
                    let named_values = wanted.entry(user).or_default();
                    if is_values && *role == Role::Named {
                        named_values.push(path.clone());
                    }
                }
            }
            if is_own && *role == Role::Named && !is_kustomization(path) {
                named.push(path.clone());
            }
            !is_own
        });
        let charts = wanted.keys().map(|(chart, _)| chart.clone()).collect();
        for chart in self.dependents(files, &charts) {
            let config = config_of(&chart);
            wanted.entry((chart, config)).or_default();
        }
        let is_in_chart = |path: &Path| self.holding(path).is_some();
        let packed = packed_charts::claim(files, listing, is_in_chart, configs, names, remarks);
        let has_values = !options.values.is_empty() || !options.set.is_empty();
        if has_values && wanted.is_empty() && packed.is_empty() {
            let message = "--values and --set were not used: no chart was found";
            remarks.notices.push(Remark::general(message));
        }
        let mut releases = Vec::new();
        for ((chart, config), named_values) in wanted {
            if is_enabled(&config) {
                for release in releases_of(&chart, &config, named_values, &configured) {
                    releases.push(with_options(files, release, options)?);
                }
            }
        }
        for release in packed {
            releases.push(with_options(files, release, options)?);
        }
        Ok((releases, named))
    }

    /// The other charts that have one of the `wanted` ones as a `file://` dependency.
    fn dependents(&self, files: &Files, wanted: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let mut dependents = Vec::new();
        for chart in self.0.iter().filter(|chart| !wanted.is_empty() && !wanted.contains(*chart)) {
            if self.holding(chart) == Some(chart)
                && local_dependencies(files, chart).iter().any(|folder| wanted.contains(folder))
            {
                dependents.push(chart.clone());
            }
        }
        dependents
    }

    /// Removes the data files that a walk met. A template may change one before it emits it.
    pub(super) fn leave_out_data(
        &self,
        files: &Files,
        listing: &mut Listing,
        configs: &Configs,
        remarks: &mut Remarks,
    ) {
        let mut data = BTreeMap::new();
        listing.retain(|path, role| {
            if !matches!(role, Role::Found | Role::Lookup) {
                return true;
            }
            let Some(chart) = path.ancestors().find_map(|folder| self.0.get(folder)) else {
                return true;
            };
            if !configs.nearest(files, chart).config.render.helm {
                return true;
            }
            let data = data.entry(chart).or_insert_with(|| ChartData::of(files, chart));
            let is_data = path.strip_prefix(chart).is_ok_and(|inner| data.holds(inner));
            if is_data && *role == Role::Found {
                remarks.unlisted.push(path.clone());
            }
            !is_data
        });
    }
}

/// The releases that each config's `render.charts` names.
fn configured(files: &Files, configs: &Configs) -> Vec<Release> {
    let mut releases = Vec::new();
    for settings in configs.found() {
        let real = |path: &String| files.real(&settings.folder.join(path));
        for (chart, chart_settings) in &settings.config.render.charts {
            for (name, environment) in &chart_settings.environments {
                releases.push(Release {
                    chart: real(chart),
                    environment: Some(name.clone()),
                    declared_in: Some(settings.path.clone()),
                    name: environment.release.clone(),
                    namespace: environment.namespace.clone(),
                    values: environment.values.iter().map(real).collect(),
                    set: environment.set.clone(),
                    ..Release::default()
                });
            }
        }
    }
    releases
}

/// The chart and config of each release that has `values` for a values file. A config's releases
/// count only if it is the nearest one of the chart or of that file.
fn users_of(
    files: &Files,
    configs: &Configs,
    configured: &[Release],
    values: &PathBuf,
) -> Vec<(PathBuf, PathBuf)> {
    let mut users = Vec::new();
    for release in configured.iter().filter(|release| release.values.contains(values)) {
        let Some(config) = &release.declared_in else { continue };
        if configs.nearest(files, &release.chart).path == *config
            || configs.of_file(files, values).path == *config
        {
            users.push((release.chart.clone(), config.clone()));
        }
    }
    users
}

fn is_in_inner_folder(path: &Path, chart: &Path) -> bool {
    INNER_FOLDERS.iter().any(|inner| path.starts_with(chart.join(inner)))
}

pub(crate) fn is_values_file(path: &Path, chart: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.parent() == Some(chart) && name.starts_with("values") && !name.ends_with(".json")
}

/// The chart's environments in that config. Without any: its defaults, and each values file that was named.
fn releases_of(
    chart: &Path,
    config: &Path,
    named_values: Vec<PathBuf>,
    configured: &[Release],
) -> Vec<Release> {
    let is_own = |it: &&Release| it.chart == chart && it.declared_in.as_deref() == Some(config);
    let own: Vec<_> = configured.iter().filter(is_own).cloned().collect();
    if !own.is_empty() {
        return own;
    }
    let default = Release { chart: chart.to_owned(), ..Release::default() };
    let mut releases = vec![default.clone()];
    for path in named_values {
        if !path.ends_with("values.yaml") {
            let environment = path.file_name().map(|name| name.to_string_lossy().into_owned());
            releases.push(Release { environment, values: vec![path], ..default.clone() });
        }
    }
    releases
}

fn with_options(files: &Files, mut release: Release, options: &Options) -> anyhow::Result<Release> {
    for file in &options.values {
        files.file_type(file).with_context(|| format!("{}: cannot read", file.display()))?;
        release.values.push(files.real(file));
    }
    release.set.extend(options.set.iter().cloned());
    release.namespace = release.namespace.or_else(|| options.namespace.clone());
    Ok(release.with_dependencies(files))
}
