//! Works out the pods that each workload has and would create, as the scheduler will see them.

use foldhash::HashMap;

use super::admission::{Quotas, lacks_scheduler};
use super::owners::{InputPod, Revision};
use super::storage::Storage;
use super::{Controller, Owner, OwnerId, PodSpec, PodState};
use crate::behavior::admission::{AdmittedPod, has_been_admitted, never_preempts, priority};
use crate::behavior::quota::charges;
use crate::behavior::refusal::refusal;
use crate::behavior::resources::Defaults;
use crate::behavior::scale_down::is_expendable;
use crate::behavior::scheduler::{NodeId, PodInfo, PodInfoId};
use crate::model::pod_labels::{REVISION_HASH, TEMPLATE_HASH};
use crate::model::{
    CPU, CompactString, Container, Details, MEMORY, Of, Phase, Pod, PodTerm, Requirement, Selector,
    Spread, Workload,
};
use crate::scope::Scope;
use crate::{Context, Kind};

/// Collects the two lists that describe pods. A [`PodInfoId`] is a position in both.
pub(super) struct RevisionBuilder<'a> {
    pub(super) pod_infos: Vec<PodInfo<'a>>,
    pub(super) pod_specs: Vec<PodSpec<'a>>,
    pub(super) storage: Storage<'a>,
    pub(super) quotas: Quotas<'a>,
    context: Context<'a>,
    node_ids: HashMap<CompactString, NodeId>,
    /// For each scheduler that a pod has named, whether the cluster lacks it.
    absent_schedulers: HashMap<&'a str, bool>,
}

impl<'a> RevisionBuilder<'a> {
    pub(super) fn new(context: Context<'a>, node_ids: HashMap<CompactString, NodeId>) -> Self {
        Self {
            pod_infos: Vec::new(),
            pod_specs: Vec::new(),
            storage: Storage::new(context),
            quotas: Quotas::default(),
            context,
            node_ids,
            absent_schedulers: HashMap::default(),
        }
    }

    /// Fills in an owner's revisions: one for each group of its Pods in the input, one for its
    /// template unless the newest of those is made from it, and one more if the event `restarts`
    /// it.
    pub(super) fn add_owner(&mut self, id: OwnerId, owner: &mut Owner<'a>, restarts: bool) {
        let mut input_pods = std::mem::take(&mut owner.input_pods);
        for input_pod in &mut input_pods {
            let pod_info = self.pod_info(input_pod.pod);
            input_pod.info = self.add(id, owner, (input_pod.pod, input_pod.pod), pod_info);
            self.locate(input_pod, owner.is_unhealthy);
        }
        let mut groups = pods_by_revision(owner, &mut input_pods);
        let is_current = |group: &Vec<&mut InputPod<'_>>| {
            owner.workload.object.stored
                || !is_live(group)
                || is_made_from(&owner.workload.pod, group)
        };
        let is_up_to_date = groups.last().is_some_and(is_current);
        for (number, group) in groups.iter_mut().enumerate() {
            for input_pod in group.iter_mut() {
                input_pod.revision = number;
            }
            let revision = self.revision_of(id, owner, group);
            owner.revisions.push(revision);
        }
        if !is_up_to_date {
            let revision = self.revision_from_template(id, owner, &format!("{id}-applied"), None);
            owner.revisions.push(revision);
        }
        if restarts && let Some(last) = owner.revisions.last() {
            let next =
                self.revision_from_template(id, owner, &format!("{id}-restarted"), Some(last.info));
            owner.restart = Some(Revision { crashes: last.crashes, ..next });
        }
        owner.input_pods = input_pods;
        self.add_refusals(owner);
        if let Controller::StatefulSet(set) = owner.controller {
            let (object, first) = (owner.workload.object, set.first_ordinal);
            let scope = Scope::new(self.context, object, None);
            let claims = (first..first.saturating_add(owner.replicas)).map(|ordinal| {
                self.storage.of_ordinal(&scope, object, &set.claim_templates, ordinal)
            });
            owner.ordinal_claims = claims.collect();
        }
    }

    /// Only the pods that may be created need judging, and most live pods are not among them.
    fn add_refusals(&mut self, owner: &Owner<'a>) {
        let new_pod = owner.input_pods.first().filter(|_| owner.is_new_pod()).map(|it| it.info);
        let revisions = owner.revisions.iter().chain(&owner.restart).map(|it| it.info);
        for info in revisions.chain(new_pod) {
            let pod = self.pod_specs[info].admitted;
            let scope = Scope::new(self.context, pod.object, None);
            self.pod_specs[info].refusal = refusal(&scope, pod, &charges(&scope, pod));
        }
    }

    /// The revision that these Pods belong to. New pods are modelled on a live one where there is
    /// one, because it has the sidecars that admission injects and the template lacks.
    fn revision_of(
        &mut self,
        id: OwnerId,
        owner: &Owner<'a>,
        pods: &[&mut InputPod<'a>],
    ) -> Revision {
        let first = &pods[0];
        let hash =
            revision_label(owner).and_then(|key| first.pod.object.label(key)).unwrap_or("given");
        let like = is_live(pods).then_some(first.info);
        // Each such pod has its own node affinity or name label, which a replacement must not copy.
        let is_individual =
            matches!(owner.controller, Controller::DaemonSet | Controller::StatefulSet(_));
        let made = if owner.has_template() && (is_individual || like.is_none()) {
            self.revision_from_template(id, owner, hash, like)
        } else {
            Revision { info: first.info, wanted: 0, crashes: crashes(owner), named_node: None }
        };
        let loops = |pod: &&mut InputPod<'_>| {
            pod.pod.status().is_some_and(|it| it.health.crash_looping > 0)
        };
        let all_crash =
            pods.iter().any(loops) && pods.iter().all(|pod| pod.state != PodState::Ready);
        let wanted = pods.iter().filter(|pod| pod.state != PodState::Terminating).count() as u32;
        Revision { wanted, crashes: made.crashes || all_crash, ..made }
    }

    /// If `like` is given, that pod's requests and ports are used instead of the template's.
    fn revision_from_template(
        &mut self,
        id: OwnerId,
        owner: &Owner<'a>,
        hash: &str,
        like: Option<PodInfoId>,
    ) -> Revision {
        let template = &owner.workload.spec.pod;
        let mut pod_info =
            like.map_or_else(|| self.pod_info(owner.workload), |it| self.pod_infos[it].clone());
        let mut added = Vec::from_iter(revision_label(owner).map(|key| (key, hash)));
        if owner.workload.object.kind == Kind::Job {
            added.extend(
                ["job-name", "batch.kubernetes.io/job-name"].map(|key| (key, owner.id.name())),
            );
        }
        pod_info.labels = added.into_iter().chain(template.labels.iter()).collect();
        let admitted = owner.admitted_pod(self.context);
        let mut placement = admitted.placement();
        // A live pod shows what a RuntimeClass that is not in view adds to the template.
        if like.is_some() && admitted.has_unknown_tolerations() {
            let merged = placement.to_mut();
            merged.tolerations = pod_info.placement.tolerations.clone();
            merged.node_selector = pod_info.placement.node_selector.clone();
        }
        pod_info.placement = placement;
        let model = like.map_or(owner.workload, |it| self.pod_specs[it].admitted);
        Revision {
            info: self.add(id, owner, (owner.workload, model), pod_info),
            wanted: 0,
            crashes: crashes(owner),
            named_node: self.node(&template.placement.node_name),
        }
    }

    fn pod_info(&self, source: Of<'a, Workload>) -> PodInfo<'a> {
        let namespace = source.object.id().namespace();
        // The API server has already applied the LimitRanges to a stored Pod.
        let is_admitted = has_been_admitted(source.object);
        let scope = Scope::new(self.context, source.object, None);
        let defaults =
            if is_admitted { Defaults::default() } else { Defaults::of(&scope, namespace) };
        let admitted = AdmittedPod::of(&scope, source);
        let mut pod_info = PodInfo::new(namespace, &source.spec.pod, &defaults);
        pod_info.placement = admitted.placement();
        if let Some(overhead) = admitted.added_overhead() {
            pod_info.add_overhead(overhead);
        }
        pod_info
    }

    /// `admitted` is `source`, or a live pod that was made from it.
    fn add(
        &mut self,
        id: OwnerId,
        owner: &Owner<'a>,
        (source, admitted): (Of<'a, Workload>, Of<'a, Workload>),
        mut pod_info: PodInfo<'a>,
    ) -> PodInfoId {
        pod_info.default_selector = self.default_selector(owner, source, &pod_info);
        self.pod_infos.push(pod_info);
        let scope = Scope::new(self.context, source.object, None);
        let templates = match &source.spec.details {
            Details::StatefulSet(set) => &*set.claim_templates,
            _ => &[],
        };
        let mut charges = self.quotas.charged(&scope, admitted);
        if admitted.object.kind != source.object.kind && !templates.is_empty() {
            let of_template = self.quotas.charged(&scope, source).into_iter();
            let entries = &self.quotas.entries;
            charges.extend(of_template.filter(|(id, _)| !entries[*id].charge.counted.is_of_pod()));
        }
        let scheduler = source.spec.pod.placement.scheduler.as_str();
        let is_absent = || !scheduler.is_empty() && lacks_scheduler(self.context, scheduler);
        self.pod_specs.push(PodSpec {
            priority: priority(&scope, admitted),
            never_preempts: never_preempts(&scope, admitted),
            is_gated: admitted.pod.placement.is_gated,
            lacks_scheduler: *self.absent_schedulers.entry(scheduler).or_insert_with(is_absent),
            claims: self.storage.named_by(&scope, source, templates),
            charges,
            refusal: None,
            admitted,
            pod: &source.spec.pod,
            budgets: Vec::new(),
            is_expendable: is_expendable(&scope, source),
            owner: id,
        });
        self.pod_specs.len() - 1
    }

    /// Selects the pods that the scheduler's default spread counts: those of the same ReplicaSet or
    /// StatefulSet, or else those of the same Services.
    fn default_selector(
        &self,
        owner: &Owner<'a>,
        source: Of<'a, Workload>,
        pod: &PodInfo<'_>,
    ) -> Selector {
        let hash =
            pod.labels.get(TEMPLATE_HASH).map(|hash| Requirement::equals(TEMPLATE_HASH, hash));
        let is_job = owner.workload.object.kind == Kind::Job;
        let own = if is_job { None } else { owner.workload.selector.as_ref() };
        if own.is_some() || hash.is_some() {
            return Selector(
                own.into_iter().flat_map(|it| it.0.iter().cloned()).chain(hash).collect(),
            );
        }
        let services = Scope::new(self.context, source.object, None).services_of(source);
        let selectors = services.iter().filter_map(|(service, _)| service.spec.selector.as_ref());
        Selector(selectors.flat_map(|selector| selector.0.iter().cloned()).collect())
    }

    /// Reads which node a Pod is on or made for, and what state it is in.
    fn locate(&self, input_pod: &mut InputPod<'_>, is_unhealthy: bool) {
        let pod = &input_pod.pod.spec.pod;
        let status = input_pod.pod.status().copied().unwrap_or_default();
        // The DaemonSet controller ties a pod to its node with `matchFields` in its node affinity.
        let terms = pod.placement.required_nodes.iter().flatten();
        let named = terms
            .flat_map(|term| &term.fields.0)
            .find_map(|field| self.node(field.values.first()?));
        input_pod.node = self.node(&pod.placement.node_name);
        input_pod.target_node = input_pod.node.or(named);
        input_pod.state = match status.phase {
            _ if input_pod.pod.object.terminating => PodState::Terminating,
            _ if input_pod.node.is_none() => PodState::Unscheduled,
            Phase::Pending => PodState::Starting,
            Phase::Running if !status.ready => PodState::Unready,
            _ if is_unhealthy || pod.is_marked_unhealthy() => PodState::Unready,
            _ => PodState::Ready,
        };
    }

    fn node(&self, name: &str) -> Option<NodeId> {
        self.node_ids.get(name).copied()
    }
}

/// Groups the pods by their revision label. A hash does not tell which revision is the newest, so
/// the group that is most like the template is put last.
fn pods_by_revision<'r, 'a>(
    owner: &Owner<'a>,
    input_pods: &'r mut [InputPod<'a>],
) -> Vec<Vec<&'r mut InputPod<'a>>> {
    let hash = |input_pod: &InputPod<'a>| {
        revision_label(owner).and_then(|key| input_pod.pod.object.label(key))
    };
    input_pods.sort_by_key(hash);
    let chunks = input_pods.chunk_by_mut(|left, right| hash(left) == hash(right));
    let mut groups: Vec<Vec<_>> = chunks.map(|group| group.iter_mut().collect()).collect();
    let template = &owner.workload.pod;
    let runs_alike =
        |ours: &Container, theirs: &Container| ours.args == theirs.args && ours.env == theirs.env;
    groups.sort_by_key(|pods| {
        (
            is_made_from(template, pods),
            all_containers(template, &pods[0].pod.pod, runs_alike),
            pods.len(),
        )
    });
    groups
}

fn is_live(pods: &[&mut InputPod<'_>]) -> bool {
    pods[0].pod.object.stored
}

/// Whether these pods could have come from the template. It compares only what bears on scheduling,
/// and allows for the labels, containers and tolerations that admission adds to a pod.
fn is_made_from(template: &Pod, pods: &[&mut InputPod<'_>]) -> bool {
    let pod = &pods[0].pod.pod;
    let (ours, theirs) = (&template.placement, &pod.placement);
    let is_alike = |ours: &Container, theirs: &Container| {
        let request = |container, resource| Defaults::default().request(container, resource);
        let agrees = |it| request(ours, it).is_unset() || request(ours, it) == request(theirs, it);
        ours.image == theirs.image && [CPU, MEMORY].into_iter().all(agrees)
    };
    // The API server merges `matchLabelKeys` into a pod's selectors, so those are not compared.
    let spread = |it: &Spread| Spread { selector: None, ..it.clone() };
    let term = |it: &PodTerm| PodTerm { selector: None, ..it.clone() };
    let is_pinned = theirs.required_nodes.iter().flatten().any(|term| !term.fields.is_empty());
    // A RuntimeClass adds its own node selector to the pod's.
    let selects_alike = if ours.runtime_class.is_empty() {
        ours.node_selector == theirs.node_selector
    } else {
        ours.node_selector.0.iter().all(|term| theirs.node_selector.0.contains(term))
    };
    Selector::of(&template.labels).matches(&pod.labels)
        && all_containers(template, pod, is_alike)
        && ours.runtime_class == theirs.runtime_class
        && selects_alike
        && (is_pinned || ours.required_nodes == theirs.required_nodes)
        && ours.tolerations.iter().all(|toleration| theirs.tolerations.contains(toleration))
        && ours.spread.iter().map(spread).eq(theirs.spread.iter().map(spread))
        && ours.affinity.iter().map(term).eq(theirs.affinity.iter().map(term))
        && ours.anti_affinity.iter().map(term).eq(theirs.anti_affinity.iter().map(term))
        && template.annotations.iter().all(|(key, value)| pod.annotations.get(key) == Some(value))
}

/// Whether each of the template's containers agrees with the pod's container of the same name.
fn all_containers(
    template: &Pod,
    pod: &Pod,
    agree: impl Fn(&Container, &Container) -> bool,
) -> bool {
    let has_match =
        |ours: &Container| pod.containers.iter().any(|it| it.name == ours.name && agree(ours, it));
    template.containers.iter().all(has_match)
}

fn revision_label(owner: &Owner<'_>) -> Option<&'static str> {
    match owner.controller {
        Controller::Deployment => Some(TEMPLATE_HASH),
        Controller::StatefulSet(_) | Controller::DaemonSet => Some(REVISION_HASH),
        Controller::None | Controller::Replicas => None,
    }
}

fn crashes(owner: &Owner<'_>) -> bool {
    owner.is_unhealthy || owner.workload.pod.is_marked_unhealthy()
}
