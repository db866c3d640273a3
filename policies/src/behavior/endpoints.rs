//! Which pods a Service sends its traffic to.

use super::replicas::{Replicas, is_long_running, runs_pods};
use crate::model::{Of, Service, Workload};
use crate::scope::{FEW, Scope};

/// The workloads that run the Service's pods.
pub(crate) fn backends<'a>(
    scope: &Scope<'a>,
    service: Of<'a, Service>,
) -> impl Iterator<Item = Of<'a, Workload>> {
    let namespace = service.object.id().namespace();
    let selectors = service.spec.selector.iter();
    let selected = selectors.flat_map(move |selector| scope.matching(namespace, selector));
    let workloads = selected.map(|(workload, _)| workload);
    workloads.filter(|it| !scope.is_derived(it.object) && runs_pods(scope, *it))
}

/// The first few of [`backends`] by name, so that a message does not depend on the order of files.
pub(crate) fn first_backends<'a>(
    scope: &Scope<'a>,
    service: Of<'a, Service>,
) -> Vec<Of<'a, Workload>> {
    let Some(selector) = &service.spec.selector else { return Vec::new() };
    let selected = scope.workloads_of(service.object.id().namespace(), selector);
    let running = selected.filter(scope, "runs its own pods", |(workload, _)| {
        !scope.is_derived(workload.object) && runs_pods(scope, workload)
    });
    running.into_iter().take(FEW).map(|(workload, _)| workload).collect()
}

/// Those of [`first_backends`] whose pods stay, and so are the ones that answer for the Service.
pub(crate) fn first_servers<'a>(
    scope: &Scope<'a>,
    service: Of<'a, Service>,
) -> Vec<Of<'a, Workload>> {
    let mut servers = first_backends(scope, service);
    servers.retain(|workload| is_long_running(*workload));
    servers
}

/// Whether the Service never has more than one pod, outside a rollout.
pub(crate) fn has_one_pod<'a>(scope: &Scope<'a>, service: Of<'a, Service>) -> bool {
    matches!(first_backends(scope, service)[..], [only] if Replicas::of(scope, only).highest() == Some(1))
}
