//! The changes that may let a pod find a node.

use std::collections::BTreeSet;

use super::candidates::{Candidates, Size};
use super::change::Edit;
use crate::Quantity;
use crate::behavior::node_fit::{NodeFit, NodeState, is_condition_taint};
use crate::behavior::scheduler::{ErrReason, FitErrorCause, NodeId};
use crate::model::MEMORY;
use crate::simulate::cast::{OwnerId, Plot};
use crate::simulate::world::{PodId, Stage};
use crate::wording::count;

const MOST_ZONES: usize = 4;

impl Candidates<'_, '_, '_> {
    pub(super) fn for_pending(&mut self, pods: &[PodId]) {
        let (world, pod) = (self.world, self.world.pods[pods[0]]);
        let owner = &world.cast.owners[pod.owner];
        if pod.stage != Stage::Queued {
            let advice = "remove those that match node.kubernetes.io/unreachable";
            return self.edit_pod(
                Size::Setting,
                pod.owner,
                "/tolerations",
                Edit::DropTolerations,
                advice,
            );
        }
        if let Plot::Upgrade { surge, .. } = world.cast.plot {
            let text = format!("upgrade with --surge {}", surge.saturating_add(1));
            self.add(
                Size::Setting,
                world.cast.nodes()[0].node.object,
                Edit::Surge(surge.saturating_add(1)),
                text,
            );
        }
        let fit_error = world.fit_error(pods[0]);
        fit_error.causes.iter().for_each(|cause| self.for_cause(pods[0], cause));
        if pod.only.is_none() {
            self.add_nodes(pods[0]);
        }
        self.resize(Size::Sacrifice, pod.owner, owner.replicas.saturating_sub(pods.len() as u32));
    }

    pub(super) fn for_cause(&mut self, pod: PodId, cause: &FitErrorCause) {
        let (world, owner) = (self.world, self.world.pods[pod].owner);
        let fit = NodeFit::of(world.cast.owners[owner].workload);
        let mut edit =
            |size, edit, advice: &str| self.edit_pod(size, owner, &cause.field, edit, advice);
        match cause.reason {
            ErrReason::SpreadConstraint(at) | ErrReason::SpreadNodeLabel(at) => {
                self.for_spread(owner, at)
            }
            ErrReason::AntiAffinityRules(at) => {
                edit(
                    Size::Loosening,
                    Edit::PreferAntiAffinity(at),
                    "make it a preferred term, with weight 100",
                );
            }
            ErrReason::AffinityRules => edit(
                Size::Loosening,
                Edit::PreferAffinity,
                "make these preferred terms, with weight 100",
            ),
            ErrReason::ExistingAntiAffinityRules => self.for_rivals(cause.node),
            ErrReason::NodePorts => {
                edit(Size::Sacrifice, Edit::DropHostPorts, "use no hostPort or hostNetwork")
            }
            ErrReason::NodeAffinity => {
                edit(
                    Size::Sacrifice,
                    Edit::DropNodeSelection,
                    "drop the nodeSelector and the required node affinity",
                );
            }
            ErrReason::TaintToleration => {
                let taint = fit.untolerated_taint(&world.cast.nodes()[cause.node]);
                if let Some(taint) = taint.filter(|taint| !is_condition_taint(taint)) {
                    edit(
                        Size::Sacrifice,
                        Edit::Tolerate(taint.key.clone()),
                        &format!("tolerate the taint {}", taint.key),
                    );
                }
            }
            ErrReason::InsufficientResource(resource) => self.grow_nodes(pod, resource, cause.node),
            ErrReason::NodeUnschedulable | ErrReason::OtherNode | ErrReason::Absent => {}
        }
    }

    fn for_spread(&mut self, owner: OwnerId, at: usize) {
        let placement = &self.world.cast.owners[owner].workload.spec.pod.placement;
        let Some(spread) = placement.spread.get(at) else { return };
        let pointer = format!("/topologySpreadConstraints/{at}");
        let mut edit =
            |size, edit, advice: &str| self.edit_pod(size, owner, &pointer, edit, advice);
        if !spread.honors_taints {
            edit(Size::Setting, Edit::HonorTaints(at), "set nodeTaintsPolicy: Honor");
        }
        if !spread.honors_node_affinity {
            edit(Size::Setting, Edit::HonorNodeAffinity(at), "set nodeAffinityPolicy: Honor");
        }
        if !spread.min_domains.is_unset() {
            edit(Size::Loosening, Edit::DropMinDomains(at), "remove minDomains");
        }
        let skew = spread.max_skew.known().unwrap_or(1).saturating_add(1);
        edit(Size::Loosening, Edit::MaxSkew(at, skew), &format!("set maxSkew: {skew}"));
        let also = if spread.min_domains.is_unset() { "" } else { ", with no minDomains" };
        let advice = format!("set whenUnsatisfiable: ScheduleAnyway{also}");
        edit(Size::Loosening, Edit::ScheduleAnyway(at), &advice);
    }

    fn for_rivals(&mut self, node: NodeId) {
        let world = self.world;
        let owners: BTreeSet<_> =
            world.on_node[node].iter().map(|pod| world.pods[*pod].owner).collect();
        for owner in owners {
            let terms = world.cast.owners[owner].workload.pod.placement.anti_affinity.iter();
            for (at, _) in terms.enumerate().filter(|(_, term)| term.weight.is_none()) {
                let pointer = format!(
                    "/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution/{at}"
                );
                let advice = "make it a preferred term, with weight 100";
                self.edit_pod(
                    Size::Loosening,
                    owner,
                    &pointer,
                    Edit::PreferAntiAffinity(at),
                    advice,
                );
            }
        }
    }

    /// Copies of one node in each zone that the pod accepts, in growing numbers.
    fn add_nodes(&mut self, pod: PodId) {
        let (world, cast) = (self.world, self.world.cast);
        let is_model = |node: &NodeId| {
            cast.nodes()[*node].state() == NodeState::default()
                && cast.scheduler.accepts(world.pods[pod].shape, *node)
        };
        let mut zones = BTreeSet::new();
        let models = (0..cast.nodes().len()).filter(is_model);
        let mut models: Vec<_> = models.filter(|node| zones.insert(cast.zone(*node))).collect();
        let is_lost = |node: &NodeId| world.snapshot.nodes[*node].down;
        models.sort_by_key(is_lost);
        let pending = world.pending().len();
        let numbers = (1..=4).chain((3..12).map(|power| 1 << power));
        for copies in numbers.take_while(|copies| *copies < 2 * pending) {
            for model in models.iter().take(MOST_ZONES) {
                let object = cast.nodes()[*model].node.object;
                let zone = if is_lost(model) { Some("a new zone") } else { cast.zone(*model) };
                let place = zone.map(|zone| format!(" in {zone}")).unwrap_or_default();
                let text =
                    format!("add {} like {}{place}", count(copies, "node"), object.id().name());
                let edit = Edit::AddNodes(copies, is_lost(model).then(|| "added-zone".into()));
                self.add(Size::Capacity, object, edit, text);
            }
        }
    }

    /// Lower requests are never suggested: only measurement can give them.
    fn grow_nodes(&mut self, pod: PodId, resource: usize, node: NodeId) {
        let cast = self.world.cast;
        let (name, request) = cast.scheduler.request(self.world.pods[pod].shape, resource);
        let machine = cast.nodes()[node].node;
        let room = machine.allocatable.get(name).known().unwrap_or(Quantity::ZERO);
        let doublings =
            (1..=3).map(|power| room.scaled(1 << power, 1)).filter(|size| *size > request);
        let least = Some(request).filter(|request| *request > room);
        for size in least.into_iter().chain(doublings).take(3) {
            let amount = if name == MEMORY { size.as_memory() } else { size.as_cpu() };
            let text = format!("use nodes that can allocate at least {amount} {name}");
            self.add(Size::Sacrifice, machine.object, Edit::GrowNodes(name.into(), size), text);
        }
    }
}
