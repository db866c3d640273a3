//! What the API server's RuntimeClass and Priority admission plugins add to a pod.

use std::borrow::Cow;

use super::node_fit::{NodeFit, pod_placement};
use super::resources::Defaults;
use crate::model::{
    Of, Placement, PriorityClass, ResourceList, RuntimeClass, Selector, Setting, Workload,
};
use crate::scope::Scope;
use crate::{Kind, Object, Quantity};

/// A workload's pods as the scheduler receives them.
#[derive(Clone, Copy)]
pub(crate) struct AdmittedPod<'a> {
    workload: Of<'a, Workload>,
    /// It is `Unknown` when the pods name a class that is not in view.
    class: Setting<Of<'a, RuntimeClass>>,
}

impl<'a> AdmittedPod<'a> {
    pub(crate) fn of(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Self {
        let name = &workload.pod.placement.runtime_class;
        if name.is_empty() || has_been_admitted(workload.object) {
            return Self::as_written(workload);
        }
        let class = scope.find(Kind::RuntimeClass, "", name).and_then(Object::downcast);
        Self { workload, class: class.map_or(Setting::Unknown, Setting::Is) }
    }

    /// The pods with nothing added by a RuntimeClass.
    pub(crate) fn as_written(workload: Of<'a, Workload>) -> Self {
        Self { workload, class: Setting::Unset }
    }

    pub(crate) fn runtime_class(&self) -> Setting<Of<'a, RuntimeClass>> {
        self.class
    }

    pub(crate) fn placement(&self) -> Cow<'a, Placement> {
        let mut placement = pod_placement(self.workload);
        let Setting::Is(class) = self.class else { return placement };
        let merged = placement.to_mut();
        let selectors = merged.node_selector.0.iter().chain(&class.node_selector.0);
        merged.node_selector = Selector(selectors.cloned().collect());
        if self.gains_tolerations() {
            merged.tolerations =
                merged.tolerations.iter().chain(&class.tolerations).cloned().collect();
        }
        placement
    }

    /// A class that is not in view may tolerate any taint, so then no taint rules a node out.
    pub(crate) fn node_fit(&self) -> NodeFit<'a> {
        let fit = NodeFit::new(self.placement());
        if self.has_unknown_tolerations() {
            return fit.with_unknown_tolerations();
        }
        fit
    }

    pub(crate) fn has_unknown_tolerations(&self) -> bool {
        matches!(self.class, Setting::Unknown) && self.gains_tolerations()
    }

    /// The DaemonSet controller chooses nodes by the template, before admission sees a pod, so the
    /// class's tolerations open no further node to it.
    fn gains_tolerations(&self) -> bool {
        self.workload.object.kind != Kind::DaemonSet
    }

    /// The class's overhead. A pod that states its own is refused unless the two are equal.
    pub(crate) fn added_overhead(&self) -> Option<&'a ResourceList> {
        let class = self.class.known()?;
        self.workload.pod.overhead.is_empty().then_some(&class.spec.overhead)
    }

    /// What the scheduler reserves for one pod.
    pub(crate) fn requests(&self, defaults: &Defaults<'_>) -> ResourceList {
        let requests = defaults.pod_requests(&self.workload.pod);
        match self.added_overhead() {
            Some(overhead) => with_overhead(&requests, overhead),
            None => requests,
        }
    }
}

pub(crate) fn with_overhead(requests: &ResourceList, overhead: &ResourceList) -> ResourceList {
    let amount = |list: &ResourceList, name| list.get(name).known().unwrap_or(Quantity::ZERO);
    let only_overhead = overhead.names().filter(|name| requests.get(name).is_unset());
    let names = requests.names().chain(only_overhead);
    let sums = names.map(|name| (name, amount(requests, name) + amount(overhead, name)));
    sums.filter(|(_, sum)| *sum > Quantity::ZERO).collect()
}

/// The priority of a workload's pods, or `None` if it depends on a class that is not in view.
pub(crate) fn priority(scope: &Scope<'_>, workload: Of<'_, Workload>) -> Option<i32> {
    let pod = &workload.pod;
    if pod.priority.is_some() || has_been_admitted(workload.object) {
        return pod.priority;
    }
    let Some(name) = priority_class_name(scope, workload) else { return Some(0) };
    if let Some(value) = built_in_priority(&name) {
        return Some(value);
    }
    scope.find(Kind::PriorityClass, "", &name)?.downcast::<PriorityClass>()?.value
}

/// The value of a class that every API server creates.
pub(crate) fn built_in_priority(class: &str) -> Option<i32> {
    match class {
        "system-cluster-critical" => Some(2_000_000_000),
        "system-node-critical" => Some(2_000_001_000),
        _ => None,
    }
}

/// Whether the pods wait for room, and never take it from those of lower priority.
pub(crate) fn never_preempts(scope: &Scope<'_>, workload: Of<'_, Workload>) -> bool {
    let class = priority_class_name(scope, workload)
        .and_then(|name| scope.find(Kind::PriorityClass, "", &name)?.downcast::<PriorityClass>());
    workload.pod.placement.never_preempts || class.is_some_and(|class| class.never_preempts)
}

/// The class that the pods name, or else the default one in view.
pub(crate) fn priority_class_name(scope: &Scope<'_>, workload: Of<'_, Workload>) -> Option<String> {
    let name = &workload.pod.placement.priority_class;
    if !name.is_empty() {
        return Some(name.to_string());
    }
    if has_been_admitted(workload.object) {
        return None;
    }
    // Of several default classes, the one with the lowest value is used.
    let classes = scope.all::<PriorityClass>(Kind::PriorityClass, "");
    let defaults = classes.iter().filter(|class| class.is_global_default);
    Some(defaults.min_by_key(|class| class.value)?.object.id().name().to_owned())
}

/// Admission changes a Pod as it is stored, and never a template.
pub(crate) fn has_been_admitted(workload: &Object) -> bool {
    workload.kind == Kind::Pod && workload.stored
}
