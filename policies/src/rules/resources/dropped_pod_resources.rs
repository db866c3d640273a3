//! Findings that a pod's own `spec.resources` would cure, if the API server kept the field.

use crate::Finding;
use crate::rules::prelude::*;

/// Points at the dropped field. Rule set 1 takes it to work in every release.
pub(super) fn explain<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    finding: &mut Finding<'a>,
) {
    let version = scope.context.version;
    let message =
        format!("Kubernetes {version} drops this, unless PodLevelResources is switched on");
    finding.see(workload.object, workload.pod_spec_pointer("/resources"), message).since_ruleset(2);
}
