//! Where the pods are at one moment.

use super::world::{PodId, Stage, World};
use super::{NodeStatus, NodeView, Picture, PodStatus, PodView};
use crate::behavior::node_fit::NodeState;
use crate::behavior::scheduler::NodeId;

pub(super) fn draw(world: &World<'_, '_>) -> Picture {
    let present = (0..world.on_node.len()).filter(|node| !world.snapshot.nodes[*node].absent);
    let mut nodes: Vec<_> = present.map(|node| node_view(world, node)).collect();
    nodes.sort_by(|left, right| left.zone.cmp(&right.zone));
    let unplaced = (0..world.pods.len()).filter(|pod| world.pods[*pod].stage == Stage::Queued);
    Picture { nodes, pending: pod_views(world, unplaced.collect()) }
}

fn node_view(world: &World<'_, '_>, node: NodeId) -> NodeView {
    let [cpu, memory] = world.cast.scheduler.utilization(&world.snapshot, node);
    NodeView {
        name: world.cast.node_name(node).to_owned(),
        zone: world.cast.zone(node).map(str::to_owned),
        status: match world.snapshot.nodes[node] {
            NodeState { down: true, .. } => NodeStatus::Down,
            NodeState { cordoned: true, .. } => NodeStatus::Cordoned,
            _ => NodeStatus::Ready,
        },
        cpu,
        memory,
        pods: pod_views(world, world.on_node[node].clone()),
    }
}

fn pod_views(world: &World<'_, '_>, mut pods: Vec<PodId>) -> Vec<PodView> {
    pods.retain(|pod| world.pods[*pod].is_active());
    pods.sort_by_key(|pod| (world.pods[*pod].owner, *pod));
    let view = |id: PodId| {
        let owner = world.cast.owners[world.pods[id].owner].id;
        let name = world.pod_name(id);
        // A static pod is owned by its node, and named after itself and the node.
        let stem = name.strip_suffix(owner.name()).and_then(|stem| stem.strip_suffix('-'));
        PodView {
            namespace: owner.namespace().to_owned(),
            workload: if owner.kind() == "Node" { stem.unwrap_or(&name) } else { owner.name() }
                .to_owned(),
            name,
            status: match world.pods[id].stage {
                Stage::Ready => PodStatus::Ready,
                Stage::Unready => PodStatus::Unready,
                _ => PodStatus::Pending,
            },
            new: id >= world.first_new,
        }
    };
    pods.into_iter().map(view).collect()
}
