//! Chooses the overlays to build, and takes their files from among the plain ones.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::kustomization::{Kustomizations, is_kustomization};
use super::listing::{Fixtures, Listing};
use super::overlay::Overlay;
use super::remarks::Role;
use crate::files::{Files, Names, walk};
use crate::settings::Configs;

/// Returns the overlays to build, and the files that it removed from the listing. `shared` are the
/// paths whose objects every environment sees.
pub(super) fn claim(
    files: &Files,
    listing: &mut Listing,
    configs: &Configs,
    shared: &[PathBuf],
    names: &mut Names,
) -> (Vec<Overlay>, Listing) {
    let known = find(files, listing, configs, names);
    let is_built = |folder: &Path| configs.nearest(files, folder).config.render.kustomize;
    let (mut overlays, unbuilt): (Vec<_>, Vec<_>) =
        choose(&known, listing).into_iter().partition(|overlay| is_built(&overlay.folder));
    let mut read_as_plain: HashSet<_> = unbuilt.iter().flat_map(|it| &it.resources).collect();
    for (folder, kustomization) in &known.0 {
        // No overlay is built only for lookups, so what it lists is read as it is written.
        let is_only_shared = shared.iter().any(|path| folder.starts_with(path))
            && !overlays.iter().any(|it| kustomization.resources.iter().any(|path| it.uses(path)));
        if !is_built(folder) || is_only_shared {
            read_as_plain.extend(&kustomization.resources);
        }
    }
    for overlay in &mut overlays {
        overlay.open(files, names);
    }
    let mut claimed = Listing::new();
    for path in known.inputs() {
        if !read_as_plain.contains(path) && listing.get(path) != Some(&Role::Nodes) {
            claimed.extend(listing.remove_entry(path));
        }
    }
    (overlays, claimed)
}

/// The kustomizations in the listing, and for a named base or patch, all those in its project.
fn find(files: &Files, listing: &Listing, configs: &Configs, names: &mut Names) -> Kustomizations {
    let mut known = Kustomizations::default();
    add_each(files, &mut known, listing.keys(), names);
    let named: Vec<_> =
        listing.iter().filter(|(_, role)| **role == Role::Named).map(|(path, _)| path).collect();
    let parents: HashSet<_> = named.iter().filter_map(|path| path.parent()).collect();
    for parent in parents {
        for folder in files.upward(parent) {
            known.add(files, folder, names);
        }
    }
    let inputs: HashSet<_> = known.inputs().collect();
    let used = named.into_iter().filter(|path| inputs.contains(path));
    let projects: HashSet<_> = used.filter_map(|path| project(files, path, names)).collect();
    // The walk's errors are dropped, because nobody asked about the rest of the project.
    let is_excluded = |path: &Path| configs.excludes(files, path);
    let projects = Vec::from_iter(projects);
    let walked = walk(files, &projects, &is_excluded, names);
    let fixtures = Fixtures::among(files, walked.files.iter(), &projects);
    let deployed = walked.files.iter().filter(|path| !fixtures.contains(path));
    add_each(files, &mut known, deployed, names);
    known
}

fn add_each<'a>(
    files: &Files,
    known: &mut Kustomizations,
    paths: impl Iterator<Item = &'a PathBuf>,
    names: &Names,
) {
    for folder in paths.filter(|path| is_kustomization(path)).filter_map(|path| path.parent()) {
        known.add(files, folder, names);
    }
}

/// A file's repository, or else the current folder if the user named it from there.
fn project(files: &Files, path: &Path, names: &Names) -> Option<PathBuf> {
    if let Some(repository) = files.repository(path) {
        return Some(repository.to_owned());
    }
    let is_named_from_here =
        path.starts_with(files.current()) && Path::new(&*names.of(path)).is_relative();
    is_named_from_here.then(|| files.current().to_owned())
}

/// The overlays that no other includes and that use a file being linted.
fn choose(known: &Kustomizations, listing: &Listing) -> Vec<Overlay> {
    let is_linted = |path: &PathBuf| listing.get(path).is_some_and(|role| role.is_linted());
    let included: HashSet<_> = known.inputs().collect();
    let mut chosen = Vec::new();
    for (folder, _) in known.buildable().filter(|(folder, _)| !included.contains(folder)) {
        let overlay = Overlay::new(folder, known);
        if overlay.inputs.iter().any(is_linted) {
            chosen.push(overlay);
        }
    }
    // A kustomization that only a loop or an unused component includes is part of none of those,
    // and must not go unchecked.
    for (folder, file) in known.buildable().filter(|(_, file)| is_linted(file)) {
        if !chosen.iter().any(|overlay| overlay.uses(file)) {
            chosen.push(Overlay::new(folder, known));
        }
    }
    chosen
}
