//! Which requests the API server sends to an admission webhook.

use crate::model::pod_labels::{Coverage, coverage};
use crate::model::{Labels, NAMESPACE_NAME, Of, Service, Webhook, Workload};
use crate::scope::Scope;
use crate::{Kind, Object};

pub(crate) fn service_of<'a>(scope: &Scope<'a>, webhook: &Webhook) -> Option<Of<'a, Service>> {
    let service = scope.find(Kind::Service, &webhook.service_namespace, &webhook.service_name);
    service.and_then(Object::downcast)
}

/// Whether a rule names the creation of Pods.
pub(crate) fn gates_pods(webhook: &Webhook) -> bool {
    webhook.rules.iter().any(|rule| {
        rule.covers("CREATE", "", "pods") && rule.covers_version("v1") && rule.scope != "Cluster"
    })
}

/// Whether the webhook is sure to be called for each pod that the workload creates.
pub(crate) fn is_called_for(
    scope: &Scope<'_>,
    webhook: &Webhook,
    workload: Of<'_, Workload>,
) -> bool {
    if !gates_pods(webhook)
        || webhook.has_conditions
        || webhook.namespaces.has_placeholder()
        || webhook.objects.has_placeholder()
        || coverage(&webhook.objects, workload) != Some(Coverage::All)
    {
        return false;
    }
    let name = workload.object.id().namespace();
    let namespace = scope.find(Kind::Namespace, "", name);
    // A Namespace that is not in view may have any label but its name.
    if namespace.is_none() && webhook.namespaces.0.iter().any(|it| it.key != NAMESPACE_NAME) {
        return false;
    }
    let written = namespace.iter().flat_map(|namespace| namespace.labels.iter());
    let labels: Labels = [(NAMESPACE_NAME, name)].into_iter().chain(written).collect();
    webhook.namespaces.matches(&labels)
}
