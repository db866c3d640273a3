//! A pod or pod template.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::optional_mappings::{IN_POD, PresentMappings};
use super::sparse::SparsePlacement;
use super::{
    CompactString, Container, Field, Health, Labels, Placement, ResourceList, Resources, Role,
    Security, Setting, Startup,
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
    pub(crate) grace_seconds: Setting<u32>,
    pub(crate) security: Security,
    pub(crate) present_mappings: PresentMappings,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Volume {
    pub(crate) name: CompactString,
    pub(crate) source: VolumeSource,
    /// A bit for each container that mounts it or uses it as a device: see [`container_bit`].
    users: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum VolumeSource {
    /// The limit is in bytes.
    EmptyDir {
        in_memory: bool,
        size_limit: Option<i64>,
    },
    HostPath,
    Claim {
        name: CompactString,
        read_only: bool,
    },
    /// `keys` are those that its `items` name.
    ConfigMap {
        name: CompactString,
        optional: bool,
        keys: Box<[CompactString]>,
    },
    Secret {
        name: CompactString,
        optional: bool,
        keys: Box<[CompactString]>,
    },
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
            grace_seconds: spec.lenient().get("terminationGracePeriodSeconds").count(),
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
    let mut users = HashMap::default();
    let containers = ["initContainers", "containers"].map(|list| spec.lenient().get(list).items());
    for (at, container) in containers.into_iter().flatten().enumerate() {
        let uses =
            container.get("volumeMounts").items().chain(container.get("volumeDevices").items());
        for name in uses.filter_map(|it| it.get("name").str()) {
            *users.entry(name).or_default() |= container_bit(at);
        }
    }
    volumes.list(|volume| Volume::read(volume, &users))
}

/// For an index into [`Pod::containers`]. Those past the 31st share the last bit.
fn container_bit(at: usize) -> u32 {
    1 << at.min(31)
}

impl Volume {
    /// The kubelet skips a volume that no container uses.
    pub(crate) fn is_used(&self) -> bool {
        self.users != 0
    }

    /// The containers of its pod that use it.
    pub(crate) fn users<'p>(&self, pod: &'p Pod) -> Vec<&'p Container> {
        let all = pod.containers.iter().enumerate();
        all.filter(|(at, _)| self.users & container_bit(*at) != 0).map(|(_, it)| it).collect()
    }

    fn read(field: Field<'_>, users: &HashMap<&str, u32>) -> Self {
        let keys =
            |source: Field<'_>| source.lenient().get("items").list(|it| it.get("key").string());
        let source =
            field.entries().filter(|(key, source)| *key != "name" && source.is_set()).last();
        let source = match source {
            // The API server gives a volume with no source an emptyDir.
            None => VolumeSource::EmptyDir { in_memory: false, size_limit: None },
            Some(("emptyDir", dir)) => {
                let size_limit = dir.lenient().get("sizeLimit").quantity().known();
                VolumeSource::EmptyDir {
                    in_memory: dir.get("medium").is("Memory"),
                    size_limit: size_limit.and_then(|size| size.units().try_into().ok()),
                }
            }
            Some(("hostPath", _)) => VolumeSource::HostPath,
            Some(("persistentVolumeClaim", claim)) => VolumeSource::Claim {
                name: claim.get("claimName").string(),
                read_only: claim.get("readOnly").flag(),
            },
            Some(("configMap", map)) => VolumeSource::ConfigMap {
                name: map.get("name").string(),
                optional: map.get("optional").flag(),
                keys: keys(map),
            },
            Some(("secret", secret)) => VolumeSource::Secret {
                name: secret.get("secretName").string(),
                optional: secret.get("optional").flag(),
                keys: keys(secret),
            },
            Some(_) => VolumeSource::Other,
        };
        let name = field.get("name").string();
        Self { users: users.get(name.as_str()).copied().unwrap_or(0), name, source }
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
