//! A node's allocatable resources and taints. Its labels and annotations are on the object.

use super::{CompactString, Field, ResourceList, ready_condition};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    /// Empty when the manifest gives no size.
    pub(crate) allocatable: ResourceList,
    pub(crate) taints: Box<[Taint]>,
    pub(crate) cordoned: bool,
    /// A node that reports no condition counts as ready.
    pub(crate) ready: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Taint {
    pub(crate) key: CompactString,
    pub(crate) value: CompactString,
    pub(crate) effect: CompactString,
}

impl Node {
    pub(crate) fn has_size(&self) -> bool {
        !self.allocatable.is_empty()
    }

    pub(crate) fn read(root: Field<'_>) -> Self {
        let (spec, status) = (root.get("spec"), root.get("status"));
        let size = if status.get("allocatable").is_set() { "allocatable" } else { "capacity" };
        Self {
            allocatable: ResourceList::read(status.get(size)),
            taints: spec.get("taints").list(|taint| Taint {
                key: taint.get("key").string(),
                value: taint.get("value").string(),
                effect: taint.get("effect").string(),
            }),
            cordoned: spec.get("unschedulable").flag(),
            ready: ready_condition(status).unwrap_or(true),
        }
    }
}
