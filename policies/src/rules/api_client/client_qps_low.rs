use super::settings::{
    clients, describe, name, name_container, raise_rate, setting_pointer, suggested_qps,
};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "client-qps-low",
    &[Warning, Note],
    include_str!("client_qps_low.md"),
    Check::Pods(check),
);

const BACKLOG: i128 = 1000;

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let least = Quantity::from_units(scope.context.config.options.min_client_qps.into());
    for client in clients(scope, workload)
        .filter(|client| client.qps.value > Quantity::ZERO && client.qps.value < least)
    {
        let (qps, suggested) = (&client.qps, suggested_qps(scope));
        let message = format!(
            "{} has an API client QPS of {}, so {BACKLOG} calls take about {} s; it logs \
             \"client-side throttling\" and the server sees no 429",
            client.container,
            describe(qps),
            BACKLOG * 1000 / qps.value.millis(),
        );
        let finding = out.raise(
            if qps.set_by.is_some() { Warning } else { Note },
            setting_pointer(&workload, &client, qps),
            message,
        );
        name_container(finding, &client)
            .help(format!(
                "raise {} for a rate of {suggested}, with a burst of {}",
                name(qps, "the QPS"),
                2 * suggested
            ))
            .unsafe_fix(raise_rate(&workload, &client, suggested));
    }
}
