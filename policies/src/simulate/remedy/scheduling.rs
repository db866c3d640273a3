//! The changes that may let a pod find a node.

use std::collections::BTreeSet;

use super::candidates::{Candidates, Cost};
use super::change::ChangeKind;
use crate::Quantity;
use crate::behavior::node_fit::{NodeFit, NodeState, is_condition_taint};
use crate::behavior::scheduler::{ErrReason, FitErrorCause, NodeId, ResourceId, VolumeReason};
use crate::model::MEMORY;
use crate::pointer::pointer;
use crate::simulate::cluster::{Hold, PodId};
use crate::simulate::field_ref::Statement;
use crate::simulate::scenario::{OwnerId, PodState, ResolvedEvent};
use crate::wording::count;

const MOST_ZONES: usize = 4;

impl Candidates<'_, '_, '_> {
    pub(super) fn for_pending(&mut self, pods: &[PodId]) {
        let (cluster, pod) = (self.cluster, self.cluster.pods[pods[0]]);
        let owner = &cluster.scenario.owners[pod.owner];
        if let Some(hold) = cluster.hold(pods[0]) {
            return self.for_hold(pod.owner, hold);
        }
        if pod.node.is_some_and(|node| !cluster.snapshot.nodes[node].down) {
            return;
        }
        // Any other Pending pod that has a node was let onto one that is down.
        if pod.state != PodState::Unscheduled {
            let advice = "remove those that match node.kubernetes.io/unreachable";
            return self.edit_pod(
                Cost::Setting,
                pod.owner,
                "/tolerations",
                ChangeKind::DropTolerations,
                advice,
            );
        }
        if let ResolvedEvent::Upgrade { surge, .. } = *cluster.event {
            let text = format!("upgrade with --surge {}", surge.saturating_add(1));
            self.add(
                Cost::Setting,
                cluster.scenario.nodes()[0].node.object,
                ChangeKind::Surge(surge.saturating_add(1)),
                Statement::plain(text),
            );
        }
        let causes = cluster.fit_error(pods[0]).causes;
        for cause in &causes {
            self.for_cause(pods[0], cause);
        }
        let is_tied = |it: &FitErrorCause| {
            matches!(it.reason, ErrReason::Volume(VolumeReason::NodeAffinity(_)))
        };
        // Fewer replicas would pass only by giving up the data of the pod that is stranded, and no
        // new node can reach a disk in a lost zone.
        if causes.iter().any(is_tied) {
            if !matches!(cluster.event, ResolvedEvent::ZoneLoss(_)) {
                self.add_nodes(pods[0]);
            }
            return;
        }
        if pod.target_node.is_none() {
            self.add_nodes(pods[0]);
        }
        self.resize(Cost::Sacrifice, pod.owner, owner.replicas.saturating_sub(pods.len() as u32));
    }

    fn for_hold(&mut self, owner: OwnerId, hold: Hold) {
        let (field, change, advice) = match hold {
            Hold::Gates => ("/schedulingGates", ChangeKind::LiftGates, "have its gates lifted"),
            Hold::NoScheduler => {
                ("/schedulerName", ChangeKind::DefaultScheduler, "remove it, or run that scheduler")
            }
            Hold::Claim(_) => return,
        };
        self.edit_pod(Cost::Setting, owner, field, change, advice);
    }

    pub(super) fn for_cause(&mut self, pod: PodId, cause: &FitErrorCause) {
        let (cluster, owner) = (self.cluster, self.cluster.pods[pod].owner);
        let fit = NodeFit::new(
            cluster.scenario.owners[owner].admitted_pod(cluster.scenario.context).placement(),
        );
        let mut edit =
            |cost, kind, advice: &str| self.edit_pod(cost, owner, &cause.field, kind, advice);
        match cause.reason {
            ErrReason::SpreadConstraint(at) | ErrReason::SpreadNodeLabel(at) => {
                self.for_spread(owner, at)
            }
            ErrReason::AntiAffinityRules(at) => {
                edit(
                    Cost::Loosening,
                    ChangeKind::PreferAntiAffinity(at),
                    "make it a preferred term, with weight 100",
                );
            }
            ErrReason::AffinityRules => edit(
                Cost::Loosening,
                ChangeKind::PreferAffinity,
                "make these preferred terms, with weight 100",
            ),
            ErrReason::ExistingAntiAffinityRules => self.for_existing_anti_affinity(cause.node),
            ErrReason::NodePorts => {
                edit(Cost::Sacrifice, ChangeKind::DropHostPorts, "use no hostPort or hostNetwork")
            }
            // Then it is the nodes that need the label, as the report says at its top.
            ErrReason::NodeAffinity
                if cluster.scenario.has_made_up_nodes
                    && !cluster.scenario.nodes().iter().any(|it| fit.matches_node_affinity(it)) => {
            }
            ErrReason::NodeAffinity => {
                edit(
                    Cost::Sacrifice,
                    ChangeKind::DropNodeSelection,
                    "drop the nodeSelector and the required node affinity",
                );
            }
            ErrReason::TaintToleration => {
                let taint = fit.untolerated_taint(&cluster.scenario.nodes()[cause.node]);
                if let Some(taint) = taint.filter(|taint| !is_condition_taint(taint)) {
                    edit(
                        Cost::Sacrifice,
                        ChangeKind::Tolerate(taint.key.clone()),
                        &format!("tolerate the taint {}", taint.key),
                    );
                }
            }
            ErrReason::InsufficientResource(resource) => self.grow_nodes(pod, resource, cause.node),
            ErrReason::Volume(VolumeReason::NodeAffinity(at)) => {
                let claim = &cluster.scenario.storage.claims[cluster.claims_of(pod)[at]];
                let (object, field) = &claim.source;
                let advice = "move the data to volumes that outlast a node and a zone, such as \
                              regional disks";
                let is_lost = matches!(cluster.event, ResolvedEvent::ZoneLoss(_));
                let cost = if is_lost { Cost::Setting } else { Cost::Sacrifice };
                self.edit(cost, object, field, ChangeKind::ReplicateVolumes, advice);
            }
            ErrReason::Volume(_)
            | ErrReason::NodeUnschedulable
            | ErrReason::OtherNode
            | ErrReason::Absent => {}
        }
    }

    fn for_spread(&mut self, owner: OwnerId, at: usize) {
        let placement = &self.cluster.scenario.owners[owner].workload.spec.pod.placement;
        let Some(spread) = placement.spread.get(at) else { return };
        let pointer = pointer!["topologySpreadConstraints", at];
        let mut edit =
            |cost, kind, advice: &str| self.edit_pod(cost, owner, &pointer, kind, advice);
        if !spread.honors_taints {
            edit(Cost::Setting, ChangeKind::HonorTaints(at), "set nodeTaintsPolicy: Honor");
        }
        if !spread.honors_node_affinity {
            edit(Cost::Setting, ChangeKind::HonorNodeAffinity(at), "set nodeAffinityPolicy: Honor");
        }
        if !spread.min_domains.is_unset() {
            edit(Cost::Loosening, ChangeKind::DropMinDomains(at), "remove minDomains");
        }
        let skew = spread.max_skew.known().unwrap_or(1).saturating_add(1);
        edit(Cost::Loosening, ChangeKind::MaxSkew(at, skew), &format!("set maxSkew: {skew}"));
        let also = if spread.min_domains.is_unset() { "" } else { ", with no minDomains" };
        let advice = format!("set whenUnsatisfiable: ScheduleAnyway{also}");
        edit(Cost::Loosening, ChangeKind::ScheduleAnyway(at), &advice);
    }

    /// Offers to relax the required anti-affinity of the pods that are already on a node.
    fn for_existing_anti_affinity(&mut self, node: NodeId) {
        let cluster = self.cluster;
        let owners: BTreeSet<_> =
            cluster.pods_on_node[node].iter().map(|pod| cluster.pods[*pod].owner).collect();
        for owner in owners {
            let terms = cluster.scenario.owners[owner].workload.pod.placement.anti_affinity.iter();
            for (at, _) in terms.enumerate().filter(|(_, term)| term.weight.is_none()) {
                let pointer = pointer![
                    "affinity",
                    "podAntiAffinity",
                    "requiredDuringSchedulingIgnoredDuringExecution",
                    at
                ];
                let advice = "make it a preferred term, with weight 100";
                self.edit_pod(
                    Cost::Loosening,
                    owner,
                    &pointer,
                    ChangeKind::PreferAntiAffinity(at),
                    advice,
                );
            }
        }
    }

    /// Offers 1, 2, 3, 4, 8, 16 and so on copies of a node that the pod accepts, trying one such
    /// node from each zone. Copies of a lost node go in a new zone.
    fn add_nodes(&mut self, pod: PodId) {
        let (cluster, scenario) = (self.cluster, self.cluster.scenario);
        let is_model = |node: &NodeId| {
            scenario.nodes()[*node].state() == NodeState::default()
                && scenario.scheduler.accepts(cluster.pods[pod].info, *node)
        };
        let mut zones = BTreeSet::new();
        let models = (0..scenario.nodes().len()).filter(is_model);
        let mut models: Vec<_> = models.filter(|node| zones.insert(scenario.zone(*node))).collect();
        let is_lost = |node: &NodeId| cluster.snapshot.nodes[*node].down;
        models.sort_by_key(is_lost);
        let pending = cluster.pending().len();
        let numbers = (1..=4).chain((3..12).map(|power| 1 << power));
        for copies in numbers.take_while(|copies| *copies < 2 * pending) {
            for model in models.iter().take(MOST_ZONES) {
                let object = scenario.nodes()[*model].node.object;
                let zone = if is_lost(model) { Some("a new zone") } else { scenario.zone(*model) };
                let place = zone.map(|zone| format!(" in {zone}")).unwrap_or_default();
                let text =
                    format!("add {} like {}{place}", count(copies, "node"), object.id().name());
                let kind =
                    ChangeKind::AddNodes(copies, is_lost(model).then(|| "added-zone".into()));
                self.add(Cost::Capacity, object, kind, Statement::plain(text));
            }
        }
    }

    /// Offers larger nodes. Lower requests are never offered, because only measurement can give
    /// them.
    fn grow_nodes(&mut self, pod: PodId, resource: ResourceId, node: NodeId) {
        let scenario = self.cluster.scenario;
        let (name, request) = scenario.scheduler.request(self.cluster.pods[pod].info, resource);
        let node = scenario.nodes()[node].node;
        let allocatable = node.allocatable.get(name).known().unwrap_or(Quantity::ZERO);
        let doublings =
            (1..=3).map(|power| allocatable.scaled(1 << power, 1)).filter(|size| *size > request);
        let least = (request > allocatable).then_some(request);
        for size in least.into_iter().chain(doublings).take(3) {
            let amount = if name == MEMORY { size.as_memory() } else { size.as_cpu() };
            let text = format!("use nodes that can allocate at least {amount} {name}");
            self.add(
                Cost::Sacrifice,
                node.object,
                ChangeKind::GrowNodes(name.into(), size),
                Statement::plain(text),
            );
        }
    }
}
