use crate::behavior::endpoints::first_servers;
use crate::behavior::webhook::{is_called_for, service_of};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "webhook-blocks-itself",
    &[Warning],
    include_str!("webhook_blocks_itself.md"),
    Check::Any(check),
)
.needing(&[Kind::Service]);

fn check<'a>(scope: &Scope<'a>, out: &mut Findings<'a>) {
    let Some(configuration) = scope.subject.downcast::<WebhookConfiguration>() else { return };
    for webhook in scope.until_stopped(&configuration.spec.0) {
        let Some(service) = service_of(scope, webhook) else { continue };
        let servers = first_servers(scope, service);
        let Some(server) = servers.first() else { continue };
        if !servers.iter().all(|workload| is_called_for(scope, webhook, *workload)) {
            continue;
        }
        let message = format!(
            "{} fails closed and must approve the pods of {server}, which serve it, so once they \
             are all gone none can be created again",
            webhook.name
        );
        out.raise(Warning, pointer!["webhooks", webhook.position, "name"], message)
            .part(webhook.name.as_str())
            .because(server.object, server.pod_metadata_pointer("/labels"), "serves the webhook")
            .help(format!(
                "add to its namespaceSelector: {{key: {NAMESPACE_NAME}, operator: NotIn, values: \
                 [{}]}}",
                webhook.service_namespace
            ));
    }
}
