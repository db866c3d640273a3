//! A VerticalPodAutoscaler.

use super::{CPU, CompactString, Field, MEMORY, TargetRef, is_placeholder};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct VerticalAutoscaler {
    pub(crate) target: TargetRef,
    /// It is known to change requests, and not only to recommend them.
    is_active: bool,
    /// Each container's name, or `*`, with the resources that are changed in it.
    policies: Box<[(CompactString, Box<[CompactString]>)]>,
}

impl VerticalAutoscaler {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        // YAML reads a bare `Off` as false, so a mode that is no string is taken for it too.
        let is_on = |mode: Field<'_>| {
            !mode.is_set() || mode.str().is_some_and(|it| it != "Off" && !is_placeholder(it))
        };
        let policies = spec.at("/resourcePolicy/containerPolicies").list(|policy| {
            let resources = match policy.get("controlledResources") {
                _ if !is_on(policy.get("mode")) => Box::default(),
                listed if listed.is_set() => listed.strings(),
                _ => [CPU, MEMORY].map(CompactString::const_new).into(),
            };
            (policy.get("containerName").string(), resources)
        });
        Self {
            target: TargetRef::read(spec.get("targetRef")),
            is_active: is_on(spec.at("/updatePolicy/updateMode")),
            policies,
        }
    }

    /// Whether it changes the request of every container, whatever they are called.
    pub(crate) fn controls_all(&self, resource: &str) -> bool {
        let mut names = self.policies.iter().map(|(name, _)| name.as_str()).chain(["*"]);
        names.all(|name| self.controls(name, resource))
    }

    /// Whether it changes a container's request for CPU or memory.
    pub(crate) fn controls(&self, container: &str, resource: &str) -> bool {
        let policy_of = |name| self.policies.iter().find(|(listed, _)| listed == name);
        let policy = policy_of(container).or(policy_of("*"));
        self.is_active && policy.is_none_or(|(_, listed)| listed.iter().any(|it| it == resource))
    }
}
