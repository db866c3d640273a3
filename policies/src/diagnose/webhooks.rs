//! Webhooks that fail closed and have no pod to answer.

use super::Culprit;
use crate::behavior::webhook::{gates_pods, is_called_for, service_of};
use crate::model::{Webhook, WebhookConfiguration, Workload};
use crate::pointer::pointer;
use crate::scope::Scope;
use crate::wording::{count, list};
use crate::{Context, Kind, Severity, View};

/// Those whose Service is in `namespace`, if one is given.
pub fn unreachable_webhooks(context: Context<'_>, namespace: Option<&str>) -> Vec<Culprit> {
    if [Kind::Service, Kind::Pod].iter().any(|kind| context.views.of(*kind) != View::Complete) {
        return Vec::new();
    }
    let mut culprits = Vec::new();
    for object in context.index.objects() {
        let Some(configuration) = object.downcast::<WebhookConfiguration>() else { continue };
        let scope = Scope::new(context, object, None);
        // One Service often answers all the webhooks of a configuration.
        let mut webhooks: Vec<_> = configuration.spec.0.iter().collect();
        webhooks.retain(|it| namespace.is_none_or(|name| it.service_namespace == name));
        webhooks.sort_by_key(|it| (&it.service_namespace, &it.service_name, !gates_pods(it)));
        webhooks.dedup_by_key(|it| (&it.service_namespace, &it.service_name));
        culprits.extend(webhooks.into_iter().filter_map(|webhook| unanswered(&scope, webhook)));
    }
    culprits.sort_by(|left, right| left.object.cmp(&right.object));
    culprits
}

fn unanswered(scope: &Scope<'_>, webhook: &Webhook) -> Option<Culprit> {
    let field = pointer!["webhooks", webhook.position, "clientConfig", "service"];
    let mut culprit = Culprit::new("webhook-unreachable", scope.subject.id(), field.as_str());
    let name = format!("Service {}/{}", webhook.service_namespace, webhook.service_name);
    let resources = list(webhook.rules.iter().flat_map(|rule| &rule.resources));
    culprit.severity = Severity::Error;
    culprit.message = format!(
        "webhook {} fails closed and has no endpoints, so requests for {resources} are refused",
        webhook.name
    );
    let Some(service) = service_of(scope, webhook) else {
        culprit.evidence.push(format!("{name} does not exist"));
        return Some(culprit);
    };
    // The endpoints of a Service with no selector are not pods in view.
    let selected = scope.matching(&webhook.service_namespace, service.selector.as_ref()?);
    let workloads = selected.map(|(workload, _)| workload).filter(|it| !it.object.terminating);
    let (pods, mut owners): (Vec<_>, Vec<_>) =
        workloads.partition(|it| it.object.kind == Kind::Pod);
    let is_endpoint =
        |pod: &Workload| service.publishes_unready || pod.status().is_some_and(|it| it.ready);
    if pods.iter().any(|pod| is_endpoint(pod)) {
        return None;
    }
    culprit.evidence.push(match pods.len() {
        0 => format!("{name} selects no pod"),
        number => format!("{name} selects {}, and none is Ready", count(number, "pod")),
    });
    owners.retain(|it| !scope.is_derived(it.object) && is_called_for(scope, webhook, *it));
    if let Some(owner) = owners.iter().min_by_key(|it| it.object.id()) {
        culprit.evidence.push(format!(
            "it must approve the pods of {owner} too, so it cannot come back by itself"
        ));
    }
    Some(culprit)
}
