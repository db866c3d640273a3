use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "single-replica",
    &[Note],
    include_str!("single_replica.md"),
    Check::Pods(check),
)
.needing(&[Kind::Service]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if workload.object.kind != Kind::Deployment {
        return;
    }
    let (pointer, cause, event, help) = if Replicas::of(scope, workload).highest() == Some(1) {
        (
            workload.replicas_pointer(),
            "there is only one pod",
            "drain or crash",
            "run at least 2 replicas",
        )
    } else if workload.update.strategy == Strategy::Recreate {
        (
            Pointer::from_static("/spec/strategy/type"),
            "Recreate stops every pod before it starts a new one",
            "rollout",
            "use RollingUpdate",
        )
    } else {
        return;
    };
    let is_alone = |service: &Of<'a, Service>| {
        let backends = service
            .spec
            .selector
            .iter()
            .flat_map(|selector| scope.matching(scope.namespace(), selector));
        backends.map(|(other, _)| other).all(|other| {
            std::ptr::eq(other.object, workload.object)
                || scope.is_derived(other.object)
                || !runs_pods(scope, other)
        })
    };
    if let Some(service) =
        scope.services_of(workload).into_iter().map(|(service, _)| service).find(is_alone)
    {
        out.raise(Note, pointer, format!("{cause}, so {service} is down during each {event}"))
            .because(service.object, "/spec/selector", "selects these pods")
            .help(help);
    }
}
