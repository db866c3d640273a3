//! What a baseline calls the environment of each render.
//!
//! These names must not change with the current folder or the command line, as those in a report do.
//! So a path starts at the top of the repository, and a destination is always spelt out. A plain
//! file that is in no environment stands for itself.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::record::ObjectKey;
use crate::files::{Files, STDIN};
use crate::inputs::Inputs;
use crate::options::Options;
use crate::render::Producer;
use crate::settings::EnvironmentId;

#[derive(Debug)]
pub(super) struct EnvironmentNames<'a> {
    pub(super) files: &'a Files,
    options: &'a Options,
    pub(super) inputs: &'a Inputs,
    /// The canonical folder that the paths in names start from.
    pub(super) top: PathBuf,
    by_render: Vec<OnceLock<Option<Arc<str>>>>,
    all: OnceLock<HashSet<Arc<str>>>,
    renders_by_object: OnceLock<HashMap<[String; 3], Vec<usize>>>,
}

impl<'a> EnvironmentNames<'a> {
    /// Outside Git, paths start at the folder of the `baseline` file.
    pub(super) fn new(
        files: &'a Files,
        options: &'a Options,
        inputs: &'a Inputs,
        baseline: &Path,
    ) -> Self {
        let folder = files.real(baseline.parent().unwrap_or(baseline));
        let linted = files.real(options.paths.first().unwrap_or(&folder));
        // A submodule is a repository too, so the baseline's own comes first.
        let own = files.repository(&folder).filter(|top| linted.starts_with(top));
        let top = own.or_else(|| files.repository(&linted)).unwrap_or(&folder).to_owned();
        Self {
            files,
            options,
            inputs,
            top,
            by_render: inputs.manifests.all().iter().map(|_| OnceLock::new()).collect(),
            all: OnceLock::new(),
            renders_by_object: OnceLock::new(),
        }
    }

    /// `None` for standard input or a pipe, which could hold any environment.
    pub(super) fn of_render(&self, number: usize) -> Option<&Arc<str>> {
        self.by_render[number].get_or_init(|| self.name(number)).as_ref()
    }

    fn name(&self, number: usize) -> Option<Arc<str>> {
        let manifests = &self.inputs.manifests;
        let (render, destination) =
            (&manifests.all()[number].render, manifests.destination(number));
        let Some(entry) = &destination.entry else {
            let path = render.file.path.as_ref().filter(|path| self.files.is_file(path))?;
            return Some(self.of_path(path).into());
        };
        if entry.id.path == Path::new(STDIN) {
            return None;
        }
        let mut name = self.spell(&entry.id);
        let is_chart = matches!(render.producer, Producer::Helm { .. });
        if is_chart && destination.provenance.is_none() {
            for values in &self.options.values {
                name += &format!(" ({})", self.of_path(&self.files.real(values)));
            }
        }
        Some(name.into())
    }

    pub(super) fn of_path(&self, path: &Path) -> String {
        EnvironmentId::at(path).path_from(&self.top)
    }

    /// A name from a config below the top follows that config's folder, as in `team-a (prod)`.
    fn spell(&self, id: &EnvironmentId) -> String {
        let is_of_top = self.inputs.configs.is_forced() || self.top.starts_with(&id.path);
        let mut name = match &id.name {
            Some(name) if id.is_configured && is_of_top => name.to_string(),
            Some(name) => format!("{} ({name})", id.path_from(&self.top)),
            None => id.path_from(&self.top),
        };
        if let Some(destination) = &id.destination {
            name += &format!(" ({destination})");
        }
        name
    }

    /// The other names under which the very same render may have been accepted: an overlay before a
    /// config named it or Flux deployed it, or a chart without the values of the command line.
    pub(super) fn others_of_render(&self, number: usize) -> Vec<String> {
        let manifests = &self.inputs.manifests;
        let (render, destination) =
            (&manifests.all()[number].render, manifests.destination(number));
        let Some(entry) = &destination.entry else { return Vec::new() };
        let mut names = vec![self.spell(&entry.id)];
        match &render.producer {
            Producer::Kustomize(overlay) => names.push(self.of_path(&overlay.folder)),
            Producer::Helm { release, .. }
                if release.label.is_none() && release.declared_in.is_none() =>
            {
                names.push(self.of_path(&release.chart));
            }
            _ => {}
        }
        names
    }

    /// Whether a render of this run has that name.
    pub(super) fn is_in_run(&self, name: &str) -> bool {
        let each = || (0..self.by_render.len()).filter_map(|number| self.of_render(number));
        self.all.get_or_init(|| each().cloned().collect()).contains(name)
    }

    /// The environments of this run that have the object.
    pub(super) fn holding(&self, object: ObjectKey<'_>) -> BTreeSet<Arc<str>> {
        let by_object = self.renders_by_object.get_or_init(|| {
            let mut by_object: HashMap<_, Vec<_>> = HashMap::new();
            for (number, loaded) in self.inputs.manifests.all().iter().enumerate() {
                for id in loaded.parsed.objects.iter().map(|object| object.id()) {
                    let key = [id.namespace(), id.kind(), id.name()].map(str::to_owned);
                    by_object.entry(key).or_default().push(number);
                }
            }
            by_object
        });
        let renders = by_object.get(&object.map(str::to_owned)).into_iter().flatten();
        renders.filter_map(|number| self.of_render(*number)).cloned().collect()
    }
}
