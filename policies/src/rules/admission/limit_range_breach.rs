//! The findings of `quota-rejects-pod` that come from a LimitRange.

use crate::behavior::limit_range::{Bound, Breach, Fault, Holder};
use crate::rules::prelude::*;

pub(super) fn report<'a>(
    workload: Of<'a, Workload>,
    range: &'a Object,
    breach: &Breach<'_>,
    out: &mut Findings<'a>,
) {
    let Breach { holder, resource, bound, allowed, fault, .. } = *breach;
    let show = |amount: Quantity| match holder {
        Holder::Claim(_) => amount.as_memory(),
        _ => amount.display_for(resource),
    };
    let (key, has) = match fault {
        Fault::NoRequest => ("requests", format!("requests no {resource}")),
        Fault::NoLimit => ("limits", format!("has no {resource} limit")),
        Fault::Limit(limit) if !matches!(holder, Holder::Claim(_)) => {
            ("limits", format!("has a {resource} limit of {}", show(limit)))
        }
        Fault::Request(amount) | Fault::Limit(amount) => {
            ("requests", format!("requests {} of {resource}", show(amount)))
        }
        Fault::Ratio { request, limit } => {
            let (request, limit) = (show(request), show(limit));
            ("limits", format!("has a {resource} limit of {limit} and a request of {request}"))
        }
    };
    let (word, demand) = match bound {
        Bound::Min => ("min", format!("at least {}", show(allowed))),
        Bound::Max => ("max", format!("at most {}", show(allowed))),
        Bound::Ratio => {
            ("ratio", format!("a limit of at most {} × the request", allowed.as_decimal()))
        }
    };
    let field = pointer!["resources", key, resource];
    let (subject, name, field) = match holder {
        Holder::Container(it) => {
            (it.to_string(), it.name.to_string(), workload.container_pointer(it, field))
        }
        Holder::Pod => {
            ("the pod".to_owned(), String::new(), workload.pod_spec_pointer("/containers"))
        }
        Holder::Claim(at) => {
            let template = pointer!["spec", "volumeClaimTemplates", at, "spec"];
            ("a claim template".to_owned(), "claim".to_owned(), template.concat(&field))
        }
    };
    let refused = if matches!(holder, Holder::Claim(_)) { "the claim" } else { "every pod" };
    let message =
        format!("{subject} {has}, and {} demands {demand}, so {refused} is refused", range.id());
    out.raise(Error, field, message)
        .part(format!("{}/{name}/{resource}/{word}", range.id().name()))
        .because(range, &breach.pointer, "the bound")
        .help(format!("give it {demand}, or widen the LimitRange"));
}
