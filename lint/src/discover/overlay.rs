//! One kustomization that gets built, with everything that goes into it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::helm_charts::HelmChart;
use super::kustomization::{Kustomization, Kustomizations};
use crate::files::{Files, Names, SourceFile};
use crate::report::Remark;

/// Ten bases that each include the next one twice already make a thousand layers.
const MAX_LAYERS: usize = 10_000;
const MAX_DEPTH: usize = 500;

#[derive(Debug, Default)]
pub(crate) struct Overlay {
    pub(crate) folder: PathBuf,
    /// Its kustomizations, in the order in which their patches apply.
    pub(crate) layers: Vec<Layer>,
    /// Its resource files, in the order in which they are read.
    pub(crate) resources: Vec<PathBuf>,
    pub(crate) inputs: BTreeSet<PathBuf>,
    /// Set if Flux or Argo CD builds it: the path of its own kustomization file, which need not exist,
    /// and the text that the build sees there.
    pub(crate) edited: Option<(PathBuf, String)>,
    /// The name of the Flux Kustomization or the Application that deploys it.
    pub(crate) label: Option<Arc<str>>,
    /// Whether it may read files outside each kustomization's folder, whatever the config says.
    pub(crate) reads_outside_files: bool,
    /// Set when its kustomizations include each other in a loop, or past a limit.
    pub(crate) fault: Option<&'static str>,
    /// The texts of its kustomizations, resources and patches, once opened.
    pub(crate) files: BTreeMap<PathBuf, Arc<SourceFile>>,
}

#[derive(Debug)]
pub(crate) struct Layer {
    pub(crate) kustomization: Arc<Kustomization>,
    /// The part of `Overlay::resources` that its patches can reach.
    pub(crate) reach: Range<usize>,
}

/// Changes a kustomization as a GitOps controller does before it builds it.
pub(crate) type Edit<'a> = &'a dyn Fn(&mut serde_json::Map<String, serde_json::Value>);

impl Overlay {
    /// The kustomization in `folder`, or an empty one if it has none, after `edit`. `None` if its
    /// file cannot be read. Findings are traced through the file as it is written.
    pub(crate) fn edited(
        files: &Files,
        names: &Names,
        folder: &Path,
        edit: Edit<'_>,
    ) -> Option<Self> {
        let mut known = Kustomizations::default();
        let edited = known.add_edited(files, folder, names, edit)?;
        let mut overlay = Self { edited: Some(edited), ..Self::new(folder, &known) };
        overlay.open(files, names);
        Some(overlay)
    }

    pub(crate) fn new(folder: &Path, known: &Kustomizations) -> Self {
        let mut overlay = Self { folder: folder.to_owned(), ..Self::default() };
        overlay.include(folder, known, 0, &mut Vec::new());
        overlay
    }

    /// `parents` are the folders of the kustomizations that include `path`.
    fn include<'a>(
        &mut self,
        path: &'a Path,
        known: &'a Kustomizations,
        parent_start: usize,
        parents: &mut Vec<&'a Path>,
    ) {
        if self.fault.is_some() {
            return;
        }
        let Some(kustomization) = known.0.get(path) else {
            self.resources.push(path.to_owned());
            return;
        };
        if parents.contains(&path) {
            self.fault = Some("its kustomizations include each other in a loop");
        } else if parents.len() >= MAX_DEPTH {
            self.fault = Some("its kustomizations are nested past the limit of 500 levels");
        } else if self.layers.len() >= MAX_LAYERS {
            self.fault = Some("its kustomizations include each other over 10,000 times");
        }
        // A component patches what its parent has gathered so far.
        let start = if kustomization.is_component { parent_start } else { self.resources.len() };
        let plugins = kustomization.other_inputs.iter().filter(|path| known.0.contains_key(*path));
        parents.push(path);
        for resource in kustomization.resources.iter().chain(plugins) {
            self.include(resource, known, start, parents);
        }
        parents.pop();
        self.inputs.extend(kustomization.inputs().cloned());
        let reach = start..self.resources.len();
        self.layers.push(Layer { kustomization: kustomization.clone(), reach });
    }

    /// Reads the files that a finding may point into. Kustomize reports those that cannot be read.
    pub(super) fn open(&mut self, files: &Files, names: &Names) {
        let mut paths: Vec<&PathBuf> = self.resources.iter().collect();
        for Layer { kustomization, .. } in &self.layers {
            paths.extend(&kustomization.file.path);
            paths.extend(kustomization.patches.iter().filter_map(|patch| patch.path.as_ref()));
        }
        for path in paths {
            if let Ok(file) = files.open(path, names.of(path)) {
                self.files.insert(path.clone(), file);
            }
        }
    }

    pub(crate) fn uses(&self, path: &Path) -> bool {
        self.inputs.contains(path)
            || self.helm_charts().any(|chart| path.starts_with(&chart.folder))
    }

    pub(crate) fn helm_charts(&self) -> impl Iterator<Item = &HelmChart> {
        self.layers.iter().flat_map(|layer| &layer.kustomization.helm_charts)
    }

    /// Its own kustomization file.
    pub(crate) fn root(&self) -> Option<&Arc<SourceFile>> {
        self.layers.last().map(|layer| &layer.kustomization.file)
    }

    pub(crate) fn remotes(&self) -> impl Iterator<Item = &Remark> {
        self.layers.iter().flat_map(|layer| &layer.kustomization.remotes)
    }

    /// The paths in its kustomizations that would lead out of a copy of the whole disk.
    pub(crate) fn escapes(&self) -> impl Iterator<Item = &Remark> {
        self.layers.iter().flat_map(|layer| &layer.kustomization.escapes)
    }

    /// Whether its resources are deployed as they are written.
    pub(crate) fn only_lists_files(&self) -> bool {
        self.layers.iter().all(|layer| !layer.kustomization.transforms)
    }
}
