//! Claims, PersistentVolumes and StorageClasses.

use super::field::Field;
use super::names::Format;
use super::{meta, scheduling, volume};
use crate::Quantity;

pub(super) fn validate_claim(spec: Field<'_>) {
    validate_common(spec, spec.get("resources").get("requests"));
    meta::validate_selector(spec.get("selector"));
    meta::validate_reference(spec.get("dataSourceRef"));
    // The server drops a `dataSource` of any other kind.
    if matches!(
        spec.get("dataSource").get("kind").text(),
        Some("PersistentVolumeClaim" | "VolumeSnapshot")
    ) {
        spec.get("dataSource").get("name").require();
    }
}

pub(super) fn validate_volume(spec: Field<'_>) {
    validate_common(spec, spec.get("capacity"));
    if !volume::validate_source(spec) {
        spec.refuse("names no source, such as csi, nfs or local", "add one");
    }
    if spec.get("csi").is_mapping() {
        spec.get("csi").get("volumeHandle").require();
    }
    let affinity = spec.get("nodeAffinity");
    if spec.get("local").is_mapping() || affinity.is_mapping() {
        scheduling::validate_node_selector(affinity.get("required").require());
    }
}

fn validate_common(spec: Field<'_>, amounts: Field<'_>) {
    let modes = spec.get("accessModes").require();
    let is_exclusive = |mode: Field<'_>| mode.is("ReadWriteOncePod");
    if modes.items().any(is_exclusive) && !modes.items().all(is_exclusive) {
        modes.refuse("has ReadWriteOncePod beside another mode", "keep one of the two");
    }
    let size = amounts.get("storage").require();
    if size.quantity().is_some_and(|size| size <= Quantity::ZERO) {
        size.refuse("is not above zero", "give a size such as 1Gi");
    }
    spec.get("storageClassName").matches(Format::Subdomain);
}

pub(super) fn validate_class(root: Field<'_>) {
    root.get("provisioner").require().matches(Format::AnnotationKey);
    root.get("reclaimPolicy").one_of(&["Delete", "Retain"]);
}

pub(super) fn validate_driver(spec: Field<'_>) {
    spec.get("fsGroupPolicy").one_of(&["File", "None", "ReadWriteOnceWithFSType"]);
    for mode in spec.get("volumeLifecycleModes").items() {
        mode.one_of(&["Ephemeral", "Persistent"]);
    }
}
