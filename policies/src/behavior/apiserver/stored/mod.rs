//! An object as the API server has it when policies run.

mod admission;
mod defaults;
mod json;
mod pod;

use seaworthy_document::Node;
use serde_json::Value;

use super::{custom_resource, schema};
use crate::scope::Scope;
use crate::{Context, Object};

/// An object that is about to be created, as a validating policy sees it.
#[derive(Clone, Debug)]
pub(crate) struct Admitted {
    pub(crate) value: Value,
    /// The JSON Pointers of what only a real server can know, such as `/metadata/uid`. If `value`
    /// lacks the field, even whether it is set is unknown.
    pub(crate) stand_ins: Vec<String>,
}

/// The subject, decoded, defaulted, mutated by the built-in admission plugins and prepared for
/// creation. `None` if its document cannot be had.
pub(crate) fn as_admitted(scope: &Scope<'_>) -> Option<Admitted> {
    let value = with_defaults(scope.document()?, scope);
    let mut admitted = Admitted { value, stand_ins: Vec::new() };
    admission::admit(&mut admitted, scope);
    Some(admitted)
}

/// Any document, decoded and defaulted, as the server would give it back.
pub(crate) fn with_defaults(root: Node<'_>, scope: &Scope<'_>) -> Value {
    let Some(mut value) = schema::decode(root, scope.context.version) else {
        return custom_resource::with_defaults(scope, root).unwrap_or_else(|| root.to_json());
    };
    defaults::apply(&mut value, scope.context.version);
    value
}

/// What a validating policy sees of an object that is being created, and the JSON Pointers of the
/// values in it that only a real server can know. The context needs a host.
pub fn admitted_form(context: Context<'_>, object: &Object) -> Option<(Value, Vec<String>)> {
    let admitted = as_admitted(&Scope::new(context, object, None))?;
    Some((admitted.value, admitted.stand_ins))
}
