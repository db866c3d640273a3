//! Claims, PersistentVolumes and StorageClasses.

use super::field::Field;
use super::names::Format;
use super::{meta, scheduling, volume};
use crate::Quantity;

pub(super) fn validate_claim(spec: Field<'_>) {
    validate_common(spec, spec.get("resources").get("requests"));
    meta::validate_selector(spec.get("selector"));
    if spec.get("dataSourceRef").is_mapping() {
        spec.get("dataSourceRef").require_all(&["kind", "name"]);
    }
}

pub(super) fn validate_volume(spec: Field<'_>) {
    // With neither, it is a patch to some other manifest.
    if spec.get("capacity").is_absent() && spec.get("accessModes").is_absent() {
        return;
    }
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
    // A patch that only marks the default class has no provisioner.
    root.get("provisioner").matches(Format::AnnotationKey);
    root.get("reclaimPolicy").one_of(&["Delete", "Retain"]);
}
