//! Turns the simulated cluster into the report's account of where the pods are.

use super::cluster::{Cluster, PodId};
use super::scenario::PodState;
use super::{ClusterState, NodeStatus, NodeView, PodStatus, PodView};
use crate::behavior::node_fit::NodeState;
use crate::behavior::scheduler::NodeId;

pub(super) fn of(cluster: &Cluster<'_, '_>) -> ClusterState {
    let present =
        (0..cluster.pods_on_node.len()).filter(|node| !cluster.snapshot.nodes[*node].absent);
    let mut nodes: Vec<_> = present.map(|node| node_view(cluster, node)).collect();
    nodes.sort_by(|left, right| left.zone.cmp(&right.zone));
    let unplaced =
        (0..cluster.pods.len()).filter(|pod| cluster.pods[*pod].state == PodState::Unscheduled);
    ClusterState { nodes, pending: pod_views(cluster, unplaced.collect()) }
}

fn node_view(cluster: &Cluster<'_, '_>, node: NodeId) -> NodeView {
    let [cpu, memory] = cluster.scenario.scheduler.utilization(&cluster.snapshot, node);
    NodeView {
        name: cluster.scenario.node_name(node).to_owned(),
        zone: cluster.scenario.zone(node).map(str::to_owned),
        status: match cluster.snapshot.nodes[node] {
            NodeState { down: true, .. } => NodeStatus::Down,
            NodeState { cordoned: true, .. } => NodeStatus::Cordoned,
            _ => NodeStatus::Ready,
        },
        cpu,
        memory,
        pods: pod_views(cluster, cluster.pods_on_node[node].clone()),
    }
}

fn pod_views(cluster: &Cluster<'_, '_>, mut pods: Vec<PodId>) -> Vec<PodView> {
    pods.retain(|pod| cluster.pods[*pod].is_active());
    pods.sort_by_key(|pod| (cluster.pods[*pod].owner, *pod));
    let view = |id: PodId| {
        let owner = cluster.scenario.owners[cluster.pods[id].owner].id;
        let name = cluster.pod_name(id);
        // A static pod is owned by its node, and named after itself and the node.
        let stem = name.strip_suffix(owner.name()).and_then(|stem| stem.strip_suffix('-'));
        PodView {
            namespace: owner.namespace().to_owned(),
            workload: if owner.kind() == "Node" { stem.unwrap_or(&name) } else { owner.name() }
                .to_owned(),
            name,
            status: match cluster.pods[id].state {
                PodState::Ready => PodStatus::Ready,
                PodState::Unready => PodStatus::Unready,
                _ => PodStatus::Pending,
            },
            new: id >= cluster.first_new_pod,
        }
    };
    pods.into_iter().map(view).collect()
}
