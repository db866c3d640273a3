//! Builds an overlay with `kustomize`, or else `kubectl kustomize`.

use std::path::{Path, PathBuf};
use std::process::Command;

use seaworthy_document::Node;
use seaworthy_document::unstable::text_at;

use super::failure::{Failure, is_helm_refusal, kustomize_reason};
use super::job::Job;
use super::overlay_copy::{OverlayCopy, wrapper};
use super::process::{self, ProcessError};
use super::programs::Program;
use super::scratch::Scratch;
use super::tree::TREE;
use super::{RenderError, Renderer, capabilities, helm, vetting};
use crate::discover::Overlay;
use crate::files::{FileType, join_lexically, relative};
use crate::report::Reason;

/// How many inputs a build may reveal that its kustomizations do not name.
const MAX_MISSED_FILES: usize = 50;

pub(super) fn build(renderer: &Renderer<'_>, overlay: &Overlay) -> Result<Vec<u8>, RenderError> {
    let file = match overlay.root() {
        Some(file) => file.name.clone(),
        None => renderer.names.of(&overlay.folder),
    };
    let fail = |failure: Failure| failure.about(file.clone(), "not built");
    if let Some(fault) = overlay.fault {
        return Err(fail(Failure::broken(fault)));
    }
    if renderer.files.is_untrusted() && overlay.escapes().next().is_some() {
        return Err(Vec::from_iter(overlay.escapes().cloned()).into());
    }
    if !renderer.settings.allow_remote && overlay.remotes().next().is_some() {
        let errors = overlay.remotes().cloned().collect();
        return Err(RenderError { errors, reason: Some(Reason::Remote), fails_by_default: true });
    }
    let mut copy = OverlayCopy::new(renderer, overlay);
    for path in overlay.inputs.iter().filter(|path| !copy.tree.has_copy(path)) {
        if matches!(renderer.files.file_type(path), Ok(FileType::Other)) {
            let message = format!("{} is a pipe or a device", renderer.names.of(path));
            return Err(fail(Failure::broken(message)));
        }
    }
    for chart in overlay.helm_charts() {
        copy.add_chart(renderer, chart).map_err(|failure| {
            let mut error = fail(failure);
            error.errors[0].location = chart.entry.location.clone();
            error
        })?;
    }
    run(renderer, overlay, copy).map_err(fail)
}

fn run(
    renderer: &Renderer<'_>,
    overlay: &Overlay,
    mut copy: OverlayCopy<'_>,
) -> Result<Vec<u8>, Failure> {
    let Renderer { files, settings, .. } = *renderer;
    let kustomize = program(renderer)?;
    let mut programs = vec![kustomize];
    let mut flags = Vec::new();
    let may_be_unrestricted = !files.is_untrusted() || vetting::shows_every_path(overlay);
    if may_be_unrestricted && (settings.allow_outside_files || overlay.reads_outside_files) {
        flags.push("--load-restrictor=LoadRestrictionsNone".to_owned());
    }
    let has_charts = overlay.helm_charts().next().is_some();
    if has_charts {
        let helm = helm::program(renderer)?;
        flags.extend(helm_flags(renderer, overlay, helm)?);
        programs.push(helm);
    }
    let command = |root: &Path| {
        let mut command = command(kustomize, root);
        command.args(&flags);
        if has_charts {
            helm::isolate(&mut command, root);
        }
        command
    };
    let run_on = |copy: &mut OverlayCopy<'_>| -> Result<_, Failure> {
        if files.is_untrusted() {
            vetting::vet(overlay, kustomize, &mut copy.tree)?;
        }
        let OverlayCopy { tree, is_self_contained, .. } = copy;
        let is_refusal = is_helm_refusal;
        let is_self_contained = *is_self_contained;
        let job =
            Job { programs: &programs, tree, command: &command, is_self_contained, is_refusal };
        Ok(job.run(renderer))
    };

    let mut output = run_on(&mut copy)?;
    let is_on_disk = !overlay.inputs.iter().any(|path| files.is_unsaved(path));
    if is_on_disk && overlay.edited.is_none() && !has_charts && !files.is_untrusted() {
        if matches!(output, Err(ProcessError::Failed(_) | ProcessError::Io(_))) {
            output = run_in_place(renderer, overlay, &command).unwrap_or(output);
        }
    } else {
        for missed in 0.. {
            match &output {
                Err(ProcessError::Failed(message)) if copy.add_missed(files, message) => {}
                _ => break,
            }
            if missed == MAX_MISSED_FILES {
                let message =
                    format!("it has over {MAX_MISSED_FILES} inputs that only its build reveals");
                return Err(Failure::new(Reason::Tool, message));
            }
            output = run_on(&mut copy)?;
        }
    }
    match output {
        Ok(output) => Ok(output),
        Err(ProcessError::Failed(message)) if is_empty_root(&message) => Ok(Vec::new()),
        Err(error) => Err(copy.dependencies.blame(&error.to_string()).unwrap_or(explain(error))),
    }
}

fn helm_flags(
    renderer: &Renderer<'_>,
    overlay: &Overlay,
    helm: &Program,
) -> Result<Vec<String>, Failure> {
    if !renderer.settings.helm {
        return Err(Failure::new(Reason::Tool, "it has helmCharts, and render.helm is false"));
    }
    // A generator's settings can start Helm too, with arguments that we have not seen.
    if overlay.layers.iter().any(|layer| layer.kustomization.has_generators) {
        return Err(Failure::new(Reason::Tool, "helmCharts are not inflated beside generators"));
    }
    let mut flags = vec!["--enable-helm".into(), format!("--helm-command={}", helm.path.display())];
    // These flags would beat a chart's own settings.
    if !overlay.helm_charts().any(|chart| chart.has_kube_version) {
        flags.push(format!("--helm-kube-version={}", capabilities::full_version(renderer.version)));
    }
    if !overlay.helm_charts().any(|chart| chart.has_api_versions) {
        let apis = capabilities::api_versions(renderer.version, &renderer.settings.api_versions);
        flags.push(format!("--helm-api-versions={apis}"));
    }
    Ok(flags)
}

/// Builds the user's own folder, in case the copy lacked something. `None` if that cannot be set up.
fn run_in_place(
    renderer: &Renderer<'_>,
    overlay: &Overlay,
    command: &dyn Fn(&Path) -> Command,
) -> Option<Result<Vec<u8>, ProcessError>> {
    let scratch = Scratch::new().ok()?;
    let way = relative(scratch.path(), &overlay.folder);
    std::fs::write(scratch.path().join("kustomization.yaml"), wrapper(&way)).ok()?;
    // Kustomize takes no absolute path for a base, and Windows has no other to a second drive. It
    // also sees a cycle if the user's folder holds the wrapper. Such a folder is built directly, and
    // its objects get no origins.
    let is_direct = way.is_absolute() || scratch.path().starts_with(&overlay.folder);
    let mut command = command(if is_direct { &overlay.folder } else { scratch.path() });
    Some(process::run(&mut command, renderer.settings, None))
}

pub(super) fn program<'a>(renderer: &Renderer<'a>) -> Result<&'a Program, Failure> {
    let message = "neither kustomize nor kubectl is on PATH; install one, or set render.kustomize \
                   to false in seaworthy.yaml";
    renderer.outputs.programs.kustomize().ok_or_else(|| Failure::new(Reason::Tool, message))
}

pub(super) fn command(program: &Program, folder: &Path) -> Command {
    let mut command = Command::new(&program.path);
    command.arg(if program.name == "kubectl" { "kustomize" } else { "build" }).arg(folder);
    command
}

/// The file that an object of this overlay's output came from, by its origin annotation.
pub(crate) fn origin_path(overlay: &Overlay, rendered: Node<'_>) -> Option<PathBuf> {
    let way = PathBuf::from(origin(rendered)?);
    if let Ok(from_root) = way.strip_prefix(TREE) {
        return Some(overlay.folder.ancestors().last()?.join(from_root));
    }
    // The way starts at the wrapper, whose folder was directly in the temporary one.
    Some(join_lexically(std::env::temp_dir().canonicalize().ok()?.join("wrapper"), &way))
}

/// The way from the folder that was built to the local file that gave this object.
pub(super) fn origin(rendered: Node<'_>) -> Option<String> {
    let annotation = text_at(rendered, "/metadata/annotations/config.kubernetes.io~1origin");
    let origin = seaworthy_document::yaml::read_documents(annotation.as_bytes()).ok()?.pop()?;
    let origin = origin.root();
    if origin.get("repo").is_some() {
        return None;
    }
    Some(origin.get("path").or(origin.get("configuredIn"))?.as_str()?.to_owned())
}

/// Kustomize refuses a kustomization with no fields, which Flux takes as having nothing to apply.
/// Neither accepts one as a base.
fn is_empty_root(message: &str) -> bool {
    message.ends_with("kustomization.yaml is empty") && !message.contains("recursed accumulation")
}

fn explain(error: ProcessError) -> Failure {
    let reason = kustomize_reason(&error.to_string());
    let error = error.reworded(|message| {
        let cause = innermost_cause(message);
        if message.contains("is not in or below") {
            return format!("{cause}; render.allowOutsideFiles in seaworthy.yaml allows this");
        }
        cause.to_owned()
    });
    Failure::of_process("kustomize", &error, |_| reason)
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
    let cause = cause.map_or(message, |(_, cause)| cause).trim_matches('"');
    // After Helm's own message comes its whole command line, with the names of temporary files.
    cause.split(": unable to run: '").next().unwrap_or(cause)
}
