//! Roles and their bindings.

use super::field::Field;
use super::meta;
use super::names::Format;

const GROUP: &str = "rbac.authorization.k8s.io";

pub(super) fn validate_role(root: Field<'_>, is_namespaced: bool) {
    for rule in root.get("rules").items() {
        rule.get("verbs").require();
        let urls = rule.get("nonResourceURLs");
        if urls.is_empty() {
            rule.require_all(&["apiGroups", "resources"]);
        } else if is_namespaced {
            urls.forbid("in a Role and not a ClusterRole");
        } else {
            for key in ["apiGroups", "resources", "resourceNames"] {
                rule.get(key).forbid("as well as nonResourceURLs");
            }
        }
    }
    let aggregation = root.get("aggregationRule");
    if aggregation.is_mapping() {
        for selector in aggregation.get("clusterRoleSelectors").require().items() {
            meta::validate_selector(selector);
        }
    }
}

pub(super) fn validate_binding(root: Field<'_>, is_namespaced: bool) {
    let role = root.get("roleRef");
    role.get("apiGroup").one_of(&[GROUP]);
    let kinds: &[&str] = if is_namespaced { &["ClusterRole", "Role"] } else { &["ClusterRole"] };
    role.get("kind").require().one_of(kinds);
    role.get("name").require().matches(Format::PathSegment);
    for subject in root.get("subjects").items() {
        let name = subject.get("name").require();
        match subject.get("kind").require().one_of(&["Group", "ServiceAccount", "User"]).text() {
            Some("ServiceAccount") => {
                name.matches(Format::Subdomain);
                subject.get("apiGroup").forbid("for a ServiceAccount");
                if !is_namespaced {
                    subject.get("namespace").require();
                }
            }
            Some("Group" | "User") => {
                subject.get("apiGroup").one_of(&[GROUP]);
            }
            _ => {}
        }
    }
}
