//! The objects around the one being checked, as seen from where it is kept.

use smallvec::SmallVec;

use crate::behavior::pod_labels::{Coverage, coverage};
use crate::index::{Alternatives, Term, anchors, nearest, shared_depth};
use crate::model::{
    Autoscaler, Budget, Details, Node, Of, Selector, Service, Target, Variant, Workload,
};
use crate::{Context, Kind, Object, ObjectId, View};

pub(crate) struct Scope<'a> {
    pub(crate) context: Context<'a>,
    pub(crate) subject: &'a Object,
    /// An object under review that is not in the index yet.
    incoming: Option<&'a Object>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(
        context: Context<'a>,
        subject: &'a Object,
        incoming: Option<&'a Object>,
    ) -> Self {
        Self { context, subject, incoming }
    }

    pub(crate) fn namespace(&self) -> &'a str {
        self.subject.id().namespace()
    }

    pub(crate) fn view(&self, kind: Kind) -> View {
        self.context.views.of(kind)
    }

    /// The subject and the incoming object, which stand in for their indexed versions.
    fn pinned(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        [self.subject].into_iter().chain(self.incoming)
    }

    fn choose(&self, group: &'a Alternatives) -> Option<&'a Object> {
        let chosen = nearest(group, self.subject.place())?;
        let replaces = |pinned: &Object| {
            std::ptr::eq(pinned, chosen) || (!chosen.unnamed && pinned.id().is_same(chosen.id()))
        };
        (!self.pinned().any(replaces)).then_some(chosen)
    }

    /// One object of each identity that may match a term. Callers test each.
    fn candidates<'t>(
        &self,
        terms: impl IntoIterator<Item = Term<'t>>,
    ) -> SmallVec<[&'a Object; 8]> {
        self.pinned()
            .chain(self.context.index.candidates(terms).filter_map(|group| self.choose(group)))
            .collect()
    }

    /// A bounded number of the other objects that may match a term, for suggestions.
    pub(crate) fn sample(&self, term: Term<'_>) -> impl Iterator<Item = &'a Object> {
        self.context.index.sample(term).take(64).filter_map(|group| self.choose(group))
    }

    fn named<'t>(&self, namespace: &'t str, name: &'t str) -> impl Iterator<Item = &'a Object> {
        let is_named = move |object: &&Object| {
            object.id().name() == name && object.id().namespace() == namespace
        };
        self.candidates([Term::Name(namespace, name)]).into_iter().filter(is_named)
    }

    pub(crate) fn find(&self, kind: Kind, namespace: &str, name: &str) -> Option<&'a Object> {
        self.named(namespace, name).find(|object| object.kind == kind)
    }

    /// The workloads with this name, of any kind.
    pub(crate) fn workloads_named<'t>(
        &self,
        namespace: &'t str,
        name: &'t str,
    ) -> impl Iterator<Item = Of<'a, Workload>> {
        self.named(namespace, name).filter_map(Object::view)
    }

    fn workload(&self, namespace: &str, target: &Target) -> Option<Of<'a, Workload>> {
        self.workloads_named(namespace, &target.name)
            .find(|workload| target.is(workload.object.id()))
    }

    /// Every object of a kind other than a workload or autoscaler, by name. Cluster-scoped kinds are in `""`.
    pub(crate) fn all<T: Variant>(&self, kind: Kind, namespace: &str) -> Vec<Of<'a, T>> {
        let fits = |object: &&Object| object.kind == kind && object.id().namespace() == namespace;
        by_name(
            self.candidates([Term::Kind(namespace, kind)])
                .into_iter()
                .filter(fits)
                .filter_map(Object::view)
                .collect(),
            |it| it.object,
        )
    }

    /// The nodes, if they are in view. A Node manifest with no size only patches labels and says nothing of the rest.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = Of<'a, Node>> {
        let groups = self.context.index.sample(Term::Kind("", Kind::Node));
        groups
            .filter_map(|group| nearest(group, self.subject.place())?.view::<Node>())
            .filter(|node| !node.allocatable.is_empty())
    }

    /// The workload in view that made this object, directly or through a ReplicaSet that is not in view.
    pub(crate) fn controller_of(&self, object: &Object) -> Option<Of<'a, Workload>> {
        let owner = object.controller().filter(|_| object.kind.is_workload())?;
        let find = |name, kinds: &[&str]| {
            let is_owner = |id: &ObjectId| kinds.contains(&id.kind()) && !id.is_same(object.id());
            self.workloads_named(owner.namespace(), name)
                .find(|workload| is_owner(workload.object.id()))
        };
        find(owner.name(), &[owner.kind()]).or_else(|| {
            let (stem, _hash) =
                owner.name().rsplit_once('-').filter(|_| owner.kind() == "ReplicaSet")?;
            find(stem, &["Deployment", "Rollout"])
        })
    }

    /// Whether another object in view stands for this one: its controller, or for a KEDA-made HPA its ScaledObject.
    pub(crate) fn is_derived(&self, object: &Object) -> bool {
        let made_by_keda = |owner: &ObjectId| {
            self.find(Kind::ScaledObject, owner.namespace(), owner.name()).is_some()
        };
        self.controller_of(object).is_some()
            || (object.kind == Kind::HorizontalPodAutoscaler
                && object.controller().is_some_and(made_by_keda))
    }

    /// Every workload whose pods the selector may match, with the Pods and ReplicaSets that controllers made.
    pub(crate) fn matching<'t>(
        &self,
        namespace: &'t str,
        selector: &'t Selector,
    ) -> impl Iterator<Item = (Of<'a, Workload>, Coverage)> {
        let choices = anchors(
            selector,
            |key, value| Term::PodLabel(namespace, key, value),
            |key| Term::PodLabelKey(namespace, key),
            Term::Workloads(namespace),
        );
        let rarest = choices
            .into_iter()
            .min_by_key(|choice| self.context.index.frequency(choice))
            .unwrap_or_default();
        let workloads = self
            .candidates(rarest)
            .into_iter()
            .filter(move |object| object.id().namespace() == namespace);
        workloads
            .filter_map(Object::view)
            .filter_map(|workload| Some((workload, coverage(selector, workload)?)))
    }

    /// The workloads whose pods the selector matches, by name, with each pod counted under one of them.
    pub(crate) fn selected(
        &self,
        namespace: &str,
        selector: &Selector,
    ) -> Vec<(Of<'a, Workload>, Coverage)> {
        let counts = |(workload, _): &(Of<'a, Workload>, Coverage)| {
            !workload.object.terminating
                && !self.is_derived(workload.object)
                && self.lender_of(*workload).is_none()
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
            [Term::Selects(namespace, kind, key, value), Term::SelectsKey(namespace, kind, key)]
        });
        let found = self
            .candidates(by_label.chain([Term::SelectsAny(namespace, kind)]))
            .into_iter()
            .filter(|object| {
                object.id().namespace() == namespace && self.pairs_with(object, workload.object)
            })
            .filter_map(Object::view::<T>)
            .filter_map(|it| Some((it, coverage(selector(it.spec)?, workload)?)));
        by_name(found.collect(), |(it, _)| it.object)
    }

    /// Whether `other` is meant for this copy of the workload, and not for a nearer one in another environment.
    pub(crate) fn pairs_with(&self, other: &Object, workload: &Object) -> bool {
        let depth = |copy: &Object| shared_depth(copy.place(), other.place());
        let is_nearest = || {
            nearest(self.context.index.alternatives(workload.id()), other.place())
                .is_none_or(|copy| depth(copy) <= depth(workload))
        };
        !other.terminating
            && (other.place == workload.place || std::ptr::eq(other, self.subject) || is_nearest())
    }

    /// Whether `other` is surely applied along with the subject. It is not when both sit in side
    /// folders of a workload that they share, as the budgets of two environments do.
    pub(crate) fn is_applied_with(&self, other: &Object, workload: &Object) -> bool {
        let folder_depth = |object: &Object| object.place().matches('/').count();
        let branches = |from: &Object, to: &Object| {
            shared_depth(from.place(), to.place()) < folder_depth(from)
        };
        let pair = [(self.subject, other), (other, self.subject)];
        self.context.one_environment
            || self.pairs_with(self.subject, workload)
                && !pair.iter().all(|(one, two)| branches(one, two) && branches(one, workload))
    }

    /// Whether `other` is in the subject's file or folder.
    pub(crate) fn is_beside(&self, other: &Object) -> bool {
        let folder = |object: &Object| object.place().rfind('/').map_or(0, |end| end + 1);
        let (here, there) = (self.subject, other);
        !here.stored && here.place()[..folder(here)] == there.place()[..folder(there)]
    }

    pub(crate) fn target_of(&self, autoscaler: Of<'a, Autoscaler>) -> Option<Of<'a, Workload>> {
        let target = self.workload(autoscaler.object.id().namespace(), &autoscaler.target)?;
        Some(self.lender_of(target).unwrap_or(target))
    }

    /// The objects that name this workload and are meant for it.
    fn targeting(&self, workload: &'a Object) -> impl Iterator<Item = &'a Object> {
        let id = workload.id();
        let candidates = self.candidates([Term::Targets(id.namespace(), id.name())]);
        candidates.into_iter().filter(move |other| {
            other.id().namespace() == id.namespace() && self.pairs_with(other, workload)
        })
    }

    /// The autoscaler of a workload, or of the Rollout that borrows its template.
    pub(crate) fn autoscaler_of(&self, workload: Of<'a, Workload>) -> Option<Of<'a, Autoscaler>> {
        self.own_autoscaler(workload).or_else(|| self.own_autoscaler(self.borrower_of(workload)?))
    }

    pub(crate) fn own_autoscaler(&self, workload: Of<'a, Workload>) -> Option<Of<'a, Autoscaler>> {
        let autoscalers = self.targeting(workload.object).filter_map(Object::view::<Autoscaler>);
        let own = autoscalers
            .filter(|it| it.target.is(workload.object.id()) && !self.is_derived(it.object));
        own.min_by_key(|autoscaler| autoscaler.object.id())
    }

    /// The Rollout whose `workloadRef` names this workload.
    pub(crate) fn borrower_of(&self, workload: Of<'a, Workload>) -> Option<Of<'a, Workload>> {
        self.targeting(workload.object).filter_map(Object::view::<Workload>).find(|rollout| {
            matches!(&rollout.details, Details::Borrowed(reference) if reference.target.is(workload.object.id()))
        })
    }

    /// The workload that this Rollout's `workloadRef` names. Rules count the Rollout's pods under it.
    pub(crate) fn lender_of(&self, rollout: Of<'a, Workload>) -> Option<Of<'a, Workload>> {
        let Details::Borrowed(reference) = &rollout.spec.details else { return None };
        self.workload(rollout.object.id().namespace(), &reference.target)
            .filter(|lender| lender.object.kind != Kind::Rollout)
    }
}

/// Sorted, so that a message does not depend on the order in which files were read.
fn by_name<'a, T>(mut items: Vec<T>, object: impl Fn(&T) -> &'a Object) -> Vec<T> {
    items.sort_by_key(|item| object(item).id());
    items
}
