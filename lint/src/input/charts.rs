//! Chooses the charts to render and their values, and takes their files from among the plain ones.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Context;
use rayon::prelude::*;
use seaworthy_policies::KubeVersion;
use seaworthy_policies::config::render::Environment;

use super::gather::Files;
use super::paths::{self, Names};
use super::render::helm::{CHART_FILE, Release, Templates};
use super::settings::Settings;
use super::text::{Form, Role, Text};
use super::{Args, Remarks, SourceFile};
use crate::report::Remark;

const INNER_FOLDERS: [&str; 3] = ["templates", "charts", "crds"];

#[derive(Debug)]
pub(super) struct Charts<'a> {
    folders: BTreeSet<PathBuf>,
    settings: &'a Settings,
}

impl<'a> Charts<'a> {
    /// The charts among `files`, and those that hold a path that the user gave.
    pub(super) fn find(files: &Files, given: &[PathBuf], settings: &'a Settings) -> Self {
        let walked =
            files.keys().filter(|path| path.ends_with(CHART_FILE)).filter_map(|path| path.parent());
        let mut folders: BTreeSet<_> = walked.map(Path::to_owned).collect();
        let is_chart = |folder: &Path| folder.join(CHART_FILE).is_file();
        // A subchart that is named as a folder stands alone.
        for path in given
            .iter()
            .filter(|path| path.exists() && !is_chart(path))
            .map(|path| paths::real(path))
        {
            folders
                .extend(paths::upward(&path).filter(|folder| is_chart(folder)).map(Path::to_owned));
        }
        Self { folders, settings }
    }

    /// The chart that renders `path`: the nearest above it, or the one whose subchart that is.
    pub(super) fn holding<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        if self.folders.is_empty() {
            return None;
        }
        let above = path.ancestors().filter(|folder| self.folders.contains(*folder));
        above.reduce(
            |inner, outer| if inner.starts_with(outer.join("charts")) { outer } else { inner },
        )
    }

    /// Removes the charts' own files from `files`, and returns what to render for those being linted.
    pub(super) fn claim(
        &self,
        files: &mut Files,
        args: &Args,
        names: &Names,
        remarks: &mut Remarks,
    ) -> anyhow::Result<Vec<Release>> {
        let is_enabled = self.settings.config.render.helm;
        let configured = self.configured();
        // Each chart, with any values files of its own that the user named.
        let mut wanted: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        files.retain(|path, role| {
            let users = configured.iter().filter(|release| release.values.contains(path));
            let holder = self.holding(path);
            let is_inner = holder.is_some_and(|chart| {
                INNER_FOLDERS.iter().any(|inner| path.starts_with(chart.join(inner)))
            });
            let is_values = holder.is_some_and(|chart| is_values_file(path, chart));
            let is_own = is_inner
                || is_values
                || path.ends_with(CHART_FILE)
                || users.clone().next().is_some();
            if *role == Role::Named || (*role == Role::Found && is_own) {
                for chart in users.map(|release| &*release.chart).chain(holder) {
                    let named_values = wanted.entry(chart.to_owned()).or_default();
                    named_values.extend((is_values && *role == Role::Named).then(|| path.clone()));
                }
            }
            if is_own && (!is_enabled || (*role == Role::Found && !is_inner)) {
                remarks.skip(*role, names.of(path), "not checked: render.helm is false");
            }
            !is_own
        });
        if wanted.is_empty() && !(args.values.is_empty() && args.set.is_empty()) {
            remarks
                .notices
                .push(Remark::general("--values and --set were not used: no chart was found"));
        }
        let releases = wanted.into_iter().filter(|_| is_enabled);
        releases
            .flat_map(|(chart, values)| releases_of(&chart, values, &configured))
            .map(|release| with_arguments(release, args))
            .collect()
    }

    fn configured(&self) -> Vec<Release> {
        let folder = &self.settings.folder;
        let release = |chart: &str, name: &String, environment: &Environment| Release {
            chart: paths::real(&folder.join(chart)),
            environment: Some(name.clone()),
            name: environment.release.clone(),
            namespace: environment.namespace.clone(),
            values: environment.values.iter().map(|file| paths::real(&folder.join(file))).collect(),
            set: environment.set.clone(),
        };
        let charts = self.settings.config.render.charts.iter();
        charts
            .flat_map(|(chart, settings)| {
                settings.environments.iter().map(|(name, found)| release(chart, name, found))
            })
            .collect()
    }

    pub(super) fn render(
        &self,
        releases: &[Release],
        version: KubeVersion,
        names: &Names,
        remarks: &mut Remarks,
    ) -> Vec<Text> {
        let settings = &self.settings.config.render;
        for chart in settings.charts.keys() {
            if !self.settings.folder.join(chart).join(CHART_FILE).is_file() {
                remarks.errors.push(Remark::general(format!(
                    "the config's render.charts names `{chart}`, which is no chart"
                )));
            }
        }
        let render = |release: &Release| {
            let output = release.render(version, settings, names)?;
            let file = SourceFile::decode(output, release.label(names), None)?;
            let templates = Templates::new(file.text(), &release.chart, names);
            let form = Form::Chart { templates, namespace: release.namespace.clone() };
            Ok(Text { file, role: Role::Named, form })
        };
        let results: Vec<Result<_, Remark>> = releases.par_iter().map(render).collect();
        results
            .into_iter()
            .filter_map(|result| result.map_err(|error| remarks.errors.push(error)).ok())
            .collect()
    }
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
    let variants =
        named_values.into_iter().filter(|path| !path.ends_with("values.yaml")).map(|path| {
            Release {
                environment: path.file_name().map(|name| name.to_string_lossy().into_owned()),
                values: vec![path],
                ..default.clone()
            }
        });
    [default.clone()].into_iter().chain(variants).collect()
}

fn with_arguments(mut release: Release, args: &Args) -> anyhow::Result<Release> {
    for file in &args.values {
        release
            .values
            .push(file.canonicalize().with_context(|| format!("{}: cannot read", file.display()))?);
    }
    release.set.extend(args.set.iter().cloned());
    release.namespace = release.namespace.or_else(|| args.namespace.clone());
    Ok(release)
}
