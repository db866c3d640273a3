//! The variables of a Kustomization's `postBuild`.

use std::collections::HashMap;

use json_patch::jsonptr::Token;
use serde_json::Value;

use super::secrets::is_setting;
use crate::gitops::catalog::Listed;
use crate::gitops::json::{entries, flag, items, scalar, text};
use crate::gitops::plan::{NoPlan, Planner, Variables};
use crate::load::FieldRef;

/// Where each variable is set.
type Written = HashMap<String, FieldRef>;

/// What a `substituteFrom` or `valuesFrom` entry names.
pub(super) enum Referenced<'a> {
    InView(&'a Listed),
    /// It is optional, and nothing in view makes it.
    Absent,
    /// The cluster has it, and we cannot see what it holds.
    Unknown,
}

pub(super) fn referenced<'a>(
    planner: &Planner<'a>,
    entry: &Value,
) -> Result<Referenced<'a>, NoPlan> {
    let (kind, name) = (text(entry, "/kind"), text(entry, "/name"));
    if let Some(listed) = planner.find(kind, planner.namespace(), name)? {
        return Ok(Referenced::InView(listed));
    }
    let is_made_by = |maker| planner.catalog.find(maker, planner.namespace(), name).is_some();
    let is_made = kind == "Secret" && (is_made_by("ExternalSecret") || is_made_by("SealedSecret"));
    Ok(if flag(entry, "/optional") && !is_made { Referenced::Absent } else { Referenced::Unknown })
}

/// The variables and where each is written. `None` if Flux would substitute nothing.
pub(super) fn of_kustomization(
    planner: &Planner<'_>,
) -> Result<Option<(Variables, Written)>, NoPlan> {
    let Some(post_build) = planner.object.pointer("/spec/postBuild") else { return Ok(None) };
    let mut variables = Variables::default();
    let mut written = HashMap::new();
    let one_line = |text: String| text.replace('\n', "");
    for entry in items(post_build, "/substituteFrom") {
        match referenced(planner, entry)? {
            Referenced::InView(listed) => {
                for (name, value) in listed.data() {
                    let text = value.text.map(one_line);
                    let may_show = |text: &String| value.written.is_some() || is_setting(text);
                    variables.values.insert(name.clone(), text.filter(may_show));
                    match value.written {
                        Some(field) => written.insert(name, field),
                        None => written.remove(&name),
                    };
                }
            }
            Referenced::Absent => {}
            Referenced::Unknown => variables.has_others = true,
        }
    }
    // The config's variables stand in for ConfigMaps and Secrets, so `substitute` still wins.
    for (name, value) in planner.variables {
        variables.values.insert(name.clone(), Some(one_line(value.clone())));
        written.remove(name);
    }
    for (name, value) in entries(post_build, "/substitute") {
        let value = one_line(scalar(value));
        // A parent Kustomization can leave a variable that it does not know in this one's values.
        let is_known = !(value.starts_with("${") && value.ends_with('}'));
        variables.values.insert(name.clone(), is_known.then_some(value));
        let pointer = format!("/spec/postBuild/substitute/{}", Token::new(name).encoded());
        written.insert(name.clone(), planner.deployer.field(&pointer));
    }
    let has_any = !variables.values.is_empty() || variables.has_others;
    Ok((has_any || post_build["substituteStrategy"] == "Always").then_some((variables, written)))
}
