use crate::behavior::shutdown::{MINIMUM_GRACE_SECONDS, grace_seconds, pre_stop_sleep};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "prestop-exceeds-grace",
    &[Warning],
    include_str!("prestop_exceeds_grace.md"),
    Check::Pods(check),
);

/// What the default grace period leaves an app that has no hook.
const USUAL_SECONDS: u32 = 30;

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let pod = &workload.spec.pod;
    // With no grace period the kubelet runs no hook.
    let Some(grace @ 1..) = grace_seconds(pod) else { return };
    let field = || workload.pod_spec_pointer("/terminationGracePeriodSeconds");
    for container in pod.long_running() {
        let Some(sleep) = pre_stop_sleep(scope, workload, container) else { continue };
        // The API server refuses a `sleep` action that is longer, which `field-invalid` reports.
        let is_refused =
            sleep > grace && matches!(container.pre_stop.as_deref(), Some(PreStop::Sleep { .. }));
        if is_refused || grace.saturating_sub(sleep) >= MINIMUM_GRACE_SECONDS {
            continue;
        }
        let default = if pod.grace_seconds.is_unset() { "default " } else { "" };
        let is_endless = sleep == u32::MAX;
        let duration = if is_endless { "without end".to_owned() } else { format!("{sleep} s") };
        let message = format!(
            "the preStop hook of {container} sleeps {duration} and the {default}grace period is \
             {grace} s, so the app has {MINIMUM_GRACE_SECONDS} s between SIGTERM and SIGKILL"
        );
        let pointer = workload.container_pointer(container, "/lifecycle/preStop");
        let finding = out.raise(Warning, pointer, message).part(container.name.as_str());
        if !pod.grace_seconds.is_unset() {
            finding.because(workload.object, field(), "covers the hook and the app's shutdown");
        }
        if is_endless {
            finding.help("sleep only until traffic has stopped");
            continue;
        }
        let enough = sleep.saturating_add(USUAL_SECONDS);
        finding
            .help(format!("set terminationGracePeriodSeconds: {enough}, or shorten the sleep"))
            .unsafe_fix([Edit::add(field(), enough)]);
    }
}
