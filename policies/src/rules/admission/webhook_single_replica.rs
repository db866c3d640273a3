use crate::behavior::endpoints::first_servers;
use crate::behavior::replicas::is_long_running;
use crate::behavior::webhook::gates_pods;
use crate::rules::prelude::*;
use crate::scope::FEW;

pub(super) const RULE: Definition = Definition::new(
    "webhook-single-replica",
    &[Warning, Note],
    include_str!("webhook_single_replica.md"),
    Check::Pods(check),
)
.needing(&[Kind::Service]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let replicas = Replicas::of(scope, workload);
    if replicas.lowest != Some(1) || !is_long_running(workload) {
        return;
    }
    let services = scope
        .services_of(workload)
        .filter(scope, "serves a webhook", |(service, _)| !webhooks_of(scope, service).is_empty());
    let mut served = Vec::new();
    for (service, _) in services.into_iter().take(FEW) {
        let mut others = first_servers(scope, service);
        others.retain(|it| !it.object.id().is_same(workload.object.id()));
        if others.is_empty() && !service.selector.iter().any(|it| scope.has_unread_workload(it)) {
            served.extend(webhooks_of(scope, service));
        }
    }
    let worst = served.iter().find(|(_, webhook)| gates_pods(webhook)).or(served.first());
    let Some(&(configuration, webhook)) = worst else { return };
    let (severity, refused) = if gates_pods(webhook) {
        (Warning, "no pod that it selects can be created".to_owned())
    } else {
        let resources = webhook.rules.iter().flat_map(|rule| &rule.resources);
        (Note, format!("requests for {} are refused", list(resources)))
    };
    let count = if replicas.highest() == Some(1) { "has one pod" } else { "can have one pod" };
    let message = format!(
        "webhook {} fails closed and {count}, so while that is drained or restarts, {refused}",
        webhook.name
    );
    let finding = out.raise(severity, workload.replicas_pointer(), message);
    finding
        .because(configuration, pointer!["webhooks", webhook.position, "name"], "fails closed")
        .help("run at least 2 replicas under a budget, or set failurePolicy: Ignore");
    let (holder, field) = replicas.source();
    if !std::ptr::eq(holder, workload.object) {
        finding.because(holder, field, "allows one pod");
    }
}

fn webhooks_of<'a>(scope: &Scope<'a>, service: Of<'a, Service>) -> Vec<(&'a Object, &'a Webhook)> {
    let id = service.object.id();
    let mut found = Vec::new();
    for caller in scope.callers_of(service.object) {
        let Some(configuration) = caller.downcast::<WebhookConfiguration>() else { continue };
        for webhook in &configuration.spec.0 {
            if webhook.service_name == id.name() && webhook.service_namespace == id.namespace() {
                found.push((caller, webhook));
            }
        }
    }
    found
}
