//! Renders the releases of a helmfile with `helmfile template`, if the config allows it.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Deserialize;

use super::failure::{Failure, helm_reason};
use super::process::{self, ProcessError};
use super::scratch::Scratch;
use super::{RenderError, Renderer, capabilities, helm};
use crate::discover::{Helmfile, HelmfileRelease, Release};
use crate::helm::CHART_FILE;
use crate::report::Reason;

/// One row of `helmfile list`.
#[derive(Deserialize)]
struct Listed {
    name: String,
    namespace: String,
    enabled: bool,
    installed: bool,
    chart: String,
}

/// Describes the output as that of any other chart. A remote chart's templates are no files here,
/// so the helmfile stands for them.
pub(super) fn as_release(renderer: &Renderer<'_>, helmfile: &Helmfile) -> Release {
    let file = renderer.names.of(&helmfile.path);
    let Some(HelmfileRelease { name, namespace, chart, .. }) = helmfile.release.clone() else {
        return Release { chart: helmfile.path.clone(), label: Some(file), ..Release::default() };
    };
    let label = match &namespace {
        Some(namespace) => format!("{file} ({namespace}/{name})"),
        None => format!("{file} ({name})"),
    };
    let chart = chart.unwrap_or_else(|| helmfile.path.clone());
    Release { chart, name: Some(name), namespace, label: Some(label.into()), ..Release::default() }
}

pub(super) fn template(
    renderer: &Renderer<'_>,
    helmfile: &Helmfile,
) -> Result<Vec<u8>, RenderError> {
    let (output, outcome) = match &helmfile.release {
        Some(release) => (
            template_one(renderer, helmfile, release),
            format!("not rendered for {}", release.name),
        ),
        None => (list(renderer, helmfile).and_then(without_releases), "not rendered".to_owned()),
    };
    output.map_err(|failure| RenderError {
        fails_by_default: failure.reason.is_none(),
        ..failure.about(renderer.names.of(&helmfile.path), &outcome)
    })
}

/// A helmfile is rendered as a whole only if an earlier attempt listed no releases.
fn without_releases(releases: Vec<HelmfileRelease>) -> Result<Vec<u8>, Failure> {
    if !releases.is_empty() {
        return Err(Failure::new(Reason::Tool, "helmfile did not list its releases at first"));
    }
    Ok(Vec::new())
}

/// The releases that it installs.
pub(super) fn list(
    renderer: &Renderer<'_>,
    helmfile: &Helmfile,
) -> Result<Vec<HelmfileRelease>, Failure> {
    if !renderer.settings.helmfile {
        let message = "a helmfile can run commands, so it needs render.helmfile in seaworthy.yaml";
        return Err(Failure::new(Reason::Tool, message));
    }
    if renderer.files.differs_under(&helmfile.root) {
        return Err(Failure::new(Reason::Tool, "helmfile reads only what is on disk now"));
    }
    refuse_hooks(renderer, &helmfile.root)?;
    let output = run(renderer, helmfile, &scratch()?, &["list", "--skip-charts", "--output=json"])?;
    let rows: Option<Vec<Listed>> = serde_json::from_slice(&output).map_err(|error| {
        Failure::new(Reason::Tool, format!("cannot read helmfile's list of releases: {error}"))
    })?;
    let rows = rows.unwrap_or_default();
    let mut releases = Vec::new();
    for row in rows.iter().filter(|row| row.enabled && row.installed) {
        let mut selector = format!("name={}", row.name);
        if row.namespace.is_empty() {
            // A selector cannot ask for an empty label, so it rules out the namesakes.
            for other in rows.iter().filter(|it| it.name == row.name && !it.namespace.is_empty()) {
                selector += &format!(",namespace!={}", other.namespace);
            }
        } else {
            selector += &format!(",namespace={}", row.namespace);
        }
        let folder = renderer.files.real(&helmfile.path.with_file_name(&row.chart));
        let release = HelmfileRelease {
            name: row.name.clone(),
            namespace: (!row.namespace.is_empty()).then(|| row.namespace.clone()),
            selector,
            chart: renderer.files.is_file(&folder.join(CHART_FILE)).then_some(folder),
        };
        if !releases.contains(&release) {
            releases.push(release);
        }
    }
    Ok(releases)
}

fn template_one(
    renderer: &Renderer<'_>,
    helmfile: &Helmfile,
    release: &HelmfileRelease,
) -> Result<Vec<u8>, Failure> {
    let scratch = scratch()?;
    if renderer.settings.fetch && release.chart.is_none() {
        run(renderer, helmfile, &scratch, &["repos"])?;
    }
    let apis = capabilities::api_versions(renderer.version, &renderer.settings.api_versions);
    let arguments = [
        "template",
        // Building a chart's dependencies would write them into its folder.
        "--skip-deps",
        "--skip-tests",
        "--include-crds",
        &format!("--selector={}", release.selector),
        &format!("--kube-version={}", capabilities::full_version(renderer.version)),
        &format!("--args=--api-versions={apis}"),
    ];
    run(renderer, helmfile, &scratch, &arguments)
}

/// Helmfile 1.5 ignores `HELMFILE_DISABLE_HOOKS`, and runs these hooks even to print its state. A
/// hook can come from any base or nested helmfile, so every file that it could read is searched.
fn refuse_hooks(renderer: &Renderer<'_>, root: &Path) -> Result<(), Failure> {
    static HOOK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s-u)hooks["']?\s*:.*events["']?\s*:[-\s\[,"'a-z]*(prepare|cleanup)"#)
            .expect("the pattern is valid")
    });
    let refuse = |message| Failure::new(Reason::Tool, message);
    let unlisted = |cause| refuse(format!("its repository cannot be searched for hooks: {cause}"));
    for path in renderer.files.all_under(root).map_err(unlisted)? {
        let extension = path.extension().unwrap_or_default();
        if !["yaml", "yml", "gotmpl", "tpl"].iter().any(|known| extension == *known) {
            continue;
        }
        // Helmfile reads the disk, whatever an editor holds.
        if HOOK.is_match(&std::fs::read(&path).unwrap_or_default()) {
            let name = renderer.names.of(&path);
            return Err(refuse(format!(
                "{name} has a prepare or cleanup hook, and hooks are not run"
            )));
        }
    }
    Ok(())
}

fn scratch() -> Result<Scratch, Failure> {
    Scratch::new().map_err(|error| explain(error.into()))
}

fn run(
    renderer: &Renderer<'_>,
    helmfile: &Helmfile,
    scratch: &Scratch,
    arguments: &[&str],
) -> Result<Vec<u8>, Failure> {
    let mut command = Command::new("helmfile");
    command.args(["--quiet", "--no-color", "--allow-no-matching-release", "--file"]);
    command.arg(&helmfile.path).arg("--helm-binary").arg(&helm::program(renderer)?.path);
    command.args(arguments);
    helm::isolate(&mut command, scratch.path());
    for switch in ["DISABLE_HOOKS", "DISABLE_INSECURE_FEATURES", "UPGRADE_NOTICE_DISABLED"] {
        command.env(format!("HELMFILE_{switch}"), "true");
    }
    command.env("HELMFILE_CACHE_HOME", scratch.path()).env("HELMFILE_TEMPDIR", scratch.path());
    process::run(&mut command, renderer.settings, None).map_err(explain)
}

fn explain(error: ProcessError) -> Failure {
    // Before Helm's own message comes its command line, with the release's values.
    let error = error.reworded(|message| {
        let cause = message.rsplit("COMBINED OUTPUT:").next().unwrap_or(message);
        cause.trim().trim_start_matches("Error: ").to_owned()
    });
    Failure::of_process("helmfile", &error, |message| {
        if message.starts_with("repo ") && message.ends_with(" not found") {
            return Some(Reason::Remote);
        }
        // Helmfile also fails for want of a plugin, a secret or a variable, which is no fault of the file's.
        let is_broken = message.contains("parse error");
        helm_reason(message).or((!is_broken).then_some(Reason::Tool))
    })
}
