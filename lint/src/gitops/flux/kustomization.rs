//! A Flux Kustomization, which edits the kustomization at its path and builds it.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::source::SourceRef;
use super::{artifact, generate, metadata, variables};
use crate::discover::{Target, kustomization_in};
use crate::gitops::json::{append, flag, items, merge_by_name, some_text, text};
use crate::gitops::plan::{Job, NoPlan, Plan, Planner};
use crate::load::DeployerInputs;

pub(in crate::gitops) fn plan(planner: &Planner<'_>) -> Result<Plan, NoPlan> {
    let (files, spec) = (planner.files, &planner.object["spec"]);
    let mut plan = Plan { cluster: metadata::cluster(planner.object), ..Plan::default() };
    let reference = SourceRef::new(&spec["sourceRef"], planner.namespace());
    let (source, path) = artifact::resolve(planner, reference, text(spec, "/path"), &mut plan)?;
    let folder = planner.existing(&source.root, path, "path")?;
    if !files.is_folder(&folder) {
        return Err(NoPlan::Invalid("its path is a file, and must be a folder".to_owned()));
    }
    let (variables, written) = variables::of_kustomization(planner)?.unzip();

    let mut generated = Vec::new();
    if kustomization_in(files, &folder).is_none() {
        generated
            .extend(generate::resources(planner, &source, &folder)?.into_iter().map(Value::from));
        if generated.is_empty() && items(spec, "/components").is_empty() {
            return Ok(plan);
        }
    }
    let mut components = items(spec, "/components").to_vec();
    if flag(spec, "/ignoreMissingComponents") {
        components.retain(|path| files.exists(&folder.join(text(path, ""))));
    }
    let edit = |fields: &mut Map<String, Value>| {
        append(fields, "resources", &generated);
        let names = [
            ("/targetNamespace", "namespace"),
            ("/namePrefix", "namePrefix"),
            ("/nameSuffix", "nameSuffix"),
        ];
        for (pointer, key) in names {
            if let Some(value) = some_text(spec, pointer) {
                fields.insert(key.to_owned(), value.into());
            }
        }
        append(fields, "patches", items(spec, "/patches"));
        append(fields, "components", &components);
        for image in items(spec, "/images") {
            merge_by_name(fields, "images", image);
        }
        append(fields, "transformers", &metadata::transformers(planner.object));
    };
    let mut overlay = planner.overlay(&source.root, &folder, &edit)?;
    overlay.reads_outside_files = true;

    let inputs = DeployerInputs {
        is_copy: source.root.is_copy,
        kustomize_edits: vec![planner.deployer.field("/spec")],
        variables: written,
        ..DeployerInputs::default()
    };
    plan.jobs.push(Job { variables, ..Job::new(Target::Overlay(Arc::new(overlay)), inputs) });
    Ok(plan)
}
