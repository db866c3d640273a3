use serde_json::json;

use super::constraint::domain_noun;
use crate::behavior::node_fit::{NodeFit, NodeInfo, host_port, node_label, scheduler_requests};
use crate::behavior::rollout::{bounds, max_unavailable};
use crate::model::pod_labels::{Coverage, coverage, marks_revision};
use crate::rules::parents;
use crate::rules::prelude::*;

pub(super) const RULE: Definition = Definition::new(
    "rollout-deadlock",
    &[Warning],
    include_str!("rollout_deadlock.md"),
    Check::Pods(check),
);

const FIELD: &str = "/spec/strategy/rollingUpdate/maxUnavailable";

fn check<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>, out: &mut Findings<'a>) {
    let update = &workload.update;
    if workload.object.kind != Kind::Deployment
        || update.strategy != Strategy::Rolling
        || scope.referencing_rollout(workload).is_some()
    {
        return;
    }
    let (Some(replicas), Some(setting)) =
        (Replicas::of(scope, workload).lowest, max_unavailable(update))
    else {
        return;
    };
    if bounds(update, replicas).is_none_or(|bounds| bounds.unavailable > 0) {
        return;
    }
    let obstacle = exclusive_claim(scope, workload)
        .or_else(|| anti_affinity(scope, workload, replicas))
        .or_else(|| taken_port(scope, workload, replicas));
    let Some(obstacle) = obstacle else { return };

    let cause = if setting.is_zero() {
        format!("maxUnavailable is {setting}")
    } else {
        format!("maxUnavailable {setting} of {} rounds down to 0", count(replicas, "replica"))
    };
    let message =
        format!("{cause}, so no old pod leaves until a new one is Ready; {}", obstacle.condition);
    let finding = out.raise(Warning, FIELD, message);
    finding.because(workload.object, obstacle.pointer, obstacle.label);
    match obstacle.claim {
        Some(claim) => finding
            .because(claim, "/spec/accessModes", "cannot be shared between nodes")
            .help("use strategy type Recreate, or a StatefulSet")
            .unsafe_fix([Edit::add("/spec/strategy", json!({"type": "Recreate"}))]),
        None => finding
            .help("set strategy.rollingUpdate.maxUnavailable: 1")
            .unsafe_fix([parents::set(&workload, FIELD, 1)]),
    };
}

/// Why the surge pod may have nowhere to go.
struct Obstacle<'a> {
    /// The second half of the finding's message.
    condition: String,
    /// The field of the workload that causes it, and a few words to show beside that field.
    pointer: PointerBuf,
    label: String,
    /// The claim that the old and the new pod cannot share, if that is the obstacle.
    claim: Option<&'a Object>,
}

fn anti_affinity<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    replicas: u32,
) -> Option<Obstacle<'a>> {
    let mut terms = workload.pod.placement.anti_affinity.iter().enumerate();
    let (at, term) = terms.find(|(_, term)| {
        repels_other_revisions(scope, workload, term)
            && !has_spare_domain(scope, workload, &term.topology_key, replicas)
    })?;
    let domain = domain_noun(&term.topology_key);
    Some(Obstacle {
        condition: format!(
            "each pod needs its own {domain}, so with only {} the rollout stalls",
            count(replicas, &format!("usable {domain}"))
        ),
        pointer: workload.pod_spec_pointer(pointer!["affinity", "podAntiAffinity", REQUIRED, at]),
        label: format!("one pod for each {domain}, old or new"),
        claim: None,
    })
}

/// Whether a term keeps a new pod out of every domain that holds an old pod of the same workload.
fn repels_other_revisions(scope: &Scope<'_>, workload: Of<'_, Workload>, term: &PodTerm) -> bool {
    let Some(selector) = &term.selector else { return false };
    let is_required = term.weight.is_none();
    let sees_own_namespace =
        term.namespaces.is_empty() || term.namespaces.iter().any(|name| name == scope.namespace());
    is_required
        && sees_own_namespace
        && term.mismatch_label_keys.is_empty()
        && !term.match_label_keys.iter().any(|key| marks_revision(key, Kind::Deployment))
        && coverage(selector, workload) == Some(Coverage::All)
}

fn taken_port<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    replicas: u32,
) -> Option<Obstacle<'a>> {
    let mut ports = workload.pod.long_running().flat_map(|container| {
        container.ports.iter().enumerate().map(move |port| (container, port))
    });
    let (container, at, number) = ports.find_map(|(container, (at, port))| {
        Some((container, at, host_port(&workload.pod, port)?))
    })?;
    if has_spare_domain(scope, workload, HOSTNAME, replicas) {
        return None;
    }
    Some(Obstacle {
        condition: format!(
            "each pod takes host port {number}, so with only {} the rollout stalls",
            count(replicas, "usable node")
        ),
        pointer: workload.container_pointer(container, pointer!["ports", at]),
        label: "one pod for each node, old or new".to_owned(),
        claim: None,
    })
}

fn exclusive_claim<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Option<Obstacle<'a>> {
    let placement = &workload.pod.placement;
    let stays_on_one_node = !placement.node_name.is_empty()
        || placement.node_selector.0.iter().any(|term| term.key == HOSTNAME);
    workload.pod.volumes.iter().enumerate().find_map(|(at, volume)| {
        let VolumeSource::Claim { name, .. } = &volume.source else { return None };
        let claim = scope
            .find(Kind::PersistentVolumeClaim, scope.namespace(), name)?
            .downcast::<Claim>()?;
        let condition = match &*claim.access_modes {
            [mode] if mode == "ReadWriteOncePod" => {
                format!("claim {name} is {mode}, so the new pod never starts")
            }
            [mode] if mode == "ReadWriteOnce" && !stays_on_one_node => {
                format!(
                    "claim {name} is {mode}, so if the new pod lands on another node the rollout \
                     stalls"
                )
            }
            _ => return None,
        };
        let pointer = workload.pod_spec_pointer(pointer!["volumes", at, "persistentVolumeClaim"]);
        Some(Obstacle {
            condition,
            pointer,
            label: "the old pod holds this".to_owned(),
            claim: Some(claim.object),
        })
    })
}

/// Whether the nodes in view, as they are now, have a domain left once each replica has taken one.
fn has_spare_domain<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
    key: &str,
    replicas: u32,
) -> bool {
    if scope.nodes().next().is_none() {
        return false;
    }
    let fit = NodeFit::of(workload);
    let requests = Defaults::of(scope, scope.namespace()).pod_requests(&workload.pod);
    let mut domains = foldhash::HashSet::default();
    for node in scope.nodes() {
        if !fit.is_feasible(&NodeInfo::new(node), scheduler_requests(&requests)) {
            continue;
        }
        // Anti-affinity does not apply on a node that lacks the topology label.
        let Some(domain) = node_label(node, key) else { return true };
        domains.insert(domain);
        if domains.len() > replicas as usize {
            return true;
        }
    }
    false
}
