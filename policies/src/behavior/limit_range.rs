//! What the LimitRanger admission plugin refuses, once it has filled in its defaults.

use super::resources::Defaults;
use crate::Quantity;
use crate::model::{
    Container, Details, LimitRange, LimitRangeItem, LimitType, Of, Setting, Workload,
};
use crate::pointer::{PointerBuf, pointer};

/// What an item of a LimitRange is applied to.
#[derive(Clone, Copy)]
pub(crate) enum Holder<'a> {
    Container(&'a Container),
    Pod,
    /// The index of one of a StatefulSet's claim templates.
    Claim(usize),
}

pub(crate) struct Breach<'a> {
    pub(crate) holder: Holder<'a>,
    pub(crate) resource: &'a str,
    pub(crate) bound: Bound,
    pub(crate) allowed: Quantity,
    /// The bound's place in the LimitRange.
    pub(crate) pointer: PointerBuf,
    pub(crate) fault: Fault,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Bound {
    Min,
    Max,
    Ratio,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    NoRequest,
    NoLimit,
    Request(Quantity),
    Limit(Quantity),
    Ratio { request: Quantity, limit: Quantity },
}

/// Each bound of the range that the workload's pods or claims break.
pub(crate) fn breaches<'a>(
    range: Of<'a, LimitRange>,
    workload: Of<'a, Workload>,
    defaults: &Defaults<'_>,
) -> Vec<Breach<'a>> {
    let mut found = Vec::new();
    for (at, item) in &range.spec.0 {
        let bounds = [
            (Bound::Min, "min", &item.min),
            (Bound::Max, "max", &item.max),
            (Bound::Ratio, "maxLimitRequestRatio", &item.max_ratio),
        ];
        for holder in holders(item, workload) {
            for (bound, key, list) in bounds {
                for resource in list.names() {
                    let Setting::Is(allowed) = list.get(resource) else { continue };
                    let (request, limit) = amounts(holder, resource, workload, defaults);
                    if let Some(fault) = test(bound, allowed, request, limit) {
                        let pointer = pointer!["spec", "limits", *at, key, resource];
                        found.push(Breach { holder, resource, bound, allowed, pointer, fault });
                    }
                }
            }
        }
    }
    found
}

fn holders<'a>(item: &LimitRangeItem, workload: Of<'a, Workload>) -> Vec<Holder<'a>> {
    match (item.limit_type, &workload.details) {
        (LimitType::Container, _) => {
            workload.spec.pod.containers.iter().map(Holder::Container).collect()
        }
        (LimitType::Pod, _) => vec![Holder::Pod],
        (LimitType::Claim, Details::StatefulSet(set)) => {
            (0..set.claim_templates.len()).map(Holder::Claim).collect()
        }
        (LimitType::Claim, _) => Vec::new(),
    }
}

/// The request and the limit.
fn amounts(
    holder: Holder<'_>,
    resource: &str,
    workload: Of<'_, Workload>,
    defaults: &Defaults<'_>,
) -> (Setting<Quantity>, Setting<Quantity>) {
    match (holder, &workload.details) {
        (Holder::Container(container), _) => {
            (defaults.request(container, resource), defaults.limit(container, resource))
        }
        (Holder::Pod, _) => (
            defaults.total_request(&workload.pod, resource),
            defaults.total_limit(&workload.pod, resource),
        ),
        // A claim has only a request, which is held to both bounds.
        (Holder::Claim(at), Details::StatefulSet(set)) if resource == "storage" => {
            let size = set.claim_templates[at].size.map_or(Setting::Unknown, Setting::Is);
            (size, size)
        }
        (Holder::Claim(_), _) => (Setting::Unknown, Setting::Unknown),
    }
}

fn test(
    bound: Bound,
    allowed: Quantity,
    request: Setting<Quantity>,
    limit: Setting<Quantity>,
) -> Option<Fault> {
    use Setting::{Is, Unset};
    Some(match (bound, request, limit) {
        (Bound::Min, Unset, _) | (Bound::Ratio, Unset | Is(Quantity::ZERO), _) => Fault::NoRequest,
        (Bound::Max, _, Unset) | (Bound::Ratio, _, Unset | Is(Quantity::ZERO)) => Fault::NoLimit,
        (Bound::Min, Is(request), _) if request < allowed => Fault::Request(request),
        (Bound::Min, _, Is(limit)) if limit < allowed => Fault::Limit(limit),
        (Bound::Max, _, Is(limit)) if limit > allowed => Fault::Limit(limit),
        (Bound::Max, Is(request), _) if request > allowed => Fault::Request(request),
        (Bound::Ratio, Is(request), Is(limit))
            if limit.millis().saturating_mul(1000)
                > allowed.millis().saturating_mul(request.millis()) =>
        {
            Fault::Ratio { request, limit }
        }
        _ => return None,
    })
}
