//! The files, folders and remotes that the fields of a kustomization name.

use std::path::{Component, Path, PathBuf};

use seaworthy_document::Node;
use seaworthy_document::yaml::Located;

use super::keys::{fields, items};
use crate::fetch::redact_urls;
use crate::files::{Files, Names, SourceFile, join_lexically};
use crate::report::Remark;

pub(super) const GENERATOR_FIELDS: [&str; 2] = ["configMapGenerator", "secretGenerator"];

/// Sorts a kustomization's references into local paths and remote ones.
pub(super) struct References<'a> {
    files: &'a Files,
    names: &'a Names,
    file: &'a SourceFile,
    located: &'a Located,
    folder: &'a Path,
    pub(super) remotes: Vec<Remark>,
    /// The paths that are absolute, or that climb past the root of the disk.
    pub(super) escapes: Vec<Remark>,
    /// The local paths that lead through a symbolic link, as they are written.
    pub(super) through_links: Vec<PathBuf>,
    pub(super) reads_environment: bool,
}

impl<'a> References<'a> {
    pub(super) fn new(
        files: &'a Files,
        names: &'a Names,
        file: &'a SourceFile,
        located: &'a Located,
        folder: &'a Path,
    ) -> Self {
        let (remotes, escapes, through_links) = Default::default();
        Self {
            files,
            names,
            file,
            located,
            folder,
            remotes,
            escapes,
            through_links,
            reads_environment: false,
        }
    }

    pub(super) fn local(&mut self, node: Node<'_>) -> Option<PathBuf> {
        self.resolve(node.as_str()?, node)
    }

    /// `entry` is where a remote reference is reported.
    fn resolve(&mut self, reference: &str, entry: Node<'_>) -> Option<PathBuf> {
        // Kustomize also tries as a path what looks like an inline patch to us.
        if escapes(self.folder, reference) {
            self.add_escape(entry);
        }
        if is_inline(reference) {
            return None;
        }
        if !is_remote(self.files, reference, self.folder) {
            let written = join_lexically(self.folder.to_owned(), Path::new(reference));
            let real = self.files.real(&written);
            if real != written {
                self.through_links.push(written);
            }
            return Some(real);
        }
        let reference = redact_urls(reference);
        let message = format!(
            "`{reference}` is remote and was not fetched; set render.allowRemote in \
             seaworthy.yaml to allow it"
        );
        self.remotes.push(self.remark(entry, message));
        None
    }

    fn remark(&self, entry: Node<'_>, message: impl Into<String>) -> Remark {
        let position = self.file.source.position(self.located.span(entry).value.start);
        Remark::at(self.file.name.clone(), Some(position), message)
    }

    fn add_escape(&mut self, entry: Node<'_>) {
        let message = "--untrusted refuses this path, which is absolute or leaves the repository";
        self.escapes.push(self.remark(entry, message));
    }

    /// Kustomize makes the folder of a chart from its home, name and version.
    pub(super) fn check_chart_folders(&mut self, root: Node<'_>) {
        for globals in fields(root, "helmGlobals") {
            for home in fields(globals, "chartHome").chain(fields(globals, "configHome")) {
                if escapes(self.folder, home.as_str().unwrap_or_default()) {
                    self.add_escape(home);
                }
            }
        }
        for chart in items(root, &["helmCharts"]) {
            for part in fields(chart, "name").chain(fields(chart, "version")) {
                if part.as_str().is_some_and(|text| text.contains("..")) {
                    self.add_escape(part);
                }
            }
        }
    }

    /// The files of a ConfigMap or Secret generator. `entry` is where to report them, if they are
    /// not written in the kustomization itself.
    pub(super) fn of_generator(
        &mut self,
        generator: Node<'_>,
        entry: Option<Node<'_>>,
    ) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for node in items(generator, &["files"]) {
            let Some(source) = node.as_str() else { continue };
            // It may be written `key=path`.
            let path = source.split_once('=').map_or(source, |(_, path)| path);
            paths.extend(self.resolve(path, entry.unwrap_or(node)));
        }
        for node in items(generator, &["envs"]).chain(fields(generator, "env")) {
            let path = node.as_str().and_then(|path| self.resolve(path, entry.unwrap_or(node)));
            let Some(path) = path else { continue };
            self.check_env_file(&path);
            paths.push(path);
        }
        paths
    }

    /// Before version 5, Kustomize takes the value of a bare key in an env file from the environment.
    fn check_env_file(&mut self, path: &Path) {
        let content = self.files.content(path).unwrap_or_default();
        let is_bare =
            |line: &str| !line.is_empty() && !line.starts_with('#') && !line.contains('=');
        self.reads_environment |=
            String::from_utf8_lossy(&content).lines().map(str::trim).any(is_bare);
    }

    /// The settings of a built-in generator or transformer, and the files that those name in turn.
    pub(super) fn of_plugin(&mut self, entry: Node<'_>) -> Vec<PathBuf> {
        let path = self.local(entry);
        let settings = match path.as_ref().filter(|path| self.files.is_file(path)) {
            Some(path) => self.files.open(path, self.names.of(path)).ok(),
            None => entry.as_str().and_then(|text| {
                SourceFile::decode(text.into(), self.file.name.clone(), None).ok()
            }),
        };
        let mut paths = Vec::from_iter(path);
        let Some(settings) = settings else { return paths };
        let documents = settings.documents().all.iter();
        let mut nodes: Vec<_> = documents.map(|(_, located)| located.document().root()).collect();
        while let Some(node) = nodes.pop() {
            nodes.extend(node.items().chain(items(node, &["items", "replacements"])));
            paths.extend(self.of_generator(node, Some(entry)));
            let named = items(node, &["paths"])
                .chain(fields(node, "path"))
                .chain(fields(node, "targetFilePath"));
            paths.extend(named.filter_map(|node| self.resolve(node.as_str()?, entry)));
        }
        paths
    }
}

pub(super) fn other_references(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let with_path = items(root, &["replacements"]).chain(fields(root, "openapi"));
    let values = items(root, &["helmCharts"]).flat_map(|chart| {
        items(chart, &["additionalValuesFiles"]).chain(fields(chart, "valuesFile"))
    });
    items(root, &["crds", "configurations"])
        .chain(with_path.flat_map(|entry| fields(entry, "path")))
        .chain(values)
}

/// Whether the path is absolute, or climbs from `folder` past the root of the disk. In a copy that
/// stands deeper, it would then come out among the machine's own files.
fn escapes(folder: &Path, reference: &str) -> bool {
    let mut depth = folder.components().filter(|part| matches!(part, Component::Normal(_))).count();
    for part in Path::new(reference).components() {
        match part {
            Component::CurDir => {}
            Component::Normal(_) => depth += 1,
            Component::ParentDir if depth > 0 => depth -= 1,
            _ => return true,
        }
    }
    false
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
