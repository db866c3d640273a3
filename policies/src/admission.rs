//! What the webhook needs of the model to compare a request with earlier versions of its object.

use crate::model::{Details, Phase, Setting, Spec, Workload};
use crate::{Config, Finding, Object, ObjectId, Severity};

/// The names of a workload's containers, init containers included.
pub fn container_names(object: &Object) -> impl Iterator<Item = &str> {
    let workload = object.downcast::<Workload>();
    let containers = workload.into_iter().flat_map(|workload| workload.spec.pod.containers.iter());
    containers.map(|container| container.name.as_str())
}

pub fn is_scaled_to_zero(object: &Object) -> bool {
    object.downcast::<Workload>().is_some_and(|workload| workload.replicas == Setting::Is(0))
}

/// The object as it was before it finished or began to be deleted, when rules still judged it.
pub fn revived(mut object: Object) -> Object {
    object.terminating = false;
    if let Spec::Workload(workload) = &mut object.spec {
        match &mut workload.details {
            Details::Job { finished, .. } => *finished = false,
            Details::Pod(status) => status.phase = Phase::Unreported,
            _ => {}
        }
    }
    object
}

/// Gives a revision its owner's identity, by which profiles and exclusions know the workload.
pub fn as_revision_of(revision: Object, owner: ObjectId) -> Object {
    let mut revision = revived(revision);
    revision.id = owner;
    revision.controller = None;
    revision.stored = true;
    revision
}

/// Text that is equal for two objects if rules see no difference in their specs. It is only for
/// comparing within one process.
pub fn spec_text(object: &Object) -> String {
    format!("{:?}", object.spec)
}

/// Whether the config has opted into the rule set that the finding belongs to.
pub fn is_opted_into(config: &Config, finding: &Finding<'_>) -> bool {
    // A config also opts into a later rule by naming it, and only then is it more than a note.
    config.opts_into(finding.ruleset) || finding.severity > Severity::Note
}

/// Whether `webhook.exemptUsers` or `webhook.exemptGroups` covers this user.
pub fn exempts_user(config: &Config, user: &str, groups: &[String]) -> bool {
    config.webhook.exempts(user, groups)
}
