//! Everything that stays the same from run to run: nodes, workloads, budgets and the event's
//! target.

mod admission;
mod names;
mod owners;
mod pod_state;
mod revisions;
mod storage;

use std::collections::BTreeSet;

use self::admission::Quotas;
pub(super) use self::admission::{QuotaEntry, QuotaEntryId};
pub(super) use self::owners::{Controller, Owner, Revision};
pub(super) use self::pod_state::PodState;
use self::revisions::RevisionBuilder;
use self::storage::Storage;
pub(super) use self::storage::{Binding, ClaimId, Provisioning, VolumeId};
use super::request::{Error, Event, MOST_NODES, MOST_PODS, Request};
use crate::behavior::budget::Demand;
use crate::behavior::node_fit::NodeInfo;
use crate::behavior::refusal::Refusal;
use crate::behavior::scheduler::{LabelIndex, NodeId, Scheduler};
use crate::model::{Budget, Labels, Node, Of, Pod, Workload, ZONE};
use crate::{Context, Kind, KubeVersion, ObjectId, Quantity, View};

/// The first release in which the `MaxUnavailableStatefulSet` feature is on by default in every patch.
const MAX_UNAVAILABLE_STATEFUL_SET: KubeVersion = KubeVersion::minor(37);

pub(super) type OwnerId = usize;
pub(super) type BudgetId = usize;

pub(super) struct Scenario<'a> {
    pub(super) context: Context<'a>,
    pub(super) owners: Vec<Owner<'a>>,
    pub(super) budgets: Vec<DisruptionBudget<'a>>,
    /// One for each of the scheduler's `PodInfo`s, in the same order.
    pub(super) pod_specs: Vec<PodSpec<'a>>,
    pub(super) scheduler: Scheduler<'a>,
    pub(super) storage: Storage<'a>,
    pub(super) quotas: Quotas<'a>,
    /// The lowest priority that any pod is known to have. Only a pod above it can preempt.
    pub(super) lowest_priority: Option<i32>,
    pub(super) has_made_up_nodes: bool,
    pub(super) is_for_all_events: bool,
    pub(super) event: ResolvedEvent,
    /// Roughly how many pods there will be, which decides how many runs can be afforded.
    pub(super) pods: usize,
}

/// The event, with the name of its target looked up.
pub(super) enum ResolvedEvent {
    /// The cluster is left as it is, to compare other events with.
    Nothing,
    Apply,
    Drain(NodeId),
    Rollout(OwnerId),
    ZoneLoss(Vec<NodeId>),
    ScaleDown,
    /// `nodes` is how many nodes are upgraded. The surge copy of node `n` has the id `nodes + n`.
    Upgrade {
        nodes: usize,
        surge: usize,
    },
}

/// What the simulator needs to know about a pod, besides what the scheduler does.
pub(super) struct PodSpec<'a> {
    pub(super) pod: &'a Pod,
    /// The budgets that select the pod.
    pub(super) budgets: Vec<BudgetId>,
    /// Its priority is so low that the cluster autoscaler overlooks it.
    pub(super) is_expendable: bool,
    /// `None` if its class is not in view.
    pub(super) priority: Option<i32>,
    pub(super) never_preempts: bool,
    /// A live pod whose gates have been lifted shows that the next one's will be too.
    pub(super) is_gated: bool,
    /// It names a scheduler that the cluster does not run.
    pub(super) lacks_scheduler: bool,
    /// The claims that its volumes name.
    pub(super) claims: Vec<ClaimId>,
    pub(super) charges: Vec<(QuotaEntryId, Quantity)>,
    /// Why no such pod can be created, whatever else runs.
    pub(super) refusal: Option<Refusal<'a>>,
    /// What admission judges. That is a live pod if there is one, since it shows what was injected.
    admitted: Of<'a, Workload>,
    owner: OwnerId,
}

/// A valid PodDisruptionBudget.
pub(super) struct DisruptionBudget<'a> {
    pub(super) budget: Of<'a, Budget>,
    pub(super) demand: Demand,
    /// The owners of the pods that it selects, in any of their revisions.
    pub(super) owners: BTreeSet<OwnerId>,
}

impl<'a> Scenario<'a> {
    pub(super) fn new(context: Context<'a>, request: &Request) -> Result<Self, Error> {
        let mut nodes = node_infos(context)?;
        let mut owners = owners::find_all(context);
        let pods =
            owners.iter().map(|owner| owner.most_pods(nodes.len())).fold(0, usize::saturating_add);
        Error::check_limit(pods, MOST_PODS, "pods")?;
        for name in &request.unhealthy {
            let owner = names::find(&owners, name, request, |_| true)?;
            owners[owner].is_unhealthy = true;
        }
        let event = ResolvedEvent::new(request, &nodes, &owners)?;
        // An input with no workloads is most likely a mistake, unless it is a whole live cluster or
        // the question is only about its nodes.
        let may_be_empty = matches!(event, ResolvedEvent::ScaleDown)
            || context.views.of(Kind::Pod) == View::Complete;
        if owners.is_empty() && !may_be_empty {
            return Err(Error::NoWorkloads);
        }
        let node_ids = nodes.iter().enumerate().map(|(id, it)| (it.name().into(), id)).collect();
        let mut builder = RevisionBuilder::new(context, node_ids);
        for (id, owner) in owners.iter_mut().enumerate() {
            let is_target = matches!(event, ResolvedEvent::Rollout(target) if target == id);
            builder.add_owner(
                id,
                owner,
                is_target || request.is_for_all_events && owner.is_restartable(),
            );
        }
        if matches!(event, ResolvedEvent::Upgrade { surge: 1.., .. }) {
            let copy = |node: &NodeInfo<'a>| node.surge_copy(format!("{}-new", node.name()).into());
            nodes.extend(nodes.iter().map(copy).collect::<Vec<_>>());
        }
        let RevisionBuilder { pod_infos, mut pod_specs, mut storage, quotas, .. } = builder;
        storage.replicate(&request.replicated);
        let lowest_priority = pod_specs.iter().filter_map(|spec| spec.priority).min();
        let index = LabelIndex::new(pod_infos.iter().map(|pod| (pod.namespace, &pod.labels)));
        let budgets = disruption_budgets(context, &index, &mut pod_specs);
        let scheduler =
            Scheduler::new(nodes, &pod_infos, &index, &|name| namespace_labels(context, name));
        Ok(Self {
            context,
            owners,
            budgets,
            pod_specs,
            scheduler,
            storage,
            quotas,
            lowest_priority,
            has_made_up_nodes: request.grid.is_some(),
            is_for_all_events: request.is_for_all_events,
            event,
            pods,
        })
    }

    /// `None` if it is unset, or the API server would drop it. A stored object that has the field
    /// shows that its server has the feature switched on.
    pub(super) fn max_unavailable_of_stateful_set(&self, owner: &Owner<'_>) -> Option<usize> {
        let Owner { workload, replicas, .. } = owner;
        let is_kept =
            workload.object.stored || self.context.version >= MAX_UNAVAILABLE_STATEFUL_SET;
        let amount = workload.update.max_unavailable.known().filter(|_| is_kept)?;
        Some(amount.rounded_down(*replicas).max(1) as usize)
    }

    pub(super) fn nodes(&self) -> &[NodeInfo<'a>] {
        self.scheduler.nodes()
    }

    pub(super) fn node_name(&self, node: NodeId) -> &str {
        self.nodes()[node].name()
    }

    pub(super) fn zone(&self, node: NodeId) -> Option<&str> {
        zone_of(&self.nodes()[node])
    }
}

impl ResolvedEvent {
    fn new(request: &Request, nodes: &[NodeInfo<'_>], owners: &[Owner<'_>]) -> Result<Self, Error> {
        Ok(match &request.event {
            Event::Apply => Self::Apply,
            Event::ScaleDown => Self::ScaleDown,
            Event::Upgrade { surge } => Self::Upgrade { nodes: nodes.len(), surge: *surge },
            Event::Rollout(name) => {
                Self::Rollout(names::find(owners, name, request, Owner::can_roll_out)?)
            }
            Event::Drain(name) => {
                let names = || nodes.iter().map(|node| node.name());
                let wanted = name.strip_prefix("node/").unwrap_or(name);
                let found = names().position(|known| known == wanted);
                Self::Drain(found.ok_or_else(|| Error::unknown("node", name, names()))?)
            }
            Event::ZoneLoss(name) => {
                let is_lost = |node: &NodeId| zone_of(&nodes[*node]) == Some(name);
                let lost: Vec<_> = (0..nodes.len()).filter(is_lost).collect();
                if lost.is_empty() {
                    return Err(Error::unknown("zone", name, nodes.iter().filter_map(zone_of)));
                }
                Self::ZoneLoss(lost)
            }
        })
    }
}

/// A Node manifest that states no size is usually a patch for labels, so it is left out.
fn node_infos(context: Context<'_>) -> Result<Vec<NodeInfo<'_>>, Error> {
    let nodes = context.index.objects().filter_map(|object| object.downcast::<Node>());
    let nodes: Vec<_> = nodes.filter(|node| node.has_size()).map(NodeInfo::new).collect();
    Error::check_limit(nodes.len(), MOST_NODES, "nodes")?;
    if nodes.is_empty() { Err(Error::NoNodes) } else { Ok(nodes) }
}

fn zone_of<'m>(node: &'m NodeInfo<'_>) -> Option<&'m str> {
    [ZONE, "failure-domain.beta.kubernetes.io/zone"].iter().find_map(|key| node.label(key))
}

/// Also records in `pod_specs` which budgets select each pod.
fn disruption_budgets<'a>(
    context: Context<'a>,
    index: &LabelIndex<'_>,
    pod_specs: &mut [PodSpec<'_>],
) -> Vec<DisruptionBudget<'a>> {
    let mut budgets = Vec::new();
    for budget in context.index.objects().filter_map(|object| object.downcast::<Budget>()) {
        let Some((demand, selector)) = Demand::of(&budget).zip(budget.selector.as_ref()) else {
            continue;
        };
        let mut owners = BTreeSet::new();
        for info in index.select(budget.object.id().namespace(), selector) {
            pod_specs[info].budgets.push(budgets.len());
            owners.insert(pod_specs[info].owner);
        }
        budgets.push(DisruptionBudget { budget, demand, owners });
    }
    budgets
}

/// The API server labels every namespace with its name, even one that is not in the input.
fn namespace_labels(context: Context<'_>, name: &str) -> Labels {
    let object = context.index.get(&ObjectId::new("v1", "Namespace", "", name));
    let written =
        object.filter(|it| it.kind == Kind::Namespace).into_iter().flat_map(|it| it.labels.iter());
    [("kubernetes.io/metadata.name", name)].into_iter().chain(written).collect()
}
