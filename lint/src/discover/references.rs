//! The files, folders and remotes that the fields of a kustomization name.

use std::path::{Path, PathBuf};

use seaworthy_document::Node;
use seaworthy_document::yaml::Located;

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
        let (remotes, through_links) = Default::default();
        Self {
            files,
            names,
            file,
            located,
            folder,
            remotes,
            through_links,
            reads_environment: false,
        }
    }

    pub(super) fn local(&mut self, node: Node<'_>) -> Option<PathBuf> {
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
            let written = join_lexically(self.folder.to_owned(), Path::new(reference));
            let real = self.files.real(&written);
            if real != written {
                self.through_links.push(written);
            }
            return Some(real);
        }
        let position = self.file.source.position(self.located.span(entry).value.start);
        let reference = redact_urls(reference);
        let message = format!(
            "`{reference}` is remote and was not fetched; set render.allowRemote in \
             seaworthy.yaml to allow it"
        );
        self.remotes.push(Remark::at(self.file.name.clone(), Some(position), message));
        None
    }

    /// Before version 5, Kustomize takes the value of a bare key in an env file from the environment.
    pub(super) fn check_env_files(&mut self, generator: Node<'_>) {
        for name in items(generator, &["envs"]).chain(generator.get("env")) {
            let path = self.files.real(&self.folder.join(name.as_str().unwrap_or_default()));
            if !self.files.is_file(&path) {
                continue;
            }
            let content = self.files.read(&path, &"".into()).unwrap_or_default();
            let is_bare =
                |line: &str| !line.is_empty() && !line.starts_with('#') && !line.contains('=');
            self.reads_environment |=
                String::from_utf8_lossy(&content).lines().map(str::trim).any(is_bare);
        }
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
        for (_, located) in &settings.documents().all {
            let root = located.document().root();
            self.check_env_files(root);
            let replacements = items(root, &["replacements"]).filter_map(|entry| entry.get("path"));
            let named = items(root, &["paths", "files", "envs"])
                .chain(root.get("path"))
                .chain(replacements);
            paths.extend(named.filter_map(|node| self.resolve(node.as_str()?, entry)));
        }
        paths
    }
}

pub(super) fn items<'a>(node: Node<'a>, fields: &'a [&str]) -> impl Iterator<Item = Node<'a>> {
    fields.iter().filter_map(move |field| node.get(field)).flat_map(Node::items)
}

pub(super) fn other_references(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let generators = items(root, &GENERATOR_FIELDS);
    let charts = items(root, &["helmCharts"]);
    items(root, &["crds", "configurations"])
        .chain(items(root, &["replacements"]).filter_map(|entry| entry.get("path")))
        .chain(
            generators.flat_map(|entry| items(entry, &["files", "envs"]).chain(entry.get("env"))),
        )
        .chain(charts.flat_map(|chart| {
            items(chart, &["additionalValuesFiles"]).chain(chart.get("valuesFile"))
        }))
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
