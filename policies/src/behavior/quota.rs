//! What the ResourceQuota admission plugin charges a pod, and what it demands of one.

use std::sync::Arc;

use super::admission::{AdmittedPod, priority_class_name};
use super::replicas::{Replicas, is_long_running};
use super::resources::{Defaults, Qos};
use crate::model::{
    CPU, Container, Details, MEMORY, Of, Requirement, ResourceQuota, Setting, Workload,
    is_placeholder,
};
use crate::pointer::{PointerBuf, pointer};
use crate::scope::Scope;
use crate::{Kind, ObjectId, Quantity};

/// What an entry of a quota's `hard` counts.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Counted<'a> {
    Pods,
    Requests(&'a str),
    Limits(&'a str),
    Claims,
    Storage,
}

impl<'a> Counted<'a> {
    /// `None` for what no workload uses, such as `services`.
    fn of(name: &'a str) -> Option<Self> {
        let is_compute = |name| matches!(name, CPU | MEMORY | "ephemeral-storage");
        Some(match name.split_once('.').unwrap_or(("", name)) {
            ("", "pods" | "count/pods") => Self::Pods,
            ("", "persistentvolumeclaims" | "count/persistentvolumeclaims") => Self::Claims,
            ("requests", "storage") => Self::Storage,
            ("requests", resource) => Self::Requests(resource),
            ("limits", resource) if is_compute(resource) => Self::Limits(resource),
            ("", resource) if is_compute(resource) || resource.starts_with("hugepages-") => {
                Self::Requests(resource)
            }
            _ => return None,
        })
    }

    pub(crate) fn display(self, amount: Quantity) -> String {
        match self {
            Self::Requests(resource) | Self::Limits(resource) => amount.display_for(resource),
            Self::Storage => amount.as_memory(),
            Self::Pods | Self::Claims => amount.as_decimal(),
        }
    }

    /// A claim outlives its pod, so a replacement adds none.
    pub(crate) fn is_of_pod(self) -> bool {
        !matches!(self, Self::Claims | Self::Storage)
    }
}

/// One entry of a quota's `hard`, as it bears on one workload.
#[derive(Clone, Copy)]
pub(crate) struct Charge<'a> {
    pub(crate) quota: Of<'a, ResourceQuota>,
    pub(crate) name: &'a str,
    pub(crate) counted: Counted<'a>,
    /// `None` for a placeholder.
    pub(crate) hard: Option<Quantity>,
    pub(crate) per_pod: Option<Quantity>,
}

/// What the workloads that keep running take of one entry, each at its lowest count.
#[derive(Default)]
pub(crate) struct Usage {
    pub(crate) total: Quantity,
    /// The one with the largest share. One from a file comes before any that the cluster has.
    pub(crate) largest: Option<ObjectId>,
}

/// The entries that count the workload's pods, of every quota that is sure to be in force.
pub(crate) fn charges<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Vec<Charge<'a>> {
    let quotas = scope.all::<ResourceQuota>(Kind::ResourceQuota, workload.object.id().namespace());
    let mut found = Vec::new();
    for quota in scope.until_stopped(quotas) {
        if !scope.governs(quota.object, workload.object) {
            continue;
        }
        let defaults = Defaults::of_workload(scope, workload.object);
        for name in quota.spec.hard.names() {
            found.extend(Charge::new(scope, (quota, name), workload, &defaults));
        }
    }
    found
}

impl<'a> Charge<'a> {
    fn new(
        scope: &Scope<'a>,
        (quota, name): (Of<'a, ResourceQuota>, &'a str),
        workload: Of<'a, Workload>,
        defaults: &Defaults<'_>,
    ) -> Option<Self> {
        let counted = Counted::of(name)?;
        let is_in =
            |it: &Requirement| counted.is_of_pod() && is_in_scope(scope, it, workload, defaults);
        if !quota.scopes.iter().all(is_in) {
            return None;
        }
        let per_pod = per_pod(counted, AdmittedPod::of(scope, workload), workload, defaults);
        Some(Self { quota, name, counted, hard: quota.hard.get(name).known(), per_pod })
    }

    pub(crate) fn pointer(&self) -> PointerBuf {
        pointer!["spec", "hard", self.name]
    }

    /// The containers that leave unset what this entry makes every container set.
    pub(crate) fn unset_in(
        &self,
        workload: Of<'a, Workload>,
        defaults: &Defaults<'_>,
    ) -> Vec<&'a Container> {
        let of_pod = defaults.pod_resources(&workload.pod);
        if !of_pod.requests.is_empty() || !of_pod.limits.is_empty() {
            return Vec::new();
        }
        let is_unset = |container: &&Container| match self.counted {
            Counted::Requests(it @ (CPU | MEMORY)) => defaults.request(container, it).is_unset(),
            Counted::Limits(it @ (CPU | MEMORY)) => defaults.limit(container, it).is_unset(),
            _ => false,
        };
        workload.spec.pod.containers.iter().filter(is_unset).collect()
    }

    /// What all the workloads in the quota's namespace take.
    pub(crate) fn usage(&self, scope: &Scope<'a>) -> Arc<Usage> {
        let quota = self.quota.object;
        let question = ("quota usage", std::ptr::from_ref(quota), self.name);
        scope.shared(question, || {
            let (mut usage, mut best) = (Usage::default(), None);
            for workload in scope.workloads_in(quota.id().namespace()) {
                let Some(share) = self.share_of(scope, workload) else { continue };
                usage.total += share;
                let rank = Some((!workload.object.stored, share, workload.object.id()));
                if share > Quantity::ZERO && rank > best {
                    best = rank;
                }
            }
            usage.largest = best.map(|(.., id)| id.clone());
            (usage, 0)
        })
    }

    fn share_of(&self, scope: &Scope<'a>, workload: Of<'a, Workload>) -> Option<Quantity> {
        if !holds_quota(scope, workload) || !scope.governs(self.quota.object, workload.object) {
            return None;
        }
        let defaults = Defaults::of_workload(scope, workload.object);
        let charge = Self::new(scope, (self.quota, self.name), workload, &defaults)?;
        Some(times(charge.per_pod?, Replicas::of(scope, workload).lowest?))
    }
}

/// Whether the workload's pods count towards a [`Usage`]. Those that end give their share back.
pub(crate) fn holds_quota<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> bool {
    is_long_running(workload)
        && !workload.pod.can_finish
        && !workload.object.has_problems
        && scope.counts_its_pods(workload)
}

pub(crate) fn times(amount: Quantity, count: u32) -> Quantity {
    amount.scaled(count.into(), 1)
}

fn per_pod(
    counted: Counted<'_>,
    pod: AdmittedPod<'_>,
    workload: Of<'_, Workload>,
    defaults: &Defaults<'_>,
) -> Option<Quantity> {
    let overhead = |resource| {
        let list = pod.added_overhead().unwrap_or(&workload.pod.overhead);
        list.get(resource).or(Quantity::ZERO)
    };
    let claims = match &workload.details {
        Details::StatefulSet(set) => &*set.claim_templates,
        _ => &[],
    };
    match counted {
        Counted::Pods => Some(Quantity::from_units(1)),
        Counted::Claims => Some(Quantity::from_units(claims.len() as i64)),
        Counted::Storage => claims.iter().map(|claim| claim.size).sum(),
        Counted::Requests(resource) => Some(
            defaults.total_request(&workload.pod, resource).or(Quantity::ZERO)?
                + overhead(resource)?,
        ),
        // Overhead is added only to a limit that there is.
        Counted::Limits(resource) => match defaults.total_limit(&workload.pod, resource) {
            Setting::Unset => Some(Quantity::ZERO),
            limit => Some(limit.known()? + overhead(resource)?),
        },
    }
}

/// It is false where a placeholder hides the answer.
fn is_in_scope(
    scope: &Scope<'_>,
    requirement: &Requirement,
    workload: Of<'_, Workload>,
    defaults: &Defaults<'_>,
) -> bool {
    let pod = &workload.pod;
    match requirement.key.as_str() {
        "Terminating" => pod.has_deadline,
        "NotTerminating" => !pod.has_deadline,
        "BestEffort" => defaults.qos(pod) == Qos::BestEffort,
        "NotBestEffort" => defaults.qos(pod) != Qos::BestEffort,
        "PriorityClass" => {
            let name = priority_class_name(scope, workload);
            let mut texts = requirement.values.iter().map(|it| it.as_str()).chain(name.as_deref());
            !texts.any(is_placeholder) && requirement.accepts(name.as_deref())
        }
        "CrossNamespacePodAffinity" => {
            let mut terms = pod.placement.affinity.iter().chain(&pod.placement.anti_affinity);
            terms.any(|term| !term.namespaces.is_empty() || term.namespace_selector.is_some())
        }
        _ => false,
    }
}
