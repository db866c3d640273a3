//! Which FlowSchema a request lands in, under API Priority and Fairness.

use std::sync::LazyLock;

use crate::model::{CompactString, FlowRule, FlowSchema, ResourceRule, Subject, UrlRule};

pub(crate) const BUILT_IN_LEVELS: [&str; 8] = [
    "exempt",
    "catch-all",
    "leader-election",
    "node-high",
    "system",
    "workload-high",
    "workload-low",
    "global-default",
];

pub(crate) const BUILT_IN_SCHEMAS: [&str; 13] = [
    "exempt",
    "probes",
    "system-leader-election",
    "endpoint-controller",
    "workload-leader-election",
    "system-node-high",
    "system-nodes",
    "kube-controller-manager",
    "kube-scheduler",
    "kube-system-service-accounts",
    "service-accounts",
    "global-default",
    "catch-all",
];

/// The built-in schemas that take every request of their subjects, and so can shadow another.
pub(crate) fn built_in_catch_alls() -> &'static [(&'static str, FlowSchema)] {
    static SCHEMAS: LazyLock<Vec<(&str, FlowSchema)>> = LazyLock::new(|| {
        let group = |name: &str| Subject::Group(name.into());
        let everyone = || vec![group("system:authenticated"), group("system:unauthenticated")];
        let kube_system =
            Subject::ServiceAccount { namespace: "kube-system".into(), name: "*".into() };
        [
            ("exempt", "exempt", 1, vec![group("system:masters")]),
            ("system-nodes", "system", 500, vec![group("system:nodes")]),
            (
                "kube-controller-manager",
                "workload-high",
                800,
                vec![Subject::User("system:kube-controller-manager".into())],
            ),
            (
                "kube-scheduler",
                "workload-high",
                800,
                vec![Subject::User("system:kube-scheduler".into())],
            ),
            ("kube-system-service-accounts", "workload-high", 900, vec![kube_system]),
            ("service-accounts", "workload-low", 9000, vec![group("system:serviceaccounts")]),
            ("global-default", "global-default", 9900, everyone()),
            ("catch-all", "catch-all", 10000, everyone()),
        ]
        .map(|(name, level, precedence, subjects)| {
            (
                name,
                FlowSchema {
                    level: level.into(),
                    precedence: Some(precedence),
                    rules: Box::new([everything(subjects)]),
                },
            )
        })
        .into()
    });
    &SCHEMAS
}

/// A rule for all of these subjects' requests.
pub(crate) fn everything(subjects: Vec<Subject>) -> FlowRule {
    let any = || Box::from([CompactString::from("*")]);
    let resources = ResourceRule {
        verbs: any(),
        api_groups: any(),
        resources: any(),
        namespaces: any(),
        cluster_scope: true,
    };
    FlowRule {
        subjects: subjects.into(),
        resources: Box::new([resources]),
        urls: Box::new([UrlRule { verbs: any(), urls: any() }]),
    }
}

/// The order in which schemas are tried; `None` for a placeholder.
pub(crate) fn rank<'a>(name: &'a str, schema: &FlowSchema) -> Option<(u32, &'a str)> {
    Some((schema.precedence?, name))
}

/// Whether every caller that `narrow` names is also named by `wide`.
pub(crate) fn includes_subject(wide: &Subject, narrow: &Subject) -> bool {
    let account_namespace = match narrow {
        Subject::ServiceAccount { namespace, .. } => Some(namespace.as_str()),
        Subject::User(user) => {
            user.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split(':').next())
        }
        Subject::Group(group) => group.strip_prefix("system:serviceaccounts:"),
    };
    let may_be_anonymous = matches!(narrow, Subject::User(name) | Subject::Group(name)
        if matches!(name.as_str(), "*" | "system:anonymous" | "system:unauthenticated"));
    match (wide, narrow) {
        _ if wide == narrow => true,
        (Subject::User(name) | Subject::Group(name), _) if name == "*" => true,
        (Subject::Group(group), _) if group == "system:authenticated" => !may_be_anonymous,
        (Subject::Group(group), _) if group == "system:serviceaccounts" => {
            account_namespace.is_some()
        }
        (Subject::Group(group), _) => {
            account_namespace.is_some()
                && group.strip_prefix("system:serviceaccounts:") == account_namespace
        }
        (Subject::ServiceAccount { namespace, name }, _) if name == "*" => {
            account_namespace == Some(namespace)
        }
        (Subject::User(user), Subject::ServiceAccount { namespace, name })
        | (Subject::ServiceAccount { namespace, name }, Subject::User(user)) => {
            *user == format!("system:serviceaccount:{namespace}:{name}")
        }
        _ => false,
    }
}

/// Whether `wide` takes every request that `subject` can make under `narrow`.
pub(crate) fn takes_all(wide: &FlowSchema, subject: &Subject, narrow: &FlowRule) -> bool {
    let rules = wide
        .rules
        .iter()
        .filter(|rule| rule.subjects.iter().any(|named| includes_subject(named, subject)));
    let includes = |wide: &[CompactString], narrow: &[CompactString]| {
        wide.iter().any(|item| item == "*") || narrow.iter().all(|item| wide.contains(item))
    };
    let resource_taken = |narrow: &ResourceRule| {
        rules.clone().flat_map(|rule| &rule.resources).any(|wide| {
            includes(&wide.verbs, &narrow.verbs)
                && includes(&wide.api_groups, &narrow.api_groups)
                && includes(&wide.resources, &narrow.resources)
                && includes(&wide.namespaces, &narrow.namespaces)
                && (wide.cluster_scope || !narrow.cluster_scope)
        })
    };
    let url_taken = |narrow: &UrlRule| {
        rules
            .clone()
            .flat_map(|rule| &rule.urls)
            .any(|wide| includes(&wide.verbs, &narrow.verbs) && includes(&wide.urls, &narrow.urls))
    };
    rules.clone().next().is_some()
        && narrow.resources.iter().all(resource_taken)
        && narrow.urls.iter().all(url_taken)
}
