//! The object and field that a line of the report is about, so that a host can find it in a file.

use crate::pointer::{AsPointer, dotted};
use crate::{Object, ObjectId};

/// A field of one of the objects that were simulated.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct FieldRef {
    pub object: ObjectId,
    /// The object's [`Object::tag`], which tells apart objects that share an id.
    pub tag: u64,
    /// A JSON Pointer into the object. The field may be one that is not written.
    pub pointer: String,
}

impl FieldRef {
    pub(super) fn new(object: &Object, pointer: impl AsPointer) -> Self {
        Self {
            object: object.id().clone(),
            tag: object.tag(),
            pointer: pointer.as_pointer().to_string(),
        }
    }
}

/// A step's detail or a remedy's change, with the field that it is about if there is one.
#[derive(Clone)]
pub(crate) struct Statement {
    pub(super) text: String,
    pub(super) field: Option<FieldRef>,
}

impl Statement {
    pub(super) fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), field: None }
    }

    /// A statement about a whole object, which `text` names itself.
    pub(super) fn about_object(object: &Object, text: String) -> Self {
        Self { text, field: Some(FieldRef::new(object, "")) }
    }

    /// A statement that starts with the field: `Deployment web, spec.replicas (web.yaml): TEXT`.
    pub(super) fn about_field(object: &Object, pointer: impl AsPointer, text: &str) -> Self {
        let text = format!("{}: {text}", describe(object, pointer.as_pointer().as_str()));
        Self { text, field: Some(FieldRef::new(object, pointer)) }
    }

    /// A statement that only points: `see Deployment web, spec.replicas (web.yaml)`.
    pub(super) fn see(object: &Object, pointer: impl AsPointer) -> Self {
        let text = format!("see {}", describe(object, pointer.as_pointer().as_str()));
        Self { text, field: Some(FieldRef::new(object, pointer)) }
    }
}

/// The report keeps the texts in its public fields, and the references beside them.
pub(super) fn unzip(
    statements: impl IntoIterator<Item = Statement>,
) -> (Vec<String>, Vec<Option<FieldRef>>) {
    statements.into_iter().map(|statement| (statement.text, statement.field)).unzip()
}

fn describe(object: &Object, pointer: &str) -> String {
    let field = format!("{}, {}", object.id(), dotted(pointer));
    match object.path() {
        "" => field,
        file => format!("{field} ({file})"),
    }
}
