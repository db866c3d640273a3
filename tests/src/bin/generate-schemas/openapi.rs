//! Reads one server's discovery and OpenAPI documents.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result};
use seaworthy_tests::control_plane::Api;
use serde_json::Value;

pub(crate) struct Release {
    pub(crate) minor: u16,
    /// By `apiVersion` and `kind`.
    pub(crate) kinds: BTreeMap<(String, String), Resource>,
    pub(crate) types: BTreeMap<String, BTreeMap<String, Field>>,
    /// The `apiVersion`s that it serves with no schema.
    pub(crate) unpublished: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Resource {
    pub(crate) plural: String,
    pub(crate) namespaced: bool,
    pub(crate) type_name: String,
    /// Where an object is created.
    pub(crate) path: String,
}

#[derive(Clone)]
pub(crate) struct Field {
    pub(crate) shape: Shape,
    pub(crate) values: Vec<String>,
    pub(crate) keeps_zero: bool,
    pub(crate) when_absent: Absent,
}

/// What the server writes for a field that was left out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Absent {
    Nothing,
    Zero,
    Null,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Shape {
    Scalar(&'static str),
    Object(String),
    List(Box<Shape>),
    Map(Box<Shape>),
}

impl Shape {
    /// What is inside any lists and maps.
    pub(crate) fn innermost(&self) -> &Self {
        match self {
            Self::List(inner) | Self::Map(inner) => inner.innermost(),
            _ => self,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(name) => formatter.write_str(name),
            Self::Object(name) => formatter.write_str(name),
            Self::List(inner) => write!(formatter, "[]{inner}"),
            Self::Map(inner) => write!(formatter, "{{}}{inner}"),
        }
    }
}

impl Release {
    pub(crate) fn read(api: &Api) -> Result<Self> {
        let minor = text(&api.get("/version")["minor"]).trim_end_matches('+').parse()?;
        let mut release =
            Self { minor, kinds: BTreeMap::new(), types: BTreeMap::new(), unpublished: Vec::new() };
        let mut prefixes = vec!["/api/v1".to_owned()];
        for group in items(&api.get("/apis")["groups"]) {
            for version in items(&group["versions"]) {
                prefixes.push(format!("/apis/{}", text(&version["groupVersion"])));
            }
        }
        for prefix in prefixes {
            release.add_group_version(api, &prefix)?;
        }
        Ok(release)
    }

    fn add_group_version(&mut self, api: &Api, prefix: &str) -> Result<()> {
        let discovery = api.get(prefix);
        let api_version = text(&discovery["groupVersion"]);
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let reply = api.call("GET", &format!("/openapi/v3{prefix}"), None)?;
        // An old server publishes no such document for the aggregator's own group.
        if reply.status == 404 {
            self.unpublished.push(api_version.to_owned());
            return Ok(());
        }
        let document = reply.json();
        let schemas = &document["components"]["schemas"];
        for resource in items(&discovery["resources"]) {
            let (plural, kind) = (text(&resource["name"]), text(&resource["kind"]));
            if plural.contains('/') || !items(&resource["verbs"]).any(|verb| verb == "create") {
                continue;
            }
            let is_it =
                |it: &Value| it["group"] == group && it["version"] == version && it["kind"] == kind;
            let (name, _) = entries(schemas)
                .find(|(_, schema)| items(&schema["x-kubernetes-group-version-kind"]).any(is_it))
                .with_context(|| format!("{api_version} has no schema for {kind}"))?;
            self.add_type(name, schemas);
            let namespaced = resource["namespaced"] == true;
            let namespace = if namespaced { "/namespaces/default" } else { "" };
            let resource = Resource {
                plural: plural.to_owned(),
                namespaced,
                type_name: short_name(name),
                path: format!("{prefix}{namespace}/{plural}"),
            };
            self.kinds.insert((api_version.to_owned(), kind.to_owned()), resource);
        }
        Ok(())
    }

    fn add_type(&mut self, name: &str, schemas: &Value) {
        if self.types.contains_key(&short_name(name)) {
            return;
        }
        // It is listed before its fields are, because a type may contain itself.
        self.types.insert(short_name(name), BTreeMap::new());
        let mut fields = BTreeMap::new();
        for (key, property) in entries(&schemas[name]["properties"]) {
            let shape = self.shape_of(property, schemas);
            // Only a struct that is held by value has this default.
            let is_always_written =
                matches!(shape, Shape::Object(_)) && property["default"].is_object();
            let values = items(&property["enum"]).chain(items(&property["items"]["enum"]));
            let field = Field {
                shape,
                values: values.map(text).filter(|it| !it.is_empty()).map(str::to_owned).collect(),
                keeps_zero: false,
                when_absent: if is_always_written { Absent::Zero } else { Absent::Nothing },
            };
            fields.insert(key.clone(), field);
        }
        self.types.insert(short_name(name), fields);
    }

    fn shape_of(&mut self, property: &Value, schemas: &Value) -> Shape {
        if let Some(reference) = property["$ref"].as_str().or(property["allOf"][0]["$ref"].as_str())
        {
            let name = reference.trim_start_matches("#/components/schemas/");
            return match name.rsplit('.').next().unwrap_or_default() {
                "Quantity" => Shape::Scalar("quantity"),
                "IntOrString" => Shape::Scalar("int-or-string"),
                "Time" | "MicroTime" => Shape::Scalar("time"),
                _ if schemas[name]["properties"].is_null() => {
                    self.shape_of(&schemas[name], schemas)
                }
                _ => {
                    self.add_type(name, schemas);
                    Shape::Object(short_name(name))
                }
            };
        }
        match (text(&property["type"]), text(&property["format"])) {
            ("array", _) => Shape::List(Box::new(self.shape_of(&property["items"], schemas))),
            ("object", _) if property["additionalProperties"].is_object() => {
                Shape::Map(Box::new(self.shape_of(&property["additionalProperties"], schemas)))
            }
            ("string", "byte") => Shape::Scalar("bytes"),
            ("string", _) => Shape::Scalar("string"),
            ("integer", "int32") => Shape::Scalar("int32"),
            ("integer", _) => Shape::Scalar("int64"),
            ("number", _) => Shape::Scalar("number"),
            ("boolean", _) => Shape::Scalar("bool"),
            _ => Shape::Scalar("any"),
        }
    }
}

/// `io.k8s.api.apps.v1.Deployment` is `apps.v1.Deployment`.
fn short_name(name: &str) -> String {
    let parts: Vec<&str> = name.split('.').collect();
    parts[parts.len().saturating_sub(3)..].join(".")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
