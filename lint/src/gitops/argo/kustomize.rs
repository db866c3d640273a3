//! An Application's source that is a kustomization, which Argo CD edits before it builds it.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::source::Source;
use crate::discover::{Target, kustomization_in};
use crate::gitops::json::{append, entries, flag, items, merge_by_name, scalar, some_text, text};
use crate::gitops::plan::{Job, NoPlan, Plan, Planner};
use crate::load::DeployerInputs;
use crate::report::Reason;

pub(super) fn add(planner: &Planner<'_>, source: &Source, plan: &mut Plan) -> Result<(), NoPlan> {
    if kustomization_in(planner.files, &source.path).is_none() {
        let message = format!("{} has no kustomization", planner.names.of(&source.path));
        return Err(NoPlan::because(Reason::MissingFile, message));
    }
    let edit = |fields: &mut Map<String, Value>| edit(planner, source, fields);
    let mut overlay = planner.overlay(&source.root, &source.path, &edit)?;
    // Whether Argo CD lets a build read other folders is set in the cluster. If this one needs to,
    // it can be deployed only where that is allowed.
    overlay.reads_outside_files = true;
    let inputs = DeployerInputs {
        is_copy: source.root.is_copy,
        kustomize_edits: vec![source.field(planner, "/kustomize")],
        ..DeployerInputs::default()
    };
    plan.jobs.push(Job::new(Target::Overlay(Arc::new(overlay)), inputs));
    Ok(())
}

fn edit(planner: &Planner<'_>, source: &Source, fields: &mut Map<String, Value>) {
    let options = &source.fields["kustomize"];
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        if let Some(value) = some_text(&options[key], "") {
            fields.insert(key.to_owned(), value.into());
        }
    }
    for written in items(options, "/images") {
        merge_by_name(fields, "images", &image(&source.expand(planner, text(written, ""))));
    }
    for entry in items(options, "/replicas") {
        // Argo CD takes the count as a string too.
        if let Ok(count) = scalar(&entry["count"]).parse::<u32>() {
            merge_by_name(fields, "replicas", &json!({"name": entry["name"], "count": count}));
        }
    }
    let pairs = |pointer| -> Map<String, Value> {
        let expanded = |value| source.expand(planner, &scalar(value)).into();
        entries(options, pointer).map(|(key, value)| (key.clone(), expanded(value))).collect()
    };
    let labels = pairs("/commonLabels");
    if !labels.is_empty() {
        let entry = json!({
            "pairs": labels,
            "includeSelectors": !flag(options, "/labelWithoutSelector"),
            "includeTemplates": flag(options, "/labelIncludeTemplates"),
        });
        append(fields, "labels", &[entry]);
    }
    if let Some(annotations @ Value::Object(_)) = options.get("commonAnnotations") {
        json_patch::merge(fields.entry("commonAnnotations").or_insert(Value::Null), annotations);
    }
    append(fields, "patches", items(options, "/patches"));
    let mut components = items(options, "/components").to_vec();
    if flag(options, "/ignoreMissingComponents") {
        components.retain(|path| planner.files.exists(&source.path.join(text(path, ""))));
    }
    append(fields, "components", &components);
}

/// An entry of `images`, from the form that `kustomize edit set image` takes: `[old=]new[:tag][@digest]`.
fn image(written: &str) -> Value {
    let (old, new) = written.split_once('=').map_or((None, written), |(old, new)| (Some(old), new));
    let (new, digest) =
        new.split_once('@').map_or((new, None), |(new, digest)| (new, Some(digest)));
    let (new, tag) = match new.rsplit_once(':') {
        // A colon before a slash belongs to the registry's port.
        Some((name, tag)) if !tag.contains('/') => (name, Some(tag)),
        _ => (new, None),
    };
    let mut entry = json!({"name": old.unwrap_or(new)});
    for (key, value) in [("newName", old.and(Some(new))), ("newTag", tag), ("digest", digest)] {
        // A star keeps what the kustomization already has.
        if let Some(value) = value.filter(|value| *value != "*") {
            entry[key] = value.into();
        }
    }
    entry
}
