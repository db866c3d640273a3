//! From a selector to its workloads, and from a workload to what selects it.

use super::matches::Matches;
use super::{FEW, Scope};
use crate::index::{
    Candidates, IndexKey, Position, called_services, choices_for, nearest_depth, prefix,
};
use crate::model::pod_labels::{Coverage, coverage};
use crate::model::{Budget, Of, Selector, Service, Variant, Workload};
use crate::{Kind, Object};

impl<'a> Scope<'a> {
    /// Every workload whose pods the selector may match, in no order, for callers that stop early.
    /// A Deployment, its ReplicaSet and its Pods are all given if they are in view.
    pub(crate) fn matching<'t>(
        &self,
        namespace: &'t str,
        selector: &'t Selector,
    ) -> impl Iterator<Item = (Of<'a, Workload>, Coverage)> {
        let candidates = self.chosen(self.workload_candidates(namespace, selector));
        candidates.filter_map(|object| selected(object, namespace, selector))
    }

    /// The same workloads as [`Self::matching`] gives, by name, for callers that need them all.
    pub(crate) fn workloads_of(
        &self,
        namespace: &str,
        selector: &Selector,
    ) -> Matches<'a, Workload> {
        let candidates = self.workload_candidates(namespace, selector);
        let test = |object| selected(object, namespace, selector);
        if candidates.at_most() <= FEW {
            return Matches::new(self.chosen(candidates).filter_map(test), None);
        }
        let (common, exceptions) = self.common_part_of_selector(namespace, selector);
        self.share((namespace, common), exceptions, candidates, test)
    }

    /// Every workload of a namespace, for a result that is to be shared.
    pub(crate) fn workloads_in(&self, namespace: &str) -> Vec<Of<'a, Workload>> {
        let index = self.context.index;
        let positions = self.positions(index.candidates([IndexKey::Workloads(namespace)]));
        let objects = positions.filter_map(|at| match at {
            Position::UNINDEXED => self.sharing().unindexed,
            at => Some(index.at(at)),
        });
        objects.filter(|it| it.id().namespace() == namespace).filter_map(Object::downcast).collect()
    }

    /// Whether a workload's pods are counted under it, and not under another that is in view.
    pub(crate) fn counts_its_pods(&self, workload: Of<'a, Workload>) -> bool {
        !workload.object.terminating
            && !self.is_derived(workload.object)
            && self.referenced_workload(workload).is_none()
    }

    /// The budgets that select a workload, from the narrowest to the broadest.
    pub(crate) fn budgets_of(&self, workload: Of<'a, Workload>) -> Matches<'a, Budget> {
        self.selecting(workload, Kind::PodDisruptionBudget)
    }

    /// The Services that select a workload, by name.
    pub(crate) fn services_of(&self, workload: Of<'a, Workload>) -> Matches<'a, Service> {
        self.selecting(workload, Kind::Service)
    }

    /// The Ingresses, routes and webhook configurations that send requests to a Service, by name.
    pub(crate) fn callers_of(&self, service: &Object) -> Vec<&'a Object> {
        let wanted = (service.id().namespace(), service.id().name());
        let mut found = self.some_of(IndexKey::Calls(wanted.0, wanted.1));
        found.retain(|it| called_services(it).contains(&wanted) && self.is_meant_for(it, service));
        found
    }

    fn workload_candidates(&self, namespace: &str, selector: &Selector) -> Candidates<'a> {
        let choices = choices_for(
            selector,
            |key, value| IndexKey::PodLabel(namespace, key, value),
            |key| IndexKey::HasPodLabel(namespace, key),
            IndexKey::Workloads(namespace),
        );
        let index = self.context.index;
        let rarest = choices.into_iter().min_by_key(|choice| index.frequency(choice));
        index.candidates(rarest.unwrap_or_default())
    }

    fn selecting<T: Variant>(&self, workload: Of<'a, Workload>, kind: Kind) -> Matches<'a, T> {
        let (index, namespace) = (self.context.index, workload.object.id().namespace());
        let by_label = workload.spec.pod.labels.iter().flat_map(|(key, value)| {
            [
                IndexKey::Selects(namespace, kind, key, value),
                IndexKey::SelectsOn(namespace, kind, key),
            ]
        });
        let candidates = index.candidates(by_label.chain([IndexKey::SelectsAny(namespace, kind)]));
        let test = |object: &'a Object| {
            let found = object.downcast::<T>()?;
            if object.id().namespace() != namespace || object.terminating {
                return None;
            }
            Some((found, coverage(object.pod_selector()?, workload)?))
        };
        let is_meant =
            |(found, _): &(Of<'a, T>, Coverage)| self.is_meant_for(found.object, workload.object);
        if candidates.at_most() <= FEW {
            return Matches::new(self.chosen(candidates).filter_map(test).filter(is_meant), None);
        }
        let (common, exceptions) = self.common_part_of_labels(workload, kind);
        let question = (namespace, kind, workload.object.kind, common);
        let mut found = self.share(question, exceptions, candidates, test);

        let copies = index.alternatives(workload.object.id());
        if copies.len() > FEW {
            // An object is meant for the copies that share the most of its path. Those that are
            // meant for this copy are therefore all filed under some part of this copy's path.
            let by_path =
                found.grouped(self, ("by nearest copy", workload.object.id()), |(it, _)| {
                    let depth = nearest_depth(copies, it.object.path());
                    vec![(depth, prefix(it.object.path(), depth).to_owned())]
                });
            let path = workload.object.path();
            let depths = 0..=path.split('/').count();
            let meant =
                depths.flat_map(|depth| by_path.get(&(depth, prefix(path, depth).to_owned())));
            let meant: Vec<_> = meant.take(FEW + 1).collect();
            if meant.len() <= FEW {
                return Matches::new(meant, None);
            }
        }
        found.own.retain(|found| is_meant(found));
        if let Some(shared) = &mut found.shared
            && copies.iter().any(|copy| copy.path != workload.object.path)
        {
            shared.objects.meant_for = Some(workload.object);
        }
        found
    }
}

fn selected<'a>(
    object: &'a Object,
    namespace: &str,
    selector: &Selector,
) -> Option<(Of<'a, Workload>, Coverage)> {
    let workload = object.downcast()?;
    if object.id().namespace() != namespace {
        return None;
    }
    Some((workload, coverage(selector, workload)?))
}
