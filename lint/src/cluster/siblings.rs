//! Live pods whose owner has no pod template to report on: an operator's pods, and static pods.

use std::collections::HashSet;

use seaworthy_policies::{Context, Kind, Object};

/// Among such pods that have the same owner and the same findings, keeps only the first by name.
/// All other objects are kept.
pub(crate) fn without_repeats<'a>(
    context: &Context<'a>,
    objects: Vec<&'a Object>,
) -> Vec<&'a Object> {
    let is_live_owned_pod = |object: &&Object| {
        object.tag() == 0 && object.kind() == Kind::Pod && object.controller().is_some()
    };
    let (mut pods, mut kept): (Vec<_>, Vec<_>) = objects.into_iter().partition(is_live_owned_pod);
    pods.sort_unstable_by_key(|pod| pod.id());
    let mut seen = HashSet::new();
    for pod in pods {
        let findings: Vec<_> = context
            .check(pod)
            .into_iter()
            .map(|finding| (finding.rule.id(), finding.part, finding.severity, finding.suppressed))
            .collect();
        if !findings.is_empty() && seen.insert((sibling_key(pod), findings)) {
            kept.push(pod);
        }
    }
    kept
}

/// What a pod has in common with its siblings. A static pod is owned by its node and has the node's
/// name at the end of its own, so its key is the rest of its name.
fn sibling_key(pod: &Object) -> Option<[&str; 3]> {
    let (id, owner) = (pod.id(), pod.controller()?);
    let name = match owner.kind() {
        "Node" => id.name().strip_suffix(owner.name()).unwrap_or(id.name()),
        _ => owner.name(),
    };
    Some([id.namespace(), owner.kind(), name])
}
