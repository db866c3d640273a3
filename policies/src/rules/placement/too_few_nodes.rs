//! The cases of `pods-unschedulable` in which some nodes suit the pod itself, but not its volumes or
//! all of its replicas.

use super::constraint::domain_noun;
use super::exclusion::repels_own_pods;
use crate::behavior::node_fit::NodeInfo;
use crate::behavior::volumes::{allows_node, node_demand, pinned_volumes};
use crate::rules::prelude::*;

/// `feasible` gives the nodes that could take the pod if they were empty.
pub(super) fn check<'a, I: Iterator<Item = NodeInfo<'a>>>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    feasible: impl Fn() -> I,
    out: &mut Findings<'a>,
) {
    if workload.object.kind != Kind::DaemonSet {
        check_volumes(scope, workload, &feasible, out);
        check_anti_affinity(scope, workload, &feasible, out);
    }
}

fn check_volumes<'a, I: Iterator<Item = NodeInfo<'a>>>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    feasible: impl Fn() -> I,
    out: &mut Findings<'a>,
) {
    let volumes = pinned_volumes(scope, workload);
    let allows_all = |node: NodeInfo<'a>| volumes.iter().all(|(_, it)| allows_node(it, &node));
    let Some((at, _)) = volumes.first().filter(|_| !feasible().any(allows_all)) else { return };
    // Nodes that were written by hand often lack a storage driver's own topology label.
    let keys =
        volumes.iter().flat_map(|(_, it)| &it.spec.required_nodes).flat_map(|it| &it.labels.0);
    if keys
        .into_iter()
        .any(|it| scope.nodes().all(|node| NodeInfo::new(node).label(&it.key).is_none()))
    {
        return;
    }
    let demands = list(volumes.iter().map(|(_, it)| format!("{it} needs {}", node_demand(it))));
    let message =
        format!("{demands}, and no node that can take the pod meets that, so it stays Pending");
    let field = workload.pod_spec_pointer(pointer!["volumes", *at, "persistentVolumeClaim"]);
    let finding = out.raise(Error, field, message).part("volumes").since_ruleset(2);
    finding.help(
        "let the pod onto a node that the volume allows, or restore the data to a new volume",
    );
    for (_, volume) in volumes {
        finding.because(volume.object, "/spec/nodeAffinity", "cannot move");
    }
}

fn check_anti_affinity<'a, I: Iterator<Item = NodeInfo<'a>>>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    feasible: impl Fn() -> I,
    out: &mut Findings<'a>,
) {
    let terms = workload.spec.pod.placement.anti_affinity.iter().enumerate();
    for (at, term) in terms.filter(|(_, term)| repels_own_pods(workload, term)) {
        let Some(replicas @ 2..) = Replicas::of(scope, workload).lowest else { return };
        let Some(domains) = too_few_domains(feasible(), &term.topology_key, replicas) else {
            continue;
        };
        let domain = domain_noun(&term.topology_key);
        let message = format!(
            "each pod needs a {domain} to itself and {} can take one, so {} of {replicas} stay Pending",
            count(domains, domain),
            replicas - domains
        );
        let field =
            workload.pod_spec_pointer(pointer!["affinity", "podAntiAffinity", REQUIRED, at]);
        out.raise(Error, field, message)
            .part(format!("anti-affinity/{}", term.topology_key))
            .resting_on_others()
            .help(format!("make the term preferred, run at most {domains}, or add {domain}s"))
            .since_ruleset(2);
        return;
    }
}

/// How many domains the nodes span, if that is fewer than `needed`.
fn too_few_domains<'a>(
    nodes: impl Iterator<Item = NodeInfo<'a>>,
    key: &str,
    needed: u32,
) -> Option<u32> {
    let mut domains = foldhash::HashSet::default();
    for node in nodes {
        // Anti-affinity does not apply on a node that lacks the topology label.
        domains.insert(node.label(key)?.to_owned());
        if domains.len() >= needed as usize {
            return None;
        }
    }
    Some(domains.len() as u32)
}
