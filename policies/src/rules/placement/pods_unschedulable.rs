use std::collections::BTreeMap;

use super::constraint::Constraint;
use super::spread_key_unknown::is_unknown_key;
use crate::behavior::node_fit::{matches_node, untolerated};
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule::new(
    "pods-unschedulable",
    &[Error],
    include_str!("pods_unschedulable.md"),
    Check::Pods(check),
)
.needing(&[Kind::Node]);

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let placement = &workload.spec.pod.placement;
    let has_placeholder = || {
        placement.node_selector.has_placeholder()
            || placement.required_nodes.iter().flatten().any(|term| term.labels.has_placeholder())
    };
    if scope.nodes().next().is_none()
        || !placement.node_name.is_empty()
        || !placement.scheduler.is_empty()
        || has_placeholder()
    {
        return;
    }
    let requests = scope.defaults(scope.namespace()).pod_requests(&workload.pod);
    let is_daemon = workload.object.kind == Kind::DaemonSet;
    let mut refusals = BTreeMap::<Refusal<'_>, usize>::new();
    for node in scope.nodes() {
        match refusal(placement, &requests, node) {
            // A DaemonSet makes no pod for a node that it does not want.
            Some(Refusal::Selector | Refusal::Taint(_)) if is_daemon => {}
            Some(refusal) => *refusals.entry(refusal).or_default() += 1,
            None => return too_few_domains(scope, workload, out),
        }
    }
    let Some(closest) = refusals.keys().next() else { return };
    let (pointer, help) = match closest {
        Refusal::Resource(resource) => {
            (largest_request(&workload, resource), "lower the request, or add a larger node")
        }
        Refusal::Taint(_) => {
            (workload.pod_field("/tolerations"), "tolerate the taint, or add a node without it")
        }
        Refusal::Selector => {
            let field = if placement.node_selector.is_empty() {
                "/affinity/nodeAffinity"
            } else {
                "/nodeSelector"
            };
            (workload.pod_field(field), "correct the selector, or add a node that matches it")
        }
    };
    let reasons = refusals.iter().map(|(refusal, nodes)| match refusal {
        Refusal::Resource(resource) => {
            let needed = requests.get(resource).known().unwrap_or_default().display_for(resource);
            format!(
                "{} with less than the {needed} of {resource} that it requests",
                count(*nodes, "node")
            )
        }
        Refusal::Taint(key) => format!("{} with the taint {key}", count(*nodes, "node")),
        Refusal::Selector => {
            format!("{} that its node selector or affinity rules out", count(*nodes, "node"))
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

/// Ordered from the node that came closest.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
enum Refusal<'a> {
    Resource(&'a str),
    Taint(&'a str),
    Selector,
}

fn refusal<'a>(
    placement: &Placement,
    requests: &'a ResourceList,
    node: Of<'a, Node>,
) -> Option<Refusal<'a>> {
    if !matches_node(placement, node.object.id().name(), &node.object.labels) {
        return Some(Refusal::Selector);
    }
    // Cordons, outages and autoscalers taint a node only for a while.
    let is_lasting = |taint: &&Taint| {
        !["node.kubernetes.io/", "node.cloudprovider.", "ToBeDeleted", "karpenter.sh/"]
            .iter()
            .any(|prefix| taint.key.starts_with(prefix))
    };
    if let Some(taint) = untolerated(&placement.tolerations, &node.spec.taints).find(is_lasting) {
        return Some(Refusal::Taint(&taint.key));
    }
    let is_short = |resource: &&str| match node.allocatable.get(resource) {
        Setting::Is(room) => requests.get(resource).known() > Some(room),
        // A hand-written node often leaves out what every real one has.
        room => room.is_unset() && resource.contains('/'),
    };
    requests.names().find(is_short).map(Refusal::Resource)
}

fn largest_request(workload: &Workload, resource: &str) -> String {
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
        || workload.pod_field(""),
        |container| {
            workload.container_field(
                container,
                &format!("/resources/requests/{}", crate::pointer::escape(resource)),
            )
        },
    )
}

/// With fewer domains than `minDomains`, the minimum counts as 0 and each domain takes only `maxSkew` pods.
fn too_few_domains<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let placement = &workload.pod.placement;
    for constraint in
        Constraint::all(workload).filter(|it| it.spread.is_hard && it.counts_own_pods())
    {
        let spread = constraint.spread;
        let (Setting::Is(wanted @ 2..), Setting::Is(skew), Some(replicas)) =
            (spread.min_domains, spread.max_skew, scope.replicas(workload).lowest)
        else {
            continue;
        };
        let eligible = scope.nodes().filter(|node| {
            !spread.honors_node_affinity
                || matches_node(placement, node.object.id().name(), &node.object.labels)
        });
        let domains = eligible
            .filter_map(|node| node.object.label(&spread.topology_key))
            .collect::<foldhash::HashSet<_>>()
            .len() as u32;
        let room = domains.saturating_mul(skew);
        if domains < wanted && replicas > room && !is_unknown_key(scope, spread) {
            let message = format!(
                "minDomains is {wanted} and the nodes span {}, so each takes only {}: {} of \
                 {replicas} stay Pending",
                count(domains, constraint.domain()),
                count(skew, "pod"),
                replicas - room,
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
}
