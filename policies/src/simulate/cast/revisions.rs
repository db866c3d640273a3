//! Works out the pods that each workload has and would create, as the scheduler will see them.

use foldhash::HashMap;

use super::owners::{Resident, Revision};
use super::{Control, Owner, OwnerId, Shape};
use crate::behavior::node_fit::pod_placement;
use crate::behavior::pod_labels::{REVISION_HASH, TEMPLATE_HASH};
use crate::behavior::resources::Defaults;
use crate::behavior::scheduler::{NodeId, PodInfo, PodInfoId};
use crate::model::{
    CPU, Container, MEMORY, Of, Phase, Pod, PodTerm, Requirement, Selector, Spread, Text, Workload,
};
use crate::scope::Scope;
use crate::simulate::world::Stage;
use crate::{Context, Kind};

pub(super) struct Shapes<'a> {
    pub(super) applicants: Vec<PodInfo<'a>>,
    pub(super) shapes: Vec<Shape<'a>>,
    context: Context<'a>,
    nodes: HashMap<Text, NodeId>,
}

impl<'a> Shapes<'a> {
    pub(super) fn new(context: Context<'a>, nodes: HashMap<Text, NodeId>) -> Self {
        Self { applicants: Vec::new(), shapes: Vec::new(), context, nodes }
    }

    pub(super) fn add_owner(&mut self, id: OwnerId, owner: &mut Owner<'a>, restarts: bool) {
        let mut residents = std::mem::take(&mut owner.residents);
        for resident in &mut residents {
            let applicant = self.applicant(resident.pod);
            resident.shape = self.add(id, owner, resident.pod, applicant);
            self.locate(resident, owner.is_sick);
        }
        let mut generations = generations(owner, &mut residents);
        let is_current = |generation: &Vec<&mut Resident<'_>>| {
            owner.workload.object.stored
                || !is_live(generation)
                || is_made_from(&owner.workload.pod, generation)
        };
        let is_up_to_date = generations.last().is_some_and(is_current);
        for (number, generation) in generations.iter_mut().enumerate() {
            generation.iter_mut().for_each(|resident| resident.revision = number);
            let revision = self.revision_of(id, owner, generation);
            owner.revisions.push(revision);
        }
        if !is_up_to_date {
            let revision = self.revision_from_template(id, owner, &format!("{id}-applied"), None);
            owner.revisions.push(revision);
        }
        if let Some(last) = owner.revisions.last().filter(|_| restarts) {
            let next = self.revision_from_template(
                id,
                owner,
                &format!("{id}-restarted"),
                Some(last.shape),
            );
            owner.restart = Some(Revision { crashes: last.crashes, ..next });
        }
        owner.residents = residents;
    }

    /// A live pod is a better model of its replacement than the template: it has its injected sidecars.
    fn revision_of(
        &mut self,
        id: OwnerId,
        owner: &Owner<'a>,
        pods: &[&mut Resident<'a>],
    ) -> Revision {
        let first = &pods[0];
        let hash =
            revision_label(owner).and_then(|key| first.pod.object.label(key)).unwrap_or("given");
        let like = is_live(pods).then_some(first.shape);
        // These pods differ from one another, by their node or their name.
        let is_individual = matches!(owner.control, Control::DaemonSet | Control::StatefulSet(_));
        let made = if owner.has_template() && (is_individual || like.is_none()) {
            self.revision_from_template(id, owner, hash, like)
        } else {
            Revision { shape: first.shape, wanted: 0, crashes: crashes(owner), home: None }
        };
        let loops = |pod: &&mut Resident<'_>| {
            pod.pod.status().is_some_and(|it| it.health.crash_looping > 0)
        };
        let all_crash = pods.iter().any(loops) && pods.iter().all(|pod| pod.stage != Stage::Ready);
        let wanted = pods.iter().filter(|pod| pod.stage != Stage::Terminating).count() as u32;
        Revision { wanted, crashes: made.crashes || all_crash, ..made }
    }

    /// `like` is a pod whose containers stand in for the template's.
    fn revision_from_template(
        &mut self,
        id: OwnerId,
        owner: &Owner<'a>,
        hash: &str,
        like: Option<PodInfoId>,
    ) -> Revision {
        let template = &owner.workload.spec.pod;
        let mut applicant =
            like.map_or_else(|| self.applicant(owner.workload), |it| self.applicants[it].clone());
        let job_names =
            ["job-name", "batch.kubernetes.io/job-name"].map(|key| (key, owner.id.name()));
        let job_names = job_names.into_iter().filter(|_| owner.workload.object.kind == Kind::Job);
        let added = revision_label(owner).map(|key| (key, hash)).into_iter().chain(job_names);
        applicant.labels = added.chain(template.labels.iter()).collect();
        applicant.placement = pod_placement(owner.workload);
        Revision {
            shape: self.add(id, owner, owner.workload, applicant),
            wanted: 0,
            crashes: crashes(owner),
            home: self.node(&template.placement.node_name),
        }
    }

    fn applicant(&self, source: Of<'a, Workload>) -> PodInfo<'a> {
        let namespace = source.object.id().namespace();
        let is_admitted = source.object.kind == Kind::Pod && source.object.stored;
        let scope = Scope::new(self.context, source.object, None);
        let defaults = if is_admitted { Defaults::default() } else { scope.defaults(namespace) };
        PodInfo::new(namespace, &source.spec.pod, &defaults)
    }

    fn add(
        &mut self,
        id: OwnerId,
        owner: &Owner<'a>,
        source: Of<'a, Workload>,
        mut applicant: PodInfo<'a>,
    ) -> PodInfoId {
        applicant.default_selector = self.siblings(owner, source, &applicant);
        self.applicants.push(applicant);
        self.shapes.push(Shape { pod: &source.spec.pod, budgets: Vec::new(), owner: id });
        self.shapes.len() - 1
    }

    /// The pods of its ReplicaSet or StatefulSet, or else those of its Services.
    fn siblings(&self, owner: &Owner<'a>, source: Of<'a, Workload>, pod: &PodInfo<'_>) -> Selector {
        let hash =
            pod.labels.get(TEMPLATE_HASH).map(|hash| Requirement::equals(TEMPLATE_HASH, hash));
        let own =
            owner.workload.selector.as_ref().filter(|_| owner.workload.object.kind != Kind::Job);
        if own.is_some() || hash.is_some() {
            return Selector(
                own.into_iter().flat_map(|it| it.0.iter().cloned()).chain(hash).collect(),
            );
        }
        let services = Scope::new(self.context, source.object, None).services_of(source);
        let selectors = services.iter().filter_map(|(service, _)| service.selector.as_ref());
        Selector(selectors.flat_map(|selector| selector.0.iter().cloned()).collect())
    }

    fn locate(&self, resident: &mut Resident<'_>, is_sick: bool) {
        let pod = &resident.pod.spec.pod;
        let status = resident.pod.status().copied().unwrap_or_default();
        let terms = pod.placement.required_nodes.iter().flatten();
        let named = terms
            .flat_map(|term| &term.fields.0)
            .find_map(|field| self.node(field.values.first()?));
        resident.node = self.node(&pod.placement.node_name);
        resident.only = resident.node.or(named);
        resident.stage = match status.phase {
            _ if resident.pod.object.terminating => Stage::Terminating,
            _ if resident.node.is_none() => Stage::Queued,
            Phase::Pending => Stage::Starting,
            Phase::Running if !status.ready => Stage::Unready,
            _ if is_sick || is_marked_crashing(pod) => Stage::Unready,
            _ => Stage::Ready,
        };
    }

    fn node(&self, name: &str) -> Option<NodeId> {
        self.nodes.get(name).copied()
    }
}

/// The pods by revision. Those most like the template come last.
fn generations<'r, 'a>(
    owner: &Owner<'a>,
    residents: &'r mut [Resident<'a>],
) -> Vec<Vec<&'r mut Resident<'a>>> {
    let hash = |resident: &Resident<'a>| {
        revision_label(owner).and_then(|key| resident.pod.object.label(key))
    };
    residents.sort_by_key(hash);
    let groups = residents.chunk_by_mut(|left, right| hash(left) == hash(right));
    let mut generations: Vec<Vec<_>> = groups.map(|group| group.iter_mut().collect()).collect();
    let template = &owner.workload.pod;
    let runs_alike =
        |ours: &Container, theirs: &Container| ours.args == theirs.args && ours.env == theirs.env;
    generations.sort_by_key(|pods| {
        (
            is_made_from(template, pods),
            all_containers(template, &pods[0].pod.pod, runs_alike),
            pods.len(),
        )
    });
    generations
}

fn is_live(pods: &[&mut Resident<'_>]) -> bool {
    pods[0].pod.object.stored
}

/// Compares only what bears on placement, and allows for what admission adds to a pod.
fn is_made_from(template: &Pod, pods: &[&mut Resident<'_>]) -> bool {
    let pod = &pods[0].pod.pod;
    let (ours, theirs) = (&template.placement, &pod.placement);
    let is_alike = |ours: &Container, theirs: &Container| {
        let request = |container, resource| Defaults::default().request(container, resource);
        let agrees = |it| request(ours, it).is_unset() || request(ours, it) == request(theirs, it);
        ours.image == theirs.image && [CPU, MEMORY].into_iter().all(agrees)
    };
    // The API server merges `matchLabelKeys` into a pod's selectors.
    let spread = |it: &Spread| Spread { selector: None, ..it.clone() };
    let term = |it: &PodTerm| PodTerm { selector: None, ..it.clone() };
    let is_pinned = theirs.required_nodes.iter().flatten().any(|term| !term.fields.is_empty());
    Selector::of(&template.labels).matches(&pod.labels)
        && all_containers(template, pod, is_alike)
        && ours.node_selector == theirs.node_selector
        && (is_pinned || ours.required_nodes == theirs.required_nodes)
        && ours.tolerations.iter().all(|toleration| theirs.tolerations.contains(toleration))
        && ours.spread.iter().map(spread).eq(theirs.spread.iter().map(spread))
        && ours.affinity.iter().map(term).eq(theirs.affinity.iter().map(term))
        && ours.anti_affinity.iter().map(term).eq(theirs.anti_affinity.iter().map(term))
        && template.annotations.iter().all(|(key, value)| pod.annotations.get(key) == Some(value))
}

fn all_containers(
    template: &Pod,
    pod: &Pod,
    agree: impl Fn(&Container, &Container) -> bool,
) -> bool {
    let has_twin =
        |ours: &Container| pod.containers.iter().any(|it| it.name == ours.name && agree(ours, it));
    template.containers.iter().all(has_twin)
}

fn revision_label(owner: &Owner<'_>) -> Option<&'static str> {
    match owner.control {
        Control::Deployment => Some(TEMPLATE_HASH),
        Control::StatefulSet(_) | Control::DaemonSet => Some(REVISION_HASH),
        Control::None | Control::Count => None,
    }
}

fn crashes(owner: &Owner<'_>) -> bool {
    owner.is_sick || is_marked_crashing(&owner.workload.pod)
}

fn is_marked_crashing(pod: &Pod) -> bool {
    pod.annotations.get("standin/crashloop") == Some("true")
}
