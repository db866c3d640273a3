//! Takes out of a walk's listing the files that nobody deploys.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use seaworthy_document::yaml::Position;
use seaworthy_policies::Config;

use super::fixtures::Fixtures;
use super::{Listing, fragments, templates};
use crate::discover::helmfile::is_named_for_helmfile;
use crate::discover::kustomization::{Kustomizations, is_kustomization};
use crate::discover::remarks::{Remarks, Role};
use crate::files::{Files, Names, SourceFile, has_extension};
use crate::helm::CHART_FILE;
use crate::report::Remark;
use crate::settings::Configs;

/// How the files of a listing were reached.
#[derive(Debug, Default)]
pub(super) struct Walks {
    /// The canonical folders that are being linted.
    pub(super) linted: Vec<PathBuf>,
    /// Those that `--with` names.
    pub(super) lookup: Vec<PathBuf>,
    /// Named files that the walk of `--with` met too. A commit hook names every changed file in this
    /// way, and must not refuse one that a run over the whole repository would leave out.
    pub(super) named_for_hook: HashSet<PathBuf>,
}

enum Cause {
    Fixture,
    Fragment,
    Template(Position),
    /// It stays for now, and is left out if it has faults that show it to be a template.
    IfTemplate,
}

/// Returns the files that may yet turn out to be templates. Telling that takes a parse, so it is left
/// to [`leave_out_template`], after the parse that every file gets anyway.
pub(super) fn remove(
    files: &Files,
    listing: &mut Listing,
    walks: &Walks,
    configs: &Configs,
    names: &Names,
    remarks: &mut Remarks,
) -> HashSet<PathBuf> {
    let roots = [walks.linted.as_slice(), &walks.lookup].concat();
    let is_walked = |path: &Path, role: Role| match role {
        Role::Found | Role::Lookup => true,
        Role::Named => walks.named_for_hook.contains(path),
        Role::Nodes => false,
    };
    let met = Fixtures::among(files, listing.keys(), &roots);
    let configured = configured(files, configs, &met);
    let (mut fixtures, mut others) = (HashSet::new(), Vec::new());
    for (path, role) in listing.iter() {
        if !is_walked(path, *role) || configured.iter().any(|named| path.starts_with(named)) {
            continue;
        }
        if met.contains(path) {
            fixtures.insert(path);
        } else {
            others.push(path);
        }
    }
    if fixtures.is_empty() && others.is_empty() {
        return HashSet::new();
    }

    let mut known = Kustomizations::default();
    for path in listing.keys().filter(|path| is_kustomization(path) && !fixtures.contains(path)) {
        known.add(files, path.parent().unwrap_or(path), names);
    }
    let listed: HashSet<_> = known.inputs().collect();
    let charts = listing.keys().filter(|path| path.ends_with(CHART_FILE));
    let charts: HashSet<_> = charts.filter_map(|path| path.parent()).collect();
    let unfinished: Vec<_> = charts
        .iter()
        .filter_map(|folder| Some((*folder, chart_placeholder(files, folder, names)?)))
        .collect();
    let cause_of = |path: &Path| {
        if let Some((folder, position)) = unfinished.iter().find(|(it, _)| path.starts_with(it)) {
            let is_chart_file = path == folder.join(CHART_FILE);
            return Some(if is_chart_file { Cause::Template(*position) } else { Cause::Fixture });
        }
        // What a chart or a helmfile is made of is decided with it.
        if (!charts.is_empty() && path.ancestors().any(|folder| charts.contains(folder)))
            || is_named_for_helmfile(path)
        {
            return None;
        }
        let is_near_kustomization =
            !known.0.is_empty() && path.ancestors().any(|folder| known.0.contains_key(folder));
        judge_content(files, path, is_near_kustomization, names)
    };
    let unlisted = others.into_par_iter().filter(|path| !listed.contains(path));
    let mut causes: Vec<_> =
        unlisted.filter_map(|path| Some((path.clone(), cause_of(path)?))).collect();
    let fixtures = fixtures.into_iter().filter(|path| !listed.contains(path));
    causes.extend(fixtures.map(|path| (path.clone(), Cause::Fixture)));

    let mut possible_templates = HashSet::new();
    for (path, cause) in causes {
        if matches!(cause, Cause::IfTemplate) {
            possible_templates.insert(path);
        } else if let Some(role) = listing.remove(&path) {
            record(&cause, role, path, names, remarks);
        }
    }
    possible_templates
}

/// Leaves out a file that has faults if they show it to be another tool's template, and tells whether
/// they do.
pub(crate) fn leave_out_template(
    file: &SourceFile,
    role: Role,
    config: &Config,
    names: &Names,
    remarks: &mut Remarks,
) -> bool {
    let Some(path) = &file.path else { return false };
    let Some(position) = templates::evidence(file, path, config) else { return false };
    record(&Cause::Template(position), role, path.clone(), names, remarks);
    true
}

fn record(cause: &Cause, role: Role, path: PathBuf, names: &Names, remarks: &mut Remarks) {
    if role.is_linted() {
        remarks.notices.extend(notice(cause, role, &path, names));
        remarks.unlisted.push(path);
    }
}

/// The charts and values files that a config names, unless that config is itself test data.
fn configured(files: &Files, configs: &Configs, fixtures: &Fixtures<'_>) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for settings in configs.found() {
        if fixtures.contains(&settings.path) {
            continue;
        }
        for (folder, chart) in &settings.config.render.charts {
            let values = chart.environments.values().flat_map(|environment| &environment.values);
            paths
                .extend(values.chain([folder]).map(|path| files.real(&settings.folder.join(path))));
        }
    }
    paths
}

/// Where a `Chart.yaml` shows that a build script has yet to fill it in. Helm cannot load such a chart.
fn chart_placeholder(files: &Files, folder: &Path, names: &Names) -> Option<Position> {
    let path = folder.join(CHART_FILE);
    let file = files.open(&path, names.of(&path)).ok()?;
    templates::evidence(&file, &path, &Config::default())
}

fn judge_content(
    files: &Files,
    path: &Path,
    is_near_kustomization: bool,
    names: &Names,
) -> Option<Cause> {
    let has = |wanted| has_extension(path, wanted);
    // Packed charts and a helmfile's values are never read as manifests.
    if has("tgz") || has("gotmpl") {
        return None;
    }
    // Most JSON in a repository is something else, and some of it is large.
    if has("json") {
        memchr::memmem::find(&files.read_start(path, 1024).ok()?, b"apiVersion")?;
    }
    // A file that cannot be opened stays in the listing, and is reported when it is read.
    let file = files.open(path, names.of(path)).ok()?;
    if let Some(position) = templates::ytt_code(&file) {
        return Some(Cause::Template(position));
    }
    if is_near_kustomization && fragments::is_fragment(&file, path) {
        return Some(Cause::Fragment);
    }
    templates::has_opening(file.text()).then_some(Cause::IfTemplate)
}

/// A template is always mentioned, since it might be a manifest with a mistake in it.
fn notice(cause: &Cause, role: Role, path: &Path, names: &Names) -> Option<Remark> {
    let (position, what) = match cause {
        Cause::Template(position) => (Some(*position), "a template for another tool"),
        Cause::IfTemplate => return None,
        _ if role != Role::Named => return None,
        Cause::Fixture => (None, "test data or vendored code"),
        Cause::Fragment => (None, "a patch that no kustomization lists"),
    };
    let mut message = format!("left out, as it is {what}");
    if role == Role::Named {
        message += "; to check it, name it without --with";
    }
    Some(Remark::at(names.of(path), position, message))
}
