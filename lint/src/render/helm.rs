//! Renders a chart with `helm template`.

use std::path::Path;
use std::process::Command;

use seaworthy_document::{Node, yaml};

use super::chart::{Chart, read_file};
use super::dependencies::Dependencies;
use super::failure::{Failure, helm_reason, is_helm_refusal};
use super::job::Job;
use super::programs::Program;
use super::schemas::SchemaReferences;
use super::tree::{Tree, copy_of};
use super::{RenderError, Renderer, capabilities, post_render};
use crate::discover::{Release, is_values_file};
use crate::report::Reason;

const INLINE_VALUES: &str = "inline-values.yaml";

pub(super) fn template(renderer: &Renderer<'_>, release: &Release) -> Result<Vec<u8>, RenderError> {
    let output = run(renderer, release);
    let output =
        output.and_then(|text| post_render::apply(renderer, &release.post_renderers, text));
    output.map_err(|mut failure| {
        if release.label.is_some() {
            failure.message = without_values(failure.message, release);
        } else if failure.message.contains("chart requires kubeVersion") {
            failure.message += "; --kube-version chooses another version";
        } else if failure.message.contains("YAML parse error on")
            && lacks_its_values(renderer, release)
        {
            failure.reason = Some(Reason::Values);
        }
        let outcome = match &release.environment {
            Some(name) => format!("not rendered for {name}"),
            None => "not rendered".to_owned(),
        };
        let file = renderer.names.of(&release.chart_file(renderer.files));
        let mut error = failure.about(file, &outcome);
        // Nobody asked for an archive that a walk met, so not even a broken one fails the run.
        if release.is_found_archive {
            error.fails_by_default = false;
            error.reason.get_or_insert(Reason::Tool);
        }
        error
    })
}

/// Whether the chart was rendered with its defaults alone, though it keeps other values beside them.
/// An empty value can then spoil YAML that is sound wherever the chart is deployed.
fn lacks_its_values(renderer: &Renderer<'_>, release: &Release) -> bool {
    if !release.is_standalone() || !release.values.is_empty() || !release.set.is_empty() {
        return false;
    }
    renderer.files.all_under(&release.chart).unwrap_or_default().iter().any(|path| {
        is_values_file(path, &release.chart) && path.file_stem().is_some_and(|it| it != "values")
    })
}

fn run(renderer: &Renderer<'_>, release: &Release) -> Result<Vec<u8>, Failure> {
    let Renderer { files, settings, .. } = *renderer;
    let needs_copy = files.is_untrusted()
        || !release.default_values.is_empty()
        || files.differs_under(&release.chart);
    let (mut chart, is_in_place) = match Chart::read(files, &release.chart) {
        // Most of a folder that is too large to copy may be in its .helmignore.
        Err(Failure { reason: Some(Reason::Tool), .. }) if !needs_copy => {
            (Chart::outline(files, &release.chart), true)
        }
        chart => (chart?, false),
    };
    let chart_file = chart.chart_file();
    // A library chart has no output, and Helm refuses to render one.
    if chart_file.is_library {
        return Ok(Vec::new());
    }
    let helm = program(renderer)?;
    let mut dependencies = Dependencies::new(renderer);
    if !is_in_place {
        dependencies.add_to(&mut chart)?;
        chart.replace_default_values(files, &release.default_values)?;
    }
    let schemas = SchemaReferences::of(&chart).check(files.is_untrusted())?;
    // The subcharts of a chart that is read in place have not been seen.
    let has_remote_schema =
        schemas.are_remote || (is_in_place && files.exists(&release.chart.join("charts")));
    // What was fetched must go on working offline, so `fetch` does not load schemas either.
    let skips_schema = has_remote_schema && (!settings.allow_remote || settings.fetch);
    let loads_schema = !skips_schema && (has_remote_schema || schemas.are_files);

    // With the name `a=/etc/passwd,b`, Helm would read a file or a URL that we have not seen.
    if release.set_file.iter().any(|(name, _)| name.contains('=')) {
        return Err(Failure::broken("the name of a file parameter holds `=`"));
    }
    let mut tree = Tree::default();
    for path in release.values.iter().chain(release.set_file.iter().map(|(_, path)| path)) {
        tree.insert(copy_of(path), read_file(files, path)?);
    }
    if let Some(values) = &release.inline_values {
        tree.insert(INLINE_VALUES, values.as_str());
    }
    chart.add_to(&mut tree, &release.chart);

    let name = release.name.clone().unwrap_or_else(|| release_name(&chart_file.name));
    let version = release.kube_version.unwrap_or(renderer.version);
    let further_apis = settings.api_versions.iter().chain(&release.api_versions);
    let apis = capabilities::api_versions(version, further_apis);
    let command = |root: &Path| {
        let mut command = Command::new(&helm.path);
        command.args(["template", "--skip-tests", "--include-crds"]);
        command.arg(format!("--kube-version={}", capabilities::full_version(version)));
        command.arg(format!("--api-versions={apis}"));
        command.arg(format!("--namespace={}", release.namespace.as_deref().unwrap_or("default")));
        add_values(&mut command, release, root);
        if skips_schema {
            command.arg("--skip-schema-validation");
        }
        let copy = root.join(copy_of(&release.chart));
        command.args(["--", &name]).arg(if is_in_place { &release.chart } else { &copy });
        isolate(&mut command, root);
        command
    };
    let job = Job {
        programs: &[helm],
        tree: &tree,
        command: &command,
        is_self_contained: !is_in_place && !loads_schema,
        is_refusal: is_helm_refusal,
    };
    job.run(renderer).map_err(|error| {
        let failure = Failure::of_process("helm", &error, helm_reason);
        dependencies.blame(&failure.message).unwrap_or(failure)
    })
}

pub(super) fn program<'a>(renderer: &Renderer<'a>) -> Result<&'a Program, Failure> {
    let message = "helm is not on PATH; install it, or set render.helm to false in seaworthy.yaml";
    renderer.outputs.programs.helm().ok_or_else(|| Failure::new(Reason::Tool, message))
}

/// With an empty home under `root`, Helm sees no plugin, repository or cluster of the user's.
pub(super) fn isolate(command: &mut Command, root: &Path) {
    let home = root.join("home");
    for variable in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
        command.env(variable, &home);
    }
    command.env("HELM_PLUGINS", home.join("plugins")).env("KUBECONFIG", home.join("none"));
    for variable in ["HELM_DEBUG", "HELM_REPOSITORY_CONFIG", "HELM_REPOSITORY_CACHE"] {
        command.env_remove(variable);
    }
}

fn add_values(command: &mut Command, release: &Release, root: &Path) {
    let mut paths: Vec<_> = release.values.iter().map(|path| copy_of(path)).collect();
    if release.inline_values.is_some() {
        paths.push(INLINE_VALUES.into());
    }
    for path in paths {
        // Helm splits `--values` at commas, as CSV.
        let field = root.join(path).to_string_lossy().replace('"', "\"\"");
        command.arg(format!("--values=\"{field}\""));
    }
    command.args(release.set.iter().map(|pair| format!("--set={pair}")));
    command.args(release.set_string.iter().map(|pair| format!("--set-string={pair}")));
    for (key, path) in &release.set_file {
        let path = root.join(copy_of(path)).to_string_lossy().replace('\\', "\\\\");
        command.arg(format!("--set-file={key}={}", path.replace(',', "\\,")));
    }
}

/// Helm quotes a value that it cannot parse or that breaks a schema, and it may be a Secret's.
fn without_values(mut message: String, release: &Release) -> String {
    let inline = release.inline_values.as_deref().unwrap_or_default();
    let documents = yaml::read_documents(inline.as_bytes()).unwrap_or_default();
    let mut nodes: Vec<Node<'_>> = documents.iter().map(|document| document.root()).collect();
    let mut values = Vec::new();
    while let Some(node) = nodes.pop() {
        values.extend(node.as_str());
        nodes.extend(node.items().chain(node.entries().map(|(_, value)| value)));
    }
    for (_, value) in
        release.set.iter().chain(&release.set_string).flat_map(|it| it.split_once('='))
    {
        values.push(value);
        values.extend(value.split([',', '.', '=']));
    }
    for value in values.into_iter().filter(|value| !value.is_empty()) {
        message = message.replace(&format!("'{value}'"), "a value");
        message = message.replace(&format!("\"{value}\""), "a value");
    }
    message
}

/// The chart's name, as far as it is a legal release name.
fn release_name(chart: &str) -> String {
    const LONGEST: usize = 53;
    let legal = |character: char| if character.is_ascii_alphanumeric() { character } else { '-' };
    let name: String = chart.to_ascii_lowercase().chars().map(legal).take(LONGEST).collect();
    match name.trim_matches('-') {
        "" => "release".to_owned(),
        name => name.to_owned(),
    }
}
