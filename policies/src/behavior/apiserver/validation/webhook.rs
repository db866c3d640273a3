//! Webhook configurations, admission policies and their bindings.

use super::field::{Field, require_unique};
use super::meta;
use super::names::Format;

pub(super) fn validate(root: Field<'_>, kind: &str) {
    let spec = root.get("spec");
    match kind {
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            let webhooks = root.get("webhooks").items();
            require_unique(webhooks.clone().map(|webhook| webhook.get("name")));
            webhooks.for_each(validate_webhook);
        }
        "ValidatingAdmissionPolicy" => validate_policy(spec),
        "ValidatingAdmissionPolicyBinding" => validate_binding(spec),
        _ => {}
    }
}

fn validate_webhook(webhook: Field<'_>) {
    let name = webhook.get("name").require().matches(Format::Subdomain);
    if name.text().is_some_and(|text| text.split('.').count() < 3) {
        name.refuse("has fewer than three parts", "write it like check.example.com");
    }
    webhook.get("timeoutSeconds").within(1..=30);
    validate_matching(webhook, "rules");
    // With neither, it is a patch to some other manifest.
    let (effects, versions) = (webhook.get("sideEffects"), webhook.get("admissionReviewVersions"));
    if effects.is_absent() && versions.is_absent() {
        return;
    }
    effects.require().one_of(&["None", "NoneOnDryRun"]);
    let is_spoken = |it: Field<'_>| it.text().is_none_or(|text| text == "v1" || text == "v1beta1");
    if versions.require().has_items() && !versions.items().any(is_spoken) {
        versions.refuse("has no version that a server speaks", "add v1");
    }
    require_unique(versions.items());
    for version in versions.items() {
        version.require().matches(Format::LetterLabel);
    }
    let client = webhook.get("clientConfig");
    if client.exactly_one(&["service", "url"]) == Some("service") {
        let service = client.get("service");
        service.require_all(&["name", "namespace"]);
        service.get("port").port_number();
        if service.get("path").text().is_some_and(|path| !path.starts_with('/')) {
            service.get("path").refuse("does not start with a slash", "start it with a slash");
        }
    } else if client.get("url").text().is_some_and(|url| !url.starts_with("https://")) {
        client.get("url").refuse("does not start with https://", "serve the webhook over TLS");
    }
}

fn validate_policy(spec: Field<'_>) {
    let constraints = spec.get("matchConstraints");
    validate_matching(constraints, "resourceRules");
    constraints.get("resourceRules").require();
    if spec.get("auditAnnotations").is_empty() {
        spec.get("validations").require();
    }
    for key in ["validations", "matchConditions", "variables"] {
        for entry in spec.get(key).items() {
            entry.get("expression").require();
            if key != "validations" {
                entry.get("name").require();
            }
        }
    }
    if spec.get("paramKind").is_mapping() {
        spec.get("paramKind").require_all(&["apiVersion", "kind"]);
    }
}

fn validate_binding(spec: Field<'_>) {
    spec.get("policyName").require().matches(Format::Subdomain);
    validate_matching(spec.get("matchResources"), "resourceRules");
    let actions = spec.get("validationActions").require();
    require_unique(actions.items());
    if ["Deny", "Warn"].iter().all(|action| actions.items().any(|it| it.is(action))) {
        actions.refuse("has both Deny and Warn", "keep one of the two");
    }
    let reference = spec.get("paramRef");
    if reference.is_mapping() {
        reference.exactly_one(&["name", "selector"]);
        reference.get("parameterNotFoundAction").require().one_of(&["Allow", "Deny"]);
    }
}

fn validate_matching(holder: Field<'_>, rules: &'static str) {
    meta::validate_selector(holder.get("namespaceSelector"));
    meta::validate_selector(holder.get("objectSelector"));
    for rule in holder.get(rules).items() {
        rule.require_all(&["apiGroups", "apiVersions", "operations", "resources"]);
        for item in rule.get("apiVersions").items().chain(rule.get("resources").items()) {
            item.require();
        }
        rule.get("scope").one_of(&["*", "Cluster", "Namespaced"]);
    }
}
