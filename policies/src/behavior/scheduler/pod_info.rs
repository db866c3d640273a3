//! The pods that a scheduler is built from.

use std::borrow::Cow;

use crate::behavior::admission::with_overhead;
use crate::behavior::node_fit::host_port;
use crate::behavior::resources::{Defaults, peak_over_life};
use crate::model::{CPU, Labels, MEMORY, Placement, Pod, Quantity, ResourceList, Selector};

/// What scoring assumes for a container that requests no CPU, or no memory.
const DEFAULT_CPU_REQUEST: Quantity = Quantity::from_millis(100);
const DEFAULT_MEMORY_REQUEST: Quantity = Quantity::mebibytes(200);

/// A pod as the scheduler sees it. All the pods of one revision of a workload share one.
#[derive(Clone)]
pub(crate) struct PodInfo<'a> {
    pub(crate) namespace: &'a str,
    pub(crate) labels: Labels,
    pub(crate) placement: Cow<'a, Placement>,
    /// Selects the pods that this one spreads away from when it has no constraints of its own.
    pub(crate) default_selector: Selector,
    pub(super) requests: ResourceList,
    /// CPU and memory for scoring, where a missing request counts as the default above.
    pub(super) non_zero_requests: [Quantity; 2],
    pub(super) host_ports: Vec<HostPort<'a>>,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) struct HostPort<'a> {
    pub(super) number: u32,
    pub(super) protocol: &'a str,
    /// Empty when the port is bound on every address.
    pub(super) host_ip: &'a str,
}

impl<'a> PodInfo<'a> {
    pub(crate) fn new(namespace: &'a str, pod: &'a Pod, defaults: &Defaults<'_>) -> Self {
        let ports = pod.long_running().flat_map(|container| &container.ports);
        let host_ports = ports.filter_map(|port| {
            Some(HostPort {
                number: host_port(pod, port)?,
                protocol: if port.protocol.is_empty() { "TCP" } else { &port.protocol },
                host_ip: if port.host_ip == "0.0.0.0" { "" } else { &port.host_ip },
            })
        });
        Self {
            namespace,
            labels: pod.labels.clone(),
            placement: Cow::Borrowed(&pod.placement),
            default_selector: Selector::default(),
            requests: defaults.pod_requests(pod),
            non_zero_requests: [
                non_zero_request(pod, defaults, CPU, DEFAULT_CPU_REQUEST),
                non_zero_request(pod, defaults, MEMORY, DEFAULT_MEMORY_REQUEST),
            ],
            host_ports: host_ports.collect(),
        }
    }

    pub(crate) fn add_overhead(&mut self, overhead: &ResourceList) {
        self.requests = with_overhead(&self.requests, overhead);
        for (request, resource) in self.non_zero_requests.iter_mut().zip([CPU, MEMORY]) {
            *request += overhead.get(resource).known().unwrap_or_default();
        }
    }
}

fn non_zero_request(
    pod: &Pod,
    defaults: &Defaults<'_>,
    resource: &str,
    assumed: Quantity,
) -> Quantity {
    let request = defaults.pod_request(pod, resource).unwrap_or(assumed);
    // A request for the whole pod stands for its containers, so nothing is assumed for them.
    if !defaults.pod_resources(pod).requests.get(resource).is_unset() {
        return request;
    }
    let padded = peak_over_life(pod, |container| defaults.request(container, resource).or(assumed));
    request.max(padded.unwrap_or(assumed))
}
