//! Puts into words why pods stay Pending, or are never created.

use super::Step;
use super::cluster::{Cluster, Hold, PodId, Volume};
use super::field_ref::Statement;
use super::scenario::{
    Binding, ClaimId, Controller, OwnerId, PodState, Provisioning, ResolvedEvent,
};
use super::steps::stuck;
use crate::behavior::scheduler::{ErrReason, FitErrorCause, NodeId, VolumeReason};
use crate::behavior::volumes::{VolumeTopology, node_demand};
use crate::wording::count;

impl Cluster<'_, '_> {
    pub(super) fn stays_pending(&self, pods: &[PodId]) -> Step {
        let verb = if pods.len() == 1 { "stays" } else { "stay" };
        let subject = format!("{} {verb} Pending", self.names(pods));
        let pod = self.pods[pods[0]];
        let (words, mut details) = match (pod.node, self.hold(pods[0])) {
            (Some(node), _) if pod.state != PodState::Unscheduled => self.unstarted(pods[0], node),
            (_, Some(hold)) => self.held(pods[0], hold),
            _ => {
                let fit_error = self.fit_error(pods[0]);
                let causes = fit_error.causes.iter().map(|it| self.describe_cause(pods[0], it));
                (format!(": {fit_error}"), causes.collect())
            }
        };
        if pods.iter().all(|pod| *pod < self.first_new_pod)
            && !matches!(self.event, ResolvedEvent::Apply)
        {
            details.push(Statement::plain("this was so before the event"));
        }
        stuck("pending", format!("{subject}{words}"), details)
    }

    fn about_pod(&self, pod: PodId, field: &'static str, text: &str) -> Statement {
        let workload = self.scenario.owners[self.pods[pod].owner].workload;
        Statement::about_field(workload.object, workload.pod_spec_pointer(field), text)
    }

    fn about_claim(&self, claim: ClaimId, text: &str) -> Statement {
        let (object, pointer) = &self.scenario.storage.claims[claim].source;
        Statement::about_field(object, pointer, text)
    }

    fn unstarted(&self, pod: PodId, node: NodeId) -> (String, Vec<Statement>) {
        let held = self.volumes.held_elsewhere(&self.claims_of(pod), node);
        let Some((claim, holder)) = held.filter(|_| !self.snapshot.nodes[node].down) else {
            let why = "a toleration or nodeName lets it onto an unreachable node";
            return (" on a node that is down".to_owned(), vec![self.about_pod(pod, "", why)]);
        };
        let (node, holder) = (self.scenario.node_name(node), self.scenario.node_name(holder));
        let name = &self.scenario.storage.claims[claim].name;
        let why = format!("its disk attaches to one node at a time, and a pod on {holder} has it");
        let words = format!(" on {node}: Multi-Attach error for the volume of {name}");
        (words, vec![self.about_claim(claim, &why)])
    }

    fn held(&self, pod: PodId, hold: Hold) -> (String, Vec<Statement>) {
        let (words, detail) = match hold {
            Hold::Gates => (
                "Scheduling is blocked due to non-empty scheduling gates".to_owned(),
                self.about_pod(pod, "/schedulingGates", "only a controller can lift a gate"),
            ),
            Hold::NoScheduler => {
                let name = &self.scenario.pod_specs[self.pods[pod].info].pod.placement.scheduler;
                let why = format!("the cluster runs no scheduler that could be {name}");
                ("no scheduler looks at it".to_owned(), self.about_pod(pod, "/schedulerName", &why))
            }
            Hold::Claim(id) => {
                let claim = &self.scenario.storage.claims[id];
                let (words, why) = match &claim.binding {
                    Binding::Unbound(why) => {
                        ("pod has unbound immediate PersistentVolumeClaims".to_owned(), why.clone())
                    }
                    _ => (
                        format!("persistentvolumeclaim {:?} not found", claim.name),
                        format!("there is no claim {}", claim.name),
                    ),
                };
                let nodes = self.snapshot.nodes.iter().filter(|node| !node.absent).count();
                (format!("0/{nodes} nodes are available: {words}."), self.about_claim(id, &why))
            }
        };
        (format!(": {words}"), vec![detail])
    }

    fn describe_cause(&self, pod: PodId, cause: &FitErrorCause) -> Statement {
        let ErrReason::Volume(reason) = cause.reason else {
            let workload = self.scenario.owners[self.pods[pod].owner].workload;
            let field = workload.pod_spec_pointer(&cause.field);
            return Statement::about_field(workload.object, field, &cause.arithmetic);
        };
        let claims = self.claims_of(pod);
        let name = |at: usize| &self.scenario.storage.claims[claims[at]].name;
        let (at, why) = match reason {
            VolumeReason::NodeAffinity(at) => return self.describe_volume(claims[at]),
            VolumeReason::NoneToBind(at) => (
                at,
                format!("no free volume or allowed topology suits {} on those nodes", name(at)),
            ),
            VolumeReason::ReadWriteOncePod(at) => {
                (at, format!("{} is ReadWriteOncePod, and another pod has it", name(at)))
            }
            VolumeReason::MaxVolumeCount(at) => {
                let driver = self.volumes.driver(claims[at]);
                let limit = self.volumes.attach_limit(driver, cause.node).unwrap_or_default();
                let node = self.scenario.node_name(cause.node);
                (at, format!("{node} can attach only {} of {driver}", count(limit, "volume")))
            }
        };
        self.about_claim(claims[at], &why)
    }

    /// Where the claim's volume is, and what says so.
    fn describe_volume(&self, id: ClaimId) -> Statement {
        let claim = &self.scenario.storage.claims[id];
        let (node, topology) = match self.volumes.volume_of(id) {
            Some(Volume::Provisioned(node, topology)) => (node, topology),
            Some(Volume::Given(volume)) => {
                let volume = self.scenario.storage.volumes[volume];
                let terms = node_demand(&volume);
                let why = format!("{} is bound to it, and it needs {terms}", claim.name);
                return Statement::about_field(volume.object, "/spec/nodeAffinity", &why);
            }
            None => return self.about_claim(id, "it has no volume"),
        };
        let (name, zone) = (&claim.name, self.scenario.zone(node).unwrap_or("no zone"));
        let why = match (topology, &claim.binding) {
            (VolumeTopology::Node, _) => {
                format!("the volume of {name} is local to {}", self.scenario.node_name(node))
            }
            (VolumeTopology::Zone, _) => format!("the disk of {name} is in {zone} alone"),
            (_, Binding::Later(_, Some(Provisioning { class: Some(class), .. }))) => format!(
                "this holds if {} keeps the disk of {name} in {zone} alone. The nodeAffinity of its \
                 PersistentVolume settles that, as do allowedTopologies in {class}",
                class.provisioner
            ),
            _ => format!(
                "this holds if the disk of {name} is in {zone} alone. The nodeAffinity of its \
                 PersistentVolume settles that, as does the provisioner of its StorageClass: add \
                 either to the input, or use --cluster"
            ),
        };
        self.about_claim(id, &why)
    }

    /// `None` if the owner has every pod that it wants.
    pub(super) fn lacks_pods(&self, id: OwnerId) -> Option<Step> {
        let (owner, missing) = (&self.scenario.owners[id], self.missing_of(id));
        if missing == 0 {
            return None;
        }
        let (name, object) = (owner.id.name(), owner.workload.object);
        let (words, detail) = if let Some(refusal) = self.refusal(id) {
            let subject = if refusal.words.starts_with("is invalid") { "Pod" } else { "pods" };
            let suffix = if matches!(owner.controller, Controller::None) { "" } else { "-" };
            let words = format!("{subject} \"{name}{suffix}\" {}", refusal.words);
            (words, Statement::about_field(refusal.object, &refusal.pointer, &refusal.cause))
        } else if owner.workload.update.paused {
            let why = "while it is paused, it creates no ReplicaSet";
            ("Deployment is paused".to_owned(), Statement::about_field(object, "/spec/paused", why))
        } else {
            let why = "unless it is Parallel, each pod waits for the one before it to be ready";
            let detail = Statement::about_field(object, "/spec/podManagementPolicy", why);
            ("an earlier pod is not ready".to_owned(), detail)
        };
        let message = format!("{} is missing {}: {words}", owner.id, count(missing, "pod"));
        Some(stuck("missing", message, vec![detail]))
    }
}
