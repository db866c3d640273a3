//! Everything that stays the same from run to run: nodes, workloads, budgets and the event's target.

mod names;
mod owners;
mod revisions;

use std::collections::BTreeSet;

pub(super) use self::owners::{Control, Owner, Revision};
use self::revisions::Shapes;
use super::request::{Error, Event, MOST_NODES, MOST_PODS, Request};
use crate::behavior::budget::Demand;
use crate::behavior::node_fit::NodeInfo;
use crate::behavior::scheduler::{LabelIndex, NodeId, Scheduler};
use crate::model::{Budget, Labels, Node, Of, Pod, ZONE};
use crate::{Context, Kind, ObjectId, View};

pub(super) type OwnerId = usize;
pub(super) type BudgetId = usize;

pub(super) struct Cast<'a> {
    pub(super) context: Context<'a>,
    pub(super) owners: Vec<Owner<'a>>,
    pub(super) budgets: Vec<Guard<'a>>,
    /// In the scheduler's order of shapes.
    pub(super) shapes: Vec<Shape<'a>>,
    pub(super) scheduler: Scheduler<'a>,
    pub(super) plot: Plot,
    /// About how many pods there will be.
    pub(super) pods: usize,
}

/// The event, with its target found.
pub(super) enum Plot {
    Apply,
    Drain(NodeId),
    Rollout(OwnerId),
    ZoneLoss(Vec<NodeId>),
    ScaleDown,
    Upgrade { nodes: usize, surge: usize },
}

pub(super) struct Shape<'a> {
    pub(super) pod: &'a Pod,
    pub(super) budgets: Vec<BudgetId>,
    owner: OwnerId,
}

pub(super) struct Guard<'a> {
    pub(super) budget: Of<'a, Budget>,
    pub(super) demand: Demand,
    /// Those whose pods it may select.
    pub(super) owners: BTreeSet<OwnerId>,
}

impl<'a> Cast<'a> {
    pub(super) fn new(context: Context<'a>, request: &Request) -> Result<Self, Error> {
        let mut machines = machines(context)?;
        let mut owners = owners::gather(context);
        let pods = owners
            .iter()
            .map(|owner| owner.most_pods(machines.len()))
            .fold(0, usize::saturating_add);
        Error::unless_within(pods, MOST_PODS, "pods")?;
        for name in &request.unhealthy {
            let owner = names::find(&owners, name, request, |_| true)?;
            owners[owner].is_sick = true;
        }
        let plot = Plot::new(request, &machines, &owners)?;
        let may_be_empty =
            matches!(plot, Plot::ScaleDown) || context.views.of(Kind::Pod) == View::Complete;
        if owners.is_empty() && !may_be_empty {
            return Err(Error::NoWorkloads);
        }
        let nodes = machines.iter().enumerate().map(|(id, it)| (it.name().into(), id)).collect();
        let mut shapes = Shapes::new(context, nodes);
        for (id, owner) in owners.iter_mut().enumerate() {
            shapes.add_owner(id, owner, matches!(plot, Plot::Rollout(target) if target == id));
        }
        if matches!(plot, Plot::Upgrade { surge: 1.., .. }) {
            let spare = |machine: &NodeInfo<'a>| {
                machine.surge_copy(format!("{}-new", machine.name()).into())
            };
            machines.extend(machines.iter().map(spare).collect::<Vec<_>>());
        }
        let Shapes { applicants, mut shapes, .. } = shapes;
        let index = LabelIndex::new(applicants.iter().map(|pod| (pod.namespace, &pod.labels)));
        let budgets = guards(context, &index, &mut shapes);
        let scheduler =
            Scheduler::new(machines, &applicants, &index, &|name| namespace_labels(context, name));
        Ok(Self { context, owners, budgets, shapes, scheduler, plot, pods })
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

impl Plot {
    fn new(
        request: &Request,
        machines: &[NodeInfo<'_>],
        owners: &[Owner<'_>],
    ) -> Result<Self, Error> {
        Ok(match &request.event {
            Event::Apply => Self::Apply,
            Event::ScaleDown => Self::ScaleDown,
            Event::Upgrade { surge } => Self::Upgrade { nodes: machines.len(), surge: *surge },
            Event::Rollout(name) => {
                Self::Rollout(names::find(owners, name, request, Owner::rolls)?)
            }
            Event::Drain(name) => {
                let names = || machines.iter().map(|machine| machine.name());
                let wanted = name.strip_prefix("node/").unwrap_or(name);
                let found = names().position(|known| known == wanted);
                Self::Drain(found.ok_or_else(|| Error::unknown("node", name, names()))?)
            }
            Event::ZoneLoss(name) => {
                let is_lost = |node: &NodeId| zone_of(&machines[*node]) == Some(name);
                let lost: Vec<_> = (0..machines.len()).filter(is_lost).collect();
                if lost.is_empty() {
                    return Err(Error::unknown("zone", name, machines.iter().filter_map(zone_of)));
                }
                Self::ZoneLoss(lost)
            }
        })
    }
}

/// A Node manifest with no size only patches labels, and is no place to run pods.
fn machines(context: Context<'_>) -> Result<Vec<NodeInfo<'_>>, Error> {
    let nodes = context.index.objects().filter_map(|object| object.view::<Node>());
    let machines: Vec<_> = nodes.filter(|node| node.has_size()).map(NodeInfo::new).collect();
    Error::unless_within(machines.len(), MOST_NODES, "nodes")?;
    if machines.is_empty() { Err(Error::NoNodes) } else { Ok(machines) }
}

fn zone_of<'m>(machine: &'m NodeInfo<'_>) -> Option<&'m str> {
    [ZONE, "failure-domain.beta.kubernetes.io/zone"].iter().find_map(|key| machine.label(key))
}

fn guards<'a>(
    context: Context<'a>,
    index: &LabelIndex<'_>,
    shapes: &mut [Shape<'_>],
) -> Vec<Guard<'a>> {
    let mut guards = Vec::new();
    for budget in context.index.objects().filter_map(|object| object.view::<Budget>()) {
        let Some((demand, selector)) = Demand::of(&budget).zip(budget.selector.as_ref()) else {
            continue;
        };
        let mut owners = BTreeSet::new();
        for shape in index.select(budget.object.id().namespace(), selector) {
            shapes[shape].budgets.push(guards.len());
            owners.insert(shapes[shape].owner);
        }
        guards.push(Guard { budget, demand, owners });
    }
    guards
}

fn namespace_labels(context: Context<'_>, name: &str) -> Labels {
    let object = context.index.get(&ObjectId::new("v1", "Namespace", "", name));
    let written =
        object.filter(|it| it.kind == Kind::Namespace).into_iter().flat_map(|it| it.labels.iter());
    [("kubernetes.io/metadata.name", name)].into_iter().chain(written).collect()
}
