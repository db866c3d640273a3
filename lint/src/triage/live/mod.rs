//! `triage --cluster`: names what is stuck in a live cluster, most urgent first.

mod containers;
mod controllers;
mod diagnosis;
mod events;
mod fairness;
mod fields;
mod observations;
mod pending;
mod reporting;
mod server_state;
mod unmounted;

use std::collections::BTreeSet;
use std::sync::Arc;

use seaworthy_policies::unstable::unreachable_webhooks;
use seaworthy_policies::{Config, Context, Index, Kind, Severity, diagnose};

pub(crate) use self::diagnosis::Diagnosis;
use self::observations::{Observations, observe};
use self::reporting::{LiveCluster, with_usual_fixes};
use super::causes::FAIRNESS_REJECTED;
use super::log::LogSummary;
use crate::cluster::{Connection, Selection, Session};

/// Which cluster to look at, and what to ask of it.
pub(crate) struct TriageOptions<'a> {
    pub(crate) connection: &'a Connection,
    /// Only the culprits in this namespace are named.
    pub(crate) namespace: Option<&'a str>,
    /// ServiceAccounts whose flow schemas are wanted, each as `NAMESPACE:NAME`.
    pub(crate) accounts: &'a [String],
    pub(crate) config: &'a Config,
}

/// Finds what is stuck. The UIDs and ServiceAccounts that `log` mentions are looked up too.
pub(crate) fn diagnose(options: &TriageOptions, log: &LogSummary) -> anyhow::Result<Diagnosis> {
    let session = Session::open(options.connection)?;
    // Pods of other namespaces take up room on the nodes, so all are read even if one is named.
    let selection = Selection {
        namespace: options.namespace,
        tries_all: true,
        config: options.config,
        wants: is_needed,
    };
    let is_asked_about = |namespace: &str| options.namespace.is_none_or(|name| name == namespace);
    let (mut snapshot, observed) = session.read(&selection, |object, root| {
        let id = object.id();
        if !id.namespace().is_empty() && !is_asked_about(id.namespace()) {
            return None;
        }
        observe(object, root).map(|observation| (id.clone(), observation))
    })?;
    snapshot.require_namespace()?;
    let seen = Observations::sorted(observed);
    let index: Index = snapshot.objects.drain(..).map(Arc::new).collect();
    let mut context = Context::new(&index, options.config);
    (context.views, context.version) = (snapshot.views(), snapshot.version);
    let namespace = snapshot.namespace.as_deref().or(options.namespace);
    let cluster = LiveCluster { session: &session, context, namespace };

    let mut diagnosis = Diagnosis::about(&snapshot);
    let placement = diagnosis.placement(context, &snapshot);
    let was_rejected = log.groups.iter().any(|group| group.cause.id == FAIRNESS_REJECTED);
    let (urgent_rejections, past_rejections): (Vec<_>, Vec<_>) =
        fairness::culprits(&session, &seen.flows, was_rejected, &mut diagnosis.notices)
            .into_iter()
            .partition(|culprit| culprit.severity > Severity::Note);
    diagnosis.culprits = urgent_rejections;
    diagnosis
        .culprits
        .extend(unreachable_webhooks(context, namespace).into_iter().map(with_usual_fixes));
    diagnosis.culprits.extend(diagnose::stuck_budgets(context, &seen.budgets));
    let notices = &mut diagnosis.notices;
    diagnosis.culprits.extend(controllers::uncreated_pods(&cluster, &seen.shortfalls, notices));
    diagnosis.culprits.extend(pending::culprits(&cluster, &seen.unschedulable, &placement));
    diagnosis.culprits.extend(unmounted::culprits(&cluster, &seen.unmounted, notices));
    diagnosis.culprits.extend(containers::culprits(&cluster, &seen.containers));
    diagnosis.culprits.extend(seen.rollouts.into_iter().chain(seen.autoscalers));
    for culprit in placement.held_nodes {
        if is_asked_about(culprit.object.namespace()) {
            diagnosis.culprits.push(with_usual_fixes(culprit));
        }
    }
    diagnosis.culprits.extend(past_rejections);
    let accounts: BTreeSet<&String> = options.accounts.iter().chain(&log.accounts).collect();
    diagnosis.name_flows(context, &accounts, &log.uids, &seen.flows);
    Ok(diagnosis)
}

fn is_needed(kind: Kind) -> bool {
    !matches!(
        kind,
        Kind::Secret
            | Kind::ConfigMap
            | Kind::Ingress
            | Kind::ServiceAccount
            | Kind::VerticalPodAutoscaler
            | Kind::CustomResourceDefinition
    )
}
