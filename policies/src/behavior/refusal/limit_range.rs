//! The API server's words for a pod that a LimitRange refuses, or makes invalid.

use super::Refusal;
use crate::Kind;
use crate::behavior::limit_range::{Bound, Breach, Fault, Holder, breaches};
use crate::behavior::resources::Defaults;
use crate::model::{LimitRange, Of, Workload};
use crate::pointer::pointer;
use crate::scope::Scope;

pub(super) fn refusal<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    defaults: &Defaults<'_>,
) -> Option<Refusal<'a>> {
    let mut ranges = scope.all::<LimitRange>(Kind::LimitRange, workload.object.id().namespace());
    ranges.retain(|range| scope.governs(range.object, workload.object));
    if ranges.is_empty() {
        return None;
    }
    if let Some(invalid) = request_above_default_limit(workload, defaults) {
        return Some(invalid);
    }
    ranges.into_iter().find_map(|range| {
        let found = breaches(range, workload, defaults);
        let first = found.first()?;
        let why = match &found[..] {
            [only] => describe(only),
            _ => format!("[{}]", found.iter().map(describe).collect::<Vec<_>>().join(", ")),
        };
        let cause = format!("the pods of {workload} are outside this bound");
        Some(Refusal::forbidden(&why, range.object, &first.pointer, cause))
    })
}

fn request_above_default_limit<'a>(
    workload: Of<'a, Workload>,
    defaults: &Defaults<'_>,
) -> Option<Refusal<'a>> {
    for container in &workload.pod.containers {
        for resource in container.resources.requests.names() {
            let request = container.resources.requests.get(resource).known();
            let amounts = request.zip(defaults.limit(container, resource).known());
            let Some((request, limit)) = amounts.filter(|(request, limit)| request > limit) else {
                continue;
            };
            let (request, limit) = (request.display_for(resource), limit.display_for(resource));
            return Some(Refusal {
                words: format!(
                    "is invalid: spec.{}[{}].resources.requests: Invalid value: {request:?}: must \
                     be less than or equal to {resource} limit of {limit}",
                    container.list_name(),
                    container.position
                ),
                object: workload.object,
                pointer: workload
                    .container_pointer(container, pointer!["resources", "requests", resource]),
                cause: format!("{request} is above its limit of {limit}, with defaults filled in"),
                absent: None,
            });
        }
    }
    None
}

fn describe(breach: &Breach<'_>) -> String {
    let Breach { holder, resource, bound, allowed, fault, .. } = *breach;
    let per = match holder {
        Holder::Container(_) => "Container",
        Holder::Pod => "Pod",
        Holder::Claim(_) => "PersistentVolumeClaim",
    };
    let show = |amount: crate::Quantity| match holder {
        Holder::Claim(_) => amount.as_memory(),
        _ => amount.display_for(resource),
    };
    let rule = match bound {
        Bound::Min => format!("minimum {resource} usage per {per} is {}", show(allowed)),
        Bound::Max => format!("maximum {resource} usage per {per} is {}", show(allowed)),
        Bound::Ratio => {
            format!("{resource} max limit to request ratio per {per} is {}", allowed.as_decimal())
        }
    };
    match (bound, fault) {
        (Bound::Ratio, Fault::NoRequest) => {
            format!("{rule}, but no request is specified or request is 0")
        }
        (Bound::Ratio, Fault::NoLimit) => {
            format!("{rule}, but no limit is specified or limit is 0")
        }
        (_, Fault::NoRequest) => format!("{rule}.  No request is specified"),
        (_, Fault::NoLimit) => format!("{rule}.  No limit is specified"),
        (_, Fault::Limit(limit)) if !matches!(holder, Holder::Claim(_)) => {
            format!("{rule}, but limit is {}", show(limit))
        }
        (_, Fault::Request(amount) | Fault::Limit(amount)) => {
            format!("{rule}, but request is {}", show(amount))
        }
        (_, Fault::Ratio { request, limit }) => {
            let ratio = limit.millis() as f64 / request.millis() as f64;
            format!("{rule}, but provided ratio is {ratio:.6}")
        }
    }
}
