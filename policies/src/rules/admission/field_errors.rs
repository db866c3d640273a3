//! What `field-unknown` and `field-invalid` share: one pass over a document finds the errors of both.

use std::cell::RefCell;
use std::sync::LazyLock;

use seaworthy_document::Node;

use super::{field_invalid, field_unknown};
use crate::behavior::apiserver::{schema, validation};
use crate::rule::{Rule, RuleFilter};
use crate::rules::prelude::*;

/// What a server of any version refuses in the object, if it is of a built-in kind.
pub(crate) fn read_field_errors(
    filter: RuleFilter,
    root: Node<'_>,
    object: &Object,
) -> Box<[FieldError]> {
    static RULES: LazyLock<[&Rule; 2]> =
        LazyLock::new(|| [field_unknown::RULE.rule(), field_invalid::RULE.rule()]);
    let is_wanted = RULES.iter().any(|rule| filter.contains(rule));
    if !is_wanted || object.stored || !schema::is_sent_whole(root) {
        return Box::default();
    }
    let (id, found) = (object.id(), RefCell::new(FieldErrors::new(root)));
    let last_release = schema::check(root, id.api_version(), id.kind(), &mut found.borrow_mut());
    validation::validate(root, object, &found);
    let mut errors = found.borrow_mut().finish();
    if errors.is_empty() {
        return Box::default();
    }
    // Once a version is removed, that is the one thing to say of the object.
    if let Some(last_release) = last_release {
        for error in &mut errors {
            error.before(last_release + 1);
        }
    }
    let misspelt = misspelt_resources(root, object);
    errors.retain(|error| !misspelt.contains(&error.pointer));
    errors.into()
}

/// The fields that `resources-misspelt` reports.
fn misspelt_resources(root: Node<'_>, object: &Object) -> Vec<PointerBuf> {
    let Some(workload) = object.downcast::<Workload>() else { return Vec::new() };
    let (mut pointers, problems) = (Vec::new(), RefCell::default());
    for container in workload.pod.containers.iter().filter(|it| it.has_misspelt_resources) {
        let tree = Field::new(root, &problems).at(workload.container_pointer(container, ""));
        let found = Misspelling::find(tree);
        pointers.extend(found.iter().map(|it| workload.container_pointer(container, &it.written)));
    }
    pointers
}
