//! The objects in view, findable by name and by label without a scan.

mod nearness;
mod terms;

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

pub(crate) use nearness::{nearest, order, shared_depth};
pub(crate) use terms::{Term, anchors};

use crate::{Health, Object, ObjectId};

/// The objects with one identity, sorted by place. Each belongs to another environment.
pub(crate) type Alternatives = SmallVec<[Arc<Object>; 1]>;

/// A set of objects that rules look things up in.
#[derive(Clone, Debug, Default)]
pub struct Index {
    groups: Vec<Alternatives>,
    vacant: Vec<u32>,
    /// Group numbers by the hash of a [`Term`]. Every lookup tests what it gets, so collisions are harmless.
    postings: HashMap<u64, SmallVec<[u32; 4]>>,
    hasher: foldhash::quality::RandomState,
    health: HashMap<u64, Health>,
}

impl Index {
    /// Adds an object, as an alternative to any that has its identity. Set its namespace and origin first.
    pub fn insert(&mut self, object: Arc<Object>) {
        let number = self
            .group_of(object.id())
            .filter(|_| !object.unnamed)
            .unwrap_or_else(|| self.new_group());
        let group = &self.groups[number as usize];
        // Copies of an object mostly have the same terms, and one posting serves them all.
        let posted: Vec<u64> =
            group.first().map(|first| self.keys(terms::fixed(first))).unwrap_or_default();
        let anchor = self.least_used_anchor(&object, number);
        for key in self
            .keys(terms::fixed(&object))
            .into_iter()
            .filter(|key| !posted.contains(key))
            .chain(anchor)
        {
            self.postings.entry(key).or_default().push(number);
        }
        let group = &mut self.groups[number as usize];
        let at = group.partition_point(|other| order(other.place(), object.place()).is_le());
        group.insert(at, object);
    }

    /// Adds an object in place of all that have its identity.
    pub fn replace(&mut self, object: Arc<Object>) {
        self.remove(object.id());
        self.insert(object);
    }

    /// Removes the objects with this identity, and tells whether there was one.
    pub fn remove(&mut self, id: &ObjectId) -> bool {
        let Some(number) = self.group_of(id) else { return false };
        for object in std::mem::take(&mut self.groups[number as usize]) {
            let anchors = terms::anchor_choices(&object).into_iter().flatten();
            for key in self.keys(terms::fixed(&object).into_iter().chain(anchors)) {
                if let Entry::Occupied(mut posting) = self.postings.entry(key) {
                    posting.get_mut().retain(|posted| *posted != number);
                    if posting.get().is_empty() {
                        posting.remove();
                    }
                }
            }
        }
        self.vacant.push(number);
        true
    }

    /// The object with this identity; of several alternatives, the first by place.
    pub fn get(&self, id: &ObjectId) -> Option<&Arc<Object>> {
        self.alternatives(id).first()
    }

    pub fn objects(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.groups.iter().flatten()
    }

    /// Records how a workload's pods fare, for callers that do not index the pods themselves.
    #[doc(hidden)]
    pub fn set_health(&mut self, workload: &ObjectId, health: Health) {
        let key = self.health_key(workload);
        if health == Health::default() {
            self.health.remove(&key);
        } else {
            self.health.insert(key, health);
        }
    }

    pub(crate) fn health(&self, workload: &ObjectId) -> Health {
        self.health.get(&self.health_key(workload)).copied().unwrap_or_default()
    }

    fn health_key(&self, id: &ObjectId) -> u64 {
        self.hasher.hash_one((id.namespace(), id.kind(), id.name()))
    }

    pub(crate) fn alternatives(&self, id: &ObjectId) -> &[Arc<Object>] {
        self.group_of(id).map_or(&[], |number| &self.groups[number as usize])
    }

    /// The groups that may match any of the terms, each once.
    pub(crate) fn candidates<'t>(
        &self,
        terms: impl IntoIterator<Item = Term<'t>>,
    ) -> impl Iterator<Item = &Alternatives> {
        let mut numbers = SmallVec::<[u32; 8]>::new();
        terms.into_iter().for_each(|term| numbers.extend_from_slice(self.posting(term)));
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().map(|number| &self.groups[number as usize])
    }

    /// The groups that may match one term, lazily, for callers that stop early.
    pub(crate) fn sample(&self, term: Term<'_>) -> impl Iterator<Item = &Alternatives> + use<'_> {
        self.posting(term).iter().map(|number| &self.groups[*number as usize])
    }

    pub(crate) fn frequency(&self, terms: &[Term<'_>]) -> usize {
        terms.iter().map(|term| self.posting(*term).len()).sum()
    }

    fn posting(&self, term: Term<'_>) -> &[u32] {
        self.postings.get(&self.hasher.hash_one(term)).map_or(&[], SmallVec::as_slice)
    }

    fn keys<'t>(&self, terms: impl IntoIterator<Item = Term<'t>>) -> Vec<u64> {
        terms.into_iter().map(|term| self.hasher.hash_one(term)).collect()
    }

    /// A selector is posted under one of its requirements: the one that fewest others use, so that a
    /// label which they all share never gathers them in one list.
    fn least_used_anchor(&self, object: &Object, number: u32) -> Vec<u64> {
        let choices = terms::anchor_choices(object);
        let is_alternative = !self.groups[number as usize].is_empty();
        let is_posted = |choice: &terms::Choice<'_>| {
            choice.iter().all(|term| self.posting(*term).contains(&number))
        };
        if is_alternative && choices.iter().any(is_posted) {
            return Vec::new();
        }
        self.keys(
            choices.into_iter().min_by_key(|choice| self.frequency(choice)).unwrap_or_default(),
        )
    }

    fn group_of(&self, id: &ObjectId) -> Option<u32> {
        let mut numbers = self.posting(Term::Name(id.namespace(), id.name())).iter().copied();
        numbers.find(|number| {
            self.groups[*number as usize].first().is_some_and(|first| first.id().is_same(id))
        })
    }

    fn new_group(&mut self) -> u32 {
        self.vacant.pop().unwrap_or_else(|| {
            self.groups.push(Alternatives::new());
            (self.groups.len() - 1) as u32
        })
    }
}

impl FromIterator<Arc<Object>> for Index {
    fn from_iter<I: IntoIterator<Item = Arc<Object>>>(objects: I) -> Self {
        let mut index = Self::default();
        objects.into_iter().for_each(|object| index.insert(object));
        index
    }
}
