//! The values of a HelmRelease: its `valuesFrom` in order, and then its own.

use seaworthy_document::yaml::read_documents;
use serde_json::{Value, json};

use super::variables::{Referenced, referenced};
use crate::gitops::json::{flag, items, some_text, text};
use crate::gitops::plan::{NoPlan, Planner};
use crate::gitops::values::{layer, merge, set_path, typed};
use crate::load::{DeployerInputs, FieldRef, ValuesWritten};

/// The rules take this for a value that they cannot know.
const PLACEHOLDER: &str = "${UNKNOWN}";

pub(super) struct ReleaseValues {
    pub(super) merged: Value,
    /// Each ConfigMap or Secret that can set any value, and whose content is not known.
    pub(super) unknown: Vec<String>,
}

/// Also adds each layer to `inputs`.
pub(super) fn merged(
    planner: &Planner<'_>,
    inputs: &mut DeployerInputs,
) -> Result<ReleaseValues, NoPlan> {
    let mut values = ReleaseValues { merged: json!({}), unknown: Vec::new() };
    let own = planner.object.pointer("/spec/values").filter(|own| own.is_object());
    for entry in items(planner.object, "/spec/valuesFrom") {
        let name = format!("{} {}", text(entry, "/kind"), text(entry, "/name"));
        let key = some_text(entry, "/valuesKey").unwrap_or("values.yaml");
        let content = match referenced(planner, entry)? {
            Referenced::Absent => continue,
            Referenced::Unknown => None,
            Referenced::InView(listed) => match listed.data().remove(key) {
                Some(value) => value.text.map(|text| (text, value.written)),
                None if flag(entry, "/optional") => continue,
                // Another controller may fill in an object that the repository only declares.
                None => None,
            },
        };
        match (some_text(entry, "/targetPath"), content) {
            (Some(path), content) => {
                let malformed = || NoPlan::Invalid(format!("its targetPath `{path}` is malformed"));
                if let Some(own) = own {
                    merge(&mut values.merged, own);
                }
                set_one(&mut values.merged, entry, path, content, inputs).ok_or_else(malformed)?;
            }
            (None, Some((text, written))) => {
                let documents = read_documents(text.as_bytes()).map_err(|error| {
                    NoPlan::Invalid(format!("{key} in {name} is not YAML: {}", error.message))
                })?;
                if let Some(document) = documents.first() {
                    merge(&mut values.merged, &document.root().to_json());
                }
                inputs.values.extend(layer(text, ValuesWritten::Text(written)));
            }
            (None, None) => {
                values.unknown.push(name);
                inputs.first_sure_layer = Some(inputs.values.len());
            }
        }
    }
    if let Some(own) = own {
        merge(&mut values.merged, own);
        let written = ValuesWritten::Map(planner.deployer.field("/spec/values"));
        inputs.values.extend(layer(own.to_string(), written));
    }
    Ok(values)
}

fn set_one(
    merged: &mut Value,
    entry: &Value,
    path: &str,
    content: Option<(String, FieldRef)>,
    inputs: &mut DeployerInputs,
) -> Option<()> {
    let Some((text, written)) = content else { return set_path(merged, path, PLACEHOLDER.into()) };
    let unquoted = ['"', '\''].iter().find_map(|it| text.strip_prefix(*it)?.strip_suffix(*it));
    let value = match unquoted {
        _ if flag(entry, "/literal") => text.as_str().into(),
        Some(unquoted) => unquoted.into(),
        None => typed(&text),
    };
    let mut alone = Value::Null;
    set_path(&mut alone, path, value.clone())?;
    inputs.values.extend(layer(alone.to_string(), ValuesWritten::Scalar(written)));
    set_path(merged, path, value)
}
