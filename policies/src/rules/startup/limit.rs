//! The limit that binds a container, and where it is written.

use crate::rules::parents;
use crate::rules::prelude::*;
use crate::{Finding, Object, Quantity};

pub(super) struct Limit<'a> {
    pub(super) amount: Quantity,
    /// Its field in the workload. For a LimitRange's default, this is where it would be overridden.
    pub(super) pointer: PointerBuf,
    resource: &'static str,
    container: &'a Container,
    workload: Of<'a, Workload>,
    limit_range: Option<(&'a Object, PointerBuf)>,
}

impl<'a> Limit<'a> {
    pub(super) fn of(
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
        container: &'a Container,
        resource: &'static str,
    ) -> Setting<Self> {
        let defaults = Defaults::of(scope, workload.object.id().namespace());
        defaults.binding_limit(&workload.pod, container, resource).map(|amount| {
            let field = pointer!["resources", "limits", resource];
            let is_own = defaults.limit(container, resource) == Setting::Is(amount);
            let is_default = is_own && container.resources.limits.get(resource).is_unset();
            let limit_range = if is_default { defaults.limit_source(resource) } else { None };
            let pointer = if is_own {
                workload.container_pointer(container, &field)
            } else {
                workload.pod_spec_pointer(&field)
            };
            Self { amount, pointer, resource, container, workload, limit_range }
        })
    }

    /// `512Mi memory limit` or `500m CPU limit`.
    pub(super) fn phrase(&self) -> String {
        match self.resource {
            CPU if self.amount.millis() % 1000 == 0 => {
                format!("{}-core CPU limit", self.amount.as_cpu())
            }
            CPU => format!("{} CPU limit", self.amount.as_cpu()),
            _ => format!("{} memory limit", self.amount.as_memory()),
        }
    }

    /// Names the limit as a cause of `finding`, unless that already points at it.
    pub(super) fn explain(&self, finding: &mut Finding<'a>) {
        if let Some((range, pointer)) = &self.limit_range {
            finding.because(
                range,
                pointer,
                format!("gives {} its {}", self.container, self.phrase()),
            );
        } else if finding.pointer != self.pointer.as_str()
            || !std::ptr::eq(finding.object, self.workload.object)
        {
            finding.because(self.workload.object, &self.pointer, self.phrase());
        }
    }

    /// Advice to remove it, if that leaves the container with no limit. Where a LimitRange has a
    /// default, the container would get that in its place.
    pub(super) fn removal(&self, scope: &Scope<'a>) -> Option<&'static str> {
        let defaults = Defaults::of(scope, self.workload.object.id().namespace());
        if defaults.limit_source(self.resource).is_some() {
            return None;
        }
        // A request that is not written is a copy of the limit, and would go with it.
        let resources = &self.container.resources;
        let implies_request = resources.requests.get(self.resource).is_unset()
            && !resources.limits.get(self.resource).is_unset();
        Some(if implies_request {
            "write a request and remove the limit"
        } else {
            "remove the limit"
        })
    }

    /// The edit that sets it. There is none for a pod's own limit, which its other containers
    /// share.
    pub(super) fn set_to(&self, text: String) -> Option<Edit> {
        if !self.pointer.starts_with(&self.workload.container_pointer(self.container, "")) {
            return None;
        }
        Some(match self.container.resources.limits.get(self.resource) {
            Setting::Is(_) => Edit::replace(&self.pointer, text),
            _ => parents::set(&self.workload, &self.pointer, text),
        })
    }
}
