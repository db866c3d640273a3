//! Chooses the overlays to build, and takes their files from among the plain ones.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::gather::Files;
use super::paths::{self, Names};
use super::render::kustomization::{Kustomizations, is_kustomization};
use super::render::kustomize;
use super::render::overlay::{Library, Overlay};
use super::settings::Settings;
use super::text::{Form, Role, Text};
use super::{Remarks, SourceFile, walk};

pub(super) fn build(
    files: &mut Files,
    settings: &Settings,
    names: &mut Names,
    remarks: &mut Remarks,
) -> Vec<Text> {
    let render = &settings.config.render;
    let known = discover(files, settings, names);
    let mut overlays = if render.kustomize { choose(&known, files) } else { Vec::new() };
    let mut library = Library::new();
    overlays.iter_mut().for_each(|overlay| overlay.open(&mut library, names));

    let build = |overlay: &Overlay| {
        let name = names.of(&overlay.folder);
        let output = kustomize::build(overlay, &name, render)?;
        SourceFile::decode(output, name, None).map_err(|error| vec![error])
    };
    let results: Vec<_> = overlays.par_iter().map(build).collect();

    let mut plain: HashSet<_> = known.resources().filter(|_| !render.kustomize).cloned().collect();
    let mut built = HashSet::new();
    let mut texts = Vec::new();
    for (overlay, result) in overlays.into_iter().zip(results) {
        match result {
            Ok(file) => {
                built.extend(overlay.inputs.iter().cloned());
                texts.push(Text {
                    file,
                    role: Role::Named,
                    form: Form::Overlay(Box::new(overlay)),
                });
            }
            Err(errors) => {
                remarks.errors.extend(errors);
                // Nothing would have changed these files, so they can still be checked as they are.
                plain.extend(
                    overlay.resources.iter().filter(|_| overlay.only_lists_files()).cloned(),
                );
            }
        }
    }
    for path in known.inputs().filter(|path| built.contains(*path) || !plain.contains(*path)) {
        let role = files.get(path).copied().filter(|role| *role != Role::Nodes);
        if let Some(role) = role.and_then(|_| files.remove(path)).filter(|_| !built.contains(path))
        {
            remarks.skip(
                role,
                names.of(path),
                "not checked: it is part of no overlay that was built",
            );
        }
    }
    texts
}

/// The kustomizations among the files, and for a named base or patch, all in its project.
fn discover(files: &Files, settings: &Settings, names: &mut Names) -> Kustomizations {
    let mut known = Kustomizations::default();
    add_each(&mut known, files.keys(), names);
    let named: Vec<_> =
        files.iter().filter(|(_, role)| **role == Role::Named).map(|(path, _)| path).collect();
    let above: HashSet<_> = named.iter().filter_map(|path| path.parent()).collect();
    for folder in above.into_iter().flat_map(paths::upward) {
        known.add(folder, names);
    }
    let inputs: HashSet<_> = known.inputs().collect();
    let used = named.into_iter().filter(|path| inputs.contains(path));
    let projects: HashSet<_> = used.filter_map(|path| project(path, names)).collect();
    // Faults in parts of the project that nobody asked about are not reported.
    let walked = walk::walk(&Vec::from_iter(projects), &settings.exclusions, names);
    add_each(&mut known, walked.files.iter(), names);
    known
}

fn add_each<'a>(
    known: &mut Kustomizations,
    files: impl Iterator<Item = &'a PathBuf>,
    names: &Names,
) {
    for folder in files.filter(|path| is_kustomization(path)).filter_map(|path| path.parent()) {
        known.add(folder, names);
    }
}

/// A file's repository, or else the current folder if the user named it from there.
fn project(path: &Path, names: &Names) -> Option<PathBuf> {
    let current = paths::real(Path::new("."));
    let is_named_from_here =
        path.starts_with(&current) && Path::new(&*names.of(path)).is_relative();
    paths::repository(path).map(Path::to_owned).or(is_named_from_here.then_some(current))
}

/// The overlays that no other includes and that use a file being linted.
fn choose(known: &Kustomizations, files: &Files) -> Vec<Overlay> {
    let is_linted = |path: &PathBuf| matches!(files.get(path), Some(Role::Named | Role::Found));
    let included: HashSet<_> = known.inputs().collect();
    let leaves = known.buildable().filter(|(folder, _)| !included.contains(folder));
    let mut chosen: Vec<_> = leaves
        .map(|(folder, _)| Overlay::new(folder, known))
        .filter(|overlay| overlay.inputs.iter().any(is_linted))
        .collect();
    // What only a loop or an unused component includes has no leaf, and must not go unchecked.
    for (folder, file) in known.buildable().filter(|(_, file)| is_linted(file)) {
        if !chosen.iter().any(|overlay| overlay.uses(file)) {
            chosen.push(Overlay::new(folder, known));
        }
    }
    chosen
}
