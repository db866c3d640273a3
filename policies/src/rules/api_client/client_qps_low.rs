use super::settings::{describe, name, raise_rate, setting_pointer, suggested_qps, verdicts};
use crate::behavior::api_client::Client;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "client-qps-low",
    &[Warning, Note],
    include_str!("client_qps_low.md"),
    Check::Pods(check),
);

const BACKLOG: i128 = 1000;

/// Cilium's chart writes a default of 5 or more into its ConfigMap, so that is nobody's choice.
const LEAST_CHART_DEFAULT: Quantity = Quantity::from_units(5);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let least = Quantity::from_units(scope.context.config.options.min_client_qps.into());
    let judge = |Client { qps, .. }: &Client<'_>| {
        if qps.value <= Quantity::ZERO || qps.value >= least {
            return None;
        }
        let is_default =
            qps.set_by.is_none() || (qps.is_in_config_dir && qps.value >= LEAST_CHART_DEFAULT);
        Some(if is_default { Note } else { Warning })
    };
    for verdict in verdicts(scope, workload, judge) {
        let client = &verdict.client;
        let (qps, suggested) = (&client.qps, suggested_qps(scope));
        let message = format!(
            "{} has an API client QPS of {}, so {BACKLOG} calls take about {} s; it logs \
             \"client-side throttling\" and the server sees no 429",
            client.container,
            describe(qps),
            BACKLOG * 1000 / qps.value.millis(),
        );
        let effect = if client.controller.quirks.rate_sets_workers {
            "which also raises its number of workers".to_owned()
        } else {
            format!("with a burst of {}", 2 * suggested)
        };
        verdict
            .raise(out, setting_pointer(&workload, client, qps), message)
            .help(format!("raise {} for a rate of {suggested}, {effect}", name(qps, "the QPS")))
            .unsafe_fix(raise_rate(&workload, client, suggested));
    }
}
