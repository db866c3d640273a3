use crate::behavior::node_fit::node_label;
use crate::behavior::volumes::chooses_a_zone;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "volume-binding-immediate",
    &[Warning],
    include_str!("volume_binding_immediate.md"),
    Check::Any(check),
);

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let Some(class) = scope.subject.downcast::<StorageClass>() else { return };
    if !class.binds_at_once || !chooses_a_zone(&class) || has_one_zone(scope) {
        return;
    }
    // Providers install such classes in every cluster, and an unused one does no harm.
    if class.object.stored && !class.is_default && !is_used(scope, class.object.id().name()) {
        return;
    }
    let message = format!(
        "{} makes each disk in a zone of its own choice before the pod is placed, so a pod stays \
         Pending if that zone has no room for it, or its disks land in different zones",
        class.provisioner
    );
    out.raise(Warning, "/volumeBindingMode", message)
        .help(
            "set volumeBindingMode: WaitForFirstConsumer; it is immutable, so delete the class \
             first, which leaves its volumes alone",
        )
        .unsafe_fix([Edit::add("/volumeBindingMode", "WaitForFirstConsumer")]);
}

fn has_one_zone(scope: &Scope<'_>) -> bool {
    let mut zones = scope.nodes().map(|node| node_label(node, ZONE));
    zones.next().is_some_and(|first| zones.all(|zone| zone == first))
}

fn is_used(scope: &Scope<'_>, class: &str) -> bool {
    let names_it = |claim: &Claim| claim.class.as_deref() == Some(class);
    scope.until_stopped(scope.context.index.objects()).any(|object| match &object.spec {
        Spec::Claim(claim) => names_it(claim),
        Spec::Workload(workload) => workload.claim_templates().iter().any(names_it),
        _ => false,
    })
}
