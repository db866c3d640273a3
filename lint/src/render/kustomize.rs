//! Builds an overlay with `kustomize`, or else `kubectl kustomize`.

use std::path::{Path, PathBuf};
use std::process::Command;

use seaworthy_document::Node;

use super::Renderer;
use super::process::{self, ProcessError};
use super::scratch::{Scratch, TREE};
use crate::discover::Overlay;
use crate::files::{join_lexically, relative, text_at};
use crate::report::Remark;

pub(super) fn build(renderer: &Renderer<'_>, overlay: &Overlay) -> Result<Vec<u8>, Vec<Remark>> {
    let file = match overlay.root() {
        Some(file) => file.name.clone(),
        None => renderer.names.of(&overlay.folder),
    };
    let fail = |cause: &str| vec![Remark::about(file.clone(), format!("not built: {cause}"))];
    if overlay.is_endless {
        return Err(fail("its kustomizations include each other in a loop, or over 10,000 times"));
    }
    if !renderer.settings.allow_remote && overlay.remotes().next().is_some() {
        return Err(overlay.remotes().cloned().collect());
    }
    run(renderer, overlay).map_err(|error| match error {
        ProcessError::Missing => fail(
            "neither kustomize nor kubectl is on PATH; install one, or set render.kustomize to \
             false in seaworthy.yaml",
        ),
        ProcessError::Failed(message) if message.contains("is not in or below") => fail(&format!(
            "kustomize failed: {}; render.allowOutsideFiles in seaworthy.yaml allows this",
            innermost_cause(&message)
        )),
        other => fail(&format!("kustomize failed: {}", innermost_cause(&other.to_string()))),
    })
}

/// Origin annotations can be asked for only in a kustomization, so one of ours wraps the user's.
fn run(renderer: &Renderer<'_>, overlay: &Overlay) -> Result<Vec<u8>, ProcessError> {
    let Renderer { files, settings, .. } = *renderer;
    let scratch = Scratch::new()?;
    let mut folder = overlay.folder.clone();
    // Kustomize takes no absolute path for a base, and Windows has no other to a second drive.
    let is_out_of_reach = relative(scratch.path(), &folder).is_absolute();
    if is_out_of_reach || overlay.inputs.iter().any(|path| files.is_unsaved(path)) {
        for path in &overlay.inputs {
            scratch.copy(files, path)?;
        }
        folder = scratch.copy_of(&folder);
    }
    let wrapper = serde_json::json!({
        "resources": [relative(scratch.path(), &folder).to_string_lossy()],
        "buildMetadata": ["originAnnotations"],
    });
    std::fs::write(scratch.path().join("kustomization.yaml"), wrapper.to_string())?;
    // Kustomize sees a cycle if the user's folder holds the wrapper, as the temporary folder itself
    // would. Such a folder is built directly, and its objects get no origins.
    let root = if scratch.path().starts_with(&folder) { &folder } else { scratch.path() };
    let attempt = |program, subcommand| {
        let mut command = Command::new(program);
        command.arg(subcommand).arg(root);
        if settings.allow_outside_files {
            command.arg("--load-restrictor=LoadRestrictionsNone");
        }
        process::run(&mut command, settings, process::MAX_OUTPUT_BYTES)
    };
    let output = match attempt("kustomize", "build") {
        Err(ProcessError::Missing) => attempt("kubectl", "kustomize"),
        output => output,
    };
    output.map_err(|error| error.reworded(|message| scratch.restore_paths(message)))
}

/// The file that an object of this overlay's output came from, by its origin annotation.
pub(crate) fn origin_path(overlay: &Overlay, rendered: Node<'_>) -> Option<PathBuf> {
    let annotation = text_at(rendered, "/metadata/annotations/config.kubernetes.io~1origin");
    let origin = seaworthy_document::yaml::read_documents(annotation.as_bytes()).ok()?.pop()?;
    let origin = origin.root();
    if origin.get("repo").is_some() {
        return None;
    }
    let way = Path::new(origin.get("path").or(origin.get("configuredIn"))?.as_str()?);
    if let Ok(from_root) = way.strip_prefix(TREE) {
        return Some(overlay.folder.ancestors().last()?.join(from_root));
    }
    // The way starts at the wrapper, whose folder was directly in the temporary one.
    Some(join_lexically(std::env::temp_dir().canonicalize().ok()?.join("wrapper"), way))
}

/// Kustomize repeats "accumulating resources" for each level, our wrapper included, before the cause.
fn innermost_cause(message: &str) -> &str {
    if let Some((_, missing)) = message.rsplit_once(" : lstat ") {
        return missing.split(['"', '\'']).next().unwrap_or(missing);
    }
    let last_level = ["recursed accumulation of path '", "couldn't make target for path '"]
        .iter()
        .filter_map(|level| message.rfind(level))
        .max();
    let cause = last_level.and_then(|start| message[start..].split_once("': "));
    cause.map_or(message, |(_, cause)| cause).trim_matches('"')
}
