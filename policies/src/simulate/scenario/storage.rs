//! The claims that pods use, and the volumes that each has or can get.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::behavior::volumes::{
    Access, VolumeTopology, can_bind, class_of, driver_access, provisioned_topology, volume_access,
};
use crate::model::{
    Claim, CompactString, CsiNode, Of, PersistentVolume, StorageClass, VolumeSource, Workload,
    is_placeholder,
};
use crate::pointer::{PointerBuf, pointer};
use crate::scope::Scope;
use crate::{Context, Kind, Object, ObjectId, View};

pub(crate) type ClaimId = usize;
pub(crate) type VolumeId = usize;

const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

#[derive(Default)]
pub(crate) struct Storage<'a> {
    pub(crate) claims: Vec<ClaimInfo<'a>>,
    /// The smallest comes first, which is the one that a claim gets if several would do.
    pub(crate) volumes: Vec<Of<'a, PersistentVolume>>,
    /// By the name of the node and that of the driver.
    pub(crate) attach_limits: HashMap<(&'a str, &'a str), u32>,
    /// The claims and classes that are named, are not in view, and are taken to exist.
    pub(crate) assumed: BTreeSet<String>,
    claim_ids: HashMap<(&'a str, CompactString), ClaimId>,
    volume_ids: HashMap<&'a str, VolumeId>,
    /// By the namespace and name in the `claimRef`.
    reserved: HashMap<(&'a str, &'a str), VolumeId>,
    /// The volumes that are bound before any pod is scheduled.
    pub(crate) taken: HashSet<VolumeId>,
}

pub(crate) struct ClaimInfo<'a> {
    pub(crate) name: CompactString,
    /// The claim, or else the template or volume that names it.
    pub(crate) source: (&'a Object, PointerBuf),
    /// Whether the input has a claim of this name.
    pub(crate) exists: bool,
    pub(crate) binding: Binding<'a>,
    pub(crate) is_for_one_pod: bool,
    /// Its volume is attached to one node at a time.
    pub(crate) is_for_one_node: bool,
}

pub(crate) enum Binding<'a> {
    /// The cluster has no such claim.
    NotFound,
    /// Nothing will bind it, for this reason.
    Unbound(String),
    Bound(VolumeId),
    /// It gets one of these volumes as its first pod is scheduled, or else a new one.
    Later(Vec<VolumeId>, Option<Provisioning<'a>>),
}

#[derive(Clone, Copy)]
pub(crate) struct Provisioning<'a> {
    /// `None` if it is not in view.
    pub(crate) class: Option<Of<'a, StorageClass>>,
    pub(crate) topology: VolumeTopology,
}

impl<'a> Storage<'a> {
    pub(super) fn new(context: Context<'a>) -> Self {
        let mut storage = Self::default();
        for object in context.index.objects() {
            storage.volumes.extend(object.downcast::<PersistentVolume>());
            let limits = object.downcast::<CsiNode>().map(|node| &node.spec.attach_limits);
            for (driver, limit) in limits.into_iter().flatten() {
                storage.attach_limits.insert((object.id().name(), driver), *limit);
            }
        }
        storage.volumes.sort_by_key(|volume| volume.size);
        for (id, volume) in storage.volumes.iter().enumerate() {
            storage.volume_ids.insert(volume.object.id().name(), id);
            if let Some([namespace, name]) = &volume.spec.reserved_for {
                storage.reserved.insert((namespace, name), id);
            }
        }
        let claims = context.index.objects().filter_map(|object| object.downcast::<Claim>());
        let named = claims.filter_map(|claim| storage.volume_ids.get(claim.volume_name.as_str()));
        storage.taken = named.copied().collect();
        storage
    }

    /// Lets every node use the volumes of these objects' claims.
    pub(super) fn replicate(&mut self, sources: &[ObjectId]) {
        for claim in self.claims.iter_mut().filter(|it| sources.contains(it.source.0.id())) {
            let anywhere = Provisioning { class: None, topology: VolumeTopology::Anywhere };
            claim.binding = Binding::Later(Vec::new(), Some(anywhere));
        }
    }

    /// The claims that the pod's volumes name. A claim template replaces a volume of its name.
    pub(super) fn named_by(
        &mut self,
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
        templates: &[Claim],
    ) -> Vec<ClaimId> {
        let mut claims = Vec::new();
        for (at, volume) in workload.pod.volumes.iter().enumerate() {
            if let VolumeSource::Claim { name, .. } = &volume.source
                && templates.iter().all(|template| template.name != volume.name)
            {
                let field = workload.pod_spec_pointer(pointer!["volumes", at]);
                claims.push(self.claim(scope, name, (workload.object, field), None));
            }
        }
        claims.sort_unstable();
        claims.dedup();
        claims
    }

    /// The claims of one of a StatefulSet's pods.
    pub(super) fn of_ordinal(
        &mut self,
        scope: &Scope<'a>,
        set: &'a Object,
        templates: &'a [Claim],
        ordinal: u32,
    ) -> Vec<ClaimId> {
        let claims = templates.iter().enumerate().map(|(at, template)| {
            let name = format!("{}-{}-{ordinal}", template.name, set.id().name());
            self.claim(
                scope,
                &name,
                (set, pointer!["spec", "volumeClaimTemplates", at]),
                Some(template),
            )
        });
        claims.collect()
    }

    fn claim(
        &mut self,
        scope: &Scope<'a>,
        name: &str,
        named_in: (&'a Object, PointerBuf),
        template: Option<&'a Claim>,
    ) -> ClaimId {
        let key = (named_in.0.id().namespace(), CompactString::from(name));
        if let Some(id) = self.claim_ids.get(&key) {
            return *id;
        }
        let object = scope.find(Kind::PersistentVolumeClaim, key.0, name);
        let claim = object.and_then(Object::downcast::<Claim>).map(|it| it.spec).or(template);
        let binding = match claim {
            Some(claim) => self.binding(scope, (key.0, name), claim),
            None if is_absent(scope, Kind::PersistentVolumeClaim, name) => Binding::NotFound,
            None => {
                self.assumed.insert(format!("PersistentVolumeClaim {name}"));
                let unseen = Provisioning { class: None, topology: VolumeTopology::Unknown };
                Binding::Later(Vec::new(), Some(unseen))
            }
        };
        let access = match &binding {
            Binding::Bound(id) => volume_access(scope, &self.volumes[*id]),
            Binding::Later(_, Some(Provisioning { class: Some(class), .. })) => {
                driver_access(scope, &class.provisioner)
            }
            _ => Access::Unknown,
        };
        self.claims.push(ClaimInfo {
            name: name.into(),
            source: object.map_or(named_in, |object| (object, pointer!["spec"])),
            exists: object.is_some(),
            binding,
            is_for_one_pod: claim
                .is_some_and(|it| it.access_modes.iter().any(|mode| mode == "ReadWriteOncePod")),
            is_for_one_node: access == Access::Attached
                && claim.is_some_and(|it| !it.is_for_many_nodes()),
        });
        self.claim_ids.insert(key, self.claims.len() - 1);
        self.claims.len() - 1
    }

    /// What the volume controller does with a claim before any pod is scheduled.
    fn binding(&mut self, scope: &Scope<'a>, name: (&str, &str), claim: &Claim) -> Binding<'a> {
        let named = self.volume_ids.get(claim.volume_name.as_str());
        if let Some(id) = named.or(self.reserved.get(&name)) {
            return Binding::Bound(*id);
        }
        let class = class_of(scope, claim);
        let topology = provisioned_topology(scope, claim, class.map(|class| class.spec));
        let provisioning = Some(Provisioning { class, topology });
        if !claim.volume_name.is_empty() {
            if is_absent(scope, Kind::PersistentVolume, &claim.volume_name) {
                return Binding::Unbound(format!("there is no volume {}", claim.volume_name));
            }
            return Binding::Later(Vec::new(), provisioning);
        }
        let default = class.map(|class| class.object.id().name());
        let class_name = claim.class.as_deref().or(default).unwrap_or_default();
        let is_free = |id: &VolumeId| {
            can_bind(claim, class_name, self.volumes[*id]) && !self.taken.contains(id)
        };
        let free: Vec<_> = (0..self.volumes.len()).filter(is_free).collect();
        let has_no_class =
            claim.class.as_deref() == Some("") || is_absent(scope, Kind::StorageClass, class_name);
        if class.is_none() && !has_no_class && !class_name.is_empty() {
            self.assumed.insert(format!("StorageClass {class_name}"));
        }
        let is_static = class.map_or(has_no_class, |class| class.provisioner == NO_PROVISIONER);
        let waits = class.map_or(!has_no_class, |class| class.waits_for_consumer);
        // If no volume in view would do, they are most likely kept elsewhere.
        let sees_volumes = scope.view(Kind::PersistentVolume) == View::Complete;
        match free.first() {
            Some(&id) if !waits => {
                self.taken.insert(id);
                Binding::Bound(id)
            }
            Some(_) if is_static => Binding::Later(free, None),
            None if is_static && sees_volumes && waits => Binding::Later(free, None),
            None if is_static && sees_volumes => Binding::Unbound(match (class, class_name) {
                (None, "") => "it has no class, and no volume fits it".to_owned(),
                (None, name) => format!("there is no StorageClass {name}"),
                (Some(class), _) => format!("{class} provisions nothing, and no volume fits it"),
            }),
            _ => Binding::Later(free, provisioning),
        }
    }
}

/// Whether an object that is not in view is known not to exist.
fn is_absent(scope: &Scope<'_>, kind: Kind, name: &str) -> bool {
    scope.view(kind) == View::Complete && !is_placeholder(name)
}
