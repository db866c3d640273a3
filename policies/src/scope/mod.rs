//! The objects around the one being checked, as seen from where it is kept.

mod environments;
mod owners;
mod selection;

use smallvec::SmallVec;

use crate::index::{Alternatives, IndexKey, nearest};
use crate::model::{Node, Of, Variant, Workload};
use crate::stop::Stop;
use crate::{Context, Kind, Object, View};

/// What a rule can see while it checks one object, the subject.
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

    /// The items, until the host asks the check to stop. Wrap each loop that may be long in this.
    /// The engine drops whatever a rule concludes from a loop that ended early.
    pub(crate) fn until_stopped<I: IntoIterator>(
        &self,
        items: I,
    ) -> impl Iterator<Item = I::Item> + use<'a, I> {
        let stop = self.context.stop;
        items.into_iter().take_while(move |_| !stop.is_some_and(Stop::should_stop))
    }

    /// The subject and the incoming object. Lookups give these, and not their indexed versions.
    fn overrides(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        [self.subject].into_iter().chain(self.incoming)
    }

    /// The alternative that is nearest to the subject, unless an override replaces it.
    fn choose(&self, group: &'a Alternatives) -> Option<&'a Object> {
        let chosen = nearest(group, self.subject.path())?;
        let replaces = |other: &Object| {
            std::ptr::eq(other, chosen) || (!chosen.unnamed && other.id().is_same(chosen.id()))
        };
        (!self.overrides().any(replaces)).then_some(chosen)
    }

    /// One object of each identity that is filed under any of the keys. The index gives more than
    /// really match, so the caller must test each.
    fn candidates<'t>(
        &self,
        keys: impl IntoIterator<Item = IndexKey<'t>>,
    ) -> SmallVec<[&'a Object; 8]> {
        let mut found = SmallVec::new();
        found.extend(self.overrides());
        for group in self.until_stopped(self.context.index.candidates(keys)) {
            if let Some(object) = self.choose(group) {
                found.push(object);
            }
        }
        found
    }

    /// A bounded number of the other objects that may match a key, for suggestions.
    pub(crate) fn sample(&self, key: IndexKey<'_>) -> impl Iterator<Item = &'a Object> {
        self.context.index.sample(key).take(64).filter_map(|group| self.choose(group))
    }

    fn named<'t>(&self, namespace: &'t str, name: &'t str) -> impl Iterator<Item = &'a Object> {
        let is_named = move |object: &&Object| {
            object.id().name() == name && object.id().namespace() == namespace
        };
        self.candidates([IndexKey::Name(namespace, name)]).into_iter().filter(is_named)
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
        self.named(namespace, name).filter_map(Object::downcast)
    }

    /// Every object of a kind other than a workload or autoscaler, by name. Cluster-scoped kinds
    /// are in `""`.
    pub(crate) fn all<T: Variant>(&self, kind: Kind, namespace: &str) -> Vec<Of<'a, T>> {
        let fits = |object: &&Object| object.kind == kind && object.id().namespace() == namespace;
        by_name(
            self.candidates([IndexKey::Kind(namespace, kind)])
                .into_iter()
                .filter(fits)
                .filter_map(Object::downcast)
                .collect(),
            |it| it.object,
        )
    }

    /// The nodes in view. A Node with no size is left out: such a manifest only sets labels on one
    /// node, and does not describe the cluster.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = Of<'a, Node>> {
        let groups = self.context.index.sample(IndexKey::Kind("", Kind::Node));
        self.until_stopped(groups)
            .filter_map(|group| nearest(group, self.subject.path())?.downcast::<Node>())
            .filter(|node| node.has_size())
    }
}

/// Sorted, so that a message does not depend on the order in which files were read.
fn by_name<'a, T>(mut items: Vec<T>, object: impl Fn(&T) -> &'a Object) -> Vec<T> {
    items.sort_by_key(|item| object(item).id());
    items
}
