//! Builds an overlay with `kustomize`, or else `kubectl kustomize`.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use seaworthy_policies::config::render::Render;

use super::overlay::Overlay;
use super::process::{self, Failure};
use crate::input::paths;
use crate::report::Remark;

pub(in crate::input) fn build(
    overlay: &Overlay,
    name: &Arc<str>,
    settings: &Render,
) -> Result<Vec<u8>, Vec<Remark>> {
    let file = overlay.root().map_or(name, |file| &file.name);
    let fail = |cause: &str| vec![Remark::about(file.clone(), format!("not built: {cause}"))];
    if overlay.is_endless {
        return Err(fail("its kustomizations include each other in a loop, or over 10,000 times"));
    }
    if !settings.allow_remote && overlay.remotes().next().is_some() {
        return Err(overlay.remotes().cloned().collect());
    }
    run(&overlay.folder, settings).map_err(|failure| match failure {
        Failure::Missing => fail(
            "neither kustomize nor kubectl is on PATH; install one, or set render.kustomize to \
             false in seaworthy.yaml",
        ),
        Failure::Refused(message) if message.contains("is not in or below") => fail(&format!(
            "kustomize failed: {}; render.allowOutsideFiles in seaworthy.yaml allows this",
            innermost_cause(&message)
        )),
        other => fail(&format!("kustomize failed: {}", innermost_cause(&other.to_string()))),
    })
}

/// Origin annotations can be asked for only in a kustomization, so one of ours wraps the user's.
fn run(folder: &Path, settings: &Render) -> Result<Vec<u8>, Failure> {
    let scratch = tempfile::Builder::new().prefix("seaworthy-").tempdir()?;
    let way = paths::relative(&paths::real(scratch.path()), folder);
    let wrapper = serde_json::json!({
        "resources": [way.to_string_lossy()],
        "buildMetadata": ["originAnnotations"],
    });
    std::fs::write(scratch.path().join("kustomization.yaml"), wrapper.to_string())?;
    // Kustomize takes a base that holds its wrapper for a cycle, so that one is built without origins.
    let holds_wrapper = paths::real(scratch.path()).starts_with(folder);
    let root = if holds_wrapper { folder } else { scratch.path() };
    let attempt = |program, subcommand| {
        let mut command = Command::new(program);
        command.arg(subcommand).arg(root);
        command
            .args(settings.allow_outside_files.then_some("--load-restrictor=LoadRestrictionsNone"));
        process::run(&mut command, settings, process::MAX_OUTPUT_BYTES)
    };
    match attempt("kustomize", "build") {
        Err(Failure::Missing) => attempt("kubectl", "kustomize"),
        result => result,
    }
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
