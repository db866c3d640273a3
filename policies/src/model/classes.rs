//! The classes that a pod names, from which admission fills in parts of its spec.

use super::{Field, ResourceList, Selector, Toleration};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PriorityClass {
    /// `None` for a placeholder.
    pub(crate) value: Option<i32>,
    pub(crate) is_global_default: bool,
    pub(crate) never_preempts: bool,
}

impl PriorityClass {
    pub(crate) fn read(root: Field<'_>) -> Self {
        Self {
            value: root.get("value").int().or(0),
            is_global_default: root.get("globalDefault").flag(),
            never_preempts: root.get("preemptionPolicy").is("Never"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RuntimeClass {
    pub(crate) node_selector: Selector,
    pub(crate) tolerations: Box<[Toleration]>,
    pub(crate) overhead: ResourceList,
}

impl RuntimeClass {
    pub(crate) fn read(root: Field<'_>) -> Self {
        Self {
            node_selector: Selector::read_map(root.at("/scheduling/nodeSelector")),
            tolerations: root.at("/scheduling/tolerations").list(Toleration::read),
            overhead: ResourceList::read(root.at("/overhead/podFixed")),
        }
    }
}
