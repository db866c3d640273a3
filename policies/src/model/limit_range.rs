//! A LimitRange.

use super::{Field, ResourceList};

/// A LimitRange's items, each with its index.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LimitRange(pub(crate) Box<[(usize, LimitRangeItem)]>);

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum LimitType {
    Container,
    Pod,
    Claim,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LimitRangeItem {
    pub(crate) limit_type: LimitType,
    pub(crate) default: ResourceList,
    pub(crate) default_request: ResourceList,
    pub(crate) min: ResourceList,
    pub(crate) max: ResourceList,
    pub(crate) max_ratio: ResourceList,
}

impl LimitRange {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        let items = spec.get("limits").items().enumerate();
        Self(items.filter_map(|(at, item)| Some((at, LimitRangeItem::read(item)?))).collect())
    }
}

impl LimitRangeItem {
    fn read(item: Field<'_>) -> Option<Self> {
        // Only what gives containers their defaults can make the input an error.
        let (limit_type, item) = match item.get("type").str()? {
            "Container" => (LimitType::Container, item),
            "Pod" => (LimitType::Pod, item.lenient()),
            "PersistentVolumeClaim" => (LimitType::Claim, item.lenient()),
            _ => return None,
        };
        let [default, default_request, min, max] = ["default", "defaultRequest", "min", "max"]
            .map(|key| ResourceList::read(item.get(key)));
        let max_ratio = ResourceList::read(item.lenient().get("maxLimitRequestRatio"));
        Some(Self { limit_type, default, default_request, min, max, max_ratio })
    }
}
