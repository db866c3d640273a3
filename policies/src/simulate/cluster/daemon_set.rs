//! The DaemonSet controller.

use super::{Cluster, PodId};
use crate::behavior::scheduler::NodeId;
use crate::model::{IntOrPercent, Setting, Strategy};
use crate::simulate::scenario::OwnerId;

/// A DaemonSet's pods on one node.
#[derive(Clone, Copy, Default)]
struct DaemonPods {
    old: Option<PodId>,
    new: Option<PodId>,
    /// Whether the node has any of its pods, even one that is terminating.
    has_any: bool,
}

impl Cluster<'_, '_> {
    pub(super) fn sync_daemon_set(&mut self, owner: OwnerId) {
        let mut nodes = Vec::new();
        for (node, pods) in self.pods_by_node(owner).into_iter().enumerate() {
            if self.should_run(owner, node) {
                nodes.push((node, pods));
            } else if self.snapshot.nodes[node].absent {
                for pod in pods.old.into_iter().chain(pods.new) {
                    self.delete(pod);
                }
            }
        }
        for (node, _) in nodes.iter().filter(|(_, pods)| !pods.has_any) {
            self.create(owner, self.latest_revision(owner), None, Some(*node));
        }
        let update = self.scenario.owners[owner].workload.update;
        if update.strategy == Strategy::OnDelete || nodes.iter().all(|(_, pods)| pods.old.is_none())
        {
            return;
        }
        self.rng.shuffle(&mut nodes);
        let desired = nodes.len() as u32;
        let amount = |it: Setting<IntOrPercent>, default| {
            it.known().map_or(default, |it| it.rounded_up(desired))
        };
        match amount(update.max_surge, 0) {
            0 => self.replace_in_place(&nodes, amount(update.max_unavailable, 1).max(1) as usize),
            surge => self.replace_by_surge(owner, &nodes, surge as usize),
        }
    }

    /// The nodes that lack a pod. If none does, the pod that was refused was a surge.
    pub(super) fn missing_daemon_pods(&self, owner: OwnerId) -> usize {
        let mut nodes = self.pods_by_node(owner).into_iter().enumerate().collect::<Vec<_>>();
        nodes.retain(|(node, _)| self.should_run(owner, *node));
        let surge = nodes.iter().any(|(_, pods)| pods.old.is_some() && pods.new.is_none());
        nodes.iter().filter(|(_, pods)| !pods.has_any).count().max(surge.into())
    }

    pub(crate) fn should_run(&self, owner: OwnerId, node: NodeId) -> bool {
        let revision = self.owner_states[owner].revisions[self.latest_revision(owner)];
        let is_eligible = match &self.scenario.owners[owner].template_fit {
            Some(fit) => {
                let node_match = fit.node_match(&self.scenario.nodes()[node]);
                fit.mismatch(node_match, self.snapshot.nodes[node]).is_none()
            }
            None => self.scenario.scheduler.is_eligible(&self.snapshot, revision.info, node),
        };
        is_eligible && revision.named_node.is_none_or(|named_node| named_node == node)
    }

    fn pods_by_node(&self, owner: OwnerId) -> Vec<DaemonPods> {
        let mut nodes = vec![DaemonPods::default(); self.pods_on_node.len()];
        for &id in &self.owner_states[owner].pods {
            let pod = &self.pods[id];
            let Some(pods) = pod.target_node.map(|node| &mut nodes[node]) else { continue };
            pods.has_any = true;
            if !pod.is_active() {
                continue;
            }
            if pod.revision == self.latest_revision(owner) {
                pods.new = Some(id);
            } else {
                pods.old = Some(id);
            }
        }
        nodes
    }

    /// Deletes old pods so that new ones take their place. One that is not ready goes at once.
    fn replace_in_place(&mut self, nodes: &[(NodeId, DaemonPods)], max_unavailable: usize) {
        let is_available =
            |pods: &DaemonPods| pods.old.xor(pods.new).is_some_and(|pod| self.pods[pod].is_ready());
        let unavailable = nodes.iter().filter(|(_, pods)| !is_available(pods)).count();
        let old = nodes.iter().filter_map(|(_, pods)| pods.old);
        let (ready, unready): (Vec<_>, Vec<_>) = old.partition(|pod| self.pods[*pod].is_ready());
        let may_delete = max_unavailable.saturating_sub(unavailable);
        for pod in unready.into_iter().chain(ready.into_iter().take(may_delete)) {
            self.delete(pod);
        }
    }

    /// Starts a new pod beside the old one, and deletes the old one once the new one is ready. A
    /// node whose old pod is not ready does not count against `maxSurge`.
    fn replace_by_surge(
        &mut self,
        owner: OwnerId,
        nodes: &[(NodeId, DaemonPods)],
        max_surge: usize,
    ) {
        let is_ready = |cluster: &Self, pod: PodId| cluster.pods[pod].is_ready();
        let is_surging = |pods: &DaemonPods| {
            pods.old.is_some() && pods.new.is_some_and(|new| !is_ready(self, new))
        };
        let mut remaining_surge =
            max_surge.saturating_sub(nodes.iter().filter(|(_, pods)| is_surging(pods)).count());
        for (node, pods) in nodes {
            match (pods.old, pods.new) {
                (Some(old), Some(new)) if is_ready(self, new) || !is_ready(self, old) => {
                    self.delete(old)
                }
                (Some(old), None) if remaining_surge > 0 || !is_ready(self, old) => {
                    remaining_surge -= usize::from(is_ready(self, old));
                    if self.create(owner, self.latest_revision(owner), None, Some(*node)) {
                        self.enqueue_sync(owner);
                    }
                }
                _ => {}
            }
        }
    }
}
