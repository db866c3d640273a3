//! A ValidatingAdmissionPolicy and its binding.

use super::{CompactString, Field, Selector};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AdmissionPolicy {
    pub(crate) constraints: MatchResources,
    /// The `apiVersion` and `kind`.
    pub(crate) param_kind: Option<[CompactString; 2]>,
    /// `failurePolicy` is `Ignore`.
    pub(crate) ignores_errors: bool,
    pub(crate) conditions: Box<[NamedExpression]>,
    pub(crate) variables: Box<[NamedExpression]>,
    pub(crate) validations: Box<[Validation]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NamedExpression {
    pub(crate) name: CompactString,
    pub(crate) expression: CompactString,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Validation {
    pub(crate) expression: CompactString,
    pub(crate) message: CompactString,
    pub(crate) message_expression: CompactString,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PolicyBinding {
    pub(crate) policy: CompactString,
    /// The strictest of its `validationActions`.
    pub(crate) action: Option<Action>,
    pub(crate) resources: MatchResources,
    pub(crate) params: Option<ParamRef>,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Action {
    Audit,
    Warn,
    Deny,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ParamRef {
    pub(crate) name: CompactString,
    pub(crate) namespace: CompactString,
    pub(crate) selector: Selector,
    /// `parameterNotFoundAction` is `Allow`.
    pub(crate) is_optional: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MatchResources {
    pub(crate) namespaces: Selector,
    pub(crate) objects: Selector,
    pub(crate) rules: Box<[RuleWithOperations]>,
    pub(crate) exclusions: Box<[RuleWithOperations]>,
    /// `matchPolicy` is `Exact`.
    pub(crate) is_exact: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RuleWithOperations {
    pub(crate) groups: Box<[CompactString]>,
    pub(crate) versions: Box<[CompactString]>,
    pub(crate) resources: Box<[CompactString]>,
    pub(crate) operations: Box<[CompactString]>,
    pub(crate) names: Box<[CompactString]>,
    pub(crate) scope: CompactString,
}

impl AdmissionPolicy {
    pub(crate) fn read(root: Field<'_>) -> Self {
        let spec = root.get("spec");
        let named = |entry: Field<'_>| NamedExpression {
            name: entry.get("name").string(),
            expression: entry.get("expression").string(),
        };
        let type_meta = |kind: Field<'_>| ["apiVersion", "kind"].map(|key| kind.get(key).string());
        Self {
            constraints: MatchResources::read(spec.get("matchConstraints")),
            param_kind: spec.get("paramKind").then(type_meta),
            ignores_errors: spec.get("failurePolicy").is("Ignore"),
            conditions: spec.get("matchConditions").list(named),
            variables: spec.get("variables").list(named),
            validations: spec.get("validations").list(|entry| Validation {
                expression: entry.get("expression").string(),
                message: entry.get("message").string(),
                message_expression: entry.get("messageExpression").string(),
            }),
        }
    }
}

impl PolicyBinding {
    pub(crate) fn read(root: Field<'_>) -> Self {
        let spec = root.get("spec");
        let actions = spec.get("validationActions").items().filter_map(|it| match it.str()? {
            "Audit" => Some(Action::Audit),
            "Warn" => Some(Action::Warn),
            "Deny" => Some(Action::Deny),
            _ => None,
        });
        Self {
            policy: spec.get("policyName").string(),
            action: actions.max(),
            resources: MatchResources::read(spec.get("matchResources")),
            params: spec.get("paramRef").then(|reference| ParamRef {
                name: reference.get("name").string(),
                namespace: reference.get("namespace").string(),
                selector: Selector::read(reference.get("selector")).unwrap_or_default(),
                is_optional: reference.get("parameterNotFoundAction").is("Allow"),
            }),
        }
    }
}

impl MatchResources {
    fn read(field: Field<'_>) -> Self {
        Self {
            namespaces: Selector::read(field.get("namespaceSelector")).unwrap_or_default(),
            objects: Selector::read(field.get("objectSelector")).unwrap_or_default(),
            rules: field.get("resourceRules").list(RuleWithOperations::read),
            exclusions: field.get("excludeResourceRules").list(RuleWithOperations::read),
            is_exact: field.get("matchPolicy").is("Exact"),
        }
    }
}

impl RuleWithOperations {
    pub(super) fn read(rule: Field<'_>) -> Self {
        Self {
            groups: rule.get("apiGroups").strings(),
            versions: rule.get("apiVersions").strings(),
            resources: rule.get("resources").strings(),
            operations: rule.get("operations").strings(),
            names: rule.get("resourceNames").strings(),
            scope: rule.get("scope").string(),
        }
    }

    /// Whether it names this operation on a resource, at any version.
    pub(crate) fn covers(&self, operation: &str, group: &str, resource: &str) -> bool {
        // `deployments/*` covers the resource itself as well as its subresources.
        let names_resource = self.resources.iter().any(|it| {
            let (named, subresource) = it.split_once('/').unwrap_or((it, ""));
            (named == "*" || named == resource) && matches!(subresource, "" | "*")
        });
        names_resource && lists(&self.groups, group) && lists(&self.operations, operation)
    }

    pub(crate) fn covers_version(&self, version: &str) -> bool {
        lists(&self.versions, version)
    }
}

fn lists(list: &[CompactString], value: &str) -> bool {
    list.iter().any(|it| it == "*" || it == value)
}
