use super::settings::{
    clients, describe, name, name_container, raise_rate, setting_pointer, suggested_qps,
};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "client-qps-workers-mismatch",
    &[Warning],
    include_str!("client_qps_workers_mismatch.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let most = i128::from(scope.context.config.options.max_workers_per_qps);
    for client in clients(scope, workload).filter(|client| client.qps.value > Quantity::ZERO) {
        let qps = &client.qps;
        let Some(workers) = client
            .raised_workers
            .as_ref()
            .filter(|workers| workers.value > qps.value.scaled(most, 1))
        else {
            continue;
        };
        let message = format!(
            "{} workers in {} share a QPS of {}, so each waits about {} s for every call and more \
             workers add nothing",
            describe(workers),
            client.container,
            describe(qps),
            workers.value.millis() / qps.value.millis(),
        );
        let needed = workers.value.scaled(1, most).units().max(suggested_qps(scope));
        let finding = out.raise(Warning, setting_pointer(&workload, &client, workers), message);
        name_container(finding, &client)
            .see(
                workload.object,
                setting_pointer(&workload, &client, qps),
                "one rate limit for all workers",
            )
            .help(format!(
                "raise {} for a rate of {needed}, with a burst of {}, or use fewer workers",
                name(qps, "the QPS"),
                2 * needed
            ))
            .unsafe_fix(raise_rate(&workload, &client, needed));
    }
}
