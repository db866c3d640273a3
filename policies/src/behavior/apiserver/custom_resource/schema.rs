//! A CRD's structural schema.

use std::sync::LazyLock;

use seaworthy_document::{Node, Value};
use serde_json::Value as Json;

use crate::behavior::apiserver::cel::Runaways;
use crate::behavior::apiserver::schema::suggest::{Form, Properties, Property};
use crate::behavior::apiserver::schema::values::Expected;

#[derive(Default)]
pub(super) struct Schema {
    pub(super) expected: Option<Expected>,
    pub(super) format: String,
    pub(super) is_nullable: bool,
    pub(super) default: Option<Box<Json>>,
    /// Sorted by name. A map would allocate room for eleven of these large values at a time.
    pub(super) properties: Vec<(String, Schema)>,
    /// For the keys of a map.
    pub(super) additional: Option<Box<Schema>>,
    pub(super) items: Option<Box<Schema>>,
    pub(super) preserves_unknown: bool,
    /// It is a whole object, with an `apiVersion`, a `kind` and `metadata`.
    pub(super) is_resource: bool,
    pub(super) required: Vec<String>,
    /// Few schemas have any, and a large CRD has tens of thousands of schemas.
    constraints: Option<Box<Constraints>>,
    pub(super) rules: Vec<ValidationRule>,
    /// It has rules, or a schema under it has.
    pub(super) holds_rules: bool,
}

/// What a schema asks of a value beyond its type.
#[derive(Default)]
pub(super) struct Constraints {
    pub(super) values: Vec<Json>,
    pub(super) pattern: Option<String>,
    /// Each with whether the bound itself is excluded.
    pub(super) minimum: Option<(f64, bool)>,
    pub(super) maximum: Option<(f64, bool)>,
    pub(super) multiple_of: Option<f64>,
    /// Of a string's characters, a list's items or a map's keys.
    pub(super) min_size: Option<f64>,
    pub(super) max_size: Option<f64>,
    /// The keys that tell a list's items apart. It is empty for a set.
    pub(super) unique_by: Option<Vec<String>>,
    pub(super) all_of: Vec<Schema>,
    pub(super) any_of: Vec<Schema>,
    pub(super) one_of: Vec<Schema>,
    pub(super) not: Option<Box<Schema>>,
}

/// One of `x-kubernetes-validations`.
pub(super) struct ValidationRule {
    pub(super) rule: String,
    pub(super) message: String,
    pub(super) message_expression: String,
    pub(super) field_path: String,
    pub(super) has_optional_old_self: bool,
    pub(super) runaways: Runaways,
}

impl Schema {
    pub(super) fn read(node: Node<'_>) -> Self {
        // `additionalProperties: true` keeps any value.
        let mut schema =
            Self { preserves_unknown: node.value() == Value::Bool(true), ..Self::default() };
        let is_on = |key| node.get(key).is_some_and(|it| it.value() == Value::Bool(true));
        let texts =
            |list: Node<'_>| list.items().filter_map(Node::as_str).map(str::to_owned).collect();
        for (key, value) in node.entries().filter(|(_, value)| value.value() != Value::Null) {
            let (text, number) = (value.as_str().unwrap_or_default(), || value.to_json().as_f64());
            let (inner, list) =
                (|| Some(Box::new(Self::read(value))), || value.items().map(Self::read).collect());
            match key {
                "type" => schema.expected = expected(text),
                "x-kubernetes-int-or-string" if is_on(key) => {
                    schema.expected = Some(Expected::IntOrString)
                }
                "format" => schema.format = text.to_owned(),
                "nullable" => schema.is_nullable = is_on(key),
                "default" => schema.default = Some(Box::new(value.to_json())),
                "properties" => {
                    let mut entries: Vec<_> = value.entries().collect();
                    entries.sort_unstable_by_key(|(key, _)| *key);
                    schema.properties = entries
                        .into_iter()
                        .map(|(key, it)| (key.to_owned(), Self::read(it)))
                        .collect();
                }
                "additionalProperties" if value.value() != Value::Bool(false) => {
                    schema.additional = inner()
                }
                "items" => schema.items = inner(),
                "x-kubernetes-preserve-unknown-fields" => schema.preserves_unknown = is_on(key),
                "x-kubernetes-embedded-resource" => schema.is_resource = is_on(key),
                "required" => schema.required = texts(value),
                "enum" => schema.constrain().values = value.items().map(Node::to_json).collect(),
                "pattern" => schema.constrain().pattern = Some(text.to_owned()),
                "minimum" => {
                    schema.constrain().minimum = number().map(|it| (it, is_on("exclusiveMinimum")))
                }
                "maximum" => {
                    schema.constrain().maximum = number().map(|it| (it, is_on("exclusiveMaximum")))
                }
                "multipleOf" => schema.constrain().multiple_of = number(),
                "minLength" | "minItems" | "minProperties" if applies(key, node) => {
                    schema.constrain().min_size = number()
                }
                "maxLength" | "maxItems" | "maxProperties" if applies(key, node) => {
                    schema.constrain().max_size = number()
                }
                "x-kubernetes-list-type" if text != "atomic" => {
                    schema.constrain().unique_by =
                        Some(node.get("x-kubernetes-list-map-keys").map(texts).unwrap_or_default());
                }
                "allOf" => schema.constrain().all_of = list(),
                "anyOf" => schema.constrain().any_of = list(),
                "oneOf" => schema.constrain().one_of = list(),
                "not" => schema.constrain().not = inner(),
                "x-kubernetes-validations" => {
                    schema.rules = value.items().map(ValidationRule::read).collect()
                }
                _ => {}
            }
        }
        let mut below = schema
            .properties
            .iter()
            .map(|(_, schema)| schema)
            .chain(schema.additional.as_deref())
            .chain(schema.items.as_deref());
        schema.holds_rules = !schema.rules.is_empty() || below.any(|it| it.holds_rules);
        schema
    }

    fn constrain(&mut self) -> &mut Constraints {
        self.constraints.get_or_insert_default()
    }

    pub(super) fn constraints(&self) -> &Constraints {
        static NONE: LazyLock<Constraints> = LazyLock::new(Constraints::default);
        self.constraints.as_deref().unwrap_or(&NONE)
    }

    pub(super) fn of_key(&self, key: &str) -> Option<&Self> {
        match self.properties.binary_search_by(|(name, _)| name.as_str().cmp(key)) {
            Ok(at) => Some(&self.properties[at].1),
            Err(_) => self.additional.as_deref(),
        }
    }

    /// The item of `old` that an update of the list pairs with `item`. Only a list of type map has any.
    pub(super) fn counterpart<'v>(&self, item: &Json, old: Option<&'v Json>) -> Option<&'v Json> {
        let keys = self.constraints().unique_by.as_ref().filter(|keys| !keys.is_empty())?;
        old?.as_array()?.iter().find(|other| keys.iter().all(|key| other[key] == item[key]))
    }
}

fn expected(type_name: &str) -> Option<Expected> {
    Some(match type_name {
        "array" => Expected::List,
        "boolean" => Expected::Boolean,
        "integer" => Expected::Integer,
        "number" => Expected::Number,
        "object" => Expected::Mapping,
        "string" => Expected::String,
        _ => return None,
    })
}

/// A bound on size that is for another type, such as `minLength` on a list, has no effect.
fn applies(bound: &str, schema: Node<'_>) -> bool {
    match schema.get("type").and_then(Node::as_str) {
        Some("array") => bound.ends_with("Items"),
        Some("object") => bound.ends_with("Properties"),
        Some(_) => bound.ends_with("Length"),
        None => true,
    }
}

impl ValidationRule {
    fn read(node: Node<'_>) -> Self {
        let text = |key| node.get(key).and_then(Node::as_str).unwrap_or_default().to_owned();
        Self {
            rule: text("rule"),
            message: text("message"),
            message_expression: text("messageExpression"),
            field_path: text("fieldPath"),
            runaways: Runaways::default(),
            has_optional_old_self: node
                .get("optionalOldSelf")
                .is_some_and(|it| it.value() == Value::Bool(true)),
        }
    }
}

impl<'s> Properties<'s> for &'s Schema {
    fn properties(self) -> Vec<Property<'s, Self>> {
        let mut properties = Vec::new();
        for (name, schema) in &self.properties {
            let (form, inner) = match schema.expected {
                None => (Form::Any, None),
                Some(Expected::List) => (Form::List, schema.items.as_deref()),
                Some(Expected::Mapping) => (Form::Mapping, Some(schema)),
                Some(_) => (Form::Scalar, None),
            };
            properties.push(Property { name, form, inner });
        }
        properties
    }
}
