//! Finds the files, overlays and charts that may hold a deployer, without rendering any.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use seaworthy_document::unstable::text_at;

use super::catalog::DeployerKind;
use crate::discover::{Discovery, Remarks, Target};
use crate::files::{Files, Names, STDIN, SourceFile, relative, walk};
use crate::helm::CHART_FILE;
use crate::options::Options;
use crate::settings::Configs;

/// What a target's files show before it is rendered.
#[derive(Debug, Default)]
pub(super) struct Mentions {
    /// Whether it may hold more than HelmReleases, and so deploy other candidates.
    pub(super) has_parents: bool,
    /// Whether another candidate names its folder, or one above it.
    pub(super) is_mentioned: bool,
    /// The paths that its deployers name, from the root of their repository.
    pub(super) paths: Vec<String>,
}

fn may_hold_deployer(text: &str) -> bool {
    const KINDS: [&str; 3] = ["Application", "HelmRelease", "Kustomization"];
    let has = |group: &str| memchr::memmem::find(text.as_bytes(), group.as_bytes()).is_some();
    if !has(".toolkit.fluxcd.io/v") && !has("argoproj.io/v") {
        return false;
    }
    memchr::memmem::find_iter(text.as_bytes(), "kind").any(|start| {
        let value = text[start + "kind".len()..].trim_start_matches(['"', '\'', ':', ' ', '\t']);
        KINDS.iter().any(|kind| value.starts_with(kind))
    })
}

/// For a chart's file, which need not be YAML that can be split into documents.
fn may_render_deployer(files: &Files, path: &Path) -> bool {
    files.content(path).is_some_and(|bytes| may_hold_deployer(&String::from_utf8_lossy(&bytes)))
}

fn open_if_deployer(files: &Files, names: &Names, path: &Path) -> Option<Arc<SourceFile>> {
    // JSON is seldom a deployer and often large, so only its start is looked at first.
    if path.extension().is_some_and(|extension| extension == "json") {
        let start = files.read_start(path, 1 << 16).ok()?;
        if !may_hold_deployer(&String::from_utf8_lossy(&start)) {
            return None;
        }
    }
    files.open_as_named(path, names).ok().filter(|file| may_hold_deployer(file.text()))
}

/// `None` if the target holds no deployer.
pub(super) fn mentions(files: &Files, names: &Names, target: &Target) -> Option<Mentions> {
    let written: Vec<_> = match target {
        Target::File(file) => Vec::from_iter(open_if_deployer(files, names, &file.path)),
        Target::Overlay(overlay) => {
            overlay.files.values().filter(|file| may_hold_deployer(file.text())).cloned().collect()
        }
        Target::Release(release) => {
            let mut paths = files.all_under(&release.chart.join("templates")).unwrap_or_default();
            // Many charts have a value that takes whole objects.
            paths.extend(release.values.iter().cloned().chain([release.chart.join("values.yaml")]));
            let has_any = paths.iter().any(|path| may_render_deployer(files, path));
            return has_any.then(|| Mentions { has_parents: true, ..Mentions::default() });
        }
        Target::Helmfile(_) => Vec::new(),
    };
    let mut found = None;
    for (_, located) in written.iter().flat_map(|file| &file.documents().all) {
        let root = located.document().root();
        let Some(kind) = DeployerKind::named(text_at(root, "/apiVersion"), text_at(root, "/kind"))
        else {
            continue;
        };
        let mentions: &mut Mentions = found.get_or_insert_default();
        mentions.has_parents |= kind != DeployerKind::HelmRelease;
        let sources = root.at("/spec/sources").into_iter().flat_map(|list| list.items());
        for holder in sources.chain(root.at("/spec/source")).chain(root.get("spec")) {
            mentions
                .paths
                .extend(holder.get("path").and_then(|path| path.as_str()).map(str::to_owned));
        }
    }
    found
}

/// The targets of the whole repository, if only a part of it is being linted and something in it may
/// deploy that part. Otherwise a file's verdict would depend on what else is on the command line.
/// `listed` are the files that `--with` has already found.
pub(crate) fn project_targets(
    files: &Files,
    options: &Options,
    configs: &Configs,
    names: &Names,
    listed: &[PathBuf],
) -> Vec<Target> {
    let named: Vec<_> = options
        .paths
        .iter()
        .filter(|path| *path != Path::new(STDIN))
        .map(|path| files.real(path))
        .collect();
    let folders: BTreeSet<_> = named
        .iter()
        .map(|path| if files.is_folder(path) { path } else { path.parent().unwrap_or(path) })
        .collect();
    let mut tops: BTreeSet<PathBuf> = options.with.iter().map(|path| files.real(path)).collect();
    tops.extend(
        folders.into_iter().filter_map(|folder| files.repository(folder)).map(Path::to_owned),
    );
    tops.retain(|top| files.is_folder(top) && !named.iter().any(|path| top.starts_with(path)));
    if tops.is_empty() {
        return Vec::new();
    }
    let tops = Vec::from_iter(tops);
    let is_excluded = |path: &Path| configs.excludes(files, path);
    let is_listed =
        |top: &PathBuf| options.with.iter().any(|with| top.starts_with(files.real(with)));
    let unlisted: Vec<_> = tops.iter().filter(|top| !is_listed(top)).cloned().collect();
    let walked = walk(files, &unlisted, &is_excluded, &mut names.clone());
    let is_template = |path: &Path| {
        path.ancestors().any(|above| {
            above.ends_with("templates") && files.is_file(&above.with_file_name(CHART_FILE))
        })
    };
    let has_deployer = walked.files.par_iter().chain(listed).any(|path| {
        open_if_deployer(files, names, path).is_some()
            || (is_template(path) && may_render_deployer(files, path))
    });
    if !has_deployer {
        return Vec::new();
    }
    let spelt = |top: &PathBuf| match &*names.of(top) {
        name if files.real(Path::new(name)) == *top => PathBuf::from(name),
        _ => relative(files.current(), top),
    };
    let whole = Options::new(tops.iter().map(spelt));
    // Nobody asked about the rest of the repository, so its faults are not reported.
    match Discovery::start(files, &whole, configs, names.clone(), &mut Remarks::default()) {
        Ok(mut discovery) => discovery.take_pending(),
        Err(_) => Vec::new(),
    }
}
