//! Anything that runs pods.

use super::{
    Container, Field, IntOrPercent, Kind, Pod, PodStatus, Selector, Setting, Target, Text,
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Workload {
    /// A Job's or CronJob's is its parallelism.
    pub(crate) replicas: Setting<u32>,
    pub(crate) selector: Option<Selector>,
    /// The JSON Pointer of the pod template; empty for a Pod.
    pub(crate) template: Text,
    pub(crate) pod: Pod,
    pub(crate) update: Update,
    pub(crate) details: Details,
}

/// How pods are replaced when the template changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Update {
    pub(crate) strategy: Strategy,
    /// The strategy is a mapping that a fix can add to.
    pub(crate) is_written: bool,
    pub(crate) paused: bool,
    pub(crate) max_surge: Setting<IntOrPercent>,
    pub(crate) max_unavailable: Setting<IntOrPercent>,
    pub(crate) progress_deadline_seconds: Setting<u32>,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(crate) enum Strategy {
    Rolling,
    Recreate,
    OnDelete,
    /// Not modelled, or the kind has none.
    #[default]
    Other,
}

/// What only some kinds have.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Details {
    Plain,
    Pod(PodStatus),
    StatefulSet(Box<StatefulSet>),
    Job {
        finished: bool,
        suspended: bool,
    },
    CronJob(Box<CronJob>),
    /// An Argo Rollout that takes its template from another workload.
    Borrowed(Box<WorkloadRef>),
    Custom {
        replicas_pointer: Option<Text>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StatefulSet {
    pub(crate) service_name: Text,
    pub(crate) parallel: bool,
    pub(crate) partition: u32,
    pub(crate) first_ordinal: u32,
    pub(crate) has_claim_templates: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CronJob {
    pub(crate) schedule: Text,
    pub(crate) suspended: bool,
    pub(crate) allows_overlap: bool,
    pub(crate) has_deadline: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WorkloadRef {
    pub(crate) target: Target,
    /// The Rollout scales the referenced workload to zero.
    pub(crate) scales_down: bool,
}

/// Where a kind that the config lists under `workloads` keeps its pod template and replica count.
#[derive(Clone, Copy)]
pub(crate) struct CustomWorkload<'a> {
    pub(crate) template: &'a str,
    pub(crate) replicas: Option<&'a str>,
}

impl Workload {
    pub(crate) fn read(root: Field<'_>, kind: Kind, custom: Option<CustomWorkload<'_>>) -> Self {
        let spec = root.get("spec");
        let job = || if kind == Kind::CronJob { spec.get("jobTemplate").get("spec") } else { spec };
        let (pointer, template) = match (kind, custom) {
            (_, Some(custom)) => (custom.template, root.at(custom.template)),
            (Kind::Pod, _) => ("", root),
            (Kind::CronJob, _) => ("/spec/jobTemplate/spec/template", job().get("template")),
            _ => ("/spec/template", spec.get("template")),
        };
        let replicas = match (kind, custom) {
            (_, Some(custom)) => {
                custom.replicas.map_or(Setting::Unknown, |pointer| root.at(pointer).count())
            }
            (Kind::Pod | Kind::DaemonSet, _) => Setting::Unset,
            (Kind::Job | Kind::CronJob, _) => read_parallelism(job()),
            _ => spec.get("replicas").count(),
        };
        let selector = match kind {
            Kind::Pod | Kind::CronJob | Kind::CustomWorkload => None,
            Kind::ReplicationController | Kind::DeploymentConfig => {
                spec.get("selector").then(Selector::read_map)
            }
            _ => Selector::read(spec.get("selector")),
        };
        let details = read_details(root, kind, custom);
        let mut pod = Pod::read(template, root.get("metadata"));
        if let (Details::Borrowed(_), Some(selector)) = (&details, &selector) {
            pod.labels = selector.required_labels();
        }
        Self {
            replicas,
            selector,
            template: pointer.into(),
            pod,
            update: Update::read(spec, kind),
            details,
        }
    }

    /// The JSON Pointer of `rest` under the pod spec.
    pub(crate) fn pod_field(&self, rest: &str) -> String {
        [&self.template, "/spec", rest].concat()
    }

    /// The JSON Pointer of `rest` under the pod's metadata.
    pub(crate) fn pod_metadata(&self, rest: &str) -> String {
        [&self.template, "/metadata", rest].concat()
    }

    /// The JSON Pointer of `rest` under a container.
    pub(crate) fn container_field(&self, container: &Container, rest: &str) -> String {
        format!("{}/spec/{}/{}{rest}", self.template, container.list_name(), container.position)
    }

    pub(crate) fn replicas_field(&self) -> &str {
        match &self.details {
            Details::Custom { replicas_pointer } => replicas_pointer.as_deref().unwrap_or("/spec"),
            Details::Job { .. } => "/spec/parallelism",
            Details::CronJob(_) => "/spec/jobTemplate/spec/parallelism",
            Details::Pod(_) => "/kind",
            _ => "/spec/replicas",
        }
    }

    pub(crate) fn status(&self) -> Option<&PodStatus> {
        if let Details::Pod(status) = &self.details { Some(status) } else { None }
    }
}

fn read_parallelism(job: Field<'_>) -> Setting<u32> {
    match (job.get("parallelism").count(), job.get("completions").count()) {
        (Setting::Is(parallelism), Setting::Is(completions)) => {
            Setting::Is(parallelism.min(completions))
        }
        (parallelism, _) => parallelism,
    }
}

fn read_details(root: Field<'_>, kind: Kind, custom: Option<CustomWorkload<'_>>) -> Details {
    let spec = root.get("spec");
    match kind {
        Kind::Pod => Details::Pod(PodStatus::read(root.get("status"))),
        Kind::StatefulSet => Details::StatefulSet(Box::new(StatefulSet {
            service_name: spec.get("serviceName").text(),
            parallel: spec.get("podManagementPolicy").is("Parallel"),
            partition: spec
                .get("updateStrategy")
                .get("rollingUpdate")
                .get("partition")
                .count()
                .known()
                .unwrap_or(0),
            first_ordinal: spec.get("ordinals").get("start").count().known().unwrap_or(0),
            has_claim_templates: spec.get("volumeClaimTemplates").items().next().is_some(),
        })),
        Kind::Job => Details::Job {
            suspended: spec.get("suspend").flag(),
            finished: root.get("status").get("conditions").items().any(|condition| {
                matches!(condition.get("type").str(), Some("Complete" | "Failed"))
                    && condition.get("status").is("True")
            }),
        },
        Kind::CronJob => Details::CronJob(Box::new(CronJob {
            schedule: spec.get("schedule").text(),
            suspended: spec.get("suspend").flag(),
            allows_overlap: matches!(
                spec.get("concurrencyPolicy").str(),
                None | Some("Allow" | "")
            ),
            has_deadline: ["", "/template/spec"].iter().any(|level| {
                spec.at(&format!("/jobTemplate/spec{level}/activeDeadlineSeconds")).is_set()
            }),
        })),
        Kind::Rollout if spec.get("workloadRef").is_set() => {
            Details::Borrowed(Box::new(WorkloadRef {
                target: Target::read(spec.get("workloadRef")),
                scales_down: matches!(
                    spec.get("workloadRef").get("scaleDown").str(),
                    Some("onsuccess" | "progressively")
                ),
            }))
        }
        Kind::CustomWorkload => Details::Custom {
            replicas_pointer: custom.and_then(|custom| custom.replicas).map(Text::from),
        },
        _ => Details::Plain,
    }
}

impl Update {
    fn read(spec: Field<'_>, kind: Kind) -> Self {
        let (strategy, bounds) = match kind {
            Kind::Deployment => (spec.get("strategy"), "rollingUpdate"),
            Kind::DeploymentConfig => (spec.get("strategy"), "rollingParams"),
            Kind::StatefulSet | Kind::DaemonSet => (spec.get("updateStrategy"), "rollingUpdate"),
            Kind::Rollout => {
                return Self {
                    progress_deadline_seconds: spec.get("progressDeadlineSeconds").count(),
                    ..Self::default()
                };
            }
            _ => return Self::default(),
        };
        Self {
            strategy: match strategy.get("type").str() {
                None | Some("" | "RollingUpdate" | "Rolling") => Strategy::Rolling,
                Some("Recreate") => Strategy::Recreate,
                Some("OnDelete") => Strategy::OnDelete,
                Some(_) => Strategy::Other,
            },
            is_written: strategy.is_set(),
            paused: spec.get("paused").flag(),
            max_surge: strategy.get(bounds).get("maxSurge").int_or_percent(),
            max_unavailable: strategy.get(bounds).get("maxUnavailable").int_or_percent(),
            progress_deadline_seconds: spec.get("progressDeadlineSeconds").count(),
        }
    }
}
