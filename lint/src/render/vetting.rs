//! Makes sure that Kustomize finds no way out of its copy of an untrusted overlay.
//!
//! The copy holds only files of the repository. What remains is a path that leaves the copy, and a
//! kustomization that Kustomize reads otherwise than we do.

use super::failure::Failure;
use super::programs::Program;
use super::tree::{Tree, copy_of};
use crate::discover::{KUSTOMIZATION_FILES, Overlay};

/// Whether each path that the build will load is written in a kustomization, where we have seen it.
/// The settings of a plugin can themselves be built, and so name any path.
pub(super) fn shows_every_path(overlay: &Overlay) -> bool {
    !overlay.layers.iter().any(|layer| layer.kustomization.has_plugin_files)
}

/// Puts what we read of each kustomization in place of its text, and fails if the tree has another.
pub(super) fn vet(overlay: &Overlay, kustomize: &Program, tree: &mut Tree) -> Result<(), Failure> {
    let mut vetted = Vec::new();
    for layer in &overlay.layers {
        // A launcher keeps the environment, which it may need to find the program.
        if layer.kustomization.reads_environment && kustomize.is_launcher() {
            let message = "an env file has a key with no value, which --untrusted refuses";
            return Err(Failure::broken(message));
        }
        let file = &layer.kustomization.file;
        if let (Some(path), Some((_, located))) = (&file.path, file.documents().all.first()) {
            tree.insert(copy_of(path), located.document().root().to_json().to_string());
            vetted.push(path);
        }
    }
    if let Some((path, text)) = &overlay.edited {
        tree.insert(copy_of(path), text.as_str());
        vetted.push(path);
    }
    for folder in &overlay.inputs {
        for path in KUSTOMIZATION_FILES.map(|name| folder.join(name)) {
            if tree.has_copy(&path) && !vetted.contains(&&path) {
                let message = format!("{} cannot be vetted for --untrusted", path.display());
                return Err(Failure::broken(message));
            }
        }
    }
    Ok(())
}
