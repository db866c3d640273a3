//! The requests and limits that a pod ends up with, after defaulting and LimitRanges.

use std::fmt;
use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::model::{
    CPU, Container, LimitRange, LimitRangeItem, LimitType, MEMORY, Of, Pod, ResourceList,
    Resources, Role, Setting,
};
use crate::pointer::{PointerBuf, pointer};
use crate::scope::Scope;
use crate::{Kind, KubeVersion, Object, Quantity, View};

/// The first release in which the `PodLevelResources` feature is on by default.
const POD_LEVEL_RESOURCES: KubeVersion = KubeVersion::minor(34);

/// What the API server does to a pod's resources. `Defaults::default()` leaves them as they are.
#[derive(Clone, Default)]
pub(crate) struct Defaults<'a> {
    limit_ranges: Vec<Of<'a, LimitRange>>,
    drops_pod_resources: bool,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Qos {
    BestEffort,
    Burstable,
    Guaranteed,
}

impl fmt::Display for Qos {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

impl<'a> Defaults<'a> {
    /// For the pods of the subject, or of a workload from the same source.
    pub(crate) fn of(scope: &Scope<'a>, namespace: &str) -> Self {
        Self::new(scope, namespace, scope.subject)
    }

    /// For a workload that may be live while the subject is in a file, or the reverse.
    pub(crate) fn of_workload(scope: &Scope<'a>, workload: &Object) -> Self {
        Self::new(scope, workload.id().namespace(), workload)
    }

    /// Whether no LimitRange that is out of view could give other defaults.
    pub(crate) fn are_known(scope: &Scope<'_>) -> bool {
        scope.view(Kind::LimitRange) != View::Absent && !scope.has_unread_kind(Kind::LimitRange)
    }

    fn new(scope: &Scope<'a>, namespace: &str, workload: &Object) -> Self {
        // If a stored object still has the field, its server has the feature switched on.
        let drops_pod_resources = scope.context.version < POD_LEVEL_RESOURCES && !workload.stored;
        Self { limit_ranges: scope.all(Kind::LimitRange, namespace), drops_pod_resources }
    }

    /// The pod's own `spec.resources`, which are empty where the API server drops them.
    pub(crate) fn pod_resources<'p>(&self, pod: &'p Pod) -> &'p Resources {
        static NONE: LazyLock<Resources> = LazyLock::new(Resources::default);
        if self.drops_pod_resources { &NONE } else { &pod.resources }
    }

    fn items(&self) -> impl Iterator<Item = (&'a Object, usize, &'a LimitRangeItem)> {
        self.limit_ranges
            .iter()
            .flat_map(|range| range.spec.0.iter().rev().map(|(at, item)| (range.object, *at, item)))
            .filter(|(_, _, item)| item.limit_type == LimitType::Container)
    }

    /// The LimitRange that gives containers a limit for this resource, and the JSON Pointer of its
    /// item.
    pub(crate) fn limit_source(&self, resource: &str) -> Option<(&'a Object, PointerBuf)> {
        let (object, at, _) =
            self.items().find(|(_, _, item)| !default_limit(item, resource).is_unset())?;
        Some((object, pointer!["spec", "limits", at]))
    }

    pub(crate) fn limit(&self, container: &Container, resource: &str) -> Setting<Quantity> {
        let written = container.resources.limits.get(resource);
        self.items()
            .fold(written, |limit, (_, _, item)| limit.or_else(default_limit(item, resource)))
    }

    /// A missing request copies the written limit, and only then takes a LimitRange's default.
    pub(crate) fn request(&self, container: &Container, resource: &str) -> Setting<Quantity> {
        let written = container
            .resources
            .requests
            .get(resource)
            .or_else(container.resources.limits.get(resource));
        self.items().fold(written, |request, (_, _, item)| {
            let default = item.default_request.get(resource).or_else(default_limit(item, resource));
            request.or_else(default).or_else(item.min.get(resource))
        })
    }

    /// The limit that really binds a container: its own or else the pod's. Zero means none.
    pub(crate) fn binding_limit(
        &self,
        pod: &Pod,
        container: &Container,
        resource: &str,
    ) -> Setting<Quantity> {
        let nonzero =
            |limit| if limit == Setting::Is(Quantity::ZERO) { Setting::Unset } else { limit };
        nonzero(self.limit(container, resource))
            .or_else(nonzero(self.pod_resources(pod).limits.get(resource)))
    }

    /// What the scheduler reserves for the pod; `None` if a placeholder hides it.
    pub(crate) fn pod_request(&self, pod: &Pod, resource: &str) -> Option<Quantity> {
        let amount = self.total_request(pod, resource).or(Quantity::ZERO)?;
        Some(amount + pod.overhead.get(resource).or(Quantity::ZERO)?)
    }

    /// The request of the pod as a whole, without its overhead.
    pub(crate) fn total_request(&self, pod: &Pod, resource: &str) -> Setting<Quantity> {
        let own = self.pod_resources(pod);
        let of_containers = || total(pod, |container| self.request(container, resource));
        match own.requests.get(resource) {
            Setting::Unset => of_containers().or_else(own.limits.get(resource)),
            written => written,
        }
    }

    /// The limit of the pod as a whole, in which a container that has none counts for nothing.
    pub(crate) fn total_limit(&self, pod: &Pod, resource: &str) -> Setting<Quantity> {
        let of_containers = total(pod, |container| self.limit(container, resource));
        self.pod_resources(pod).limits.get(resource).or_else(of_containers)
    }

    /// [`Self::pod_request`] of every resource that the pod asks for, less those that a placeholder
    /// hides.
    pub(crate) fn pod_requests(&self, pod: &Pod) -> ResourceList {
        let lists = pod
            .containers
            .iter()
            .flat_map(|container| [&container.resources.requests, &container.resources.limits]);
        let defaulted =
            self.items().flat_map(|(_, _, item)| [&item.default_request, &item.default]);
        let mut names: Vec<&str> =
            lists.flat_map(ResourceList::names).chain([CPU, MEMORY]).collect();
        for list in defaulted {
            names.extend(list.names());
        }
        names.sort_unstable();
        names.dedup();
        let amounts =
            names.into_iter().filter_map(|name| Some((name, self.pod_request(pod, name)?)));
        amounts.filter(|(_, amount)| *amount > Quantity::ZERO).collect()
    }

    pub(crate) fn qos(&self, pod: &Pod) -> Qos {
        let mut pairs = SmallVec::<[_; 8]>::new();
        let Resources { requests, limits } = self.pod_resources(pod);
        for resource in [CPU, MEMORY] {
            // When a pod has resources of its own, they alone decide its class.
            if !requests.is_empty() || !limits.is_empty() {
                let limit = limits.get(resource);
                pairs.push((requests.get(resource).or_else(limit), limit));
                continue;
            }
            for container in &pod.containers {
                pairs.push((self.request(container, resource), self.limit(container, resource)));
            }
        }
        let is_set = |amount: Setting<Quantity>| amount.or(Quantity::ZERO) != Some(Quantity::ZERO);
        if !pairs.iter().copied().any(|(request, limit)| is_set(request) || is_set(limit)) {
            Qos::BestEffort
        } else if pairs.iter().copied().all(|(request, limit)| is_set(limit) && request == limit) {
            Qos::Guaranteed
        } else {
            Qos::Burstable
        }
    }
}

fn default_limit(item: &LimitRangeItem, resource: &str) -> Setting<Quantity> {
    item.default.get(resource).or_else(item.max.get(resource))
}

fn total(pod: &Pod, amount: impl Fn(&Container) -> Setting<Quantity>) -> Setting<Quantity> {
    if pod.containers.iter().all(|container| amount(container).is_unset()) {
        return Setting::Unset;
    }
    let peak = peak_over_life(pod, |container| amount(container).or(Quantity::ZERO));
    peak.map_or(Setting::Unknown, Setting::Is)
}

/// The most that a pod's containers ask for at once: apps with all sidecars, or one init container
/// with the sidecars listed before it.
pub(crate) fn peak_over_life(
    pod: &Pod,
    request: impl Fn(&Container) -> Option<Quantity>,
) -> Option<Quantity> {
    let (mut running, mut peak) = (Quantity::ZERO, Quantity::ZERO);
    for container in &pod.containers {
        let with_it = running + request(container)?;
        peak = peak.max(with_it);
        if container.role != Role::Init {
            running = with_it;
        }
    }
    Some(peak)
}
