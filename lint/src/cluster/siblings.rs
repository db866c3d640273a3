//! Live pods whose owner has no pod template to report on: an operator's pods, and static pods.

use std::collections::HashSet;

use seaworthy_policies::{Context, Kind, Object};

/// Of such pods with one owner and the same findings, keeps the first by name.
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
    kept.extend(pods.into_iter().filter(|pod| {
        let findings = context.check(pod).into_iter();
        let findings: Vec<_> = findings
            .map(|finding| (finding.rule.id(), finding.part, finding.severity, finding.suppressed))
            .collect();
        !findings.is_empty() && seen.insert((family(pod), findings))
    }));
    kept
}

/// What a pod has in common with its siblings. A static pod is owned by its node, and named after it.
fn family(pod: &Object) -> Option<[&str; 3]> {
    let (id, owner) = (pod.id(), pod.controller()?);
    let name = match owner.kind() {
        "Node" => id.name().strip_suffix(owner.name()).unwrap_or(id.name()),
        _ => owner.name(),
    };
    Some([id.namespace(), owner.kind(), name])
}
