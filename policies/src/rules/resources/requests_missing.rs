use serde_json::{Map, Value};

use super::dropped_pod_resources;
use crate::behavior::resources::Qos;
use crate::behavior::startup::measurement::profile_of;
use crate::rules::parents;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "requests-missing",
    &[Warning, Note],
    include_str!("requests_missing.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    if scope.has_unread_kind(Kind::LimitRange) {
        return;
    }
    let (pod, defaults) = (&workload.pod, Defaults::of(scope, scope.namespace()));
    let qos = defaults.qos(pod);
    // The requests may be there under a misspelt key, which `resources-misspelt` reports.
    for container in pod.containers.iter().filter(|container| !container.has_misspelt_resources) {
        let missing: Vec<_> = [CPU, MEMORY]
            .into_iter()
            .filter(|resource| {
                // An explicit zero is a choice.
                defaults.request(container, resource).is_unset()
                    && !defaults.pod_resources(pod).has_request(resource)
            })
            .collect();
        if missing.is_empty() {
            continue;
        }
        let what = missing.join(" or ").replace(CPU, "CPU");
        let (severity, consequence) = match (container.role, qos) {
            (Role::App | Role::Sidecar, Qos::BestEffort) if is_critical(pod) => (
                Warning,
                "the pod is BestEffort, and the scheduler and autoscaler count it as nothing"
                    .to_owned(),
            ),
            (_, Qos::BestEffort) if container.role != Role::Init => (
                Warning,
                "the pod is BestEffort: it is evicted first, and the scheduler and autoscaler \
                 count it as nothing"
                    .to_owned(),
            ),
            (Role::Init, qos) => (
                Note,
                format!(
                    "the pod is {qos}, and nothing is reserved for this step beyond the app's \
                     requests"
                ),
            ),
            (_, qos) => (
                Warning,
                format!(
                    "the pod is {qos}, and the scheduler and autoscaler count that use as nothing"
                ),
            ),
        };
        let proviso = if scope.view(Kind::LimitRange) == View::Absent {
            " (assuming no LimitRange)"
        } else {
            ""
        };
        let measured = measured_requests(scope, workload, container, &missing);
        let help = match &measured {
            Some(amounts) => {
                let each = amounts.iter().map(|(resource, amount)| {
                    format!("{resource}: {}", amount.as_str().unwrap_or_default())
                });
                format!("request what its profile measured: {}", list(each))
            }
            None => format!(
                "set resources.requests.{} to its usual use; `seaworthy profile` measures that",
                list(&missing)
            ),
        };
        let message = format!("{container} has no {what} request{proviso}; {consequence}");
        let requests = workload.container_pointer(container, "/resources/requests");
        let finding = out.raise(severity, &requests, message);
        finding.part(container.name.as_str()).help(help);
        if missing.iter().all(|resource| pod.resources.has_request(resource)) {
            dropped_pod_resources::explain(scope, workload, finding);
        }
        if let Some(amounts) = measured {
            finding.unsafe_fix(parents::set_all(&workload, &requests, amounts));
        }
    }
}

/// The kubelet never evicts a pod of these classes to free resources.
fn is_critical(pod: &Pod) -> bool {
    matches!(&*pod.placement.priority_class, "system-node-critical" | "system-cluster-critical")
}

/// The requests to suggest, if the profile has all that are missing. CPU is sized for steady use.
/// Memory is sized for the peak, since it cannot be throttled.
fn measured_requests<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    container: &Container,
    missing: &[&str],
) -> Option<Map<String, Value>> {
    let profile = profile_of(scope, workload, container)?;
    let amount = |resource: &str| match resource {
        CPU => Some(profile.steady.cpu?.max(Quantity::from_millis(1))),
        _ => Some(
            profile
                .steady
                .memory
                .max(profile.startup.memory)?
                .rounded_up_to(Quantity::mebibytes(1)),
        ),
    };
    missing
        .iter()
        .map(|resource| {
            Some(((*resource).to_owned(), amount(resource)?.display_for(resource).into()))
        })
        .collect()
}
