use super::constraint::domain_noun;
use super::daemon_set_surge;
use super::exclusion::{first_host_port, repels_own_pods};
use super::exclusive_claim::ExclusiveClaim;
use crate::behavior::admission::AdmittedPod;
use crate::behavior::node_fit::{NodeInfo, is_held_to_one_node, node_label, scheduler_requests};
use crate::behavior::quota::{Charge, charges, times};
use crate::behavior::rollout::{bounds, max_unavailable};
use crate::model::pod_labels::marks_revision;
use crate::rules::parents;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "rollout-deadlock",
    &[Warning, Note],
    include_str!("rollout_deadlock.md"),
    Check::Pods(check),
);

const FIELD: &str = "/spec/strategy/rollingUpdate/maxUnavailable";

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let update = &workload.update;
    if workload.object.kind == Kind::DaemonSet {
        return daemon_set_surge::check(workload, out);
    }
    if workload.object.kind != Kind::Deployment
        || update.strategy != Strategy::Rolling
        || scope.referencing_rollout(workload).is_some()
    {
        return;
    }
    let counts = Replicas::of(scope, workload);
    let (Some(replicas), Some(setting)) = (counts.lowest, max_unavailable(update)) else { return };
    let rollout = Rollout { scope, workload, pod: AdmittedPod::of(scope, workload), replicas };
    let Some(obstacle) = rollout.obstacle().or_else(|| rollout.full_quota()) else { return };

    let cause = if setting.is_zero() {
        format!("maxUnavailable is {setting}")
    } else {
        format!("maxUnavailable {setting} of {} rounds down to 0", count(replicas, "replica"))
    };
    let message =
        |condition| format!("{cause}, so no old pod leaves until a new one is Ready; {condition}");
    let finding = match obstacle {
        Obstacle::Claim(claim) => {
            let severity = if claim.is_unlikely() { Note } else { Warning };
            let finding = out.raise(severity, FIELD, message(claim.condition()));
            claim.explain(scope, workload, finding);
            finding
        }
        Obstacle::Quota { charge, used, needed, hard } => {
            let [used, needed, hard] = [used, needed, hard].map(|it| charge.counted.display(it));
            let (quota, name) = (charge.quota, charge.name);
            let condition = format!(
                "{quota} allows {hard} of {name}, {used} is in use and the new pod makes it \
                 {needed}, so the rollout stalls"
            );
            let finding = out.raise(Warning, FIELD, message(condition));
            finding.because(quota.object, charge.pointer(), "leaves no room").since_ruleset(2);
            let raise = format!("raise {name} in the quota to {needed}");
            if replicas == 1 {
                finding.help(raise)
            } else {
                finding
                    .help(format!("set strategy.rollingUpdate.maxUnavailable: 1, or {raise}"))
                    .unsafe_fix([parents::set(&workload, FIELD, 1)])
            }
        }
        Obstacle::Domains { demand, domain, pointer, alternative } => {
            let has_nodes = scope.nodes().next().is_some();
            let usable = format!("usable {domain}");
            let condition = if has_nodes {
                format!("{demand}, so with only {} the rollout stalls", count(replicas, &usable))
            } else {
                let needed = count(u64::from(replicas) + 1, &usable);
                format!("{demand}, so the rollout stalls unless there are at least {needed}")
            };
            // Nearly every cluster has a second node.
            let severity = if replicas == 1 && !has_nodes { Note } else { Warning };
            let finding = out.raise(severity, FIELD, message(condition));
            finding.because(
                workload.object,
                pointer,
                format!("one pod for each {domain}, old or new"),
            );
            if replicas == 1 {
                // `maxUnavailable: 1` would stop the only pod in every rollout.
                finding.help(format!("keep a second {usable}, or {alternative}"))
            } else {
                finding
                    .help("set strategy.rollingUpdate.maxUnavailable: 1")
                    .unsafe_fix([parents::set(&workload, FIELD, 1)])
            }
        }
    };
    // Rule set 1 takes no account of a paused autoscaler, or of a RuntimeClass.
    if counts.is_paused() || rollout.pod.runtime_class().known().is_some() {
        let pod = AdmittedPod::as_written(workload);
        let as_written =
            counts.unpaused().lowest.map(|replicas| Rollout { pod, replicas, ..rollout });
        if as_written.is_none_or(|rollout| rollout.obstacle().is_none()) {
            finding.resting_on_others().since_ruleset(2);
        }
    }
}

/// Why the surge pod may have nowhere to go.
enum Obstacle<'a> {
    Claim(ExclusiveClaim<'a>),
    /// The old pods and the rest of the namespace leave too little of a quota.
    Quota {
        charge: Charge<'a>,
        used: Quantity,
        needed: Quantity,
        hard: Quantity,
    },
    /// Each pod needs a node or a zone to itself.
    Domains {
        /// What each pod takes, in words, and the field that says so.
        demand: String,
        pointer: PointerBuf,
        domain: &'static str,
        /// How to do without a further domain.
        alternative: &'static str,
    },
}

#[derive(Clone, Copy)]
struct Rollout<'s, 'a> {
    scope: &'s Scope<'a>,
    workload: Of<'a, Workload>,
    pod: AdmittedPod<'a>,
    replicas: u32,
}

impl<'a> Rollout<'_, 'a> {
    fn obstacle(&self) -> Option<Obstacle<'a>> {
        if bounds(&self.workload.update, self.replicas)?.unavailable > 0 {
            return None;
        }
        let claim = ExclusiveClaim::find(self.scope, self.workload, || self.stays_on_one_node());
        match claim {
            Some(claim) if !claim.is_unlikely() => Some(Obstacle::Claim(claim)),
            _ => self.anti_affinity().or_else(|| self.taken_port()).or(claim.map(Obstacle::Claim)),
        }
    }

    fn full_quota(&self) -> Option<Obstacle<'a>> {
        if bounds(&self.workload.update, self.replicas)?.unavailable > 0 {
            return None;
        }
        for charge in charges(self.scope, self.workload) {
            let Some((hard, per_pod)) = charge.hard.zip(charge.per_pod) else { continue };
            let used = charge.usage(self.scope).total.max(times(per_pod, self.replicas));
            // If the old pods do not fit either, `quota-rejects-pod` says so.
            if used <= hard && used + per_pod > hard {
                return Some(Obstacle::Quota { charge, used, needed: used + per_pod, hard });
            }
        }
        None
    }

    fn anti_affinity(&self) -> Option<Obstacle<'a>> {
        let workload = self.workload;
        let mut terms = workload.spec.pod.placement.anti_affinity.iter().enumerate();
        let (at, term) = terms.find(|(_, term)| {
            repels_other_revisions(workload, term) && !self.has_spare_domain(&term.topology_key)
        })?;
        let domain = domain_noun(&term.topology_key);
        Some(Obstacle::Domains {
            demand: format!("each pod needs its own {domain}"),
            pointer: workload.pod_spec_pointer(pointer![
                "affinity",
                "podAntiAffinity",
                REQUIRED,
                at
            ]),
            domain,
            alternative: "make the term preferred, which helps once the old pod has been replaced",
        })
    }

    fn taken_port(&self) -> Option<Obstacle<'a>> {
        let (pointer, number) = first_host_port(&self.workload)?;
        if self.has_spare_domain(HOSTNAME) {
            return None;
        }
        Some(Obstacle::Domains {
            demand: format!("each pod takes host port {number}"),
            pointer,
            domain: "node",
            alternative: "reach the pod through a Service in place of the host port",
        })
    }

    /// Whether the new pod is sure to land on the old pod's node.
    fn stays_on_one_node(&self) -> bool {
        is_held_to_one_node(&self.workload.pod.placement)
            || self.usable_nodes(NodeInfo::recovered).take(2).count() == 1
    }

    /// Whether the nodes in view, as they are now, have a domain left once each replica has one.
    fn has_spare_domain(&self, key: &str) -> bool {
        let mut domains = foldhash::HashSet::default();
        for node in self.usable_nodes(NodeInfo::new) {
            // Anti-affinity does not apply on a node that lacks the topology label.
            let Some(domain) = node_label(node, key) else { return true };
            domains.insert(domain);
            if domains.len() > self.replicas as usize {
                return true;
            }
        }
        false
    }

    fn usable_nodes(
        &self,
        info: fn(Of<'a, Node>) -> NodeInfo<'a>,
    ) -> impl Iterator<Item = Of<'a, Node>> {
        let fit = self.pod.node_fit();
        let requests = self.pod.requests(&Defaults::of(self.scope, self.scope.namespace()));
        let nodes = self.scope.nodes();
        nodes.filter(move |node| fit.is_feasible(&info(*node), scheduler_requests(&requests)))
    }
}

/// Whether a term keeps a new pod out of every domain that holds an old pod of the same workload.
fn repels_other_revisions(workload: Of<'_, Workload>, term: &PodTerm) -> bool {
    repels_own_pods(workload, term)
        && !term.match_label_keys.iter().any(|key| marks_revision(key, Kind::Deployment))
}
