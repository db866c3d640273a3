use super::settings::{clients, describe, name_container, setting_pointer};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "client-qps-excessive",
    &[Note],
    include_str!("client_qps_excessive.md"),
    Check::Pods(check),
);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let most = Quantity::from_units(scope.context.config.options.max_client_qps.into());
    for client in
        clients(scope, workload).filter(|client| client.is_unlimited() || client.qps.value >= most)
    {
        let effect =
            if client.is_unlimited() { "turns its rate limit off" } else { "hardly limits it" };
        let message = format!(
            "{} has a QPS of {}, which {effect}; a storm of calls then meets API Priority and \
             Fairness, with queueing and 429s",
            client.container,
            describe(&client.qps),
        );
        name_container(
            out.raise(Note, setting_pointer(&workload, &client, &client.qps), message),
            &client,
        )
        .help("lower it, or give the controller a FlowSchema and priority level of its own");
    }
}
