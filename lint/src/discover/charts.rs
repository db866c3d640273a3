//! Chooses the charts to render and their values, and takes their files from among the plain ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::chart_data::ChartData;
use super::chart_file::{CHART_FILE, local_dependencies};
use super::kustomization::is_kustomization;
use super::listing::Listing;
use super::packed_charts;
use super::release::Release;
use super::remarks::{Remarks, Role};
use crate::files::{Files, Names};
use crate::options::Options;
use crate::report::Remark;
use crate::settings::Settings;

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
        settings: &Settings,
        names: &Names,
        remarks: &mut Remarks,
    ) -> anyhow::Result<(Vec<Release>, Vec<PathBuf>)> {
        let is_enabled = settings.config.render.helm;
        let configured = configured(files, settings, remarks);
        // Each chart, with any values files of its own that the user named.
        let mut wanted: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        let mut named = Vec::new();
        listing.retain(|path, role| {
            let users = configured.iter().filter(|release| release.values.contains(path));
            let users: Vec<_> = users.map(|release| &*release.chart).collect();
            let holder = self.holding(path);
            let is_inner = holder.is_some_and(|chart| is_in_inner_folder(path, chart));
            let is_values = holder.is_some_and(|chart| is_values_file(path, chart));
            let is_own = is_inner || is_values || path.ends_with(CHART_FILE) || !users.is_empty();
            if *role == Role::Named || (*role == Role::Found && is_own) {
                for chart in users.into_iter().chain(holder) {
                    let named_values = wanted.entry(chart.to_owned()).or_default();
                    if is_values && *role == Role::Named {
                        named_values.push(path.clone());
                    }
                }
            }
            if is_own && (!is_enabled || (*role == Role::Found && !is_inner)) {
                remarks.skip(*role, names.of(path), "not checked: render.helm is false");
            }
            if is_own && *role == Role::Named && !is_kustomization(path) {
                named.push(path.clone());
            }
            !is_own
        });
        for chart in self.dependents(files, &wanted) {
            wanted.entry(chart).or_default();
        }
        let is_in_chart = |path: &Path| self.holding(path).is_some();
        let packed = packed_charts::claim(files, listing, is_in_chart, settings, names, remarks);
        let has_values = !options.values.is_empty() || !options.set.is_empty();
        if has_values && wanted.is_empty() && packed.is_empty() {
            let message = "--values and --set were not used: no chart was found";
            remarks.notices.push(Remark::general(message));
        }
        let mut releases = Vec::new();
        if is_enabled {
            for (chart, named_values) in wanted {
                for release in releases_of(&chart, named_values, &configured) {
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
    fn dependents(&self, files: &Files, wanted: &BTreeMap<PathBuf, Vec<PathBuf>>) -> Vec<PathBuf> {
        let mut dependents = Vec::new();
        for chart in
            self.0.iter().filter(|chart| !wanted.is_empty() && !wanted.contains_key(*chart))
        {
            if self.holding(chart) == Some(chart)
                && local_dependencies(files, chart).iter().any(|folder| wanted.contains_key(folder))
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
            let data = data.entry(chart).or_insert_with(|| ChartData::of(files, chart));
            let is_data = path.strip_prefix(chart).is_ok_and(|inner| data.holds(inner));
            if is_data && *role == Role::Found {
                remarks.unlisted.push(path.clone());
            }
            !is_data
        });
    }
}

/// The releases that the config's `render.charts` names.
fn configured(files: &Files, settings: &Settings, remarks: &mut Remarks) -> Vec<Release> {
    let real = |path: &String| files.real(&settings.folder.join(path));
    let mut releases = Vec::new();
    for (chart, chart_settings) in &settings.config.render.charts {
        if !files.is_file(&real(chart).join(CHART_FILE)) {
            let message = format!("the config's render.charts names `{chart}`, which is no chart");
            remarks.errors.push(Remark::general(message));
        }
        for (name, environment) in &chart_settings.environments {
            releases.push(Release {
                chart: real(chart),
                environment: Some(name.clone()),
                name: environment.release.clone(),
                namespace: environment.namespace.clone(),
                values: environment.values.iter().map(real).collect(),
                set: environment.set.clone(),
                ..Release::default()
            });
        }
    }
    releases
}

fn is_in_inner_folder(path: &Path, chart: &Path) -> bool {
    INNER_FOLDERS.iter().any(|inner| path.starts_with(chart.join(inner)))
}

fn is_values_file(path: &Path, chart: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.parent() == Some(chart) && name.starts_with("values") && !name.ends_with(".json")
}

/// The chart's environments. Without any: its defaults, and each values file that was named.
fn releases_of(chart: &Path, named_values: Vec<PathBuf>, configured: &[Release]) -> Vec<Release> {
    let own: Vec<_> = configured.iter().filter(|release| release.chart == chart).cloned().collect();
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
