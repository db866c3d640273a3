//! A MutatingWebhookConfiguration or a ValidatingWebhookConfiguration.

use super::{CompactString, Field, RuleWithOperations, Selector};

/// Only its webhooks that fail closed and are served in the cluster. No other can stop a request
/// when a pod goes away.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WebhookConfiguration(pub(crate) Box<[Webhook]>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Webhook {
    /// Its index in `webhooks`.
    pub(crate) position: usize,
    pub(crate) name: CompactString,
    pub(crate) service_namespace: CompactString,
    pub(crate) service_name: CompactString,
    pub(crate) rules: Box<[RuleWithOperations]>,
    pub(crate) namespaces: Selector,
    pub(crate) objects: Selector,
    pub(crate) has_conditions: bool,
}

impl WebhookConfiguration {
    pub(crate) fn read(root: Field<'_>, api_version: &str) -> Self {
        let default_policy = if api_version.ends_with("/v1beta1") { "Ignore" } else { "Fail" };
        let mut webhooks = Vec::new();
        for (position, webhook) in root.get("webhooks").items().enumerate() {
            let service = webhook.at("/clientConfig/service");
            let policy = webhook.get("failurePolicy").str().unwrap_or(default_policy);
            let rules = webhook.get("rules").list(RuleWithOperations::read);
            if policy != "Fail" || !service.is_set() || rules.is_empty() {
                continue;
            }
            webhooks.push(Webhook {
                position,
                name: webhook.get("name").string(),
                service_namespace: service.get("namespace").string(),
                service_name: service.get("name").string(),
                rules,
                namespaces: Selector::read(webhook.get("namespaceSelector")).unwrap_or_default(),
                objects: Selector::read(webhook.get("objectSelector")).unwrap_or_default(),
                has_conditions: webhook.get("matchConditions").items().next().is_some(),
            });
        }
        Self(webhooks.into())
    }
}
