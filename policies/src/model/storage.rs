//! Claims, and the objects that decide what kind of volume a claim gets.

use super::{CompactString, Field, NodeTerm, Operator, Quantity, Requirement, Selector, ZONE};

/// A PersistentVolumeClaim, or one of a StatefulSet's templates for them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub(crate) name: CompactString,
    pub(crate) access_modes: Box<[CompactString]>,
    /// Empty until it is bound, unless the manifest names a volume.
    pub(crate) volume_name: CompactString,
    /// `None` asks for the default class, and an empty name for a volume with no class.
    pub(crate) class: Option<CompactString>,
    pub(crate) selector: Option<Selector>,
    pub(crate) size: Option<Quantity>,
    /// Kubernetes writes this on a live claim when it asks a provisioner for a volume.
    pub(crate) provisioner: CompactString,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PersistentVolume {
    pub(crate) access_modes: Box<[CompactString]>,
    pub(crate) class: CompactString,
    pub(crate) size: Option<Quantity>,
    /// The namespace and name in its `claimRef`.
    pub(crate) reserved_for: Option<[CompactString; 2]>,
    /// The name of its CSI driver, or else the key of its source, such as `nfs`.
    pub(crate) driver: CompactString,
    /// Its node affinity names a host.
    pub(crate) is_on_one_node: bool,
    /// Alternatives, of which a node must match one. With none, any node can use the volume.
    pub(crate) required_nodes: Box<[NodeTerm]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StorageClass {
    pub(crate) provisioner: CompactString,
    pub(crate) is_default: bool,
    /// Its `volumeBindingMode` is `WaitForFirstConsumer`.
    pub(crate) waits_for_consumer: bool,
    /// It is `Immediate`. With a placeholder neither holds.
    pub(crate) binds_at_once: bool,
    /// Alternatives, as in a node affinity. With none, every node is allowed.
    pub(crate) allowed_topologies: Box<[NodeTerm]>,
    /// Its parameters ask Google Cloud or Azure for a disk that is kept in several zones.
    pub(crate) is_regional: bool,
    /// It has the old parameter that fixes the zone.
    pub(crate) names_one_zone: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CsiNode {
    /// Each driver that states how many volumes it can attach to the node.
    pub(crate) attach_limits: Box<[(CompactString, u32)]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CsiDriver {
    pub(crate) attach_required: bool,
}

/// The keys of a PersistentVolume's `spec` that do not name its source.
const SETTINGS: [&str; 9] = [
    "accessModes",
    "capacity",
    "claimRef",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];

impl Claim {
    pub(crate) fn read(root: Field<'_>) -> Self {
        let access_modes = root.get("spec").get("accessModes").strings();
        let root = root.lenient();
        let (spec, annotations) = (root.get("spec"), root.get("metadata").get("annotations"));
        Self {
            name: root.get("metadata").get("name").string(),
            access_modes,
            volume_name: spec.get("volumeName").string(),
            class: class_of(root).map(CompactString::from),
            selector: Selector::read(spec.get("selector")),
            size: spec.at("/resources/requests/storage").quantity().known(),
            provisioner: annotations.get("volume.kubernetes.io/storage-provisioner").string(),
        }
    }

    /// Whether it asks for an access mode under which several nodes can use the volume.
    pub(crate) fn is_for_many_nodes(&self) -> bool {
        allows_many_nodes(&self.access_modes)
    }
}

pub(crate) fn allows_many_nodes(access_modes: &[CompactString]) -> bool {
    access_modes.iter().any(|mode| mode == "ReadWriteMany" || mode == "ReadOnlyMany")
}

/// The old annotation still takes precedence over the field.
fn class_of(root: Field<'_>) -> Option<&str> {
    let annotations = root.get("metadata").get("annotations");
    let annotated = annotations.get("volume.beta.kubernetes.io/storage-class").str();
    annotated.or(root.at("/spec/storageClassName").str())
}

impl PersistentVolume {
    pub(crate) fn read(root: Field<'_>) -> Self {
        let spec = root.get("spec");
        let source = spec.entries().find(|(key, value)| value.is_set() && !SETTINGS.contains(key));
        let driver = spec.at("/csi/driver").str().or(source.map(|(key, _)| key));
        // Drivers of local disks name the host in a label of their own, such as
        // `topology.topolvm.io/node`.
        let names_host = |requirement: Field<'_>| {
            let name = requirement.get("key").str().and_then(|key| key.rsplit('/').next());
            matches!(name, Some("hostname" | "node" | "nodename" | "nodeid"))
                && requirement.get("operator").is("In")
                && requirement.get("values").items().count() == 1
        };
        let terms = spec.at("/nodeAffinity/required/nodeSelectorTerms");
        Self {
            access_modes: spec.get("accessModes").strings(),
            class: class_of(root).unwrap_or_default().into(),
            size: spec.at("/capacity/storage").quantity().known(),
            reserved_for: spec
                .get("claimRef")
                .then(|claim| ["namespace", "name"].map(|key| claim.get(key).string())),
            driver: driver.unwrap_or_default().into(),
            is_on_one_node: terms.items().count() == 1
                && terms.at("/0/matchExpressions").items().any(names_host),
            required_nodes: if terms.is_set() {
                terms.list(NodeTerm::read)
            } else {
                zones_of(root)
            },
        }
    }
}

/// An old volume has its zones in a label, with `__` between them.
fn zones_of(volume: Field<'_>) -> Box<[NodeTerm]> {
    let labels = volume.get("metadata").get("labels");
    let zones =
        labels.get(ZONE).str().or(labels.get("failure-domain.beta.kubernetes.io/zone").str());
    let term = zones.map(|zones| {
        let values = zones.split("__").map(CompactString::from).collect();
        NodeTerm::of([Requirement { key: ZONE.into(), operator: Operator::In, values }].into())
    });
    term.into_iter().collect()
}

impl StorageClass {
    pub(crate) fn read(root: Field<'_>) -> Self {
        let annotations = root.get("metadata").get("annotations");
        Self {
            provisioner: root.get("provisioner").string(),
            is_default: annotations.get("storageclass.kubernetes.io/is-default-class").is("true"),
            waits_for_consumer: root.get("volumeBindingMode").is("WaitForFirstConsumer"),
            binds_at_once: matches!(root.get("volumeBindingMode").str(), None | Some("Immediate")),
            allowed_topologies: root.get("allowedTopologies").list(|term| {
                NodeTerm::of(term.get("matchLabelExpressions").list(|it| Requirement {
                    key: it.get("key").string(),
                    operator: Operator::In,
                    values: it.get("values").strings(),
                }))
            }),
            names_one_zone: ["/parameters/zone", "/parameters/zones"]
                .into_iter()
                .any(|pointer| root.at(pointer).str().is_some_and(|zones| !zones.contains(','))),
            is_regional: root.get("parameters").entries().any(|(_, value)| {
                let value = value.str().unwrap_or_default();
                matches!(value, "regional-pd" | "hyperdisk-balanced-high-availability")
                    || value.ends_with("_ZRS")
            }),
        }
    }
}

impl CsiNode {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        let limits = spec.get("drivers").items().filter_map(|driver| {
            Some((driver.get("name").string(), driver.at("/allocatable/count").count().known()?))
        });
        Self { attach_limits: limits.collect() }
    }
}

impl CsiDriver {
    pub(crate) fn read(spec: Field<'_>) -> Self {
        Self { attach_required: spec.get("attachRequired").then(Field::flag).unwrap_or(true) }
    }
}
