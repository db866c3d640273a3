//! A LimitRange.

use super::{Field, ResourceList};

/// A LimitRange's items of type Container, each with its index.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LimitRange(pub(crate) Box<[(usize, ContainerLimits)]>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ContainerLimits {
    pub(crate) default: ResourceList,
    pub(crate) default_request: ResourceList,
    pub(crate) min: ResourceList,
    pub(crate) max: ResourceList,
}

impl LimitRange {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        let items = spec
            .get("limits")
            .items()
            .enumerate()
            .filter(|(_, item)| item.get("type").is("Container"));
        let limits = |item: Field<'_>| {
            let [default, default_request, min, max] = ["default", "defaultRequest", "min", "max"]
                .map(|key| ResourceList::read(item.get(key)));
            ContainerLimits { default, default_request, min, max }
        };
        Self(items.map(|(at, item)| (at, limits(item))).collect())
    }
}
