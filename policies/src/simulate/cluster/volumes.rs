//! Which volume each claim has during a run, and which nodes use it.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::behavior::node_fit::matches_term;
use crate::behavior::scheduler::{NodeId, VolumeReason};
use crate::behavior::volumes::VolumeTopology;
use crate::model::NodeTerm;
use crate::simulate::scenario::{Binding, ClaimId, Provisioning, Scenario, VolumeId};

/// One pod's claims.
pub(crate) type Claims = SmallVec<[ClaimId; 2]>;

#[derive(Clone)]
pub(crate) struct Volumes<'c, 'a> {
    scenario: &'c Scenario<'a>,
    claims: Vec<ClaimState>,
    /// The volumes that the scheduler has bound.
    taken: HashSet<VolumeId>,
    /// How many volumes of each driver a node's pods use.
    counts: HashMap<(NodeId, &'a str), u32>,
    /// Whether a volume whose topology is not in view is taken to be in one zone.
    pub(crate) assumes_zonal: bool,
}

#[derive(Clone, Default)]
struct ClaimState {
    volume: Option<Volume>,
    /// The node of each pod that uses it.
    users: SmallVec<[NodeId; 2]>,
    attached_to: Option<NodeId>,
}

#[derive(Clone, Copy)]
pub(crate) enum Volume {
    Given(VolumeId),
    /// It was provisioned for this node.
    Provisioned(NodeId, VolumeTopology),
}

impl<'c, 'a> Volumes<'c, 'a> {
    pub(super) fn new(scenario: &'c Scenario<'a>) -> Self {
        let claims = scenario.storage.claims.iter().map(|claim| match claim.binding {
            Binding::Bound(id) => ClaimState { volume: Some(Volume::Given(id)), ..<_>::default() },
            _ => ClaimState::default(),
        });
        Self {
            scenario,
            claims: claims.collect(),
            taken: scenario.storage.taken.clone(),
            counts: HashMap::default(),
            assumes_zonal: false,
        }
    }

    pub(crate) fn volume_of(&self, claim: ClaimId) -> Option<Volume> {
        self.claims[claim].volume
    }

    /// The scheduler's VolumeRestrictions, NodeVolumeLimits and VolumeBinding filters, in order.
    pub(crate) fn filter(&self, claims: &[ClaimId], node: NodeId) -> Option<VolumeReason> {
        if claims.is_empty() {
            return None;
        }
        let is_in_use = |id: &ClaimId| {
            self.scenario.storage.claims[*id].is_for_one_pod && !self.claims[*id].users.is_empty()
        };
        if let Some(at) = claims.iter().position(is_in_use) {
            return Some(VolumeReason::ReadWriteOncePod(at));
        }
        if let Some(at) = self.first_over_limit(claims, node) {
            return Some(VolumeReason::MaxVolumeCount(at));
        }
        let mut chosen = SmallVec::<[_; 2]>::new();
        for (at, &id) in claims.iter().enumerate() {
            match self.claims[id].volume {
                Some(volume) if self.reaches(volume, node) => {}
                Some(_) => return Some(VolumeReason::NodeAffinity(at)),
                None => match self.choose(id, node, &chosen) {
                    Some(Volume::Given(volume)) => chosen.push(volume),
                    Some(Volume::Provisioned(..)) => {}
                    None => return Some(VolumeReason::NoneToBind(at)),
                },
            }
        }
        None
    }

    fn first_over_limit(&self, claims: &[ClaimId], node: NodeId) -> Option<usize> {
        let is_new = |id: ClaimId| !self.claims[id].users.contains(&node);
        (0..claims.len()).filter(|at| is_new(claims[*at])).find(|&at| {
            let driver = self.driver(claims[at]);
            self.attach_limit(driver, node).is_some_and(|limit| {
                let alike = claims[..=at].iter().filter(|id| self.driver(**id) == driver);
                let added = alike.filter(|id| is_new(**id)).count() as u32;
                self.counts.get(&(node, driver)).unwrap_or(&0) + added > limit
            })
        })
    }

    pub(crate) fn attach_limit(&self, driver: &str, node: NodeId) -> Option<u32> {
        let name = self.scenario.nodes()[node].node.object.id().name();
        self.scenario.storage.attach_limits.get(&(name, driver)).copied()
    }

    /// Empty if it is not known.
    pub(crate) fn driver(&self, claim: ClaimId) -> &'a str {
        let storage = &self.scenario.storage;
        match (self.claims[claim].volume, &storage.claims[claim].binding) {
            (Some(Volume::Given(id)), _) => &storage.volumes[id].spec.driver,
            (_, Binding::Later(_, Some(Provisioning { class: Some(class), .. }))) => {
                &class.spec.provisioner
            }
            _ => "",
        }
    }

    fn reaches(&self, volume: Volume, node: NodeId) -> bool {
        let (first, topology) = match volume {
            Volume::Given(id) => {
                return self.matches(&self.scenario.storage.volumes[id].required_nodes, node);
            }
            Volume::Provisioned(first, topology) => (first, topology),
        };
        match topology {
            VolumeTopology::Node => first == node,
            VolumeTopology::Anywhere => true,
            VolumeTopology::Unknown if !self.assumes_zonal => true,
            _ => self.scenario.zone(first) == self.scenario.zone(node),
        }
    }

    fn matches(&self, terms: &[NodeTerm], node: NodeId) -> bool {
        let node = &self.scenario.nodes()[node];
        terms.is_empty() || terms.iter().any(|term| matches_term(term, node))
    }

    /// The volume that an unbound claim would get on this node. `chosen` are for the same pod.
    fn choose(&self, claim: ClaimId, node: NodeId, chosen: &[VolumeId]) -> Option<Volume> {
        let Binding::Later(free, provisioning) = &self.scenario.storage.claims[claim].binding
        else {
            return None;
        };
        let free = free.iter().filter(|id| !self.taken.contains(*id) && !chosen.contains(id));
        let given = free.map(|id| Volume::Given(*id)).find(|volume| self.reaches(*volume, node));
        given.or_else(|| {
            let Provisioning { class, topology } = (*provisioning)?;
            let is_allowed = class.is_none_or(|it| self.matches(&it.allowed_topologies, node));
            is_allowed.then_some(Volume::Provisioned(node, topology))
        })
    }

    /// A class that does not wait for a consumer has its volume made in any zone that it allows.
    pub(super) fn provision_at_once(&mut self, claim: ClaimId, rng: &mut fastrand::Rng) {
        let Binding::Later(_, Some(Provisioning { class: Some(class), topology })) =
            self.scenario.storage.claims[claim].binding
        else {
            return;
        };
        if class.waits_for_consumer || self.claims[claim].volume.is_some() {
            return;
        }
        let nodes = (0..self.scenario.nodes().len()).filter(|node| {
            !self.scenario.nodes()[*node].state().absent
                && self.matches(&class.allowed_topologies, *node)
        });
        if topology == VolumeTopology::Zone {
            let node = rng.choice(nodes.collect::<Vec<_>>());
            self.claims[claim].volume = node.map(|node| Volume::Provisioned(node, topology));
        }
    }

    /// Binds the claims of a pod that has got a node, and counts it as their user.
    pub(crate) fn add_user(&mut self, claims: &[ClaimId], node: NodeId) {
        for &id in claims {
            if self.claims[id].volume.is_none() {
                // A pod that names its node may be where the claim can get no volume.
                let unknown = Volume::Provisioned(node, VolumeTopology::Unknown);
                let volume = self.choose(id, node, &[]).unwrap_or(unknown);
                self.claims[id].volume = Some(volume);
                if let Volume::Given(volume) = volume {
                    self.taken.insert(volume);
                }
            }
            if !self.claims[id].users.contains(&node) {
                *self.counts.entry((node, self.driver(id))).or_default() += 1;
            }
            self.claims[id].users.push(node);
        }
    }

    pub(crate) fn remove_user(&mut self, claims: &[ClaimId], node: NodeId) {
        for &id in claims {
            let users = &mut self.claims[id].users;
            let Some(at) = users.iter().position(|user| *user == node) else { continue };
            users.swap_remove(at);
            if !users.contains(&node) {
                self.counts.entry((node, self.driver(id))).and_modify(|count| *count -= 1);
            }
        }
    }

    /// The first claim whose disk a pod on another node still holds, with that node.
    pub(crate) fn held_elsewhere(
        &self,
        claims: &[ClaimId],
        node: NodeId,
    ) -> Option<(ClaimId, NodeId)> {
        claims.iter().find_map(|&id| {
            let state = &self.claims[id];
            let holder = state.attached_to.filter(|it| *it != node && state.users.contains(it))?;
            Some((id, holder))
        })
    }

    pub(super) fn attach(&mut self, claims: &[ClaimId], node: NodeId) {
        for &id in claims.iter().filter(|id| self.scenario.storage.claims[**id].is_for_one_node) {
            self.claims[id].attached_to = Some(node);
        }
    }
}
