//! What a server refuses as it decodes a built-in object: unknown fields, wrong types and enums.

use seaworthy_document::{Node, Value};
use smallvec::SmallVec;

use super::suggest::{Form, Properties, Property, refuse_unknown};
use super::table::{Field, Shape, Table, Type};
use super::type_meta;
use super::values::{
    Expected, holds_unknown, is_base64, is_sops_metadata, is_time, is_unknown, quoted, refuse_enum,
    refuse_type,
};
use crate::behavior::apiserver::canonical_quantity::canonical_quantity;
use crate::model::FieldErrors;

/// Most manifests are for a recent release, so fields that only old ones lack must not crowd out
/// the errors of every release.
const MOST_VERSIONED_FIELDS: usize = 30;

/// Gives the last release that serves the kind, if that is known.
pub(crate) fn check(
    root: Node<'_>,
    api_version: &str,
    kind: &str,
    errors: &mut FieldErrors<'_>,
) -> Option<u16> {
    let Some(kind) = Table::get().kind(api_version, kind) else {
        type_meta::check_unlisted(root, api_version, kind, errors);
        return None;
    };
    type_meta::check_served(root, kind, errors);
    Walk::new(errors).object(root, kind.root_type(), true);
    kind.releases.until
}

/// Every kind's `metadata` has the same schema, a custom one's too.
pub(crate) fn check_metadata(metadata: Node<'_>, errors: &mut FieldErrors<'_>) {
    Walk::new(errors).value(metadata, &Shape::Object(Type::object_meta()), &[]);
}

struct Walk<'a, 'e, 'r> {
    errors: &'e mut FieldErrors<'r>,
    levels: SmallVec<[(Node<'a>, &'static Type); 12]>,
    /// A server decodes a status and then drops it, so only its types matter.
    is_in_status: bool,
    versioned_fields: usize,
}

impl<'a, 'e, 'r> Walk<'a, 'e, 'r> {
    fn new(errors: &'e mut FieldErrors<'r>) -> Self {
        Self { errors, levels: SmallVec::new(), is_in_status: false, versioned_fields: 0 }
    }

    fn object(&mut self, node: Node<'a>, of_type: &'static Type, is_root: bool) {
        self.levels.push((node, of_type));
        let was_in_status = self.is_in_status;
        for (key, value) in node.entries() {
            if let Some(field) = of_type.field(key) {
                self.check_releases(value, field, of_type);
                self.is_in_status = was_in_status || key == "status";
                // Of the enums that are pointers in Go, only this one may be empty.
                if field.keeps_zero && key != "reclaimPolicy" {
                    self.check_empty_enum(value, &field.values);
                }
                self.value(value, &field.shape, &field.values);
            } else if !(is_unknown(key)
                || holds_unknown(node)
                || is_root && is_sops_metadata(key, value))
            {
                let message = format!(
                    "is no field of {}: kubectl and server-side apply refuse the object, and other \
                     tools drop the field",
                    of_type.name()
                );
                refuse_unknown(&self.levels, (key, value), &message, self.errors);
            }
        }
        self.is_in_status = was_in_status;
        self.levels.pop();
    }

    fn check_releases(&mut self, value: Node<'_>, field: &Field, of_type: &Type) {
        let (since, until) = (field.releases.since, field.releases.until);
        if (since.is_none() && until.is_none()) || self.versioned_fields >= MOST_VERSIONED_FIELDS {
            return;
        }
        self.versioned_fields += 1;
        let name = of_type.name();
        if let Some(since) = since {
            self.errors
                .unknown(value, format!("is a field that {name} gained only in a later Kubernetes"))
                .before(since)
                .help("remove it, or set --kube-version if the cluster is newer");
        }
        if let Some(until) = until {
            self.errors
                .unknown(value, format!("is a field that {name} had only in an earlier Kubernetes"))
                .since(until + 1)
                .help("remove it, or set --kube-version if the cluster is older");
        }
    }

    /// `values` are those that a string, or each string of a list, may have.
    fn value(&mut self, node: Node<'a>, shape: &Shape, values: &[&str]) {
        match (shape, node.value()) {
            (_, Value::Null)
            | (Shape::Any, _)
            | (Shape::Bool, Value::Bool(_))
            | (Shape::Int64, Value::Int(_))
            | (Shape::Number | Shape::Quantity, Value::Int(_) | Value::Float(_))
            | (Shape::IntOrString, Value::Str(_)) => {}
            // Go also reads bytes from a list of numbers.
            (Shape::Bytes, Value::Seq)
                if node.items().all(|it| matches!(it.value(), Value::Int(_))) => {}
            (Shape::Int32 | Shape::IntOrString, Value::Int(number))
                if i32::try_from(number).is_ok() => {}
            (Shape::String, Value::Str(text)) => self.check_enum(node, text, values),
            (Shape::Bytes | Shape::Quantity | Shape::Time, Value::Str(text)) => {
                self.check_format(node, shape, text);
            }
            (Shape::Object(of_type), Value::Map) => self.object(node, of_type, false),
            (Shape::List(item), Value::Seq) => {
                for node in node.items() {
                    self.check_empty_enum(node, values);
                    self.value(node, item, values);
                }
            }
            (Shape::Map(value), Value::Map) => {
                for (_, node) in node.entries() {
                    self.value(node, value, &[]);
                }
            }
            _ => refuse_type(node, expected(shape), self.errors),
        }
    }

    /// For an item of a list, or a field that is a pointer in Go. No default replaces an empty one.
    fn check_empty_enum(&mut self, node: Node<'_>, values: &[&str]) {
        if !values.is_empty() && node.as_str() == Some("") && !self.is_in_status {
            refuse_enum(node, values, self.errors);
        }
    }

    fn check_enum(&mut self, node: Node<'_>, text: &str, values: &[&str]) {
        // An empty string is the same as none, and may be defaulted.
        if values.is_empty() || text.is_empty() || values.contains(&text) {
            return;
        }
        if self.is_in_status || is_unknown(text) {
            return;
        }
        let (error, is_near_miss) = refuse_enum(node, values, self.errors);
        // A release that is newer than the table may have gained the value.
        if !is_near_miss {
            error.before(Table::get().newest + 1);
        }
    }

    fn check_format(&mut self, node: Node<'_>, shape: &Shape, text: &str) {
        if is_unknown(text) {
            return;
        }
        let (message, help) = match shape {
            // The text is not quoted, since it is often a password.
            Shape::Bytes if !is_base64(text) => (
                "is not base64, so the API server cannot decode the object".to_owned(),
                "encode it with `base64`; a Secret also takes plain text under stringData",
            ),
            Shape::Quantity if canonical_quantity(text.trim()).is_none() => (
                format!("is {}, which is no quantity", quoted(text)),
                "write a number with a suffix such as m, M, Mi or Gi, and no B",
            ),
            Shape::Time if !is_time(text) => (
                format!("is {}, which is no RFC 3339 time", quoted(text)),
                "write it like 2006-01-02T15:04:05Z, or remove it",
            ),
            _ => return,
        };
        self.errors.invalid(node, message).help(help);
    }
}

fn expected(shape: &Shape) -> Expected {
    match shape {
        Shape::Bool => Expected::Boolean,
        Shape::Int32 => Expected::Int32,
        Shape::Int64 => Expected::Integer,
        Shape::IntOrString => Expected::IntOrString,
        Shape::Number => Expected::Number,
        Shape::Quantity => Expected::Quantity,
        Shape::Bytes | Shape::String | Shape::Time => Expected::String,
        Shape::List(_) => Expected::List,
        Shape::Any | Shape::Map(_) | Shape::Object(_) => Expected::Mapping,
    }
}

impl Properties<'static> for &'static Type {
    fn properties(self) -> Vec<Property<'static, Self>> {
        let mut properties = Vec::new();
        for field in self.fields().iter().filter(|field| field.releases.until.is_none()) {
            let (form, inner) = match &field.shape {
                Shape::Any => (Form::Any, None),
                Shape::Map(_) => (Form::Mapping, None),
                Shape::Object(inner) => (Form::Mapping, Some(*inner)),
                Shape::List(item) => match **item {
                    Shape::Object(inner) => (Form::List, Some(inner)),
                    _ => (Form::List, None),
                },
                _ => (Form::Scalar, None),
            };
            properties.push(Property { name: field.name, form, inner });
        }
        properties
    }
}
