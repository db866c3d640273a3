//! A HorizontalPodAutoscaler or a KEDA ScaledObject.

use super::{CPU, CompactString, Field, Kind, ObjectId, Quantity, Setting, is_placeholder};
use crate::pointer::{Pointer, PointerBuf, pointer};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Autoscaler {
    pub(crate) target: TargetRef,
    pub(crate) min_replicas: Setting<u32>,
    pub(crate) min_field: &'static str,
    pub(crate) max_replicas: Setting<u32>,
    /// The metrics on CPU or memory.
    pub(crate) metrics: Box<[Metric]>,
    pub(crate) scale_up_stabilization_seconds: Setting<u32>,
    pub(crate) pause: Pause,
    /// The name of the HPA that KEDA makes for a ScaledObject, or takes over. An HPA has none.
    pub(crate) hpa_name: CompactString,
}

/// What a ScaledObject's annotations make KEDA do in place of scaling.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Pause {
    None,
    /// It leaves the workload's count as it is.
    InPlace,
    /// It holds the workload at this count, which is `None` for a placeholder.
    At(Option<u32>),
}

const PAUSED: &str = "autoscaling.keda.sh/paused";
const PAUSED_REPLICAS: &str = "autoscaling.keda.sh/paused-replicas";

impl Pause {
    fn read(annotations: Field<'_>) -> Self {
        if let Some(count) = annotations.get(PAUSED_REPLICAS).str() {
            return Self::At(count.parse().ok());
        }
        match annotations.get(PAUSED).str() {
            // KEDA takes any value that Go does not read as false for a pause.
            None | Some("0" | "f" | "F" | "false" | "False" | "FALSE") => Self::None,
            Some(value) if is_placeholder(value) => Self::None,
            Some(_) => Self::InPlace,
        }
    }

    /// The annotation that asks for it.
    pub(crate) fn pointer(self) -> PointerBuf {
        let key = if self == Self::InPlace { PAUSED } else { PAUSED_REPLICAS };
        pointer!["metadata", "annotations", key]
    }
}

/// A `scaleTargetRef` or `workloadRef`, which names a workload in the same namespace.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TargetRef {
    pub(crate) kind: CompactString,
    pub(crate) name: CompactString,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Metric {
    pub(crate) resource: CompactString,
    /// `None` for the whole pod.
    pub(crate) container: Option<CompactString>,
    pub(crate) target: MetricTarget,
    pub(crate) pointer: PointerBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MetricTarget {
    /// A percentage of the request; `None` for a placeholder.
    Utilization(Option<u32>),
    AverageValue(Option<Quantity>),
}

impl TargetRef {
    pub(crate) fn read(field: Field<'_>) -> Self {
        let name = field.get("name").str().or_else(|| field.get("deploymentName").str());
        Self {
            kind: field.get("kind").str().unwrap_or("Deployment").into(),
            name: name.unwrap_or_default().into(),
        }
    }

    /// `Other` for a kind that only a custom resource could be.
    pub(crate) fn built_in_kind(&self) -> Kind {
        let groups = ["apps", "", "argoproj.io"].into_iter();
        groups
            .map(|group| Kind::of(group, &self.kind))
            .find(|kind| kind.is_workload())
            .unwrap_or(Kind::Other)
    }

    pub(crate) fn is(&self, id: &ObjectId) -> bool {
        self.kind == id.kind && self.name == id.name
    }
}

impl Autoscaler {
    pub(crate) fn read_hpa(spec: Field<'_>) -> Self {
        let listed = spec.get("metrics");
        let mut metrics: Vec<_> =
            listed.items().enumerate().filter_map(|(at, metric)| read_metric(metric, at)).collect();
        if listed.items().next().is_none() {
            // autoscaling/v1 has only this target, and every version defaults to it.
            let percent = spec.get("targetCPUUtilizationPercentage");
            let pointer = if percent.is_set() {
                "/spec/targetCPUUtilizationPercentage"
            } else {
                "/spec/scaleTargetRef"
            };
            let target = MetricTarget::Utilization(percent.count().or(80));
            metrics.push(Metric {
                resource: CPU.into(),
                container: None,
                target,
                pointer: Pointer::from_static(pointer).to_buf(),
            });
        }
        Self {
            target: TargetRef::read(spec.get("scaleTargetRef")),
            min_replicas: spec.get("minReplicas").count(),
            min_field: "minReplicas",
            max_replicas: spec.get("maxReplicas").count(),
            metrics: metrics.into(),
            scale_up_stabilization_seconds: spec
                .at("/behavior/scaleUp/stabilizationWindowSeconds")
                .count(),
            pause: Pause::None,
            hpa_name: CompactString::default(),
        }
    }

    pub(crate) fn read_keda(root: Field<'_>) -> Self {
        let spec = root.get("spec");
        let hpa_config = spec.at("/advanced/horizontalPodAutoscalerConfig");
        Self {
            target: TargetRef::read(spec.get("scaleTargetRef")),
            min_replicas: spec.get("minReplicaCount").count(),
            min_field: "minReplicaCount",
            max_replicas: spec.get("maxReplicaCount").count().or_else(Setting::Is(100)),
            metrics: spec
                .get("triggers")
                .items()
                .enumerate()
                .filter_map(|(at, item)| read_trigger(item, at))
                .collect(),
            scale_up_stabilization_seconds: hpa_config
                .at("/behavior/scaleUp/stabilizationWindowSeconds")
                .count(),
            pause: Pause::read(root.lenient().at("/metadata/annotations")),
            hpa_name: match hpa_config.lenient().get("name").str() {
                Some(name) => name.into(),
                None => format!("keda-hpa-{}", root.lenient().at("/metadata/name").string()).into(),
            },
        }
    }
}

fn read_metric(metric: Field<'_>, at: usize) -> Option<Metric> {
    let key = ["resource", "containerResource"].into_iter().find(|key| metric.get(key).is_set())?;
    let source = metric.get(key);
    // autoscaling/v2beta1 spells the targets differently.
    let either = |current, old| {
        Some(source.get("target").get(current))
            .filter(|field| field.is_set())
            .unwrap_or(source.get(old))
    };
    let (percent, value) = (
        either("averageUtilization", "targetAverageUtilization"),
        either("averageValue", "targetAverageValue"),
    );
    Some(Metric {
        resource: source.get("name").string(),
        container: source.get("container").then(Field::string),
        target: if value.is_set() {
            MetricTarget::AverageValue(value.quantity().known())
        } else {
            MetricTarget::Utilization(percent.count().known())
        },
        pointer: pointer!["spec", "metrics", at, key],
    })
}

fn read_trigger(trigger: Field<'_>, at: usize) -> Option<Metric> {
    let resource = trigger.get("type").str().filter(|kind| matches!(*kind, "cpu" | "memory"))?;
    let metadata = trigger.get("metadata");
    let value = metadata.get("value").str().unwrap_or_default();
    let target = match trigger.get("metricType").str().or_else(|| metadata.get("type").str())? {
        "Utilization" => MetricTarget::Utilization(value.parse().ok()),
        _ => MetricTarget::AverageValue(value.parse().ok()),
    };
    let container = metadata.get("containerName").then(Field::string);
    Some(Metric {
        resource: resource.into(),
        container,
        target,
        pointer: pointer!["spec", "triggers", at],
    })
}
