//! Reads what a kustomization file refers to. Only Kustomize works out what it builds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_document::Node;

use super::helm_charts::{self, HelmChart};
use super::keys::{fields, is_same_key, items};
use super::references::{GENERATOR_FIELDS, References, other_references};
use crate::files::{Files, Names, SourceFile};
use crate::helm::CHART_FILE;
use crate::report::Remark;

pub(crate) const API_GROUP: &str = "kustomize.config.k8s.io/";
const LISTING_FIELDS: [&str; 6] =
    ["apiVersion", "kind", "metadata", "namespace", "resources", "bases"];
pub(crate) const FILE_NAMES: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const PATCH_FIELDS: [&str; 3] = ["patchesStrategicMerge", "patches", "patchesJson6902"];
const PLUGIN_FIELDS: [&str; 3] = ["generators", "transformers", "validators"];

#[derive(Debug)]
pub(crate) struct Kustomization {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) is_component: bool,
    /// Files and folders, in the order in which Kustomize reads them.
    pub(super) resources: Vec<PathBuf>,
    pub(crate) patches: Vec<Patch>,
    /// Generators' files, transformers' settings and the like.
    pub(super) other_inputs: Vec<PathBuf>,
    pub(super) remotes: Vec<Remark>,
    pub(super) escapes: Vec<Remark>,
    /// Whether it does more to its resources than list them and set their namespace.
    pub(super) transforms: bool,
    pub(crate) helm_charts: Vec<HelmChart>,
    /// Whether it has generator plugins, built in or not.
    pub(crate) has_generators: bool,
    /// Whether it has a plugin whose settings are not written in it as JSON.
    pub(crate) has_plugin_files: bool,
    /// The paths in it that lead through a symbolic link, as they are written.
    pub(crate) through_links: Vec<PathBuf>,
    /// Whether its build may depend on environment variables.
    pub(crate) reads_environment: bool,
}

#[derive(Debug)]
pub(crate) struct Patch {
    /// The JSON Pointer of its entry in the kustomization.
    pub(crate) entry: String,
    /// `None` when the patch is written inline.
    pub(crate) path: Option<PathBuf>,
}

pub(crate) fn is_kustomization(path: &Path) -> bool {
    path.file_name().is_some_and(|own| FILE_NAMES.iter().any(|name| own == *name))
}

pub(crate) fn file_in(files: &Files, folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| files.is_file(path))
}

/// Kustomizations by their folder.
#[derive(Debug, Default)]
pub(crate) struct Kustomizations(pub(super) BTreeMap<PathBuf, Arc<Kustomization>>);

impl Kustomizations {
    /// Adds the kustomization in `folder`, if there is one, and those that it refers to.
    pub(crate) fn add(&mut self, files: &Files, folder: &Path, names: &Names) {
        let mut folders = vec![folder.to_owned()];
        while let Some(folder) = folders.pop() {
            if self.0.contains_key(&folder) {
                continue;
            }
            let Some(path) = file_in(files, &folder) else { continue };
            let Ok(file) = files.open(&path, names.of(&path)) else { continue };
            let Some(kustomization) = Kustomization::read(files, names, file, &folder) else {
                continue;
            };
            folders.extend(kustomization.inputs().filter(|path| files.is_folder(path)).cloned());
            self.0.insert(folder, Arc::new(kustomization));
        }
    }

    /// As [`add`](Self::add), but with the kustomization in `folder` edited or made up. Returns the
    /// path of that file and its new text.
    pub(super) fn add_edited(
        &mut self,
        files: &Files,
        folder: &Path,
        names: &Names,
        edit: impl Fn(&mut serde_json::Map<String, serde_json::Value>),
    ) -> Option<(PathBuf, String)> {
        let mut fields = serde_json::Map::new();
        let mut written = None;
        let path = file_in(files, folder);
        if let Some(path) = &path {
            let file = files.open(path, names.of(path)).ok()?;
            // A file with nothing but comments is an empty kustomization.
            if let Some((_, document)) = file.source.documents().next() {
                fields = document.ok()?.root().to_json().as_object()?.clone();
                written = Some(Kustomization::read(files, names, file.clone(), folder)?);
            }
        }
        edit(&mut fields);
        let text = serde_json::Value::Object(fields).to_string();
        let path = path.unwrap_or_else(|| folder.join(FILE_NAMES[0]));
        let file = SourceFile::decode(text.clone().into(), names.of(&path), None).ok()?;
        let mut root = Kustomization::read(files, names, file, folder)?;
        // No line of the edited text is true of a file, so nothing may be traced to it.
        root.other_inputs.extend(root.patches.drain(..).filter_map(|patch| patch.path));
        root.file = SourceFile::decode(Vec::new(), names.of(folder), None).ok()?;
        if let Some(written) = written {
            (root.file, root.patches) = (written.file, written.patches);
            if !written.remotes.is_empty() {
                root.remotes = written.remotes;
            }
        }
        let included: Vec<_> =
            root.inputs().filter(|path| files.is_folder(path)).cloned().collect();
        self.0.insert(folder.to_owned(), Arc::new(root));
        for folder in included {
            self.add(files, &folder, names);
        }
        Some((path, text))
    }

    /// Every file that belongs to a build.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.values().flat_map(|kustomization| kustomization.inputs())
    }

    /// The folder and file of each that can be built, which a component cannot.
    pub(crate) fn buildable(&self) -> impl Iterator<Item = (&PathBuf, &PathBuf)> {
        let complete = self.0.iter().filter(|(_, found)| !found.is_component);
        complete.filter_map(|(folder, found)| Some((folder, found.file.path.as_ref()?)))
    }
}

impl Kustomization {
    /// `None` when the file cannot be parsed or is a manifest, as Flux's `Kustomization` is.
    /// It is then read as any other file, which reports its faults.
    fn read(files: &Files, names: &Names, file: Arc<SourceFile>, folder: &Path) -> Option<Self> {
        let located = file.source.parts().flat_map(|part| file.source.locate(part)).next()?.ok()?;
        let root = located.document().root();
        let text = |key| fields(root, key).last().and_then(Node::as_str);
        if text("apiVersion").is_some_and(|version| !version.starts_with(API_GROUP)) {
            return None;
        }
        let mut references = References::new(files, names, &file, &located, folder);
        let resources = items(root, &["resources", "bases", "components"]);
        let resources = resources.filter_map(|node| references.local(node)).collect();
        let mut other_inputs: Vec<_> =
            other_references(root).filter_map(|node| references.local(node)).collect();
        other_inputs
            .extend(items(root, &PLUGIN_FIELDS).flat_map(|entry| references.of_plugin(entry)));
        let patches = items(root, &PATCH_FIELDS)
            .map(|entry| Patch {
                entry: entry.pointer(),
                path: (fields(entry, "path").chain([entry]))
                    .filter_map(|node| references.local(node))
                    .last(),
            })
            .collect();
        for generator in items(root, &GENERATOR_FIELDS) {
            other_inputs.extend(references.of_generator(generator, None));
        }
        references.check_chart_folders(root);
        let References { remotes, escapes, mut through_links, reads_environment, .. } = references;
        let helm_charts = helm_charts::read(files, &file, &located, folder);
        for chart in &helm_charts {
            if files.is_file(&chart.folder.join(CHART_FILE)) {
                other_inputs.extend(files.all_under(&chart.folder).unwrap_or_default());
            }
            through_links.push(chart.written_folder.clone());
        }
        let is_generator =
            |key| is_same_key(key, "generators") || is_same_key(key, "helmChartInflationGenerator");
        let is_json =
            |text| serde_json::from_str(text).is_ok_and(|it: serde_json::Value| it.is_object());
        Some(Self {
            has_generators: root.entries().any(|(key, _)| is_generator(key)),
            has_plugin_files: !items(root, &PLUGIN_FIELDS)
                .all(|it| it.as_str().is_some_and(is_json)),
            escapes,
            helm_charts,
            through_links,
            reads_environment,
            is_component: text("kind") == Some("Component"),
            transforms: !root.entries().all(|(key, _)| LISTING_FIELDS.contains(&key)),
            resources,
            patches,
            other_inputs,
            remotes,
            file,
        })
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let patches = self.patches.iter().filter_map(|patch| patch.path.as_ref());
        self.file.path.iter().chain(&self.resources).chain(patches).chain(&self.other_inputs)
    }
}
