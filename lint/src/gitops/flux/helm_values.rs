//! The values of a HelmRelease: its `valuesFrom` in order, and then its own.

use seaworthy_document::yaml::read_documents;
use serde_json::{Value, json};

use super::secrets::{PLACEHOLDER, hide_credentials, is_setting};
use super::variables::{Referenced, referenced};
use crate::gitops::json::{flag, items, some_text, text};
use crate::gitops::plan::{NoPlan, Planner};
use crate::gitops::values::{layer, set_path, typed};
use crate::helm::merge;
use crate::load::{DeployerInputs, FieldRef, ValuesWritten};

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
                    // The parser's message can quote the text.
                    let cause = if written.is_some() {
                        format!(": {}", error.message)
                    } else {
                        String::new()
                    };
                    NoPlan::Invalid(format!("{key} in {name} is not YAML{cause}"))
                })?;
                if let Some(document) = documents.first() {
                    let mut more = document.root().to_json();
                    if written.is_none() {
                        hide_credentials(&mut more, false);
                    }
                    merge(&mut values.merged, &more);
                }
                inputs.values.extend(layer(
                    text,
                    written.map_or(ValuesWritten::Secret, ValuesWritten::Text),
                ));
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
    content: Option<(String, Option<FieldRef>)>,
    inputs: &mut DeployerInputs,
) -> Option<()> {
    let content = content.filter(|(text, written)| written.is_some() || is_setting(text));
    let Some((text, written)) = content else { return set_path(merged, path, PLACEHOLDER.into()) };
    let unquoted = ['"', '\''].iter().find_map(|it| text.strip_prefix(*it)?.strip_suffix(*it));
    let value = match unquoted {
        _ if flag(entry, "/literal") => text.as_str().into(),
        Some(unquoted) => unquoted.into(),
        None => typed(&text),
    };
    let mut alone = Value::Null;
    set_path(&mut alone, path, value.clone())?;
    inputs.values.extend(layer(
        alone.to_string(),
        written.map_or(ValuesWritten::Secret, ValuesWritten::Scalar),
    ));
    set_path(merged, path, value)
}
