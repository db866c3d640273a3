//! LimitRanges and ResourceQuotas.

use super::field::{Field, require_unique};
use super::names::Format;
use super::resources;
use crate::behavior::apiserver::schema::values::is_unknown;

/// From the least to the greatest.
const BOUNDS: [&str; 4] = ["min", "defaultRequest", "default", "max"];

const COUNTED: &[&str] = &[
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "requests.storage",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

pub(super) fn validate_limit_range(root: Field<'_>) {
    // The server makes a name up for one that has none.
    root.get("metadata").get("name").matches(Format::Subdomain);
    let spec = root.get("spec");
    let items = spec.get("limits").items();
    require_unique(items.clone().map(|item| item.get("type")));
    for item in items {
        let item_type = item.get("type").require();
        if item_type.text().is_some_and(|text| !text.contains('/')) {
            item_type.one_of(&["Container", "PersistentVolumeClaim", "Pod"]);
        }
        if item_type.is("Pod") {
            for key in ["default", "defaultRequest"] {
                if !item.get(key).is_empty() {
                    item.get(key).forbid("for the type Pod");
                }
            }
        }
        let lacks_storage = |key| item.get(key).get("storage").is_absent();
        if item_type.is("PersistentVolumeClaim") && lacks_storage("min") && lacks_storage("max") {
            item.refuse("has neither min.storage nor max.storage", "set one of the two");
        }
        for (name, ratio) in item.get("maxLimitRequestRatio").entries() {
            resources::validate_container_name(name, ratio);
        }
        for (at, bound) in BOUNDS.into_iter().enumerate() {
            for (name, amount) in item.get(bound).entries() {
                if item_type.is("Pod") || item_type.is("Container") {
                    resources::validate_container_name(name, amount);
                }
                require_below(item, name, amount, &BOUNDS[at + 1..]);
            }
        }
    }
}

fn require_below(item: Field<'_>, name: &str, amount: Field<'_>, greater: &[&'static str]) {
    for bound in greater {
        let other = item.get(bound).entries().find(|(other, _)| *other == name);
        let other = other.and_then(|(_, amount)| amount.quantity());
        if let Some((own, other)) = amount.quantity().zip(other)
            && own > other
        {
            let [own, other] = [own, other].map(|it| it.display_for(name));
            amount.refuse(
                format_args!("is {own}, above the {bound} of {other}"),
                "keep the order min, defaultRequest, default, max",
            );
        }
    }
}

pub(super) fn validate_quota(spec: Field<'_>) {
    for (name, amount) in spec.get("hard").entries() {
        resources::validate_amount("", amount);
        let plain = name.strip_prefix("requests.").or(name.strip_prefix("limits.")).unwrap_or(name);
        if name.contains('/') {
            amount.key_matches(name, Format::QualifiedName);
        } else if !resources::is_standard(plain) && !COUNTED.contains(&name) && !is_unknown(name) {
            amount.refuse(
                "is nothing that a quota can limit",
                "use a name such as requests.cpu, limits.memory, pods or count/deployments.apps",
            );
        }
    }
    for requirement in spec.get("scopeSelector").get("matchExpressions").items() {
        requirement.require_all(&["scopeName", "operator"]);
        if matches!(requirement.get("operator").text(), Some("In" | "NotIn")) {
            requirement.get("values").require();
        }
    }
}
