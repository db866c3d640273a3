//! Objects that a controller made from a template.

use super::{Object, kind_info};

/// The controller of an object that was made from a template.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum TemplateOwner {
    /// A workload that is known to make this kind, as a Deployment makes ReplicaSets.
    Workload,
    /// Anything else, such as an operator. Its template is not in the model.
    Other,
}

/// What made this object from a template. It is `None` for an object with no controller, and for
/// the kinds that are written by hand, such as a Deployment, even when an operator owns one.
pub fn template_owner(object: &Object) -> Option<TemplateOwner> {
    let controller = object.controller()?;
    if kind_info(object.kind)?.made_by.is_empty() {
        return None;
    }
    if object.kind.is_made_by(controller.kind()) {
        return Some(TemplateOwner::Workload);
    }
    Some(TemplateOwner::Other)
}
