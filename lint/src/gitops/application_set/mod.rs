//! Expands an ApplicationSet into its Applications.

mod clusters;
mod collection_functions;
mod functions;
mod generators;
mod git;
mod go_syntax;
mod go_value;
mod limits;
mod row;
mod selector;
mod templates;
#[cfg(test)]
mod tests;
mod text_functions;

use std::collections::HashSet;
use std::path::PathBuf;

use seaworthy_document::yaml;
use serde_json::{Value, json};

use self::generators::Generators;
use self::row::Row;
use self::templates::Templates;
use crate::files::Files;
use crate::gitops::json::{items, text};
use crate::report::{NotChecked, Reason};

/// What generators can see.
pub(crate) struct Surroundings<'a> {
    pub(crate) files: &'a Files,
    /// The root folder of a Git generator's repoURL at a revision.
    pub(crate) repository: &'a dyn Fn(&str, &str) -> Result<PathBuf, NotChecked>,
    /// The cluster Secrets in view, with `data` already decoded into `stringData`. An encrypted
    /// value is absent.
    pub(crate) clusters: &'a [Value],
}

#[derive(Debug)]
pub(crate) struct Generated {
    pub(crate) application: Value,
    /// The generator's files that gave its parameters.
    pub(crate) inputs: Vec<PathBuf>,
}

/// Gives all of the set's Applications or none, so that a part never passes for the whole.
pub(crate) fn expand(
    set: &Value,
    surroundings: &Surroundings<'_>,
) -> Result<Vec<Generated>, NotChecked> {
    let spec = &set["spec"];
    if items(spec, "/generators").is_empty() {
        return Err(invalid("it has no generators"));
    }
    let templates = Templates::new(spec)?;
    let generators = Generators::new(surroundings, &templates);
    let mut generated = Vec::new();
    let mut names = HashSet::new();
    for entry in items(spec, "/generators") {
        for (kind, generator) in generators::named_in(entry)? {
            let mut template = spec["template"].clone();
            lay_over(&mut template, &generator["template"]);
            for row in generators.selected_rows(kind, generator, &entry["selector"], 0)? {
                let application = application(set, &template, &row, &templates)?;
                let name = text(&application, "/metadata/name");
                if name.is_empty() {
                    return Err(invalid("it gives an Application no name"));
                }
                if !names.insert(name.to_owned()) {
                    return Err(invalid(format!("it gives two Applications the name `{name}`")));
                }
                generated.push(Generated { application, inputs: row.inputs });
                limits::check_count(generated.len())?;
            }
        }
    }
    Ok(generated)
}

fn application(
    set: &Value,
    template: &Value,
    row: &Row,
    templates: &Templates,
) -> Result<Value, NotChecked> {
    let scope = templates.scope(row)?;
    let mut application = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": scope.render_all(&template["metadata"])?,
        "spec": scope.render_all(&template["spec"])?,
    });
    if let Some(patch) = set["spec"]["templatePatch"].as_str() {
        apply_patch(&mut application, &scope.render(patch)?)?;
    }
    if !application["metadata"].is_object() || !application["spec"].is_object() {
        return Err(invalid("its template needs `metadata` and `spec`"));
    }
    // An Application is always in its set's namespace, whatever the template says.
    let namespace = json!({"namespace": set["metadata"]["namespace"]});
    json_patch::merge(&mut application["metadata"], &namespace);
    Ok(application)
}

/// No list in an Application's spec has a merge key, so a strategic merge is a JSON merge there.
fn apply_patch(application: &mut Value, patch: &str) -> Result<(), NotChecked> {
    let patch = read_yaml(patch.as_bytes())
        .map_err(|cause| invalid(format!("its `templatePatch` does not give YAML: {cause}")))?;
    if patch.is_null() {
        return Ok(());
    }
    if !patch.is_object() {
        return Err(invalid("its `templatePatch` does not give a map"));
    }
    if patch.to_string().contains(r#""$patch":"#) {
        return Err(unsupported("`$patch` in a `templatePatch` is not supported"));
    }
    // Argo CD does not let a patch change the project.
    let project = json!({"project": application["spec"]["project"]});
    json_patch::merge(application, &patch);
    if let Some(spec) = application.get_mut("spec").filter(|spec| spec.is_object()) {
        json_patch::merge(spec, &project);
    }
    Ok(())
}

/// Lays a generator's template over the set's. Its empty fields count as absent.
fn lay_over(template: &mut Value, own: &Value) {
    match (template, own) {
        (Value::Object(template), Value::Object(own)) => {
            for (key, value) in own {
                let field = template.entry(key).or_insert(Value::Null);
                if key == "valuesObject" {
                    *field = value.clone();
                } else {
                    lay_over(field, value);
                }
            }
        }
        (_, Value::Null | Value::Bool(false)) => {}
        (_, Value::String(own)) if own.is_empty() => {}
        (_, Value::Array(own)) if own.is_empty() => {}
        (template, _) => *template = own.clone(),
    }
}

/// The first document, as Argo CD reads YAML. Without one it is null.
fn read_yaml(bytes: &[u8]) -> Result<Value, String> {
    let documents = yaml::read_documents(bytes).map_err(|error| error.to_string())?;
    Ok(documents.first().map_or(Value::Null, |document| document.root().to_json()))
}

/// Argo CD would fail too, given what we can see.
fn invalid(message: impl Into<String>) -> NotChecked {
    NotChecked::new(Reason::Values, message)
}

/// Argo CD may well succeed, but we cannot follow it.
fn unsupported(message: impl Into<String>) -> NotChecked {
    NotChecked::new(Reason::Tool, message)
}
