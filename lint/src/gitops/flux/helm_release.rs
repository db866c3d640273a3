//! A Flux HelmRelease: a chart from a source, its values, and its post-renderers.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::source::{self, SourceRef};
use super::{artifact, helm_values, metadata};
use crate::discover::{Release, Target, ValuesFile};
use crate::fetch::Remote;
use crate::gitops::json::{append, flag, items, scalar, some_text, text};
use crate::gitops::plan::{Job, NoPlan, Plan, Planner};
use crate::gitops::sops::with_placeholders;
use crate::gitops::values::file_layer;
use crate::load::DeployerInputs;
use crate::report::{NotChecked, Reason};

struct Chart {
    path: PathBuf,
    is_copy: bool,
    values_files: Vec<ValuesFile>,
}

pub(in crate::gitops) fn plan(planner: &Planner<'_>) -> Result<Plan, NoPlan> {
    let object = planner.object;
    let mut plan = Plan { cluster: metadata::cluster(object), ..Plan::default() };
    let chart = find_chart(planner, &mut plan)?;

    let mut inputs = DeployerInputs { is_copy: chart.is_copy, ..DeployerInputs::default() };
    let mut defaults: Vec<_> =
        chart.values_files.iter().map(|it| chart.path.join(&it.path)).collect();
    if defaults.is_empty() {
        defaults.push(chart.path.join("values.yaml"));
    }
    if !chart.is_copy {
        let layers = defaults.iter().map(|path| file_layer(planner.files, planner.names, path));
        inputs.values.extend(layers.flatten());
        plan.read.extend(defaults);
    }
    let values = helm_values::merged(planner, &mut inputs)?;
    if !values.unknown.is_empty() {
        let message = format!(
            "its values in {} are encrypted or not in view, so only what they cannot change was checked",
            values.unknown.join(" and ")
        );
        plan.unchecked.push(NotChecked::new(Reason::Values, message));
    }

    let target_namespace = some_text(object, "/spec/targetNamespace");
    let inline_values = with_placeholders(&values.merged.to_string()).into_owned();
    let lacks_values = !values.unknown.is_empty() || inline_values.contains("${");
    let release = Release {
        chart: chart.path,
        name: Some(release_name(planner)),
        namespace: target_namespace
            .or(Some(planner.namespace()).filter(|it| !it.is_empty()))
            .map(str::to_owned),
        inline_values: Some(inline_values),
        default_values: chart.values_files,
        post_renderers: post_renderers(planner, &mut inputs),
        label: Some(planner.label()),
        ..Release::default()
    };
    plan.jobs.push(Job {
        lacks_values,
        ..Job::new(Target::Release(Arc::new(release.with_dependencies(planner.files))), inputs)
    });
    Ok(plan)
}

fn find_chart(planner: &Planner<'_>, plan: &mut Plan) -> Result<Chart, NoPlan> {
    let spec = &planner.object["spec"];
    if let Some(template) = spec.pointer("/chart/spec") {
        return from_spec(planner, template, planner.namespace(), plan);
    }
    let reference = SourceRef::new(&spec["chartRef"], planner.namespace());
    match reference.kind {
        "HelmChart" => {
            from_spec(planner, &reference.object(planner)?["spec"], reference.namespace, plan)
        }
        "OCIRepository" => {
            let repository = reference.object(planner)?;
            let remote = Remote::OciChart {
                url: text(&repository, "/spec/url").to_owned(),
                reference: source::reference(&repository),
                is_plain_http: flag(&repository, "/spec/insecure"),
            };
            pulled(planner, &remote, Vec::new())
        }
        "ExternalArtifact" => {
            let (source, path) = artifact::resolve(planner, reference, "", plan)?;
            let path = planner.existing(&source.root, path, "chart")?;
            Ok(Chart { path, is_copy: source.root.is_copy, values_files: Vec::new() })
        }
        // Such an object is often a patch, or is completed by one that we did not see applied.
        _ => Err(NoPlan::because(Reason::MissingFile, "it names no chart")),
    }
}

/// From a HelmChart's `spec`, which a HelmRelease's `chart.spec` is too.
fn from_spec(
    planner: &Planner<'_>,
    spec: &Value,
    namespace: &str,
    plan: &mut Plan,
) -> Result<Chart, NoPlan> {
    let reference = SourceRef::new(&spec["sourceRef"], namespace);
    let name = text(spec, "/chart");
    let may_be_missing = flag(spec, "/ignoreMissingValuesFiles");
    let listed = items(spec, "/valuesFiles").iter().filter_map(Value::as_str);
    if reference.kind == "HelmRepository" {
        let repository = reference.object(planner)?;
        let remote = Remote::Chart {
            repository: text(&repository, "/spec/url").to_owned(),
            name: name.to_owned(),
            version: scalar(&spec["version"]),
            is_plain_http: flag(&repository, "/spec/insecure"),
        };
        let in_chart = |path: &str| {
            crate::files::join_lexically(PathBuf::new(), path.trim_start_matches('/').as_ref())
        };
        let values_files = listed.map(|path| ValuesFile { path: in_chart(path), may_be_missing });
        return pulled(planner, &remote, values_files.collect());
    }
    let root = source::find(planner, reference, name)?.root;
    let path = planner.existing(&root, name, "chart")?;
    let mut values_files = Vec::new();
    for file in listed {
        match planner.existing(&root, file, "values file") {
            Ok(path) => values_files.push(ValuesFile { path, may_be_missing }),
            Err(_) if may_be_missing => {}
            Err(missing) => return Err(missing),
        }
    }
    plan.read.extend(values_files.iter().map(|file| file.path.clone()));
    Ok(Chart { path, is_copy: root.is_copy, values_files })
}

fn pulled(
    planner: &Planner<'_>,
    remote: &Remote,
    values_files: Vec<ValuesFile>,
) -> Result<Chart, NoPlan> {
    let source = planner.chart_source(remote)?;
    Ok(Chart { path: source.folder, is_copy: source.is_copy, values_files })
}

fn release_name(planner: &Planner<'_>) -> String {
    const LONGEST: usize = 53;
    let (object, own) = (planner.object, planner.deployer.id.name());
    let name = match (
        some_text(object, "/spec/releaseName"),
        some_text(object, "/spec/targetNamespace"),
    ) {
        (Some(name), _) => name.to_owned(),
        (None, Some(namespace)) => format!("{namespace}-{own}"),
        (None, None) => own.to_owned(),
    };
    if name.len() <= LONGEST {
        return name;
    }
    format!("{name:.40}-{:.12x}", Sha256::digest(&name))
}

fn post_renderers(planner: &Planner<'_>, inputs: &mut DeployerInputs) -> Vec<Value> {
    let mut kustomizations = Vec::new();
    for (index, renderer) in items(planner.object, "/spec/postRenderers").iter().enumerate() {
        let mut fields = Map::new();
        // Flux has no other fields. Kustomize would take a `path`, and fetch it if it were a URL.
        for entry in items(renderer, "/kustomize/patches") {
            let patch = json!({"patch": entry["patch"], "target": entry["target"]});
            append(&mut fields, "patches", &[patch]);
        }
        append(&mut fields, "images", items(renderer, "/kustomize/images"));
        // The beta versions of the API had these two lists, whose patches are not strings.
        for patch in items(renderer, "/kustomize/patchesStrategicMerge") {
            append(&mut fields, "patches", &[json!({"patch": patch.to_string()})]);
        }
        for entry in items(renderer, "/kustomize/patchesJson6902") {
            let patch = json!({"patch": entry["patch"].to_string(), "target": entry["target"]});
            append(&mut fields, "patches", &[patch]);
        }
        if !fields.is_empty() {
            kustomizations.push(fields.into());
            let pointer = format!("/spec/postRenderers/{index}/kustomize");
            inputs.kustomize_edits.push(planner.deployer.field(&pointer));
        }
    }
    let transformers = metadata::transformers(planner.object);
    if !transformers.is_empty() {
        kustomizations.push(json!({"transformers": transformers}));
    }
    kustomizations
}
