//! The `clusters` generator, for the clusters whose Secrets are in view.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::row::Row;
use super::templates::Templates;
use super::text_functions::normalize;
use super::{invalid, selector};
use crate::gitops::json::{entries, text};
use crate::report::NotChecked;

const LOCAL_NAME: &str = "in-cluster";
const LOCAL_SERVER: &str = "https://kubernetes.default.svc";

pub(super) fn rows(
    generator: &Value,
    secrets: &[Value],
    templates: &Templates,
) -> Result<Vec<Row>, NotChecked> {
    let mut by_name = BTreeMap::new();
    for secret in secrets {
        if !selector::matches(&generator["selector"], &labels(secret))? {
            continue;
        }
        let Some(name) = secret["stringData"]["name"].as_str() else {
            let secret = text(secret, "/metadata/name");
            return Err(invalid(format!(
                "its `clusters` generator needs the `name` in Secret {secret}, which is encrypted or absent"
            )));
        };
        by_name.insert(name, of_secret(name, secret, templates.is_go()));
    }
    let mut rows: Vec<Row> = by_name.into_values().collect();
    let has_local = rows.iter().any(|row| row.parameters["server"] == LOCAL_SERVER);
    if selector::is_empty(&generator["selector"]) && !has_local {
        rows.push(of_cluster(LOCAL_NAME, LOCAL_SERVER, ""));
    }
    // Most cluster Secrets are kept out of Git, so matching none here proves nothing.
    if rows.is_empty() {
        return Err(invalid("its `clusters` generator matches no cluster Secret in view"));
    }
    for row in &mut rows {
        templates.add_values(row, &generator["values"])?;
    }
    if generator["flatList"] == true {
        let mut all = Row::default();
        all.set("clusters", rows.into_iter().map(|row| row.parameters).collect::<Value>());
        return Ok(vec![all]);
    }
    Ok(rows)
}

/// Whether this is a `clusters` generator whose selector leaves out every Secret in view.
pub(super) fn selects_none(generator: &Value, secrets: &[Value]) -> bool {
    let selector = &generator["selector"];
    let is_left_out = |secret| matches!(selector::matches(selector, &labels(secret)), Ok(false));
    !selector::is_empty(selector) && secrets.iter().all(is_left_out)
}

fn labels(secret: &Value) -> BTreeMap<String, String> {
    let labels = entries(secret, "/metadata/labels");
    labels.map(|(key, value)| (key.clone(), text(value, "").to_owned())).collect()
}

fn of_cluster(name: &str, server: &str, project: &str) -> Row {
    let mut row = Row::default();
    row.set("name", name);
    row.set("nameNormalized", normalize(name));
    row.set("server", server);
    row.set("project", project);
    row
}

fn of_secret(name: &str, secret: &Value, is_go: bool) -> Row {
    let data = &secret["stringData"];
    // An address only tells clusters apart, so a placeholder can stand for an encrypted one.
    let placeholder = format!("${{SERVER_{}}}", normalize(name).replace(['-', '.'], "_"));
    let server = data["server"].as_str().unwrap_or(&placeholder);
    let mut row = of_cluster(name, server, text(data, "/project"));
    let mut metadata = Map::new();
    for field in ["labels", "annotations"] {
        for (key, value) in entries(&secret["metadata"][field], "") {
            if is_go {
                metadata.entry(field).or_insert(Value::Null)[key] = text(value, "").into();
            } else {
                row.set(format!("metadata.{field}.{key}"), text(value, ""));
            }
        }
    }
    if is_go {
        row.set("metadata", metadata);
        row.string_maps.extend(["metadata.labels", "metadata.annotations"]);
    }
    row
}
