//! From a workload to its controller, its autoscaler, and the Argo Rollout that refers to it.

use super::Scope;
use crate::index::IndexKey;
use crate::model::{Autoscaler, Details, Of, TargetRef, Workload};
use crate::{Kind, Object, ObjectId};

impl<'a> Scope<'a> {
    /// The workload in view that made this object, directly or through a ReplicaSet that is not in
    /// view.
    pub(crate) fn controller_of(&self, object: &Object) -> Option<Of<'a, Workload>> {
        let owner = object.controller()?;
        if !object.kind.is_workload() {
            return None;
        }
        let others_named = |name| {
            self.workloads_named(owner.namespace(), name)
                .filter(|workload| !workload.object.id().is_same(object.id()))
        };
        let direct = others_named(owner.name()).find(|it| it.object.id().kind() == owner.kind());
        if direct.is_some() || owner.kind() != "ReplicaSet" {
            return direct;
        }
        // A ReplicaSet is named after the workload that made it, with the template's hash appended.
        let (name, _hash) = owner.name().rsplit_once('-')?;
        others_named(name).find(|it| Kind::ReplicaSet.is_made_by(it.object.id().kind()))
    }

    /// Whether this object was made from another that is in view, which is then checked in its
    /// place. That is a workload's controller, or the ScaledObject from which KEDA made an HPA.
    pub(crate) fn is_derived(&self, object: &Object) -> bool {
        let made_by_keda = |owner: &ObjectId| {
            self.find(Kind::ScaledObject, owner.namespace(), owner.name()).is_some()
        };
        self.controller_of(object).is_some()
            || (object.kind == Kind::HorizontalPodAutoscaler
                && object.controller().is_some_and(made_by_keda))
    }

    pub(crate) fn target_of(&self, autoscaler: Of<'a, Autoscaler>) -> Option<Of<'a, Workload>> {
        let target = self.workload(autoscaler.object.id().namespace(), &autoscaler.target)?;
        Some(self.referenced_workload(target).unwrap_or(target))
    }

    /// The autoscaler of a workload, or of the Rollout whose `workloadRef` names it.
    pub(crate) fn autoscaler_of(&self, workload: Of<'a, Workload>) -> Option<Of<'a, Autoscaler>> {
        self.own_autoscaler(workload)
            .or_else(|| self.own_autoscaler(self.referencing_rollout(workload)?))
    }

    pub(crate) fn own_autoscaler(&self, workload: Of<'a, Workload>) -> Option<Of<'a, Autoscaler>> {
        let autoscalers = self
            .targeting(workload.object, IndexKey::Scales)
            .filter_map(Object::downcast::<Autoscaler>);
        let own = autoscalers
            .filter(|it| it.target.is(workload.object.id()) && !self.is_derived(it.object));
        own.min_by_key(|autoscaler| autoscaler.object.id())
    }

    /// A bounded number of the horizontal and vertical autoscalers that may name a target in the
    /// subject's namespace, by name. The target need not be in view.
    pub(crate) fn autoscalers_near(&self, target: &str) -> Vec<&'a Object> {
        let namespace = self.namespace();
        let mut found = self.some_of(IndexKey::Scales(namespace, target));
        found.retain(|it| it.id().namespace() == namespace && !self.is_derived(it));
        found
    }

    /// The Rollout whose `workloadRef` names this workload.
    pub(crate) fn referencing_rollout(
        &self,
        workload: Of<'a, Workload>,
    ) -> Option<Of<'a, Workload>> {
        self.targeting(workload.object, IndexKey::RefersTo).filter_map(Object::downcast::<Workload>).find(|rollout| {
            matches!(&rollout.details, Details::WorkloadRef(reference) if reference.target.is(workload.object.id()))
        })
    }

    /// The workload that this Rollout's `workloadRef` names. Rules count the Rollout's pods under
    /// it.
    pub(crate) fn referenced_workload(
        &self,
        rollout: Of<'a, Workload>,
    ) -> Option<Of<'a, Workload>> {
        let Details::WorkloadRef(reference) = &rollout.spec.details else { return None };
        self.workload(rollout.object.id().namespace(), &reference.target)
            .filter(|workload| workload.object.kind != Kind::Rollout)
    }

    /// The objects that name this workload in the way that `key` stands for, and are meant for it.
    fn targeting(
        &self,
        workload: &'a Object,
        key: fn(&'a str, &'a str) -> IndexKey<'a>,
    ) -> impl Iterator<Item = &'a Object> {
        let id = workload.id();
        let candidates = self.candidates(key(id.namespace(), id.name()));
        candidates.into_iter().filter(move |other| {
            !std::ptr::eq(*other, workload)
                && other.id().namespace() == id.namespace()
                && self.is_meant_for(other, workload)
        })
    }

    fn workload(&self, namespace: &str, target: &TargetRef) -> Option<Of<'a, Workload>> {
        self.workloads_named(namespace, &target.name)
            .find(|workload| target.is(workload.object.id()))
    }
}
