use std::collections::BTreeMap;

use super::constraint::Constraint;
use super::too_few_nodes;
use crate::behavior::admission::AdmittedPod;
use crate::behavior::node_fit::{
    NodeFit, NodeInclusionPolicies, NodeInfo, PODS, node_label, scheduler_requests,
};
use crate::model::pod_labels::{Coverage, coverage};
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "pods-unschedulable",
    &[Error],
    include_str!("pods_unschedulable.md"),
    Check::Pods(check),
)
.needing(&[Kind::Node]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let pod = AdmittedPod::of(scope, workload);
    let first = out.found.len();
    check_pod(scope, workload, pod, out);
    let Setting::Is(class) = pod.runtime_class() else { return };
    if out.found.len() == first {
        return;
    }
    // What follows only from the class's node selector or overhead is not in rule set 1.
    let mut as_written = Findings { rule: out.rule, object: out.object, found: Vec::new() };
    check_pod(scope, workload, AdmittedPod::as_written(workload), &mut as_written);
    for finding in &mut out.found[first..] {
        if !class.node_selector.is_empty() {
            finding.see(class.object, "/scheduling/nodeSelector", "added to the pod's");
        }
        if !class.overhead.is_empty() {
            finding.see(class.object, "/overhead/podFixed", "added to the pod's requests");
        }
        if !as_written.found.iter().any(|other| other.is_same(finding)) {
            finding.since_ruleset(2);
        }
    }
}

fn check_pod<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    pod: AdmittedPod<'a>,
    out: &mut Findings<'a>,
) {
    let placement = &workload.spec.pod.placement;
    let has_placeholder = || {
        pod.placement().node_selector.has_placeholder()
            || placement.required_nodes.iter().flatten().any(|term| term.labels.has_placeholder())
    };
    if scope.nodes().next().is_none()
        || !placement.node_name.is_empty()
        || !placement.scheduler.is_empty()
        || has_placeholder()
    {
        return;
    }
    let fit = pod.node_fit();
    let requests = pod.requests(&Defaults::of(scope, scope.namespace()));
    let is_daemon = workload.object.kind == Kind::DaemonSet;
    let mut rejected_nodes = BTreeMap::<Rejection<'_>, usize>::new();
    for node in scope.nodes() {
        let Some(rejection) = rejection(&fit, &requests, &NodeInfo::recovered(node)) else {
            let feasible = || {
                let nodes = scope.nodes().map(NodeInfo::recovered);
                nodes.filter(|node| rejection(&fit, &requests, node).is_none())
            };
            too_few_nodes::check(scope, workload, feasible, out);
            return check_min_domains(scope, workload, &fit, out);
        };
        // The DaemonSet controller creates no pod for a node that is closed to it, so none is
        // Pending.
        if !is_daemon || fit.is_eligible(&NodeInfo::new(node)) {
            *rejected_nodes.entry(rejection).or_default() += 1;
        }
    }
    let Some(closest) = rejected_nodes.keys().next() else { return };
    let (pointer, help) = match closest {
        Rejection::Resource(resource) => {
            (largest_request(&workload, resource), "lower the request, or add a larger node")
        }
        Rejection::Taint(_) => (
            workload.pod_spec_pointer("/tolerations"),
            "tolerate the taint, or add a node without it",
        ),
        Rejection::NodeAffinity => {
            let field = if !placement.node_selector.is_empty() {
                "/nodeSelector"
            } else if placement.required_nodes.is_some() {
                "/affinity/nodeAffinity"
            } else {
                "/runtimeClassName"
            };
            (
                workload.pod_spec_pointer(field),
                "correct the selector, or add a node that matches it",
            )
        }
        Rejection::NoPodsAllowed => {
            (workload.pod_spec_pointer(""), "raise the kubelet's maxPods, or add a node")
        }
    };
    let reasons = rejected_nodes.iter().map(|(rejection, nodes)| {
        let nodes = count(*nodes, "node");
        match rejection {
            Rejection::Resource(resource) => {
                let needed = requests.get(resource).known().unwrap_or_default();
                let needed = needed.display_for(resource);
                format!("{nodes} with less than the {needed} of {resource} that it requests")
            }
            Rejection::NoPodsAllowed => format!("{nodes} with an allocatable of 0 pods"),
            Rejection::Taint(key) => format!("{nodes} with the taint {key}"),
            Rejection::NodeAffinity => {
                format!("{nodes} that its node selector or affinity rules out")
            }
        }
    });
    out.raise(
        Error,
        pointer,
        format!("no node in view can take the pod, even when empty: {}", list(reasons)),
    )
    .resting_on_others()
    .help(help);
}

/// Why a node cannot take the pod. The finding points at the field behind the first in this order,
/// since a node that is only too small came closest to fitting.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
enum Rejection<'a> {
    Resource(&'a str),
    NoPodsAllowed,
    Taint(&'a str),
    NodeAffinity,
}

fn rejection<'a>(
    fit: &NodeFit<'_>,
    requests: &'a ResourceList,
    node: &NodeInfo<'a>,
) -> Option<Rejection<'a>> {
    if !fit.matches_node_affinity(node) {
        return Some(Rejection::NodeAffinity);
    }
    if let Some(taint) = fit.untolerated_taint(node) {
        return Some(Rejection::Taint(&taint.key));
    }
    match node.insufficient_resource(scheduler_requests(requests))? {
        PODS => Some(Rejection::NoPodsAllowed),
        resource => Some(Rejection::Resource(resource)),
    }
}

/// The JSON Pointer of the request of the container that asks for the most of a resource.
fn largest_request(workload: &Workload, resource: &str) -> PointerBuf {
    let size = |container: &&Container| {
        container
            .resources
            .requests
            .get(resource)
            .or_else(container.resources.limits.get(resource))
            .known()
    };
    let largest = workload.pod.containers.iter().max_by_key(size);
    largest.map_or_else(
        || workload.pod_spec_pointer(""),
        |container| {
            workload.container_pointer(container, pointer!["resources", "requests", resource])
        },
    )
}

/// With fewer domains than `minDomains`, the scheduler takes the emptiest domain to hold no pods.
/// Each real domain then takes only `maxSkew` of them, and the rest stay Pending.
fn check_min_domains<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    fit: &NodeFit<'_>,
    out: &mut Findings<'a>,
) {
    for constraint in Constraint::all(workload) {
        let spread = constraint.spread;
        let (true, Setting::Is(min_domains @ 2..), Setting::Is(max_skew)) =
            (spread.is_hard, spread.min_domains, spread.max_skew)
        else {
            continue;
        };
        // Pods that the selector does not match are not counted, so any number of them may fit.
        let selected = constraint.selector().and_then(|selector| coverage(&selector, workload));
        if selected != Some(Coverage::All) {
            continue;
        }
        let (Some(replicas), Some(domains)) =
            (Replicas::of(scope, workload).lowest, eligible_domains(scope, fit, spread))
        else {
            continue;
        };
        let capacity = domains.saturating_mul(max_skew);
        if domains >= min_domains || replicas <= capacity {
            continue;
        }
        let message = format!(
            "minDomains is {min_domains} and the nodes span {}, so each takes only {}: {} of \
             {replicas} stay Pending",
            count(domains, constraint.domain()),
            count(max_skew, "pod"),
            replicas - capacity,
        );
        out.raise(Error, constraint.field("/minDomains"), message)
            .part(constraint.name())
            .resting_on_others()
            .help(format!(
                "lower minDomains to {domains}, or add nodes in another {}",
                constraint.domain()
            ));
    }
}

/// How many domains the scheduler counts for a hard constraint. It is `None` if no node has one of
/// the pod's topology keys, which is then a placeholder or a matter for `spread-key-unknown`.
fn eligible_domains(scope: &Scope<'_>, fit: &NodeFit<'_>, spread: &Spread) -> Option<u32> {
    let hard = fit.placement().spread.iter().filter(|spread| spread.is_hard);
    let keys = hard.map(|spread| spread.topology_key.as_str());
    if keys.clone().any(|key| scope.nodes().all(|node| node_label(node, key).is_none())) {
        return None;
    }
    let policies = NodeInclusionPolicies::of(spread);
    let mut domains = foldhash::HashSet::default();
    for node in scope.nodes() {
        let info = NodeInfo::recovered(node);
        if keys.clone().all(|key| info.label(key).is_some())
            && fit.is_included(policies, fit.node_match(&info), info.state())
        {
            domains.extend(node_label(node, &spread.topology_key));
        }
    }
    Some(domains.len() as u32)
}
