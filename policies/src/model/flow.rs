//! A FlowSchema of API Priority and Fairness.

use super::{CompactString, Field, Setting};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FlowSchema {
    pub(crate) level: CompactString,
    /// `None` for a placeholder.
    pub(crate) precedence: Option<u32>,
    pub(crate) rules: Box<[FlowRule]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FlowRule {
    pub(crate) subjects: Box<[Subject]>,
    pub(crate) resources: Box<[ResourceRule]>,
    pub(crate) urls: Box<[UrlRule]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    User(CompactString),
    Group(CompactString),
    ServiceAccount { namespace: CompactString, name: CompactString },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ResourceRule {
    pub(crate) verbs: Box<[CompactString]>,
    pub(crate) api_groups: Box<[CompactString]>,
    pub(crate) resources: Box<[CompactString]>,
    pub(crate) namespaces: Box<[CompactString]>,
    pub(crate) cluster_scope: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UrlRule {
    pub(crate) verbs: Box<[CompactString]>,
    pub(crate) urls: Box<[CompactString]>,
}

impl FlowSchema {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        Self {
            level: spec.get("priorityLevelConfiguration").get("name").string(),
            precedence: match spec.get("matchingPrecedence").count() {
                Setting::Unset | Setting::Is(0) => Some(1000),
                precedence => precedence.known(),
            },
            rules: spec.get("rules").list(FlowRule::read),
        }
    }
}

impl FlowRule {
    fn read(field: Field<'_>) -> Self {
        Self {
            subjects: field.get("subjects").list(Subject::read),
            resources: field.get("resourceRules").list(|rule| ResourceRule {
                verbs: rule.get("verbs").strings(),
                api_groups: rule.get("apiGroups").strings(),
                resources: rule.get("resources").strings(),
                namespaces: rule.get("namespaces").strings(),
                cluster_scope: rule.get("clusterScope").flag(),
            }),
            urls: field.get("nonResourceRules").list(|rule| UrlRule {
                verbs: rule.get("verbs").strings(),
                urls: rule.get("nonResourceURLs").strings(),
            }),
        }
    }
}

impl Subject {
    fn read(field: Field<'_>) -> Self {
        let account = field.get("serviceAccount");
        match field.get("kind").str() {
            Some("User") => Self::User(field.get("user").get("name").string()),
            Some("Group") => Self::Group(field.get("group").get("name").string()),
            _ => Self::ServiceAccount {
                namespace: account.get("namespace").string(),
                name: account.get("name").string(),
            },
        }
    }
}
