//! What was found in a cluster, and what could not be checked there.

use std::collections::BTreeSet;

use seaworthy_policies::diagnose::{self, Culprit, Flow, Placement};
use seaworthy_policies::{Context, Kind, ObjectId, Severity, View};

use super::fairness::FlowObject;
use crate::cluster::Snapshot;

#[derive(Default)]
pub(crate) struct Diagnosis {
    pub(crate) culprits: Vec<Culprit>,
    /// Each UID in the text, with the schema or level that has it.
    pub(crate) uids: Vec<(String, Option<ObjectId>)>,
    pub(crate) accounts: Vec<(String, Vec<Flow>)>,
    pub(crate) notices: Vec<String>,
    pub(crate) errors: Vec<String>,
}

impl Diagnosis {
    /// The diagnosis of a cluster that could not be read at all.
    pub(crate) fn failed(error: &anyhow::Error) -> Self {
        Self { errors: vec![format!("{error:#}")], ..Self::default() }
    }

    pub(crate) fn has_warnings_or_worse(&self) -> bool {
        self.culprits.iter().any(|culprit| culprit.severity > Severity::Note)
    }

    /// Starts a diagnosis with what could not be read of the cluster.
    pub(super) fn about(snapshot: &Snapshot) -> Self {
        let mut diagnosis = Self {
            notices: snapshot.notices.clone(),
            errors: snapshot.errors.clone(),
            ..Self::default()
        };
        for hidden in &snapshot.hidden {
            match hidden.kind {
                Kind::Pod => {
                    diagnosis.errors.push(format!("{hidden}, so only flow control was checked"))
                }
                Kind::PodDisruptionBudget => {
                    diagnosis.notices.push(format!("{hidden}, so budgets were not checked"))
                }
                Kind::Service
                | Kind::MutatingWebhookConfiguration
                | Kind::ValidatingWebhookConfiguration => {
                    diagnosis.notices.push(format!("{hidden}, so webhooks were not all checked"))
                }
                _ => diagnosis.notices.push(hidden.to_string()),
            }
        }
        diagnosis
    }

    pub(super) fn placement(&mut self, context: Context<'_>, snapshot: &Snapshot) -> Placement {
        let outcome = match context.views.of(Kind::Node) {
            View::Absent => Err("nodes are hidden".to_owned()),
            _ if context.index.objects().all(|object| object.kind() != Kind::Node) => {
                return Placement::default();
            }
            _ => diagnose::placement(context).map_err(|error| error.to_string()),
        };
        let mut placement = match outcome {
            Ok(placement) => placement,
            Err(why) => {
                let skipped =
                    "Pending pods have no counts per domain, and scale-down was not checked";
                self.notices.push(format!("{skipped}: {why}"));
                return Placement::default();
            }
        };
        // An owner that RBAC hides would look as if it were deleted, and a hidden budget as if
        // there were none. Either would make the advice on scale-down wrong.
        if snapshot.namespace.is_some()
            || snapshot.hidden.iter().any(|hidden| affects_scale_down(hidden.kind))
        {
            placement.held_nodes.clear();
            self.notices.push(
                "scale-down was not checked: it needs every namespace's pods, owners and budgets"
                    .to_owned(),
            );
        }
        placement
    }

    pub(super) fn name_flows(
        &mut self,
        context: Context<'_>,
        accounts: &BTreeSet<&String>,
        uids: &BTreeSet<String>,
        objects: &[(ObjectId, FlowObject)],
    ) {
        if accounts.is_empty() && uids.is_empty() {
            return;
        }
        if context.views.of(Kind::FlowSchema) == View::Absent {
            return self.notices.push(
                "flow schemas are hidden, so UIDs and ServiceAccounts were not looked up"
                    .to_owned(),
            );
        }
        let name = |uid: &String| {
            objects.iter().find(|(_, object)| object.uid == *uid).map(|(id, _)| id.clone())
        };
        self.uids = uids.iter().map(|uid| (uid.clone(), name(uid))).collect();
        for (namespace, name) in accounts.iter().filter_map(|account| account.split_once(':')) {
            self.accounts.push((
                format!("{namespace}/{name}"),
                diagnose::flows_of(context, namespace, name),
            ));
        }
    }
}

fn affects_scale_down(kind: Kind) -> bool {
    use Kind::{
        DaemonSet, Deployment, Job, Pod, PodDisruptionBudget, ReplicaSet, ReplicationController,
        StatefulSet,
    };
    matches!(
        kind,
        Pod | ReplicaSet
            | ReplicationController
            | Deployment
            | StatefulSet
            | DaemonSet
            | Job
            | PodDisruptionBudget
    )
}
