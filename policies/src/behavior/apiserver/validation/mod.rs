//! What the API server refuses in a built-in object, beyond its schema.

use seaworthy_document::Node;

use crate::Object;
use crate::model::FieldErrors;

pub(crate) fn validate(_root: Node<'_>, _object: &Object, _errors: &mut FieldErrors<'_>) {}
