//! The objects around the one being checked, as seen from where it is kept.

mod alike;
mod documents;
mod earlier;
mod environments;
mod groups;
mod matches;
mod owners;
mod selection;
mod sharing;
mod unread;

use std::cell::{Cell, OnceCell};

use seaworthy_document::Document;
use smallvec::SmallVec;

pub(crate) use earlier::LAST_APPLIED;
pub(crate) use groups::Groups;
pub(crate) use matches::{Match, Matches, Sum, rank};
pub(crate) use sharing::FEW;

use self::sharing::Sharing;
use crate::index::{
    Alternatives, Candidates, IndexKey, Position, deciding_depth, nearest_range, shallowest,
};
use crate::memo::Memo;
use crate::model::{FieldError, Node, Of, Variant, Workload};
use crate::stop::Stop;
use crate::{Context, Kind, Object, View};

/// What a rule can see while it checks one object, the subject.
pub(crate) struct Scope<'a> {
    pub(crate) context: Context<'a>,
    pub(crate) subject: &'a Object,
    /// An object under review that is not in the index yet.
    incoming: Option<&'a Object>,
    sharing: OnceCell<Sharing<'a>>,
    /// While a shared result is worked out: how many components of the subject's path it has used.
    path_depth: Cell<Option<usize>>,
    document: OnceCell<Option<Document>>,
    stored_document: OnceCell<Option<Document>>,
    /// Whether that stands for an earlier revision of the file, and comes from no cluster.
    pub(crate) is_over_earlier: bool,
    /// What its CRD refuses in the subject. Several rules report from it.
    pub(crate) custom_field_errors: OnceCell<Vec<FieldError>>,
    /// Whether the subject runs a known client of the API. Several rules ask, and few workloads do.
    pub(crate) has_api_client: OnceCell<bool>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(
        context: Context<'a>,
        subject: &'a Object,
        incoming: Option<&'a Object>,
    ) -> Self {
        Self {
            context,
            subject,
            incoming,
            sharing: OnceCell::new(),
            path_depth: Cell::new(None),
            document: OnceCell::new(),
            stored_document: OnceCell::new(),
            is_over_earlier: false,
            custom_field_errors: OnceCell::new(),
            has_api_client: OnceCell::new(),
        }
    }

    /// A scope for the review of `reviewed`. All scopes of one review share `memo`.
    pub(crate) fn in_review(
        context: Context<'a>,
        subject: &'a Object,
        reviewed: &'a Object,
        memo: &Memo,
    ) -> Self {
        let incoming = (!std::ptr::eq(subject, reviewed)).then_some(reviewed);
        let sharing = Sharing { memo: memo.clone(), unindexed: Some(reviewed) }.into();
        Self { sharing, ..Self::new(context, subject, incoming) }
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

    /// The index of the alternative that is nearest to the subject.
    fn nearest(&self, group: &Alternatives) -> usize {
        if group.len() == 1 {
            return 0;
        }
        let path = self.subject.path();
        self.depends_on_path(|| deciding_depth(group, path));
        let range = nearest_range(group, path);
        if range.len() <= FEW {
            return shallowest(group, range);
        }
        *self.shared((group.as_ptr(), &range), || (shallowest(group, range.clone()), 0))
    }

    /// The alternative that is nearest to the subject, unless an override replaces it.
    fn choose(&self, group: &'a Alternatives) -> Option<&'a Object> {
        let chosen = &*group[self.nearest(group)];
        (!self.overrides().any(|other| replaces(other, chosen))).then_some(chosen)
    }

    /// The overrides, and then one object of each group.
    fn chosen(&self, groups: Candidates<'a>) -> impl Iterator<Item = &'a Object> + use<'a, '_> {
        let groups = self.until_stopped(groups);
        self.overrides()
            .chain(groups.filter_map(|group| self.choose(self.context.index.group(group))))
    }

    /// As [`Self::chosen`], for a result that is to be shared.
    fn positions(&self, groups: impl Iterator<Item = u32>) -> impl Iterator<Item = Position> {
        let (index, unindexed) = (self.context.index, self.sharing().unindexed);
        let indexed = self
            .until_stopped(groups)
            .map(|group| Position { group, copy: self.nearest(index.group(group)) as u32 })
            .filter(move |at| unindexed.is_none_or(|other| !replaces(other, index.at(*at))));
        unindexed.map(|_| Position::UNINDEXED).into_iter().chain(indexed)
    }

    /// One object of each identity that is filed under the key. The index gives more than really
    /// match, so the caller must test each.
    fn candidates(&self, key: IndexKey<'_>) -> SmallVec<[&'a Object; 8]> {
        let mut found = SmallVec::new();
        found.extend(self.overrides());
        for group in self.until_stopped(self.context.index.sample(key)) {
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

    /// [`Self::sample`] with the subject and the incoming object, by name. The caller must test each.
    pub(crate) fn some_of(&self, key: IndexKey<'_>) -> Vec<&'a Object> {
        let all = self.overrides().chain(self.sample(key)).filter(|it| !it.terminating);
        by_name(all.collect(), |it| it)
    }

    fn named<'t>(&self, namespace: &'t str, name: &'t str) -> impl Iterator<Item = &'a Object> {
        let is_named = move |object: &&Object| {
            object.id().name() == name && object.id().namespace() == namespace
        };
        self.candidates(IndexKey::Name(namespace, name)).into_iter().filter(is_named)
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
            self.candidates(IndexKey::Kind(namespace, kind))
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
        // With one of them unread, the rest do not tell what the cluster can run.
        let known = if self.has_unread_kind(Kind::Node) { 0 } else { usize::MAX };
        self.until_stopped(groups.take(known))
            .filter_map(|group| group[self.nearest(group)].downcast::<Node>())
            .filter(|node| node.has_size())
    }
}

/// Whether `other` is the indexed object, or another version of it.
fn replaces(other: &Object, indexed: &Object) -> bool {
    std::ptr::eq(other, indexed) || (!indexed.unnamed && other.id().is_same(indexed.id()))
}

/// Sorted, so that a message does not depend on the order in which files were read.
fn by_name<'a, T>(mut items: Vec<T>, object: impl Fn(&T) -> &'a Object) -> Vec<T> {
    items.sort_by_key(|item| object(item).id());
    items
}
