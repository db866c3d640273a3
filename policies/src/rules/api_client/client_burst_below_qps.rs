use super::settings::{describe, name, set_to, setting_pointer, verdicts};
use crate::behavior::api_client::Client;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "client-burst-below-qps",
    &[Warning],
    include_str!("client_burst_below_qps.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let judge = |client: &Client<'_>| {
        let Setting::Is(burst) = &client.burst else { return None };
        (!client.is_unlimited() && burst.value < client.qps.value).then_some(Warning)
    };
    for verdict in verdicts(scope, workload, judge) {
        let client = &verdict.client;
        let (qps, Setting::Is(burst)) = (&client.qps, &client.burst) else { continue };
        let message = format!(
            "{} has a QPS of {} and a burst of {}, so a spike of calls is throttled before it has \
             used one second's allowance",
            client.container,
            describe(qps),
            describe(burst),
        );
        let (at_fault, wanted) =
            (if burst.set_by.is_some() { burst } else { qps }, 2 * qps.value.units());
        verdict
            .raise(out, setting_pointer(&workload, client, at_fault), message)
            .help(format!("raise {} for a burst of {wanted}", name(burst, "it")))
            .unsafe_fix(set_to(&workload, client, burst, wanted));
    }
}
