//! The limit that binds a container, and where it is written.

use serde_json::json;

use crate::rules::prelude::*;
use crate::{Finding, Object, Quantity};

pub(super) struct Limit<'a> {
    pub(super) amount: Quantity,
    /// Where it is in the workload, or would be written to replace a LimitRange's.
    pub(super) pointer: String,
    resource: &'static str,
    container: &'a Container,
    workload: Of<'a, Workload>,
    limit_range: Option<(&'a Object, String)>,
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
            let field = format!("/resources/limits/{resource}");
            let is_own = defaults.limit(container, resource) == Setting::Is(amount);
            let is_default = is_own && container.resources.limits.get(resource).is_unset();
            let pointer = if is_own {
                workload.container_field(container, &field)
            } else {
                workload.pod_field(&field)
            };
            Self {
                amount,
                pointer,
                resource,
                container,
                workload,
                limit_range: defaults.limit_source(resource).filter(|_| is_default),
            }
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
        } else if finding.pointer != self.pointer
            || !std::ptr::eq(finding.object, self.workload.object)
        {
            finding.because(self.workload.object, &self.pointer, self.phrase());
        }
    }

    /// The edit that sets it. There is none for a pod's own limit, which its other containers share.
    pub(super) fn set_to(&self, text: String) -> Option<Edit> {
        let (written, field) =
            (&self.container.resources, |rest| self.workload.container_field(self.container, rest));
        if !self.pointer.starts_with(&field("/")) {
            return None;
        }
        Some(match (written.limits.get(self.resource), written.limits.is_empty()) {
            (Setting::Is(_), _) => Edit::replace(&self.pointer, text),
            (_, false) => Edit::add(&self.pointer, text),
            _ if written.is_written => {
                Edit::add(field("/resources/limits"), json!({self.resource: text}))
            }
            _ => Edit::add(field("/resources"), json!({"limits": {self.resource: text}})),
        })
    }
}
