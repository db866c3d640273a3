//! Which volume a claim gets, and from where that volume can be used.
//!
//! Only the attach/detach controller enforces ReadWriteOnce, by refusing to attach a volume to a
//! second node. A volume that is mounted without being attached is never refused.

use super::node_fit::{NodeInfo, matches_term};
use crate::model::{
    Claim, CsiDriver, Of, PersistentVolume, StorageClass, VolumeSource, Workload, allows_many_nodes,
};
use crate::scope::Scope;
use crate::{Kind, Object};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Access {
    /// Pods on several nodes can mount it at once, as with NFS.
    Shared,
    /// It is on one node, and the scheduler sends every pod that uses it there.
    NodeLocal,
    /// It is attached to one node at a time, and is usually in one zone.
    Attached,
    Unknown,
}

/// Volume sources, CSI drivers and provisioners, for when no CSIDriver in view describes them.
#[rustfmt::skip]
const DRIVERS: [(Access, &[&str]); 3] = [
    (Access::Shared, &[
        "azureFile", "cephfs", "glusterfs", "hostPath", "quobyte",
        "kubernetes.io/azure-file", "kubernetes.io/glusterfs", "ceph.com/cephfs",
        "smb.csi.k8s.io", "csi.juicefs.com",
        "efs.csi.aws.com", "fsx.csi.aws.com", "fsx.openzfs.csi.aws.com", "s3.csi.aws.com",
        "file.csi.azure.com", "blob.csi.azure.com", "azurelustre.csi.azure.com",
        "filestore.csi.storage.gke.io", "gcsfuse.csi.storage.gke.io",
        "nasplugin.csi.alibabacloud.com", "ossplugin.csi.alibabacloud.com", "fss.csi.oraclecloud.com",
    ]),
    (Access::NodeLocal, &[
        "local", "rancher.io/local-path", "openebs.io/local", "local.csi.openebs.io", "zfs.csi.openebs.io",
        "topolvm.io", "topolvm.cybozu.com", "directpv-min-io",
        "hostpath.csi.k8s.io", "k8s.io/minikube-hostpath", "microk8s.io/hostpath", "docker.io/hostpath",
    ]),
    (Access::Attached, &[
        "awsElasticBlockStore", "azureDisk", "cinder", "fc", "gcePersistentDisk", "iscsi", "rbd", "vsphereVolume",
        "kubernetes.io/aws-ebs", "kubernetes.io/azure-disk", "kubernetes.io/cinder", "kubernetes.io/gce-pd",
        "ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "disk.csi.azure.com", "pd.csi.storage.gke.io",
        "cinder.csi.openstack.org", "csi.vsphere.vmware.com", "csi.hetzner.cloud", "dobs.csi.digitalocean.com",
        "rbd.csi.ceph.com", "rook-ceph.rbd.csi.ceph.com", "driver.longhorn.io",
    ]),
];

/// The provisioners whose disks are in one zone, unless a class asks otherwise.
#[rustfmt::skip]
const ZONAL: [&str; 8] = [
    "kubernetes.io/aws-ebs", "ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com",
    "kubernetes.io/gce-pd", "pd.csi.storage.gke.io",
    "kubernetes.io/azure-disk", "disk.csi.azure.com", "csi.hetzner.cloud",
];

/// The nodes that can use a volume, once it has been provisioned for a pod on one of them.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum VolumeTopology {
    Anywhere,
    Zone,
    Node,
    Unknown,
}

/// Where the volumes of a class are. `class` is `None` if it is not in view.
pub(crate) fn provisioned_topology(
    scope: &Scope<'_>,
    claim: &Claim,
    class: Option<&StorageClass>,
) -> VolumeTopology {
    let provisioner = class.map_or(&claim.provisioner, |class| &class.provisioner);
    let is_zonal = ZONAL.contains(&provisioner.as_str());
    let mut terms = class.into_iter().flat_map(|class| &class.allowed_topologies);
    let names_zones = terms.any(|term| term.labels.0.iter().any(|it| it.key.ends_with("zone")));
    match driver_access(scope, provisioner) {
        Access::NodeLocal => VolumeTopology::Node,
        _ if class.is_some_and(|class| class.is_regional) => VolumeTopology::Anywhere,
        _ if is_zonal && class.is_some() => VolumeTopology::Zone,
        Access::Shared => VolumeTopology::Anywhere,
        _ if claim.is_for_many_nodes() => VolumeTopology::Anywhere,
        _ if names_zones => VolumeTopology::Zone,
        // These keep copies on several nodes, and serve them over the network.
        _ if has_word(provisioner, &["ceph", "longhorn"]) => VolumeTopology::Anywhere,
        _ => VolumeTopology::Unknown,
    }
}

/// Whether a class makes each disk in one zone, which may be any of several.
pub(crate) fn chooses_a_zone(class: &StorageClass) -> bool {
    let names_one_zone = match &*class.allowed_topologies {
        [term] => term.labels.0.iter().any(|it| it.key.ends_with("zone") && it.values.len() == 1),
        _ => false,
    };
    ZONAL.contains(&class.provisioner.as_str())
        && !class.is_regional
        && !class.names_one_zone
        && !names_one_zone
}

/// The volumes in view that the pods' claims are bound to, if only some nodes can use them. Each
/// comes with the index of the pod's volume.
pub(crate) fn pinned_volumes<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) -> Vec<(usize, Of<'a, PersistentVolume>)> {
    let mut found = Vec::new();
    for (at, claim) in claims_of(scope, workload) {
        let volume = scope.find(Kind::PersistentVolume, "", &claim.volume_name);
        if let Some(volume) = volume.and_then(Object::downcast::<PersistentVolume>)
            && !volume.required_nodes.is_empty()
            && !volume.required_nodes.iter().any(|term| term.labels.has_placeholder())
        {
            found.push((at, volume));
        }
    }
    found
}

pub(crate) fn allows_node(volume: &PersistentVolume, node: &NodeInfo<'_>) -> bool {
    volume.required_nodes.is_empty()
        || volume.required_nodes.iter().any(|term| matches_term(term, node))
}

/// A volume's node affinity in words.
pub(crate) fn node_demand(volume: &PersistentVolume) -> String {
    let terms = volume.required_nodes.iter().map(|term| term.labels.to_string());
    terms.collect::<Vec<_>>().join(", or ")
}

/// How the volume of a claim can be used. `object` is the claim itself, which a StatefulSet's
/// template does not have yet.
pub(crate) fn access(scope: &Scope<'_>, claim: &Claim, object: Option<&Object>) -> Access {
    if claim.is_for_many_nodes() {
        return Access::Shared;
    }
    let named = scope.find(Kind::PersistentVolume, "", &claim.volume_name);
    if let Some(volume) = named.and_then(Object::downcast::<PersistentVolume>) {
        return volume_access(scope, &volume);
    }
    if !claim.provisioner.is_empty() {
        return driver_access(scope, &claim.provisioner);
    }
    let class = class_of(scope, claim);
    if claim.volume_name.is_empty() {
        let default = class.map(|class| class.object.id().name());
        let class_name = claim.class.as_deref().or(default).unwrap_or_default();
        let volumes = bindable_volumes(scope, claim, object, class_name);
        let mut accesses = volumes.iter().map(|volume| volume_access(scope, volume));
        if let Some(first) = accesses.next() {
            return if accesses.all(|other| other == first) { first } else { Access::Unknown };
        }
    }
    class.map_or(Access::Unknown, |class| driver_access(scope, &class.provisioner))
}

/// The class that the claim names, or else the default one, if it is in view.
pub(crate) fn class_of<'a>(scope: &Scope<'a>, claim: &Claim) -> Option<Of<'a, StorageClass>> {
    match &claim.class {
        Some(name) => scope.find(Kind::StorageClass, "", name).and_then(Object::downcast),
        None => {
            scope.all::<StorageClass>(Kind::StorageClass, "").into_iter().find(|it| it.is_default)
        }
    }
}

/// Whether the volume is free, and meets the demands of a claim of this class.
pub(crate) fn can_bind(claim: &Claim, class: &str, volume: Of<'_, PersistentVolume>) -> bool {
    volume.reserved_for.is_none()
        && volume.class == class
        && claim.access_modes.iter().all(|mode| volume.access_modes.contains(mode))
        && claim.selector.as_ref().is_none_or(|it| it.matches(&volume.object.labels))
        && claim.size.zip(volume.size).is_none_or(|(wanted, size)| wanted <= size)
}

/// The volumes in view that the claim may bind: one that is reserved for it, or else each free one
/// that meets its demands. Kubernetes provisions a new volume only if there is none.
fn bindable_volumes<'a>(
    scope: &Scope<'a>,
    claim: &Claim,
    object: Option<&Object>,
    class: &str,
) -> Vec<Of<'a, PersistentVolume>> {
    let mut volumes = scope.all::<PersistentVolume>(Kind::PersistentVolume, "");
    let is_reserved = |volume: &&Of<'a, PersistentVolume>| {
        let (Some([namespace, name]), Some(claim)) = (&volume.reserved_for, object) else {
            return false;
        };
        name == claim.id().name()
            && (claim.namespace_assumed || namespace == claim.id().namespace())
    };
    if let Some(reserved) = volumes.iter().find(is_reserved) {
        return vec![*reserved];
    }
    volumes.retain(|volume| can_bind(claim, class, *volume));
    volumes
}

pub(crate) fn volume_access(scope: &Scope<'_>, volume: &PersistentVolume) -> Access {
    if volume.is_on_one_node {
        return Access::NodeLocal;
    }
    // The attach/detach controller reads the volume's access modes, and not the claim's.
    if allows_many_nodes(&volume.access_modes) {
        return Access::Shared;
    }
    driver_access(scope, &volume.driver)
}

pub(crate) fn driver_access(scope: &Scope<'_>, name: &str) -> Access {
    let listed = DRIVERS.iter().find(|(_, names)| names.contains(&name)).map(|(access, _)| *access);
    let described = scope.find(Kind::CSIDriver, "", name).and_then(Object::downcast::<CsiDriver>);
    match (listed, described) {
        (Some(Access::NodeLocal), _) => Access::NodeLocal,
        (_, Some(driver)) if driver.attach_required => Access::Attached,
        (_, Some(_)) => Access::Shared,
        (Some(access), None) => access,
        // NFS provisioners are named by whoever installs them, as in `cluster.local/nfs-client`.
        (None, None) if has_word(name, &["nfs"]) => Access::Shared,
        (None, None) if name.ends_with("local-path-provisioner") => Access::NodeLocal,
        (None, None) => Access::Unknown,
    }
}

/// Whether the name of a claim's class suggests a volume that is never attached. This is a guess.
fn is_named_like_unattached(class: &str) -> bool {
    has_word(class, &["nfs", "efs", "smb", "cifs", "azurefile", "filestore", "local", "hostpath"])
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(['.', '-', '/']).any(|word| words.contains(&word))
}

/// The claims in view that the pods name, each with the index of its volume.
pub(crate) fn claims_of<'a>(
    scope: &Scope<'a>,
    workload: Of<'a, Workload>,
) -> impl Iterator<Item = (usize, Of<'a, Claim>)> {
    workload.spec.pod.volumes.iter().enumerate().filter_map(move |(at, volume)| {
        let VolumeSource::Claim { name, .. } = &volume.source else { return None };
        let claim =
            scope.find(Kind::PersistentVolumeClaim, workload.object.id().namespace(), name)?;
        Some((at, claim.downcast()?))
    })
}

/// How each volume can be used that the pods get from a claim in view or from a claim template.
pub(crate) fn accesses<'a>(scope: &Scope<'a>, workload: Of<'a, Workload>) -> Vec<Access> {
    let named = claims_of(scope, workload).map(|(_, it)| access(scope, it.spec, Some(it.object)));
    let mut found: Vec<_> = named.collect();
    found.extend(workload.claim_templates().iter().map(|claim| access(scope, claim, None)));
    found
}

/// What keeps a second pod from a claim, from the most certain to the least.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Exclusion {
    OnePod,
    Attached,
    /// Nothing in view tells what the volume is. Most ReadWriteOnce volumes are attached.
    LikelyAttached,
    /// The same, but the name of its class suggests that it is not.
    UnlikelyAttached,
}

/// `None` if pods on any node can share the claim, or all go to the one node that has its volume.
pub(crate) fn exclusion(scope: &Scope<'_>, claim: Of<'_, Claim>) -> Option<Exclusion> {
    match &*claim.access_modes {
        // The scheduler enforces this mode, whatever the volume is.
        [mode] if mode == "ReadWriteOncePod" => Some(Exclusion::OnePod),
        [mode] if mode == "ReadWriteOnce" => match access(scope, &claim, Some(claim.object)) {
            Access::Shared | Access::NodeLocal => None,
            Access::Attached => Some(Exclusion::Attached),
            Access::Unknown if claim.class.as_deref().is_some_and(is_named_like_unattached) => {
                Some(Exclusion::UnlikelyAttached)
            }
            Access::Unknown => Some(Exclusion::LikelyAttached),
        },
        _ => None,
    }
}
