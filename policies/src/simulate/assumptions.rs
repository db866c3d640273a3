//! What the answer rests on, and what the input uses that the model leaves out.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::events::Run;
use super::scenario::{Binding, Controller, Owner, PodState, ResolvedEvent, Scenario};
use crate::behavior::budget::{Demand, Scale};
use crate::behavior::refusal::unseen_references;
use crate::behavior::resources::Defaults;
use crate::behavior::scale_down::UnremovableReason;
use crate::behavior::volumes::VolumeTopology;
use crate::config::simulate::Flavor;
use crate::model::pod_labels::{POD_INDEX, POD_NAME};
use crate::model::{Budget, CPU, Details, MEMORY, Node, Phase, Setting, Workload};
use crate::scope::Scope;
use crate::wording::list as names;
use crate::{Index, Kind, KubeVersion, Object, View};

/// The version of Kubernetes whose behaviour is simulated.
const MODELLED: KubeVersion = KubeVersion::minor(34);

const MOST_NAMED: usize = 30;

type OwnerPredicate = fn(&Owner<'_>) -> bool;

/// What is not modelled, and how to tell that a workload uses it.
const LEFT_OUT: [(&str, OwnerPredicate); 4] = [
    ("Resource claims are left out", |it| it.workload.pod.placement.has_resource_claims),
    ("A request that is a placeholder counts as nothing", |it| {
        let defaults = Defaults::default();
        [CPU, MEMORY]
            .iter()
            .any(|resource| defaults.pod_request(&it.workload.pod, resource).is_none())
    }),
    ("A replica count that is not known counts as 1", |it| {
        it.workload.replicas == Setting::Unknown
    }),
    (
        "A controller that is custom or not in the input is taken to replace its pods and to have \
         a scale",
        |it| matches!(it.controller, Controller::Replicas) && it.scale == Scale::Unknown,
    ),
];

const REPLACEMENT: &str = "A replacement takes some time to become ready, from far less than an \
    old pod takes to stop to far more. A pod counts as not ready once it is told to stop.";

/// `all` holds the objects as they were given, alternatives included.
pub(super) fn list(scenario: &Scenario<'_>, all: &Index, run: &Run<'_, '_>) -> Vec<String> {
    let mut notes = Notes { scenario, found: vec![starting_point(scenario)] };
    notes.event(run);
    notes.placed_anyway(run);
    notes.of_input(all)
}

pub(super) fn list_for_all(scenario: &Scenario<'_>, all: &Index) -> Vec<String> {
    let events = "Each event starts afresh. Nodes that differ only in name are each drained, and \
        share a column that shows the worst. An upgrade skips a node whose drain is refused. \
        The pods of a lost zone get deleted, which by default starts after 5 minutes.";
    let found = vec![starting_point(scenario), events.to_owned(), REPLACEMENT.to_owned()];
    let mut notes = Notes { scenario, found };
    notes.owners("A workload that is updated OnDelete is not rolled out", |owner| {
        owner.can_roll_out() && !owner.is_restartable()
    });
    notes.of_input(all)
}

fn starting_point(scenario: &Scenario<'_>) -> String {
    let has_live_pods = scenario.context.views.of(Kind::Pod) == View::Complete
        || scenario
            .owners
            .iter()
            .flat_map(|owner| &owner.input_pods)
            .any(|it| it.pod.object.stored);
    let text = if has_live_pods {
        "Pods start where they are and as healthy as they are. A replacement becomes ready unless \
         all its fellows crash-loop."
    } else {
        "The nodes hold only what is in the input. Workloads are applied in order, each after the \
         last has settled."
    };
    format!("{text} Nothing adds a node.")
}

struct Notes<'c, 'a> {
    scenario: &'c Scenario<'a>,
    found: Vec<String>,
}

impl<'a> Notes<'_, 'a> {
    fn of_input(mut self, all: &Index) -> Vec<String> {
        for (text, uses) in LEFT_OUT {
            self.owners(text, uses);
        }
        self.choices();
        self.references();
        self.unused(all);
        self.found
    }

    /// Notes what pods refer to that is not in view.
    fn references(&mut self) {
        let (scenario, context) = (self.scenario, self.scenario.context);
        let mut unseen = BTreeSet::new();
        for workload in scenario.owners.iter().map(|owner| owner.workload) {
            let scope = Scope::new(context, workload.object, None);
            let named = unseen_references(&scope, workload).into_iter();
            let assumed = named.filter(|(kind, ..)| scope.view(*kind) != View::Complete);
            unseen.extend(assumed.map(|(kind, name, _)| format!("{} {name}", kind.name())));
        }
        let is_unknown = |binding: &Binding<'_>| matches!(binding, Binding::Later(_, Some(it)) if it.topology == VolumeTopology::Unknown);
        unseen.extend(scenario.storage.assumed.iter().cloned());
        if !unseen.is_empty() {
            let all = unseen.iter().take(MOST_NAMED).cloned().collect::<Vec<_>>().join(", ");
            let more = if unseen.len() > MOST_NAMED { " and others" } else { "" };
            self.found.push(format!(
                "What is named but not given is taken to exist, unless --complete is set: {all}{more}."
            ));
        }
        let claims = scenario.storage.claims.iter().filter(|claim| is_unknown(&claim.binding));
        self.add(
            "A volume whose topology is not in view may follow its pod to any node, and a zone's \
             loss is tried both ways",
            claims.map(|claim| &claim.name),
        );
        let spec = |owner: &Owner<'_>| &scenario.pod_specs[owner.revisions[0].info];
        self.owners(
            "A pod whose PriorityClass is not given neither preempts nor is preempted",
            |it| {
                spec(it).priority.is_none()
                    && spec(it).refusal.is_none()
                    && !it.workload.object.stored
            },
        );
        self.owners("The default scheduler stands in for the one that is named", |owner| {
            !owner.workload.pod.placement.scheduler.is_empty() && !spec(owner).lacks_scheduler
        });
        self.owners("Before 1.37 the API server drops a StatefulSet's maxUnavailable", |owner| {
            matches!(owner.controller, Controller::StatefulSet(_))
                && !owner.workload.update.max_unavailable.is_unset()
                && scenario.max_unavailable_of_stateful_set(owner).is_none()
        });
    }

    /// Notes where the simulator had to choose a value that the input does not settle.
    fn choices(&mut self) {
        let scenario = self.scenario;
        self.owners("An autoscaled workload runs its minimum", |owner| {
            owner.input_pods.is_empty()
                && !owner.workload.object.stored
                && owner.is_autoscaled(scenario.context)
        });
        self.owners(
            "A RuntimeClass that is not given adds only what live pods show of it",
            |owner| {
                matches!(owner.admitted_pod(scenario.context).runtime_class(), Setting::Unknown)
            },
        );
        self.owners("A template that differs from its live pods is rolled out first", |owner| {
            !owner.input_pods.is_empty()
                && owner.input_pods.iter().all(|it| it.revision + 1 < owner.revisions.len())
        });
        self.owners("A pod that names a node which is not given is scheduled afresh", |owner| {
            let is_named = |pod: &crate::model::Pod| !pod.placement.node_name.is_empty();
            owner.input_pods.iter().any(|it| it.node.is_none() && is_named(&it.pod.pod))
                || (owner.has_template()
                    && is_named(&owner.workload.pod)
                    && owner.revisions[0].named_node.is_none())
        });
    }

    /// Notes the pods that are Pending in the input but that the simulator could place.
    fn placed_anyway(&mut self, run: &Run<'_, '_>) {
        let was_waiting = |pod: &&Object| {
            let pod =
                pod.downcast::<Workload>().filter(|pod| pod.pod.placement.node_name.is_empty());
            pod.and_then(|pod| pod.spec.status())
                .is_some_and(|status| status.phase == Phase::Pending)
        };
        let cluster = if matches!(self.scenario.event, ResolvedEvent::Apply) {
            &run.after
        } else {
            &run.before
        };
        let placed =
            cluster.pods.iter().filter(|pod| pod.node.is_some()).filter_map(|pod| pod.source);
        let text = "A Pending pod that fits is placed, though something left out may hold it";
        self.add(text, placed.filter(was_waiting).map(Object::id));
    }

    /// Notes the objects that have less effect here than in a cluster.
    fn unused(&mut self, all: &Index) {
        let scenario = self.scenario;
        self.objects("A CronJob starts no pods", all, |object| object.kind == Kind::CronJob);
        self.objects("A node that states no size is left out", all, |object| {
            object.downcast::<Node>().is_some_and(|node| !node.has_size())
        });

        self.objects(
            "A budget that is invalid or holds a placeholder is left out",
            all,
            |object| {
                object.downcast::<Budget>().is_some_and(|budget| Demand::of(&budget).is_none())
            },
        );
        self.objects("A budget selects no new pod by its name or index", all, |object| {
            let selector =
                object.downcast::<Budget>().and_then(|budget| budget.spec.selector.as_ref());
            selector
                .into_iter()
                .flat_map(|it| &it.0)
                .any(|it| [POD_NAME, POD_INDEX].contains(&it.key.as_str()))
        });
        if scenario.context.version != MODELLED {
            self.found.push(format!(
                "The behaviour is that of Kubernetes {MODELLED}, not {}.",
                scenario.context.version
            ));
        }
        self.repeated(all);
    }

    fn repeated(&mut self, all: &Index) {
        let is_first_of_several = |object: &&Arc<Object>| {
            let copies = all.alternatives(object.id());
            matches!(copies, [first, _, ..] if Arc::ptr_eq(first, object))
        };
        let matters = |kind| {
            !matches!(
                kind,
                Kind::Other
                    | Kind::ConfigMap
                    | Kind::Secret
                    | Kind::VerticalPodAutoscaler
                    | Kind::MutatingWebhookConfiguration
                    | Kind::ValidatingWebhookConfiguration
            )
        };
        let repeated = all.objects().filter(|it| matters(it.kind)).filter(is_first_of_several);
        self.add(
            "Of an object that is given more than once, one copy is used; name one environment to \
             choose",
            repeated.map(|object| format!("{} from {}", object.id(), object.path())),
        );
    }

    /// Notes how the event was played.
    fn event(&mut self, run: &Run<'_, '_>) {
        let cluster = &run.after;
        let text = match self.scenario.event {
            ResolvedEvent::Nothing | ResolvedEvent::Apply => return,
            ResolvedEvent::Rollout(_) => {
                "The new revision has the same template, as after kubectl rollout restart."
            }
            ResolvedEvent::Drain(_) => {
                "The drain runs with --ignore-daemonsets --delete-emptydir-data --force, and no \
                 timeout."
            }
            ResolvedEvent::Upgrade { surge: 0, .. } => {
                "Nodes are drained in order, with no timeout, and each comes back before the next. \
                 A failure is shown at its worst."
            }
            ResolvedEvent::Upgrade { .. } => {
                "Nodes are drained in order, with no timeout. A copy of each joins before it is \
                 drained and removed. A failure is shown at its worst."
            }
            ResolvedEvent::ZoneLoss(_) => {
                "The lost nodes stay registered and their pods get deleted, which by default \
                 starts after 5 minutes."
            }
            ResolvedEvent::ScaleDown => return self.scale_down(run),
        };
        self.found.extend([text, REPLACEMENT].map(str::to_owned));
        let gone = cluster.pods.iter().filter(|pod| pod.state == PodState::Gone);
        let displaced: BTreeSet<_> = gone.map(|pod| pod.owner).collect();
        let owners = &self.scenario.owners;
        let displaced = |is_kind: OwnerPredicate| {
            displaced.iter().map(|id| &owners[*id]).filter(move |it| is_kind(it)).map(|it| it.id)
        };
        let jobs = displaced(|owner| matches!(owner.workload.details, Details::Job { .. }));
        self.add("A Job replaces its pods, as if its backoffLimit were not reached", jobs);
        let bare = displaced(|owner| {
            matches!(owner.controller, Controller::None) && !owner.is_node_bound()
        });
        self.add(
            "A pod with no controller is gone for good, which does not count as a failure",
            bare,
        );
        let stateful = displaced(|owner| matches!(owner.controller, Controller::StatefulSet(_)));
        if matches!(self.scenario.event, ResolvedEvent::ZoneLoss(_)) {
            let text = "A StatefulSet waits for that deletion, which someone must force or bring \
                        about by deleting the Node";
            self.add(text, stateful);
        }
    }

    fn scale_down(&mut self, run: &Run<'_, '_>) {
        let settings = &self.scenario.context.config.simulate.scale_down;
        let flavor = if settings.flavor == Flavor::Gke { "GKE's" } else { "the upstream" };
        self.found.push(format!(
            "Each node is judged as if it alone were removed, by {flavor} cluster autoscaler with \
             a threshold of {}.",
            settings.utilization_threshold,
        ));
        if run
            .verdicts
            .iter()
            .any(|verdict| verdict.reason == Some(UnremovableReason::KubeSystemUnmovable))
        {
            let text = "A kube-system pod is taken as less than an hour old. From 1.33, an older \
                        one holds no node.";
            self.found.push(text.to_owned());
        }
    }

    fn owners(&mut self, text: &str, applies: impl Fn(&Owner<'a>) -> bool) {
        self.add(
            text,
            self.scenario.owners.iter().filter(|owner| applies(owner)).map(|owner| owner.id),
        );
    }

    fn objects(&mut self, text: &str, all: &Index, applies: impl Fn(&Object) -> bool) {
        self.add(text, all.objects().filter(|object| applies(object)).map(|object| object.id()));
    }

    fn add(&mut self, text: &str, subjects: impl Iterator<Item = impl std::fmt::Display>) {
        let subjects = names(subjects);
        if !subjects.is_empty() {
            self.found.push(format!("{text}: {subjects}."));
        }
    }
}
