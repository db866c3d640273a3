//! The linter's entry point: plain options in, a report out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::check::{Baselines, Checked, Checker, Purpose};
use crate::files::Files;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::render::Producer;
use crate::report::Report;
use crate::settings::scope_files;
use crate::since::Since;

/// Checks a set of files, any number of times.
///
/// It reads each file once, and keeps each parse and each renderer's output. So after an
/// [`edit`](Self::edit), only that file is parsed again, and only what uses it is rendered again.
#[derive(Debug)]
pub struct Linter {
    files: Files,
    options: Options,
    /// Those of the last check.
    inputs: Option<Inputs>,
    since: Option<Since>,
}

impl Linter {
    pub fn new(mut files: Files, options: Options) -> Self {
        scope_files(&mut files, &options);
        Self { files, options, inputs: None, since: None }
    }

    /// Fails only if nothing could be checked, as with a broken config. The faults of single files
    /// are in the report.
    pub fn check(&mut self) -> anyhow::Result<Report> {
        Ok(self.check_in_detail()?.report)
    }

    /// Lays unsaved content over a file, which need not exist on disk.
    pub fn edit(&mut self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>) {
        self.revert(&path);
        self.files.set(path, content);
    }

    /// Drops a file's unsaved content, so that the next check reads it from the disk.
    pub fn revert(&mut self, path: impl AsRef<Path>) {
        let path = self.files.forget(path.as_ref());
        if let Some(inputs) = &mut self.inputs {
            inputs.forget(&path);
        }
    }

    /// Makes the next check read the disk and run the renderers again. Text that is found unchanged
    /// is not parsed again.
    pub fn refresh(&mut self) {
        self.files.refresh();
        if let Some(inputs) = &mut self.inputs {
            inputs.forget_all();
        }
    }

    pub(crate) fn files(&self) -> &Files {
        &self.files
    }

    /// Ends it without freeing its memory piece by piece, for a process that is about to exit.
    pub(crate) fn leak(mut self) {
        if let Some(inputs) = &mut self.inputs {
            inputs.drop_fetched();
        }
        self.since = None;
        std::mem::forget(self);
    }

    pub(crate) fn check_in_detail(&mut self) -> anyhow::Result<Checked> {
        let Self { files, options, inputs, since } = self;
        if let (None, Some(revision)) = (&since, &options.since) {
            *since = Some(Since::load(files, options, revision)?);
        }
        let loaded = Inputs::load(files, options, inputs.take())?;
        let inputs = inputs.insert(loaded);
        if let (Some(since), Some(revision)) = (&since, &options.since) {
            since.apply_to(inputs, revision);
        }
        let baselines = &Baselines::read(files, options, inputs)?;
        let purpose = Purpose::Report(since.as_ref().map(|since| &since.findings));
        Ok(Checker { files, options, inputs, baselines, purpose }.check())
    }

    /// Lints other paths from now on, and keeps what has been read.
    pub(crate) fn set_paths(&mut self, paths: Vec<PathBuf>, with: Vec<PathBuf>) {
        (self.options.paths, self.options.with) = (paths, with);
        scope_files(&mut self.files, &self.options);
    }

    /// Those of the last check.
    pub(crate) fn inputs(&self) -> Option<&Inputs> {
        self.inputs.as_ref()
    }

    /// Whether the last check gave the canonical `path` to Helm or Kustomize.
    pub(crate) fn is_rendered(&self, path: &Path) -> bool {
        let mut all = self.inputs.iter().flat_map(|inputs| inputs.manifests.all());
        all.any(|loaded| match &loaded.render.producer {
            Producer::File => false,
            Producer::Helm { release, .. } => release.uses(path),
            Producer::Kustomize(overlay) => overlay.uses(path),
        })
    }

    /// The canonical bases, patches and kustomizations of the last check.
    pub(crate) fn overlay_files(&self) -> HashSet<PathBuf> {
        let mut paths = HashSet::new();
        for loaded in self.inputs.iter().flat_map(|inputs| inputs.manifests.all()) {
            if let Producer::Kustomize(overlay) = &loaded.render.producer {
                paths.extend(overlay.files.keys().cloned());
            }
        }
        paths
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::sync::Arc;

    use seaworthy_builders::yaml::{blocking, deployment};
    use seaworthy_policies::Object;

    use super::*;
    use crate::files::SourceFile;

    /// By name: each text of a check, and its first object.
    fn check(linter: &mut Linter) -> BTreeMap<String, (Arc<SourceFile>, Arc<Object>)> {
        assert_eq!(linter.check().unwrap().errors().len(), 0);
        let mut texts = BTreeMap::new();
        for loaded in linter.inputs.as_ref().unwrap().manifests.all() {
            let file = loaded.render.file.clone();
            if let Some(object) = loaded.parsed.objects.first() {
                texts.insert(file.name.to_string(), (file, object.clone()));
            }
        }
        texts
    }

    /// The names of the texts that were read again after `change`, and of those parsed again.
    fn redone(linter: &mut Linter, change: impl FnOnce(&mut Linter)) -> [Vec<String>; 2] {
        let before = check(linter);
        change(linter);
        let (mut read, mut parsed) = (Vec::new(), Vec::new());
        for (name, (file, object)) in check(linter) {
            if !Arc::ptr_eq(&file, &before[&name].0) {
                read.push(name.clone());
            }
            if !Arc::ptr_eq(&object, &before[&name].1) {
                parsed.push(name);
            }
        }
        [read, parsed]
    }

    fn linter(texts: &[(&str, &str)]) -> Linter {
        let mut files = Files::in_memory("repository");
        for (path, text) in texts {
            files.set(path, *text);
        }
        Linter::new(files, Options::new(["."]))
    }

    #[test]
    fn only_what_changed_is_parsed_again() {
        let mut linter = linter(&[("a.yaml", &deployment("a", 3)), ("b.yaml", &blocking("a"))]);
        let edit = |linter: &mut Linter| linter.edit("a.yaml", deployment("a", 2));
        assert_eq!(redone(&mut linter, edit), [["a.yaml"], ["a.yaml"]]);
        assert_eq!(redone(&mut linter, Linter::refresh), [vec!["a.yaml", "b.yaml"], vec![]]);
        let configure = |linter: &mut Linter| linter.edit("seaworthy.yaml", "version: 1");
        let [_, parsed] = redone(&mut linter, configure);
        assert_eq!(parsed, ["a.yaml", "b.yaml"]);
    }

    #[test]
    #[ignore = "needs kustomize"]
    fn only_the_overlay_that_uses_an_edited_file_is_built_again() {
        let listing = "resources: [app.yaml]";
        let mut linter = linter(&[
            ("a/kustomization.yaml", listing),
            ("a/app.yaml", &deployment("a", 3)),
            ("b/kustomization.yaml", listing),
            ("b/app.yaml", &deployment("b", 3)),
        ]);
        let edit = |linter: &mut Linter| linter.edit("b/app.yaml", deployment("b", 2));
        assert_eq!(redone(&mut linter, edit), [["b"], ["b"]]);
    }
}
