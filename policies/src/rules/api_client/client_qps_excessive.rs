use super::settings::{describe, setting_pointer, verdicts};
use crate::behavior::api_client::Client;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "client-qps-excessive",
    &[Note],
    include_str!("client_qps_excessive.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let most = Quantity::from_units(scope.context.config.options.max_client_qps.into());
    let judge =
        |client: &Client<'_>| (client.is_unlimited() || client.qps.value >= most).then_some(Note);
    for verdict in verdicts(scope, workload, judge) {
        let client = &verdict.client;
        let effect =
            if client.is_unlimited() { "turns its rate limit off" } else { "hardly limits it" };
        let message = format!(
            "{} has a QPS of {}, which {effect}; a storm of calls then meets API Priority and \
             Fairness, with queueing and 429s",
            client.container,
            describe(&client.qps),
        );
        verdict
            .raise(out, setting_pointer(&workload, client, &client.qps), message)
            .help("lower it, or give the controller a FlowSchema and priority level of its own");
    }
}
