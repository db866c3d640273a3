//! A pod or pod template.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::optional_mappings::{IN_POD, PresentMappings};
use super::sparse::SparsePlacement;
use super::{
    CompactString, Container, Field, Health, Labels, Placement, ResourceList, Resources, Role,
    Security, Startup,
};

/// The annotation that tells the simulator that a pod never becomes Ready.
pub(crate) const UNHEALTHY: &str = "seaworthy/unhealthy";
/// An older name for [`UNHEALTHY`].
pub(super) const UNHEALTHY_ALIAS: &str = "standin/crashloop";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pod {
    pub(crate) labels: Labels,
    pub(crate) annotations: Labels,
    /// Init containers in their order, then the app containers.
    pub(crate) containers: Box<[Container]>,
    /// Pod-level `spec.resources`.
    pub(crate) resources: Resources,
    pub(crate) overhead: ResourceList,
    pub(crate) placement: SparsePlacement,
    pub(crate) volumes: Box<[Volume]>,
    /// Empty for the namespace's `default`.
    pub(crate) service_account: CompactString,
    pub(crate) pull_secrets: Box<[CompactString]>,
    pub(crate) host_network: bool,
    /// Admission sets this on a stored Pod. A template usually names a PriorityClass instead.
    pub(crate) priority: Option<i32>,
    /// Its `restartPolicy` lets it end.
    pub(crate) can_finish: bool,
    /// It has an `activeDeadlineSeconds`.
    pub(crate) has_deadline: bool,
    pub(crate) security: Security,
    pub(crate) present_mappings: PresentMappings,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Volume {
    pub(crate) name: CompactString,
    pub(crate) source: VolumeSource,
    /// A container mounts it, or uses it as a device. The kubelet skips any other volume.
    pub(crate) is_used: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum VolumeSource {
    EmptyDir { in_memory: bool },
    HostPath,
    Claim { name: CompactString, read_only: bool },
    ConfigMap { name: CompactString, optional: bool },
    Secret { name: CompactString, optional: bool },
    Other,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(crate) enum Phase {
    /// A manifest that has not run yet.
    #[default]
    Unreported,
    Pending,
    Running,
    /// Succeeded or Failed.
    Finished,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PodStatus {
    pub(crate) phase: Phase,
    pub(crate) ready: bool,
    pub(crate) health: Health,
}

impl Pod {
    /// `owner_metadata` is that of the object which holds the template.
    pub(crate) fn read(template: Field<'_>, owner_metadata: Field<'_>) -> Self {
        let (metadata, spec) = (template.get("metadata"), template.get("spec"));
        let containers = |list, role| {
            spec.get(list)
                .items()
                .zip(0..)
                .map(move |(field, position)| Container::read(field, role, position))
        };
        let mut containers: Box<[_]> = containers("initContainers", Role::Init)
            .chain(containers("containers", Role::App))
            .collect();
        for holder in [owner_metadata, metadata] {
            attach_startup(holder.get("annotations").get("seaworthy/startup"), &mut containers);
        }
        let account =
            spec.get("serviceAccountName").str().or_else(|| spec.get("serviceAccount").str());
        Self {
            labels: Labels::read(metadata.get("labels")),
            annotations: Labels::read_annotations(metadata.get("annotations")),
            containers,
            resources: Resources::read(spec.get("resources")),
            overhead: ResourceList::read(spec.get("overhead")),
            placement: Placement::read(spec).into(),
            volumes: read_volumes(spec),
            service_account: account.filter(|name| *name != "default").unwrap_or_default().into(),
            pull_secrets: spec.get("imagePullSecrets").list(|secret| secret.get("name").string()),
            host_network: spec.get("hostNetwork").flag(),
            priority: spec.lenient().get("priority").int().known(),
            can_finish: matches!(
                spec.lenient().get("restartPolicy").str(),
                Some("Never" | "OnFailure")
            ),
            has_deadline: spec.lenient().get("activeDeadlineSeconds").is_set(),
            security: Security::read(template),
            present_mappings: PresentMappings::read(IN_POD, template),
        }
    }

    pub(crate) fn is_marked_unhealthy(&self) -> bool {
        let value = self.annotations.get(UNHEALTHY).or(self.annotations.get(UNHEALTHY_ALIAS));
        value == Some("true")
    }

    /// App containers and native sidecars.
    pub(crate) fn long_running(&self) -> impl Iterator<Item = &Container> + Clone {
        self.containers.iter().filter(|container| container.role != Role::Init)
    }
}

fn attach_startup(annotation: Field<'_>, containers: &mut [Container]) {
    let Some(text) = annotation.str() else { return };
    let peaks = match serde_json::from_str::<BTreeMap<String, Startup>>(text) {
        Ok(peaks) => peaks,
        Err(error) => {
            return annotation
                .refuse(format_args!(r#"expected JSON like {{"app": {{"cpu": "2"}}}}: {error}"#));
        }
    };
    for container in containers {
        if let Some(startup) = peaks.get(container.name.as_str()) {
            container.declared_startup = Some(Box::new(startup.clone()));
        }
    }
}

fn read_volumes(spec: Field<'_>) -> Box<[Volume]> {
    let volumes = spec.get("volumes");
    if !volumes.is_set() {
        return Box::default();
    }
    let mut used = HashSet::default();
    for list in ["initContainers", "containers"] {
        for container in spec.lenient().get(list).items() {
            let uses =
                container.get("volumeMounts").items().chain(container.get("volumeDevices").items());
            used.extend(uses.filter_map(|it| it.get("name").str()));
        }
    }
    volumes.list(|volume| Volume::read(volume, &used))
}

impl Volume {
    fn read(field: Field<'_>, used: &HashSet<&str>) -> Self {
        let source =
            field.entries().filter(|(key, source)| *key != "name" && source.is_set()).last();
        let source = match source {
            // The API server gives a volume with no source an emptyDir.
            None => VolumeSource::EmptyDir { in_memory: false },
            Some(("emptyDir", dir)) => {
                VolumeSource::EmptyDir { in_memory: dir.get("medium").is("Memory") }
            }
            Some(("hostPath", _)) => VolumeSource::HostPath,
            Some(("persistentVolumeClaim", claim)) => VolumeSource::Claim {
                name: claim.get("claimName").string(),
                read_only: claim.get("readOnly").flag(),
            },
            Some(("configMap", map)) => VolumeSource::ConfigMap {
                name: map.get("name").string(),
                optional: map.get("optional").flag(),
            },
            Some(("secret", secret)) => VolumeSource::Secret {
                name: secret.get("secretName").string(),
                optional: secret.get("optional").flag(),
            },
            Some(_) => VolumeSource::Other,
        };
        let name = field.get("name").string();
        Self { is_used: used.contains(name.as_str()), name, source }
    }
}

impl PodStatus {
    pub(crate) fn read(status: Field<'_>) -> Self {
        Self {
            phase: match status.get("phase").str() {
                None => Phase::Unreported,
                Some("Pending") => Phase::Pending,
                Some("Succeeded" | "Failed") => Phase::Finished,
                Some(_) => Phase::Running,
            },
            ready: ready_condition(status) == Some(true),
            health: Health::read(status),
        }
    }
}

/// The `Ready` condition of a Pod or a Node, if it has one.
pub(crate) fn ready_condition(status: Field<'_>) -> Option<bool> {
    let ready =
        status.get("conditions").items().find(|condition| condition.get("type").is("Ready"))?;
    Some(ready.get("status").is("True"))
}
