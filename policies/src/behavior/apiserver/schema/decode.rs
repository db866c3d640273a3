//! An object after a round trip through the server's Go types.

use seaworthy_document::{Node, Value};
use serde_json::{Map, Value as Json, json};

use super::table::{Absent, Field, Shape, Table, Type};
use super::values::is_unknown;
use crate::KubeVersion;
use crate::behavior::apiserver::canonical_quantity::canonical_quantity;

/// Unknown fields, nulls and most empty values are gone, what Go always writes is there, and
/// quantities are canonical. No default is filled in, and a value of the wrong type is kept as it is.
/// `None` for a kind that is not built in.
pub(crate) fn decode(root: Node<'_>, version: KubeVersion) -> Option<Json> {
    let kind = Table::get().kind(root.get("apiVersion")?.as_str()?, root.get("kind")?.as_str()?)?;
    Some(object(Some(root), kind.root_type(), version))
}

/// The same for the `metadata` of a custom resource.
pub(crate) fn decode_metadata(metadata: Option<Node<'_>>, version: KubeVersion) -> Json {
    object(metadata, Type::object_meta(), version)
}

fn object(node: Option<Node<'_>>, of_type: &Type, version: KubeVersion) -> Json {
    let mut decoded = Map::new();
    for field in of_type.fields().iter().filter(|field| field.releases.include(version)) {
        let written =
            node.and_then(|node| node.get(field.name)).filter(|it| it.value() != Value::Null);
        let result = match (written, field.when_absent) {
            (Some(written), _) if is_omitted(written, field) => continue,
            (Some(written), _) => value(written, &field.shape, version),
            (None, Absent::Nothing) => continue,
            (None, Absent::Null) => Json::Null,
            (None, Absent::Zero) => zero(&field.shape, version),
        };
        decoded.insert(field.name.to_owned(), result);
    }
    decoded.into()
}

/// Go's `omitempty`.
fn is_omitted(written: Node<'_>, field: &Field) -> bool {
    let is_empty = match (&field.shape, written.value()) {
        (Shape::List(_), Value::Seq) => written.items().next().is_none(),
        (Shape::Map(_), Value::Map) => written.entries().next().is_none(),
        (Shape::String | Shape::Bytes, Value::Str(text)) => text.is_empty(),
        (Shape::Bool, Value::Bool(flag)) => !flag,
        (Shape::Int32 | Shape::Int64 | Shape::Number, Value::Int(number)) => number == 0,
        _ => false,
    };
    is_empty && !field.keeps_zero && field.when_absent == Absent::Nothing
}

fn value(node: Node<'_>, shape: &Shape, version: KubeVersion) -> Json {
    match (shape, node.value()) {
        (_, Value::Null) => zero(shape, version),
        (Shape::Object(of_type), Value::Map) => object(Some(node), of_type, version),
        (Shape::List(item), Value::Seq) => {
            node.items().map(|node| value(node, item, version)).collect()
        }
        (Shape::Map(shape), Value::Map) => {
            node.entries().map(|(key, node)| (key, value(node, shape, version))).collect()
        }
        (Shape::Quantity, Value::Str(text)) => quantity(text),
        (Shape::Quantity, Value::Int(number)) => quantity(&number.to_string()),
        (Shape::Quantity, Value::Float(number)) => quantity(&number.to_string()),
        (Shape::Bytes, Value::Str(text)) if !is_unknown(text) => {
            text.replace(['\r', '\n'], "").into()
        }
        _ => node.to_json(),
    }
}

fn quantity(text: &str) -> Json {
    canonical_quantity(text.trim()).unwrap_or_else(|| text.to_owned()).into()
}

fn zero(shape: &Shape, version: KubeVersion) -> Json {
    match shape {
        Shape::Bool => json!(false),
        Shape::Int32 | Shape::Int64 | Shape::IntOrString | Shape::Number => json!(0),
        Shape::Quantity => json!("0"),
        Shape::String => json!(""),
        Shape::Object(of_type) => object(None, of_type, version),
        Shape::Any | Shape::Bytes | Shape::Time | Shape::List(_) | Shape::Map(_) => Json::Null,
    }
}
