//! From a selector to its workloads, and from a workload to what selects it.

use super::{Scope, by_name};
use crate::index::{IndexKey, choices_for};
use crate::model::pod_labels::{Coverage, coverage};
use crate::model::{Budget, Of, Selector, Service, Variant, Workload};
use crate::{Kind, Object};

impl<'a> Scope<'a> {
    /// Every workload whose pods the selector may match. A Deployment, its ReplicaSet and its Pods
    /// are all given if they are in view; [`Self::selected`] gives only the Deployment.
    pub(crate) fn matching<'t>(
        &self,
        namespace: &'t str,
        selector: &'t Selector,
    ) -> impl Iterator<Item = (Of<'a, Workload>, Coverage)> {
        let choices = choices_for(
            selector,
            |key, value| IndexKey::PodLabel(namespace, key, value),
            |key| IndexKey::HasPodLabel(namespace, key),
            IndexKey::Workloads(namespace),
        );
        let rarest = choices
            .into_iter()
            .min_by_key(|choice| self.context.index.frequency(choice))
            .unwrap_or_default();
        let workloads = self
            .candidates(rarest)
            .into_iter()
            .filter(move |object| object.id().namespace() == namespace);
        self.until_stopped(workloads)
            .filter_map(Object::downcast)
            .filter_map(|workload| Some((workload, coverage(selector, workload)?)))
    }

    /// The workloads whose pods the selector matches, by name, with each pod counted under one of
    /// them.
    pub(crate) fn selected(
        &self,
        namespace: &str,
        selector: &Selector,
    ) -> Vec<(Of<'a, Workload>, Coverage)> {
        let counts = |(workload, _): &(Of<'a, Workload>, Coverage)| {
            !workload.object.terminating
                && !self.is_derived(workload.object)
                && self.referenced_workload(*workload).is_none()
        };
        by_name(self.matching(namespace, selector).filter(counts).collect(), |(workload, _)| {
            workload.object
        })
    }

    pub(crate) fn budgets_of(&self, workload: Of<'a, Workload>) -> Vec<(Of<'a, Budget>, Coverage)> {
        self.selecting(workload, Kind::PodDisruptionBudget, |budget: &'a Budget| {
            budget.selector.as_ref()
        })
    }

    pub(crate) fn services_of(
        &self,
        workload: Of<'a, Workload>,
    ) -> Vec<(Of<'a, Service>, Coverage)> {
        self.selecting(workload, Kind::Service, |service: &'a Service| service.selector.as_ref())
    }

    fn selecting<T: Variant>(
        &self,
        workload: Of<'a, Workload>,
        kind: Kind,
        selector: impl Fn(&'a T) -> Option<&'a Selector>,
    ) -> Vec<(Of<'a, T>, Coverage)> {
        let namespace = workload.object.id().namespace();
        let by_label = workload.spec.pod.labels.iter().flat_map(|(key, value)| {
            [
                IndexKey::Selects(namespace, kind, key, value),
                IndexKey::SelectsOn(namespace, kind, key),
            ]
        });
        let found = self
            .candidates(by_label.chain([IndexKey::SelectsAny(namespace, kind)]))
            .into_iter()
            .filter(|object| {
                object.id().namespace() == namespace && self.is_meant_for(object, workload.object)
            })
            .filter_map(Object::downcast::<T>)
            .filter_map(|it| Some((it, coverage(selector(it.spec)?, workload)?)));
        by_name(found.collect(), |(it, _)| it.object)
    }
}
