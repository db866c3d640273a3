//! `triage --cluster`: names what is stuck in a live cluster, most urgent first.

mod containers;
mod fairness;
mod pending;
mod server_state;

use std::collections::BTreeSet;
use std::sync::Arc;

use seaworthy_document::Node;
use seaworthy_policies::diagnose::{self, BudgetStatus, Culprit, Flow, Placement};
use seaworthy_policies::{Config, Context, Index, Kind, Object, ObjectId, Severity, View};

use super::causes::{self, FAIRNESS_REJECTED};
use super::log::{Reading, Recogniser};
use crate::cluster::{Connection, Selection, Session, Snapshot};
use containers::Ailment;
use fairness::FlowObject;

pub(super) struct Question<'a> {
    pub(super) namespace: Option<&'a str>,
    /// ServiceAccounts, as `NAMESPACE:NAME`.
    pub(super) accounts: BTreeSet<&'a str>,
    pub(super) reading: &'a Reading,
    pub(super) config: &'a Config,
}

#[derive(Default)]
pub(super) struct Diagnosis {
    pub(super) culprits: Vec<Culprit>,
    /// Each UID in the text, with the schema or level that has it.
    pub(super) uids: Vec<(String, Option<ObjectId>)>,
    pub(super) accounts: Vec<(String, Vec<Flow>)>,
    pub(super) notices: Vec<String>,
    pub(super) errors: Vec<String>,
}

/// What the model leaves out of an object, and triage needs.
enum Observation {
    Budget(BudgetStatus),
    Unschedulable(String),
    Containers(Vec<Ailment>),
    Flow(FlowObject),
}

#[derive(Default)]
struct Observations {
    budgets: Vec<(ObjectId, BudgetStatus)>,
    unschedulable: Vec<(ObjectId, String)>,
    containers: Vec<(ObjectId, Vec<Ailment>)>,
    flows: Vec<(ObjectId, FlowObject)>,
}

/// What every check works with.
struct Inquiry<'a> {
    session: &'a Session,
    context: Context<'a>,
    recogniser: &'a Recogniser,
}

pub(super) fn diagnose(
    connection: &Connection,
    question: &Question,
    recogniser: &Recogniser,
) -> anyhow::Result<Diagnosis> {
    let session = Session::open(connection)?;
    // Other namespaces' pods take up room on the nodes, so -n narrows the answer and not the reading.
    let selection = Selection {
        namespace: question.namespace,
        tries_all: true,
        config: question.config,
        wants: is_needed,
    };
    let (mut snapshot, observed) = session.read(&selection, |object, root| {
        let id = object.id();
        let is_asked = id.namespace().is_empty()
            || question.namespace.is_none_or(|name| name == id.namespace());
        Some((id.clone(), observe(object, root).filter(|_| is_asked)?))
    })?;
    snapshot.require_namespace()?;
    let seen = Observations::sorted(observed);
    let index: Index = snapshot.objects.drain(..).map(Arc::new).collect();
    let mut context = Context::new(&index, question.config);
    (context.views, context.version) = (snapshot.views(), snapshot.version);
    let inquiry = Inquiry { session: &session, context, recogniser };

    let mut diagnosis = Diagnosis::about(&snapshot);
    let placement = diagnosis.placement(context, &snapshot);
    let was_rejected =
        question.reading.groups.iter().any(|group| group.cause.id == FAIRNESS_REJECTED);
    let (rejecting, rejected): (Vec<_>, Vec<_>) =
        fairness::culprits(&session, &seen.flows, was_rejected, &mut diagnosis)
            .into_iter()
            .partition(|culprit| culprit.severity > Severity::Note);
    let held_nodes = placement
        .held_nodes
        .iter()
        .filter(|culprit| question.namespace.is_none_or(|name| name == culprit.object.namespace()));
    diagnosis.culprits = rejecting;
    diagnosis.culprits.extend(diagnose::stuck_budgets(context, &seen.budgets));
    diagnosis.culprits.extend(pending::culprits(&inquiry, &seen.unschedulable, &placement));
    diagnosis.culprits.extend(containers::culprits(&inquiry, &seen.containers));
    diagnosis.culprits.extend(held_nodes.cloned().map(with_usual_fixes));
    diagnosis.culprits.extend(rejected);
    diagnosis.name_flows(context, question, &seen.flows);
    Ok(diagnosis)
}

fn is_needed(kind: Kind) -> bool {
    !matches!(
        kind,
        Kind::Secret | Kind::ConfigMap | Kind::Service | Kind::Ingress | Kind::ServiceAccount
    )
}

fn bears_on_scale_down(kind: Kind) -> bool {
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

fn observe(object: &Object, root: Node<'_>) -> Option<Observation> {
    match object.kind() {
        Kind::PodDisruptionBudget => Some(Observation::Budget(BudgetStatus::read(root))),
        Kind::FlowSchema | Kind::PriorityLevelConfiguration => {
            Some(Observation::Flow(FlowObject::read(root)))
        }
        Kind::Pod if !object.is_terminating() => pending::refusal(root)
            .map(Observation::Unschedulable)
            .or_else(|| containers::ailments(root).map(Observation::Containers)),
        _ => None,
    }
}

impl Observations {
    fn sorted(mut observed: Vec<(ObjectId, Observation)>) -> Self {
        observed.sort_by(|left, right| left.0.cmp(&right.0));
        let mut all = Self::default();
        for (id, observation) in observed {
            match observation {
                Observation::Budget(status) => all.budgets.push((id, status)),
                Observation::Unschedulable(message) => all.unschedulable.push((id, message)),
                Observation::Containers(ailments) => all.containers.push((id, ailments)),
                Observation::Flow(object) => all.flows.push((id, object)),
            }
        }
        all
    }
}

impl Diagnosis {
    fn about(snapshot: &Snapshot) -> Self {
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
                _ => diagnosis.notices.push(hidden.to_string()),
            }
        }
        diagnosis
    }

    fn placement(&mut self, context: Context<'_>, snapshot: &Snapshot) -> Placement {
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
        // A hidden owner would look like a missing one, and a hidden budget like none.
        if snapshot.namespace.is_some()
            || snapshot.hidden.iter().any(|hidden| bears_on_scale_down(hidden.kind))
        {
            placement.held_nodes.clear();
            self.notices.push(
                "scale-down was not checked: it needs every namespace's pods, owners and budgets"
                    .to_owned(),
            );
        }
        placement
    }

    fn name_flows(
        &mut self,
        context: Context<'_>,
        question: &Question,
        objects: &[(ObjectId, FlowObject)],
    ) {
        if question.accounts.is_empty() && question.reading.uids.is_empty() {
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
        self.uids = question.reading.uids.iter().map(|uid| (uid.clone(), name(uid))).collect();
        for (namespace, name) in
            question.accounts.iter().filter_map(|account| account.split_once(':'))
        {
            self.accounts.push((
                format!("{namespace}/{name}"),
                diagnose::flows_of(context, namespace, name),
            ));
        }
    }
}

impl<'a> Inquiry<'a> {
    fn owner_of(&self, pod: &ObjectId) -> Option<&'a Object> {
        Some(diagnose::owner_of(self.context, self.context.index.get(pod)?))
    }
}

/// The name to report a workload under: for a pod that an operator made, the operator's own object.
fn name_to_report(workload: &Object) -> &ObjectId {
    let operator = workload
        .controller()
        .filter(|owner| workload.kind() == Kind::Pod && owner.kind() != "Node");
    operator.unwrap_or(workload.id())
}

fn with_usual_fixes(mut culprit: Culprit) -> Culprit {
    let fixes = causes::named(culprit.cause).map_or(&[][..], |cause| cause.fix);
    culprit.help.extend(fixes.iter().map(ToString::to_string));
    culprit
}

/// The string at a JSON Pointer, or nothing.
fn text_at<'a>(node: Node<'a>, pointer: &str) -> &'a str {
    node.at(pointer).and_then(Node::as_str).unwrap_or_default()
}

fn items_at<'a>(node: Node<'a>, pointer: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    node.at(pointer).into_iter().flat_map(Node::items)
}

/// `a, b, c and 4 more`.
fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 3;
    let rest = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).collect::<Vec<_>>().join(", ");
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}
