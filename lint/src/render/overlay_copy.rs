//! Gathers all that the build of an overlay reads.

use std::path::Path;

use super::chart::Chart;
use super::dependencies::Dependencies;
use super::failure::{Failure, NO_SUCH_FILE};
use super::schemas::{SchemaReferences, remove_schemas};
use super::tree::Tree;
use super::{Renderer, tree};
use crate::discover::{HelmChart, KUSTOMIZATION_FILES, Overlay};
use crate::fetch::Remote;
use crate::files::Files;
use crate::helm::CHART_FILE;

pub(super) struct OverlayCopy<'a> {
    pub(super) tree: Tree,
    /// Those of the charts that it inflates.
    pub(super) dependencies: Dependencies<'a>,
    /// Whether the build reads nothing but the tree.
    pub(super) is_self_contained: bool,
}

impl<'a> OverlayCopy<'a> {
    pub(super) fn new(renderer: &'a Renderer<'a>, overlay: &Overlay) -> Self {
        let files = renderer.files;
        let mut tree = Tree::default();
        let mut is_self_contained = overlay.remotes().next().is_none();
        for path in &overlay.inputs {
            // Kustomize may take something that is no file here for a remote.
            is_self_contained &= tree.copy(files, path) || files.is_folder(path);
        }
        for layer in &overlay.layers {
            is_self_contained &= !layer.kustomization.reads_environment;
            for path in &layer.kustomization.through_links {
                tree.copy_links(files, path);
            }
            // Kustomize refuses a folder with two kustomization files, so it must see both.
            if let Some(path) = &layer.kustomization.file.path {
                for name in KUSTOMIZATION_FILES.iter().filter(|name| !path.ends_with(name)) {
                    tree.copy(files, &path.with_file_name(name));
                }
            }
        }
        if let Some((path, text)) = &overlay.edited {
            tree.insert(tree::copy_of(path), text.as_str());
        }
        tree.insert("kustomization.yaml", wrapper(&tree::copy_of(&overlay.folder)));
        Self { tree, dependencies: Dependencies::new(renderer), is_self_contained }
    }

    /// Puts the chart where Kustomize looks first, so that it never pulls one itself.
    pub(super) fn add_chart(
        &mut self,
        renderer: &Renderer<'_>,
        entry: &HelmChart,
    ) -> Result<(), Failure> {
        if entry.has_flag_as_name {
            return Err(Failure::broken(
                "a field of this chart starts with `-`, like a flag of Helm's",
            ));
        }
        let is_here = renderer.files.is_file(&entry.folder.join(CHART_FILE));
        let path = if is_here || entry.repository.is_empty() {
            entry.folder.clone()
        } else {
            let remote = Remote::Chart {
                repository: entry.repository.clone(),
                name: entry.name.clone(),
                version: entry.version.clone(),
                is_plain_http: false,
            };
            renderer.fetcher.chart(&remote)?
        };
        let mut chart = Chart::read(renderer.files, &path)?;
        self.dependencies.add_to(&mut chart)?;
        let schemas = SchemaReferences::of(&chart).check(renderer.files.is_untrusted())?;
        if schemas.are_remote && !renderer.settings.allow_remote {
            // The files of a local chart are inputs of the overlay, and so were copied already.
            for inner in chart.files.keys() {
                self.tree.remove_copy(&entry.folder.join(inner));
            }
            remove_schemas(&mut chart)?;
        } else if schemas.are_remote || schemas.are_files {
            self.is_self_contained = false;
        }
        chart.add_to(&mut self.tree, &entry.folder);
        Ok(())
    }

    /// Adds the user's file that Kustomize says it missed, and tells whether there was one. Only a
    /// build reveals some inputs, such as the patch of a transformer that is itself built.
    pub(super) fn add_missed(&mut self, files: &Files, message: &str) -> bool {
        let Some(missed) = missed_file(message) else { return false };
        let real = files.real(Path::new(missed));
        if !files.is_file(&real) {
            return false;
        }
        let is_new = !self.tree.has_copy(&real) && self.tree.copy(files, &real);
        self.tree.copy_links(files, Path::new(missed)) || is_new
    }
}

/// The wording depends on whether the build may read files outside each kustomization's folder.
fn missed_file(message: &str) -> Option<&str> {
    if let Some((_, rest)) = message.rsplit_once("evalsymlink failure on '") {
        return Some(rest.split_once("' : ")?.0);
    }
    Some(message.rsplit_once(NO_SUCH_FILE)?.0.rsplit_once(": open ")?.1)
}

/// Origin annotations can be asked for only in a kustomization, so one of ours wraps the user's.
pub(super) fn wrapper(folder: &Path) -> String {
    let resources = [folder.to_string_lossy()];
    serde_json::json!({"resources": resources, "buildMetadata": ["originAnnotations"]}).to_string()
}
