//! Advice on a field that cannot be changed in place says so, whichever rule gives it.

use crate::model::{ARGO_CD_HOOK, HELM_HOOK};
use crate::{Finding, Kind, Object};

/// Adds a warning to the help of each finding in the pod spec of a bare Pod or a Job.
pub(crate) fn warn_in_help(object: &Object, findings: &mut [Finding<'_>]) {
    let (immutable, warning) = match object.kind {
        Kind::Pod => ("/spec", "; most of a Pod's spec is immutable, so this takes a new Pod"),
        Kind::Job => ("/spec/template", "; a Job's template is immutable, so this takes a new Job"),
        _ => return,
    };
    if is_created_anew(object) || object.controller.is_some() {
        return;
    }
    for finding in findings {
        // The server has never had an object with a field that it refuses.
        if finding.pointer.starts_with(immutable) && !finding.rule.id.contains("field-") {
            finding.help.push_str(warning);
        }
    }
}

/// Whether each release makes a new object of it, and never updates the last one.
pub(crate) fn is_created_anew(object: &Object) -> bool {
    let mut hooks = [HELM_HOOK, ARGO_CD_HOOK].into_iter();
    object.unnamed || hooks.any(|key| object.annotations.get(key).is_some())
}
