//! Advice on a field that cannot be changed in place says so, whichever rule gives it.

use crate::{Finding, Kind, Object};

/// Adds a warning to the help of each finding in the pod spec of a bare Pod or a Job.
pub(crate) fn warn_in_help(object: &Object, findings: &mut [Finding<'_>]) {
    let (immutable, warning) = match object.kind {
        Kind::Pod => ("/spec", "; most of a Pod's spec is immutable, so this takes a new Pod"),
        Kind::Job => ("/spec/template", "; a Job's template is immutable, so this takes a new Job"),
        _ => return,
    };
    // These are created anew each time anyway.
    let is_hook = ["helm.sh/hook", "argocd.argoproj.io/hook"]
        .iter()
        .any(|key| object.annotations.get(key).is_some());
    if is_hook || object.unnamed || object.controller.is_some() {
        return;
    }
    for finding in findings {
        if finding.pointer.starts_with(immutable) {
            finding.help.push_str(warning);
        }
    }
}
