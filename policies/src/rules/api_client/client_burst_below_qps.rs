use super::settings::{clients, describe, name, name_container, set_to, setting_pointer};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "client-burst-below-qps",
    &[Warning],
    include_str!("client_burst_below_qps.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    for client in clients(scope, workload).filter(|client| !client.is_unlimited()) {
        let (qps, Setting::Is(burst)) = (&client.qps, &client.burst) else { continue };
        if burst.value >= qps.value {
            continue;
        }
        let message = format!(
            "{} has a QPS of {} and a burst of {}, so a spike of calls is throttled before it has \
             used one second's allowance",
            client.container,
            describe(qps),
            describe(burst),
        );
        let (at_fault, wanted) =
            (if burst.set_by.is_some() { burst } else { qps }, 2 * qps.value.units());
        name_container(
            out.raise(Warning, setting_pointer(&workload, &client, at_fault), message),
            &client,
        )
        .help(format!("raise {} for a burst of {wanted}", name(burst, "it")))
        .unsafe_fix(set_to(&workload, &client, burst, wanted));
    }
}
