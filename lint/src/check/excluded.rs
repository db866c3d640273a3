//! Holds a finding against the config's `exclude` entries that name paths.

use std::path::{Path, PathBuf};

use seaworthy_policies::Finding;

use crate::discover::Overlay;
use crate::files::Files;
use crate::inputs::Inputs;
use crate::load::Origin;
use crate::locate::{Locator, SourceRange, locate_field};
use crate::render::{Producer, origin_path};
use crate::settings::Settings;

/// `own` are the files in which the finding's field is written. Each entry that matches is recorded.
pub(super) fn is_excluded(
    files: &Files,
    inputs: &Inputs,
    settings: &Settings,
    finding: &Finding<'_>,
    own: &[&Path],
    locator: &mut Locator<'_>,
) -> bool {
    let mut entries = settings.config.exclude.iter();
    if !entries.any(|it| !it.paths.is_empty() && it.covers(finding.rule, finding.object)) {
        return false;
    }
    let mut matching: Vec<_> = own.iter().flat_map(|path| settings.exclusions.at(path)).collect();
    let around = match inputs.manifests.origin(finding.object) {
        Some(origin) => paths_around(files, origin, finding, own, locator),
        None => Vec::new(),
    };
    // An entry with nothing but paths says what not to read, and all of these were read.
    let of_around = around.iter().flat_map(|path| settings.exclusions.at(path));
    matching.extend(of_around.filter(|(_, exclusion)| !exclusion.is_by_path_alone()));
    matching.retain(|(_, exclusion)| exclusion.covers(finding.rule, finding.object));
    for (index, _) in &matching {
        inputs.configs.mark_used(settings, *index);
    }
    !matching.is_empty()
}

/// The files that make one environment out of a shared base or chart. A finding often points at the
/// shared file, though only that environment has it.
fn paths_around(
    files: &Files,
    origin: Origin<'_>,
    finding: &Finding<'_>,
    own: &[&Path],
    locator: &mut Locator<'_>,
) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    match &origin.render.producer {
        Producer::File => {}
        Producer::Helm { release, .. } => paths.extend(release.values.iter().cloned()),
        Producer::Kustomize(overlay) => paths = overlay_paths(overlay, finding, own, locator),
    }
    // Flux's bootstrap deploys everything, and an entry for its folder means Flux's own controllers.
    if let Some(provenance) = origin.provenance
        && let written = &provenance.deployer.written
        && let Some(range) = locate_field(files, written)
        && let Some(path) = range.path()
        && !path.parent().is_some_and(|folder| folder.ends_with("flux-system"))
    {
        paths.push(path.to_owned());
        if let Producer::Kustomize(overlay) = &written.document.render.producer {
            paths.extend(overlay.root().and_then(|file| file.path.clone()));
        }
    }
    paths
}

/// The kustomizations that the object passes through after its base, and the overlay's own patches
/// that the finding quotes. Where a folder holds the finding's file, that file alone decides.
fn overlay_paths(
    overlay: &Overlay,
    finding: &Finding<'_>,
    own: &[&Path],
    locator: &mut Locator<'_>,
) -> Vec<PathBuf> {
    let is_outside = |folder: &Path| !own.iter().any(|path| path.starts_with(folder));
    let mut paths = Vec::new();
    if is_outside(&overlay.folder) {
        let root = overlay.root().and_then(|file| file.path.clone());
        paths.push(root.unwrap_or_else(|| overlay.folder.join("kustomization.yaml")));
        for related in &finding.related {
            let range = locator.range(related.object, &related.pointer);
            let path = range.as_ref().and_then(SourceRange::path);
            paths.extend(path.filter(|it| it.starts_with(&overlay.folder)).map(Path::to_owned));
        }
    }
    let resource = locator.document(finding.object).and_then(|root| origin_path(overlay, root));
    let Some(resource) = resource else { return paths };
    for layer in &overlay.layers {
        if let Some(file) = &layer.kustomization.file.path
            && let Some(folder) = file.parent()
            && !layer.kustomization.is_component
            && is_outside(folder)
            && !resource.starts_with(folder)
            && overlay.resources[layer.reach.clone()].contains(&resource)
        {
            paths.push(file.clone());
        }
    }
    paths
}
