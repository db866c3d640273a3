//! Reads what a kustomization file refers to. Only Kustomize works out what it builds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use seaworthy_document::Node;
use seaworthy_document::yaml::Located;

use crate::files::{Files, Names, SourceFile};
use crate::report::Remark;

pub(crate) const API_GROUP: &str = "kustomize.config.k8s.io/";
const LISTING_FIELDS: [&str; 6] =
    ["apiVersion", "kind", "metadata", "namespace", "resources", "bases"];
const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const PATCH_FIELDS: [&str; 3] = ["patchesStrategicMerge", "patches", "patchesJson6902"];
const PLUGIN_FIELDS: [&str; 3] = ["generators", "transformers", "validators"];

#[derive(Debug)]
pub(crate) struct Kustomization {
    pub(crate) file: Arc<SourceFile>,
    pub(super) is_component: bool,
    /// Files and folders, in the order in which Kustomize reads them.
    pub(super) resources: Vec<PathBuf>,
    pub(crate) patches: Vec<Patch>,
    /// Generators' files, transformers' settings and the like.
    pub(super) other_inputs: Vec<PathBuf>,
    pub(super) remotes: Vec<Remark>,
    /// Whether it does more to its resources than list them and set their namespace.
    pub(super) transforms: bool,
}

#[derive(Debug)]
pub(crate) struct Patch {
    /// The JSON Pointer of its entry in the kustomization.
    pub(crate) entry: String,
    /// `None` when the patch is written inline.
    pub(crate) path: Option<PathBuf>,
}

pub(crate) fn is_kustomization(path: &Path) -> bool {
    FILE_NAMES.iter().any(|name| path.ends_with(name))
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
            let root = file.documents().all.first()?.1.document().root();
            fields = root.to_json().as_object()?.clone();
            written = Some(Kustomization::read(files, names, file, folder)?);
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

    /// The files and folders listed as resources.
    pub(crate) fn resources(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.values().flat_map(|kustomization| &kustomization.resources)
    }

    /// The folder and file of each that can be built, which a component cannot.
    pub(crate) fn buildable(&self) -> impl Iterator<Item = (&PathBuf, &PathBuf)> {
        let complete = self.0.iter().filter(|(_, found)| !found.is_component);
        complete.filter_map(|(folder, found)| Some((folder, found.file.path.as_ref()?)))
    }
}

/// Sorts a kustomization's references into local paths and remote ones.
struct References<'a> {
    files: &'a Files,
    names: &'a Names,
    file: &'a SourceFile,
    located: &'a Located,
    folder: &'a Path,
    remotes: Vec<Remark>,
}

impl References<'_> {
    fn local(&mut self, node: Node<'_>) -> Option<PathBuf> {
        self.resolve(node.as_str()?, node)
    }

    /// `entry` is where a remote reference is reported.
    fn resolve(&mut self, reference: &str, entry: Node<'_>) -> Option<PathBuf> {
        if is_inline(reference) {
            return None;
        }
        // A generator's file may be written `key=path`.
        let keyed = reference.split_once('=').filter(|(key, _)| !key.contains(['/', '?']));
        let reference = keyed.map_or(reference, |(_, path)| path);
        if !is_remote(self.files, reference, self.folder) {
            return Some(self.files.real(&self.folder.join(reference)));
        }
        let position = self.file.source.position(self.located.span(entry).value.start);
        let message = format!(
            "`{reference}` is remote and was not fetched; set render.allowRemote in \
             seaworthy.yaml to allow it"
        );
        self.remotes.push(Remark::at(self.file.name.clone(), Some(position), message));
        None
    }

    /// The settings of a built-in generator or transformer, and the files that those name in turn.
    fn of_plugin(&mut self, entry: Node<'_>) -> Vec<PathBuf> {
        let path = self.local(entry);
        let settings = match path.as_ref().filter(|path| self.files.is_file(path)) {
            Some(path) => self.files.open(path, self.names.of(path)).ok(),
            None => entry.as_str().and_then(|text| {
                SourceFile::decode(text.into(), self.file.name.clone(), None).ok()
            }),
        };
        let mut paths = Vec::from_iter(path);
        let Some(settings) = settings else { return paths };
        for (_, located) in &settings.documents().all {
            let root = located.document().root();
            let replacements = items(root, &["replacements"]).filter_map(|entry| entry.get("path"));
            let named = items(root, &["paths", "files", "envs"])
                .chain(root.get("path"))
                .chain(replacements);
            paths.extend(named.filter_map(|node| self.resolve(node.as_str()?, entry)));
        }
        paths
    }
}

impl Kustomization {
    /// `None` when the file cannot be parsed or is a manifest, as Flux's `Kustomization` is.
    /// It is then read as any other file, which reports its faults.
    fn read(files: &Files, names: &Names, file: Arc<SourceFile>, folder: &Path) -> Option<Self> {
        let located = file.source.parts().flat_map(|part| file.source.locate(part)).next()?.ok()?;
        let root = located.document().root();
        let text = |key| root.get(key).and_then(Node::as_str);
        if text("apiVersion").is_some_and(|version| !version.starts_with(API_GROUP)) {
            return None;
        }
        let mut references = References {
            files,
            names,
            file: &file,
            located: &located,
            folder,
            remotes: Vec::new(),
        };
        let resources = items(root, &["resources", "bases", "components"]);
        let resources = resources.filter_map(|node| references.local(node)).collect();
        let mut other_inputs: Vec<_> =
            other_references(root).filter_map(|node| references.local(node)).collect();
        other_inputs
            .extend(items(root, &PLUGIN_FIELDS).flat_map(|entry| references.of_plugin(entry)));
        let patches = items(root, &PATCH_FIELDS)
            .map(|entry| Patch {
                entry: entry.pointer(),
                path: references.local(entry.get("path").unwrap_or(entry)),
            })
            .collect();
        Some(Self {
            is_component: text("kind") == Some("Component"),
            transforms: !root.entries().all(|(key, _)| LISTING_FIELDS.contains(&key)),
            resources,
            patches,
            other_inputs,
            remotes: references.remotes,
            file,
        })
    }

    pub(super) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let patches = self.patches.iter().filter_map(|patch| patch.path.as_ref());
        self.file.path.iter().chain(&self.resources).chain(patches).chain(&self.other_inputs)
    }
}

fn items<'a>(node: Node<'a>, fields: &'a [&str]) -> impl Iterator<Item = Node<'a>> {
    fields.iter().filter_map(move |field| node.get(field)).flat_map(Node::items)
}

fn other_references(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let generators = items(root, &["configMapGenerator", "secretGenerator"]);
    let charts = items(root, &["helmCharts"]);
    items(root, &["crds", "configurations"])
        .chain(items(root, &["replacements"]).filter_map(|entry| entry.get("path")))
        .chain(
            generators.flat_map(|entry| items(entry, &["files", "envs"]).chain(entry.get("env"))),
        )
        .chain(charts.filter_map(|chart| chart.get("valuesFile")))
        .chain(root.at("/openapi/path"))
}

fn is_inline(reference: &str) -> bool {
    reference.contains('\n') || reference.starts_with(['{', '['])
}

/// Kustomize takes URLs, `user@host:repo` and `github.com/org/repo` as remote.
fn is_remote(files: &Files, reference: &str, folder: &Path) -> bool {
    let start = reference.split('/').next().unwrap_or_default();
    let names_host =
        start.contains('@') || start.starts_with("github.com") || start.starts_with("git::");
    reference.contains("://") || (names_host && !files.exists(&folder.join(reference)))
}
