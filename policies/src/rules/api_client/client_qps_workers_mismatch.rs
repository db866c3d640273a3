use super::settings::{describe, name, raise_rate, setting_pointer, suggested_qps, verdicts};
use crate::behavior::api_client::Client;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "client-qps-workers-mismatch",
    &[Warning, Note],
    include_str!("client_qps_workers_mismatch.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let options = &scope.context.config.options;
    let most = i128::from(options.max_workers_per_qps);
    let judge = |client: &Client<'_>| {
        let (qps, workers) = (client.qps.value, client.raised_workers.as_ref()?.value);
        if qps <= Quantity::ZERO || workers <= qps.scaled(most, 1) {
            return None;
        }
        // With a slow driver, many workers may be right for a QPS that is not low in itself.
        let may_be_right = client.controller.quirks.workers_wait_on_driver
            && qps >= Quantity::from_units(options.min_client_qps.into());
        Some(if may_be_right { Note } else { Warning })
    };
    for verdict in verdicts(scope, workload, judge) {
        let client = &verdict.client;
        let (qps, Some(workers)) = (&client.qps, &client.raised_workers) else { continue };
        let consequence = if client.controller.quirks.workers_wait_on_driver {
            "when all call the API server at once, though not while they wait on the driver"
        } else {
            "for every call and more workers add nothing"
        };
        let message = format!(
            "{} workers in {} share a QPS of {}, so each waits about {} s {consequence}",
            describe(workers),
            client.container,
            describe(qps),
            workers.value.millis() / qps.value.millis(),
        );
        let needed = workers.value.scaled(1, most).units().max(suggested_qps(scope));
        verdict
            .raise(out, setting_pointer(&workload, client, workers), message)
            .see(
                workload.object,
                setting_pointer(&workload, client, qps),
                "one rate limit for all workers",
            )
            .help(format!(
                "raise {} for a rate of {needed}, with a burst of {}, or use fewer workers",
                name(qps, "the QPS"),
                2 * needed
            ))
            .unsafe_fix(raise_rate(&workload, client, needed));
    }
}
