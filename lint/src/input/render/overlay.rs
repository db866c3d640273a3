//! One kustomization that gets built, with everything that goes into it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kustomization::{Kustomization, Kustomizations};
use super::trace::Parsed;
use crate::input::file::SourceFile;
use crate::input::paths::Names;
use crate::report::Remark;

/// Bases that include each other many times over multiply, as aliases do.
const MAX_LAYERS: usize = 10_000;
const MAX_DEPTH: usize = 100;

#[derive(Debug, Default)]
pub(in crate::input) struct Overlay {
    pub(in crate::input) folder: PathBuf,
    /// Its kustomizations, in the order in which their patches apply.
    pub(super) layers: Vec<Layer>,
    /// Its resource files, in the order in which they are read.
    pub(in crate::input) resources: Vec<PathBuf>,
    pub(in crate::input) inputs: BTreeSet<PathBuf>,
    /// Set when its kustomizations include each other without end.
    pub(super) is_endless: bool,
    /// The texts of its kustomizations, resources and patches, once opened.
    pub(super) files: BTreeMap<PathBuf, Arc<Parsed>>,
}

#[derive(Debug)]
pub(super) struct Layer {
    pub(super) kustomization: Arc<Kustomization>,
    /// The part of `Overlay::resources` that its patches can reach.
    pub(super) reach: Range<usize>,
}

/// Overlays share their bases' texts, so that a comment used by any of them counts as used.
pub(in crate::input) type Library = HashMap<PathBuf, Option<Arc<Parsed>>>;

impl Overlay {
    pub(in crate::input) fn new(folder: &Path, known: &Kustomizations) -> Self {
        let mut overlay = Self { folder: folder.to_owned(), ..Self::default() };
        overlay.include(folder, known, 0, 0);
        overlay
    }

    fn include(&mut self, path: &Path, known: &Kustomizations, parent_start: usize, depth: usize) {
        self.is_endless |= depth > MAX_DEPTH || self.layers.len() > MAX_LAYERS;
        if self.is_endless {
            return;
        }
        let Some(kustomization) = known.0.get(path) else {
            return self.resources.push(path.to_owned());
        };
        // A component patches what its parent has gathered so far.
        let start = if kustomization.is_component { parent_start } else { self.resources.len() };
        let plugins = kustomization.other_inputs.iter().filter(|path| known.0.contains_key(*path));
        for resource in kustomization.resources.iter().chain(plugins) {
            self.include(resource, known, start, depth + 1);
        }
        self.inputs.extend(kustomization.inputs().cloned());
        let reach = start..self.resources.len();
        self.layers.push(Layer { kustomization: kustomization.clone(), reach });
    }

    /// Reads the files that a finding may point into. Kustomize reports those that cannot be read.
    pub(in crate::input) fn open(&mut self, library: &mut Library, names: &Names) {
        let kustomizations = self.layers.iter().map(|layer| &layer.kustomization);
        let patches = kustomizations.clone().flat_map(|found| &found.patches);
        let paths = kustomizations.filter_map(|found| found.file.path.as_ref());
        for path in
            paths.chain(patches.filter_map(|patch| patch.path.as_ref())).chain(&self.resources)
        {
            let open =
                || SourceFile::open(path, names.of(path)).ok().map(Parsed::new).map(Arc::new);
            if let Some(parsed) = library.entry(path.clone()).or_insert_with(open) {
                self.files.insert(path.clone(), parsed.clone());
            }
        }
    }

    pub(in crate::input) fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files.values().map(|parsed| &parsed.file)
    }

    pub(in crate::input) fn uses(&self, path: &Path) -> bool {
        self.inputs.contains(path)
    }

    /// Its own kustomization file.
    pub(in crate::input) fn root(&self) -> Option<&Arc<SourceFile>> {
        self.layers.last().map(|layer| &layer.kustomization.file)
    }

    pub(super) fn remotes(&self) -> impl Iterator<Item = &Remark> {
        self.layers.iter().flat_map(|layer| &layer.kustomization.remotes)
    }

    /// Whether its resources are deployed as they are written.
    pub(in crate::input) fn only_lists_files(&self) -> bool {
        self.layers.iter().all(|layer| !layer.kustomization.transforms)
    }
}
