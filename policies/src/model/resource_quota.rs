//! A ResourceQuota.

use super::{Field, Operator, Requirement, ResourceList};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ResourceQuota {
    pub(crate) hard: ResourceList,
    /// `scopes` and `scopeSelector` together. The key of each is the name of its scope.
    pub(crate) scopes: Box<[Requirement]>,
}

impl ResourceQuota {
    pub(crate) fn read(root: Field<'_>) -> Self {
        let spec = root.get("spec");
        let named = spec.get("scopes").items().map(|scope| Requirement {
            key: scope.string(),
            operator: Operator::Exists,
            values: Box::default(),
        });
        let selected = spec.get("scopeSelector").get("matchExpressions").items();
        let selected = selected
            .map(|it| Requirement { key: it.get("scopeName").string(), ..Requirement::read(it) });
        Self { hard: ResourceList::read(spec.get("hard")), scopes: named.chain(selected).collect() }
    }
}
