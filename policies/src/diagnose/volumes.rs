//! The nodes that a Pending pod's volumes leave it, and what keeps it off them.

use crate::behavior::admission::AdmittedPod;
use crate::behavior::node_fit::{NodeInfo, NodeMismatch};
use crate::behavior::volumes::{allows_node, node_demand, pinned_volumes};
use crate::model::Workload;
use crate::pointer::pointer;
use crate::scope::Scope;
use crate::wording::list;
use crate::{Context, Object};

/// Where a pod's bound volumes hold it.
#[derive(Clone, Debug)]
pub struct VolumeHold {
    /// The pod's volume, as a JSON Pointer into its owner.
    pub pointer: String,
    pub evidence: String,
    /// What would let the pod onto a node that the volumes allow.
    pub help: String,
}

/// `None` if the pod's volumes allow every node.
pub fn volume_hold<'a>(context: Context<'a>, pod: &'a Object) -> Option<VolumeHold> {
    let (scope, workload) = (Scope::new(context, pod, None), pod.downcast()?);
    let volumes = pinned_volumes(&scope, workload);
    let (at, _) = volumes.first()?;
    let mut allowed: Vec<_> = scope.nodes().map(NodeInfo::new).collect();
    let total = allowed.len();
    allowed.retain(|node| volumes.iter().all(|(_, volume)| allows_node(volume, node)));
    if allowed.len() == total {
        return None;
    }
    allowed.sort_by(|left, right| left.name().cmp(right.name()));

    let demands = list(volumes.iter().map(|(_, it)| format!("{it} needs {}", node_demand(it))));
    let fit = AdmittedPod::of(&scope, workload).node_fit();
    let mismatch = |node: &NodeInfo<'_>| fit.mismatch(fit.node_match(node), node.state());
    // The advice is about the node that is closest to taking the pod.
    let closest = allowed.iter().min_by_key(|node| match mismatch(node) {
        None => 0,
        Some(NodeMismatch::Unschedulable) => 1,
        Some(_) => 2,
    });
    let (state, help) = match closest.map(|node| (node.name(), mismatch(node), node.state().down)) {
        None => (
            String::new(),
            "bring back or add a node that the volume allows; failing that, restore the data to a new claim".to_owned(),
        ),
        Some((node, Some(_), true)) => (format!("; {node} is not Ready"), format!("repair {node}, or add a node that the volume allows")),
        Some((node, Some(NodeMismatch::Unschedulable), _)) => (
            format!("; {node} is cordoned"),
            format!("kubectl uncordon {node}, and keep it until the volume allows another node"),
        ),
        Some((node, Some(NodeMismatch::Taint), _)) => (
            format!("; {node} has a taint that the pod does not tolerate"),
            format!("tolerate the taint of {node}, or lift it"),
        ),
        Some((node, Some(_), _)) => (
            format!("; the pod's own selector or affinity rules {node} out"),
            format!("let the pod's nodeSelector and affinity allow {node}"),
        ),
        Some((node, None, _)) => (String::new(), format!("make room for the pod on {node}, or add a node that the volume allows")),
    };
    let nodes = if allowed.is_empty() {
        "no node".to_owned()
    } else {
        format!("only {}", list(allowed.iter().map(NodeInfo::name)))
    };
    Some(VolumeHold {
        pointer: field_in_owner(super::owner_of(context, pod), &workload.pod.volumes[*at].name),
        evidence: format!("{demands}, which allows {nodes}{state}"),
        help,
    })
}

/// The JSON Pointer of a workload's claim template or volume with this name, or else of its volumes.
fn field_in_owner(owner: &Object, volume: &str) -> String {
    let Some(owner) = owner.downcast::<Workload>() else { return String::new() };
    if let Some(at) = owner.claim_templates().iter().position(|it| it.name == volume) {
        return pointer!["spec", "volumeClaimTemplates", at].to_string();
    }
    let field = match owner.pod.volumes.iter().position(|it| it.name == volume) {
        Some(at) => pointer!["volumes", at],
        None => pointer!["volumes"],
    };
    owner.pod_spec_pointer(field).to_string()
}
