//! The changes that may keep a workload from losing every ready pod, or get its pods created.

use super::candidates::{Candidates, Cost};
use super::change::ChangeKind;
use crate::model::{HOSTNAME, Strategy, ZONE};
use crate::simulate::field_ref::Statement;
use crate::simulate::scenario::{Controller, OwnerId, ResolvedEvent};

impl Candidates<'_, '_, '_> {
    pub(super) fn for_outage(&mut self, id: OwnerId) {
        let (cluster, owner) = (self.cluster, &self.cluster.scenario.owners[id]);
        let (object, spec) =
            (owner.workload.object, &cluster.scenario.pod_specs[owner.revisions[0].info]);
        // Two pods on one claim may corrupt its data, which no simulation would show.
        let can_overlap = spec.claims.is_empty();
        let is_deployment = matches!(owner.controller, Controller::Deployment);
        self.make_healthy(id);
        if !is_deployment && !matches!(owner.controller, Controller::StatefulSet(_)) {
            return;
        }
        match cluster.event {
            ResolvedEvent::Rollout(_) if is_deployment && can_overlap => {
                let advice = match owner.workload.update.strategy {
                    Strategy::Recreate => {
                        "use RollingUpdate with maxUnavailable: 0, if two versions may run at once"
                    }
                    _ => "set maxSurge: 1 and maxUnavailable: 0",
                };
                self.edit(Cost::Setting, object, "/spec/strategy", ChangeKind::SurgeFirst, advice);
            }
            _ if owner.replicas == 1 && can_overlap => self.add_second_pod(id),
            _ if owner.replicas == 1 => {}
            ResolvedEvent::ZoneLoss(_) => self.spread_over(id, ZONE),
            _ if spec.budgets.is_empty() && owner.workload.selector.is_some() => {
                let text =
                    format!("{}: add a PodDisruptionBudget with maxUnavailable: 1", owner.id);
                let statement = Statement::about_object(object, text);
                self.add(Cost::Setting, object, ChangeKind::AddBudget, statement);
            }
            _ => self.spread_over(id, HOSTNAME),
        }
    }

    fn add_second_pod(&mut self, id: OwnerId) {
        let (scenario, owner) = (self.cluster.scenario, &self.cluster.scenario.owners[id]);
        let advice = match owner.controller {
            Controller::StatefulSet(_) => "set it to 2, if the app replicates its own data",
            _ => "set it to 2, if two copies may run at once",
        };
        let (object, field) = owner.replicas_field(scenario.context);
        self.edit(Cost::Capacity, object, field, ChangeKind::Replicas(2), advice);
    }

    fn spread_over(&mut self, id: OwnerId, key: &'static str) {
        let spread = &self.cluster.scenario.owners[id].workload.pod.placement.spread;
        if !spread.iter().any(|it| it.is_hard && it.topology_key == key) {
            let advice = format!(
                "spread over {key} with maxSkew: 1, DoNotSchedule and nodeTaintsPolicy: Honor"
            );
            let change = ChangeKind::SpreadOver(key);
            self.edit_pod(Cost::Setting, id, "/topologySpreadConstraints", change, &advice);
        }
    }

    pub(super) fn for_missing(&mut self, id: OwnerId) {
        let (cluster, owner) = (self.cluster, &self.cluster.scenario.owners[id]);
        let object = owner.workload.object;
        self.make_healthy(id);
        self.resume(id);
        if let Some((kind, name)) = cluster.refusal(id).and_then(|refusal| refusal.absent) {
            let text = format!("create the {} {name}, or correct the name", kind.name());
            let change = ChangeKind::Create(kind, name.into());
            self.add(Cost::Setting, object, change, Statement::plain(text));
        }
        let exceeded =
            cluster.owner_states[id].refused.into_iter().flat_map(|it| cluster.exceeded(it));
        for (entry, amount) in exceeded {
            let charge = cluster.scenario.quotas.entries[entry].charge;
            let needed =
                cluster.quota_used[entry] + amount.scaled(cluster.missing_of(id) as i128, 1);
            let advice = format!("raise it to {}", charge.counted.display(needed));
            let change = ChangeKind::RaiseQuota(charge.name.into(), needed);
            self.edit(Cost::Capacity, charge.quota.object, charge.pointer(), change, &advice);
        }
    }

    pub(super) fn resume(&mut self, id: OwnerId) {
        let workload = self.cluster.scenario.owners[id].workload;
        if workload.update.paused {
            self.edit(
                Cost::Setting,
                workload.object,
                "/spec/paused",
                ChangeKind::Resume,
                "remove it",
            );
        }
    }
}
