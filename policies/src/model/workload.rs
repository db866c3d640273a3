//! Anything that runs pods.

use std::borrow::Cow;

use super::optional_mappings::{IN_CONTAINER, IN_POD, IN_WORKLOAD, PresentMappings};
use super::{
    Claim, CompactString, Container, Field, IntOrPercent, Kind, Pod, PodStatus, Role, Selector,
    Setting, TargetRef, VolumeSource,
};
use crate::pointer::{AsPointer, Pointer, PointerBuf};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Workload {
    /// For a Job or CronJob, this is its parallelism.
    pub(crate) replicas: Setting<u32>,
    pub(crate) selector: Option<Selector>,
    /// Where the pod template is. For a Pod, that is the root.
    pub(crate) template: Cow<'static, Pointer>,
    pub(crate) pod: Pod,
    pub(crate) update: Update,
    pub(crate) details: Details,
    present_mappings: PresentMappings,
}

/// How pods are replaced when the template changes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Update {
    pub(crate) strategy: Strategy,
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
    WorkloadRef(Box<WorkloadRef>),
    Custom {
        replicas_pointer: Option<PointerBuf>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StatefulSet {
    pub(crate) service_name: CompactString,
    pub(crate) parallel: bool,
    pub(crate) partition: u32,
    pub(crate) first_ordinal: u32,
    pub(crate) claim_templates: Box<[Claim]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CronJob {
    pub(crate) schedule: CompactString,
    pub(crate) suspended: bool,
    pub(crate) allows_overlap: bool,
    pub(crate) has_deadline: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WorkloadRef {
    pub(crate) target: TargetRef,
    /// The Rollout scales the referenced workload to zero.
    pub(crate) scales_down: bool,
}

/// Where a kind that the config lists under `workloads` keeps its pod template and replica count.
#[derive(Clone, Copy)]
pub(crate) struct CustomWorkload<'a> {
    pub(crate) template: &'a Pointer,
    pub(crate) replicas: Option<&'a Pointer>,
}

impl Workload {
    pub(crate) fn read(root: Field<'_>, kind: Kind, custom: Option<CustomWorkload<'_>>) -> Self {
        let spec = root.get("spec");
        let job = || if kind == Kind::CronJob { spec.get("jobTemplate").get("spec") } else { spec };
        let fixed = |pointer| Cow::Borrowed(Pointer::from_static(pointer));
        let (pointer, template) = match (kind, custom) {
            (_, Some(custom)) => (Cow::Owned(custom.template.to_buf()), root.at(custom.template)),
            (Kind::Pod, _) => (fixed(""), root),
            (Kind::CronJob, _) => (fixed("/spec/jobTemplate/spec/template"), job().get("template")),
            _ => (fixed("/spec/template"), spec.get("template")),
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
        if let (Details::WorkloadRef(_), Some(selector)) = (&details, &selector) {
            pod.labels = selector.required_labels();
        }
        Self {
            replicas,
            selector,
            template: pointer,
            pod,
            update: Update::read(spec, kind),
            details,
            present_mappings: PresentMappings::read(IN_WORKLOAD, root),
        }
    }

    /// `rest` under the pod's `spec`.
    pub(crate) fn pod_spec_pointer(&self, rest: impl AsPointer) -> PointerBuf {
        let mut pointer = self.template.with_trailing_token("spec");
        pointer.append(rest.as_pointer());
        pointer
    }

    /// `rest` under the pod's `metadata`.
    pub(crate) fn pod_metadata_pointer(&self, rest: impl AsPointer) -> PointerBuf {
        let mut pointer = self.template.with_trailing_token("metadata");
        pointer.append(rest.as_pointer());
        pointer
    }

    /// `rest` under one of the pod's containers.
    pub(crate) fn container_pointer(
        &self,
        container: &Container,
        rest: impl AsPointer,
    ) -> PointerBuf {
        let mut pointer = self.template.with_trailing_token("spec");
        pointer.push_back(container.list_name());
        pointer.push_back(container.position);
        pointer.append(rest.as_pointer());
        pointer
    }

    /// The field that decides how many pods there are.
    pub(crate) fn replicas_pointer(&self) -> &Pointer {
        Pointer::from_static(match &self.details {
            Details::Custom { replicas_pointer: Some(pointer) } => return pointer,
            Details::Custom { replicas_pointer: None } => "/spec",
            Details::Job { .. } => "/spec/parallelism",
            Details::CronJob(_) => "/spec/jobTemplate/spec/parallelism",
            Details::Pod(_) => "/kind",
            _ => "/spec/replicas",
        })
    }

    /// The optional mappings that the manifest lacks and that `field` is or lies in, outermost
    /// first.
    pub(crate) fn absent_mappings(&self, field: &Pointer) -> Vec<PointerBuf> {
        let mut absent = self.present_mappings.absent_above(IN_WORKLOAD, Pointer::root(), field);
        absent.extend(self.pod.present_mappings.absent_above(IN_POD, &self.template, field));
        if let Some(container) = self.container_holding(field) {
            let base = self.container_pointer(container, "");
            absent.extend(container.present_mappings.absent_above(IN_CONTAINER, &base, field));
        }
        absent
    }

    fn container_holding(&self, field: &Pointer) -> Option<&Container> {
        let mut tokens = field.strip_prefix(&self.pod_spec_pointer(""))?.tokens();
        let (list, position) = (tokens.next()?, tokens.next()?.encoded().parse::<u32>().ok()?);
        let all = &self.pod.containers;
        let (init, apps) = all.split_at(all.partition_point(|it| it.role != Role::App));
        let listed = if list.encoded() == "containers" { apps } else { init };
        listed.get(position as usize).filter(|it| it.list_name() == list.encoded())
    }

    /// A StatefulSet's claim templates. Other kinds have none.
    pub(crate) fn claim_templates(&self) -> &[Claim] {
        if let Details::StatefulSet(set) = &self.details { &set.claim_templates } else { &[] }
    }

    pub(crate) fn claim_template(&self, name: &str) -> Option<&Claim> {
        self.claim_templates().iter().find(|claim| claim.name == name)
    }

    /// The names of the claims that its containers use, each with the index of its volume. A claim
    /// template replaces the volume of its name.
    pub(crate) fn used_claims(&self) -> impl Iterator<Item = (usize, &str)> {
        self.pod.volumes.iter().enumerate().filter_map(|(at, volume)| {
            let VolumeSource::Claim { name, .. } = &volume.source else { return None };
            let is_used = volume.is_used() && self.claim_template(&volume.name).is_none();
            is_used.then_some((at, name.as_str()))
        })
    }

    /// Whether no container has an image, as in a patch to some other manifest.
    pub(crate) fn is_patch(&self) -> bool {
        self.pod.containers.iter().all(|container| container.image.is_empty())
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
            service_name: spec.get("serviceName").string(),
            parallel: spec.get("podManagementPolicy").is("Parallel"),
            partition: spec
                .get("updateStrategy")
                .get("rollingUpdate")
                .get("partition")
                .count()
                .known()
                .unwrap_or(0),
            first_ordinal: spec.get("ordinals").get("start").count().known().unwrap_or(0),
            claim_templates: spec
                .get("volumeClaimTemplates")
                .list(|claim| Claim::read(claim.lenient())),
        })),
        Kind::Job => Details::Job {
            suspended: spec.get("suspend").flag(),
            finished: root.get("status").get("conditions").items().any(|condition| {
                matches!(condition.get("type").str(), Some("Complete" | "Failed"))
                    && condition.get("status").is("True")
            }),
        },
        Kind::CronJob => Details::CronJob(Box::new(CronJob {
            schedule: spec.get("schedule").string(),
            suspended: spec.get("suspend").flag(),
            allows_overlap: matches!(
                spec.get("concurrencyPolicy").str(),
                None | Some("Allow" | "")
            ),
            has_deadline: spec.at("/jobTemplate/spec/activeDeadlineSeconds").is_set()
                || spec.at("/jobTemplate/spec/template/spec/activeDeadlineSeconds").is_set(),
        })),
        Kind::Rollout if spec.get("workloadRef").is_set() => {
            Details::WorkloadRef(Box::new(WorkloadRef {
                target: TargetRef::read(spec.get("workloadRef")),
                scales_down: matches!(
                    spec.get("workloadRef").get("scaleDown").str(),
                    Some("onsuccess" | "progressively")
                ),
            }))
        }
        Kind::CustomWorkload => Details::Custom {
            replicas_pointer: custom.and_then(|custom| custom.replicas).map(Pointer::to_buf),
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
            paused: spec.get("paused").flag(),
            max_surge: strategy.get(bounds).get("maxSurge").int_or_percent(),
            max_unavailable: strategy.get(bounds).get("maxUnavailable").int_or_percent(),
            progress_deadline_seconds: spec.get("progressDeadlineSeconds").count(),
        }
    }
}
