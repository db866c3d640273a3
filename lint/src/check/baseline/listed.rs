//! What has become of an environment that a baseline lists. It need not be in the run, so the files
//! are asked.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use seaworthy_document::Value;
use seaworthy_document::unstable::text_at;
use seaworthy_policies::unstable::environments;

use super::names::EnvironmentNames;
use super::record::Record;
use crate::discover::{Overlay, kustomization_in};
use crate::files::{Files, Names};
use crate::helm::CHART_FILE;

#[derive(Debug)]
pub(super) struct Listed {
    /// The canonical files and folders that it is made from.
    paths: Vec<PathBuf>,
    exists: bool,
    /// Whether a chart's environment, values or a destination follow the path in its name.
    is_variant: bool,
    parts: OnceLock<BTreeSet<PathBuf>>,
}

impl Listed {
    pub(super) fn new(names: &EnvironmentNames<'_>, name: &str) -> Self {
        let (files, configs) = (names.files, &names.inputs.configs);
        // A folder's own name can have brackets too, so the longest start that exists is the path.
        let mut stems = name.rmatch_indices(" (").map(|(end, _)| &name[..end]).collect::<Vec<_>>();
        stems.insert(0, name);
        for stem in &stems {
            let (path, rest) = (files.real(&names.top.join(stem)), &name[stem.len()..]);
            if let Some(paths) = configured_paths(names, &names.top, stem) {
                return Self::at(paths, !rest.is_empty());
            }
            if !files.exists(&path) {
                continue;
            }
            let inner = rest.strip_prefix(" (").and_then(|rest| rest.split(')').next());
            let has_config = configs.nearest(files, &path).folder == path;
            return match inner.and_then(|inner| configured_paths(names, &path, inner)) {
                Some(paths) if has_config => Self::at(paths, false),
                _ => Self::at(vec![path], !rest.is_empty()),
            };
        }
        let path = files.real(&names.top.join(stems[stems.len() - 1]));
        Self { exists: false, ..Self::at(vec![path], false) }
    }

    fn at(paths: Vec<PathBuf>, is_variant: bool) -> Self {
        Self { paths, exists: true, is_variant, parts: OnceLock::new() }
    }

    /// Whether the record's object may have moved away from here: all of the environment is gone, or
    /// it is a plain file that no longer has the object.
    pub(super) fn is_vacated(&self, files: &Files, record: &Record) -> bool {
        match &self.paths[..] {
            _ if !self.exists => true,
            [path] if files.is_file(path) => lacks_object(files, path, record),
            _ => false,
        }
    }

    /// Whether this run would have met each of its findings.
    pub(super) fn was_checked(&self, names: &EnvironmentNames<'_>, name: &str) -> bool {
        self.paths.iter().all(|path| names.inputs.configs.is_named(path))
            && (!self.is_variant || names.is_in_run(name))
    }

    /// Whether `folder` is a base that it builds on, or the `charts` folder of its chart.
    pub(super) fn includes(&self, files: &Files, folder: &Path) -> bool {
        self.parts.get_or_init(|| self.find_parts(files)).contains(folder)
    }

    fn find_parts(&self, files: &Files) -> BTreeSet<PathBuf> {
        let mut parts = BTreeSet::new();
        for path in &self.paths {
            if files.is_file(&path.join(CHART_FILE)) {
                parts.insert(path.join("charts"));
            }
            if kustomization_in(files, path).is_some()
                && let Some(overlay) = Overlay::edited(files, &Names::new(files), path, &|_| {})
            {
                let layers = overlay.layers.iter();
                let files = layers.filter_map(|layer| layer.kustomization.file.path.as_deref());
                parts.extend(files.filter_map(Path::parent).map(Path::to_owned));
            }
        }
        parts
    }
}

/// The paths of the environment that the config of `folder` has under this name.
fn configured_paths(
    names: &EnvironmentNames<'_>,
    folder: &Path,
    name: &str,
) -> Option<Vec<PathBuf>> {
    let settings = names.inputs.configs.nearest(names.files, folder);
    let mut written = Vec::new();
    written.extend(environments(&settings.config).get(name).iter().flat_map(|it| &it.paths));
    for (chart, chart_settings) in &settings.config.render.charts {
        if chart_settings.environments.contains_key(name) {
            written.push(chart);
        }
    }
    let real = |path: &&String| names.files.real(&settings.folder.join(path));
    (!written.is_empty()).then(|| written.iter().map(real).collect())
}

/// A file that cannot be read as manifests, such as a packed chart or a helmfile, may still have it.
fn lacks_object(files: &Files, path: &Path, record: &Record) -> bool {
    let Ok(file) = files.open_as_named(path, &Names::new(files)) else { return false };
    let mut has_manifests = false;
    let mut has_others = false;
    for (_, document) in file.source.parts().flat_map(|part| file.source.parse(part)) {
        let Ok(document) = document else { return false };
        let text = |pointer| text_at(document.root(), pointer);
        let names = [text("/metadata/name"), text("/metadata/generateName")];
        let is_in_namespace = ["", &record.namespace].contains(&text("/metadata/namespace"));
        if text("/kind") == record.kind && names.contains(&&*record.name) && is_in_namespace {
            return false;
        }
        has_manifests |= !text("/kind").is_empty();
        has_others |= document.root().value() != Value::Null;
    }
    has_manifests || !has_others
}
