//! A FlowSchema of API Priority and Fairness.

use super::{Field, Setting, Text};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FlowSchema {
    pub(crate) level: Text,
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
    User(Text),
    Group(Text),
    ServiceAccount { namespace: Text, name: Text },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ResourceRule {
    pub(crate) verbs: Box<[Text]>,
    pub(crate) api_groups: Box<[Text]>,
    pub(crate) resources: Box<[Text]>,
    pub(crate) namespaces: Box<[Text]>,
    pub(crate) cluster_scope: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UrlRule {
    pub(crate) verbs: Box<[Text]>,
    pub(crate) urls: Box<[Text]>,
}

impl FlowSchema {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        Self {
            level: spec.get("priorityLevelConfiguration").get("name").text(),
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
                verbs: rule.get("verbs").texts(),
                api_groups: rule.get("apiGroups").texts(),
                resources: rule.get("resources").texts(),
                namespaces: rule.get("namespaces").texts(),
                cluster_scope: rule.get("clusterScope").flag(),
            }),
            urls: field.get("nonResourceRules").list(|rule| UrlRule {
                verbs: rule.get("verbs").texts(),
                urls: rule.get("nonResourceURLs").texts(),
            }),
        }
    }
}

impl Subject {
    fn read(field: Field<'_>) -> Self {
        let account = field.get("serviceAccount");
        match field.get("kind").str() {
            Some("User") => Self::User(field.get("user").get("name").text()),
            Some("Group") => Self::Group(field.get("group").get("name").text()),
            _ => Self::ServiceAccount {
                namespace: account.get("namespace").text(),
                name: account.get("name").text(),
            },
        }
    }
}
