//! The objects in view, findable by name and by label without a scan.

mod candidates;
mod keys;
mod nearness;
mod unread;

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

pub(crate) use candidates::Candidates;
pub(crate) use keys::{IndexKey, called_services, choices_for};
pub(crate) use nearness::*;
pub use unread::{Unread, UnreadDocument};
pub(crate) use unread::{UnreadInput, WantedField};

use crate::{Health, Object, ObjectId};

/// The objects with one identity, sorted by path. A repository has several when it keeps a copy of
/// an object for each environment.
pub(crate) type Alternatives = SmallVec<[Arc<Object>; 1]>;

/// Where an object is in the index, until the index changes.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub(crate) struct Position {
    pub(crate) group: u32,
    pub(crate) copy: u32,
}

impl Position {
    /// Stands for an object that is checked against the index without being in it.
    pub(crate) const UNINDEXED: Self = Self { group: u32::MAX, copy: 0 };
}

/// A set of objects that rules look things up in.
#[derive(Clone, Debug, Default)]
pub struct Index {
    groups: Vec<Alternatives>,
    /// The numbers of groups that were removed, for reuse.
    vacant: Vec<u32>,
    /// Sorted group numbers by the hash of a [`IndexKey`]. Every lookup tests what it gets, so collisions
    /// are harmless.
    groups_by_key: HashMap<u64, SmallVec<[u32; 4]>>,
    hasher: foldhash::quality::RandomState,
    health: HashMap<u64, Health>,
    unread: UnreadInput,
}

impl Index {
    /// Adds an object, as an alternative to any that has its identity. Set its namespace and origin
    /// first.
    pub fn insert(&mut self, object: Arc<Object>) {
        // Each object with only a `generateName` is a new one, and so nobody's alternative.
        let existing = if object.unnamed { None } else { self.group_of(object.id()) };
        let number = existing.unwrap_or_else(|| self.new_group());
        let of_selector = self.rarest_selector_keys(&object, number);
        for hash in self.hashes(keys::own_keys(&object)).into_iter().chain(of_selector) {
            let numbers = self.groups_by_key.entry(hash).or_default();
            if numbers.last() < Some(&number) {
                numbers.push(number);
            } else if let Err(at) = numbers.binary_search(&number) {
                numbers.insert(at, number);
            }
        }
        let group = &mut self.groups[number as usize];
        let at = group.partition_point(|other| order(other.path(), object.path()).is_le());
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
            let of_selector = keys::selector_choices(&object).into_iter().flatten();
            for hash in self.hashes(keys::own_keys(&object).into_iter().chain(of_selector)) {
                if let Entry::Occupied(mut entry) = self.groups_by_key.entry(hash)
                    && let Ok(at) = entry.get().binary_search(&number)
                {
                    entry.get_mut().remove(at);
                    if entry.get().is_empty() {
                        entry.remove();
                    }
                }
            }
        }
        self.vacant.push(number);
        true
    }

    /// The object with this identity; of several alternatives, the first by path.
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

    /// The groups that may match any of the keys, each once.
    pub(crate) fn candidates<'t>(
        &self,
        keys: impl IntoIterator<Item = IndexKey<'t>>,
    ) -> Candidates<'_> {
        Candidates::new(keys.into_iter().map(|key| self.groups_under(key)))
    }

    pub(crate) fn group(&self, number: u32) -> &Alternatives {
        &self.groups[number as usize]
    }

    pub(crate) fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub(crate) fn at(&self, position: Position) -> &Object {
        &self.group(position.group)[position.copy as usize]
    }

    /// Whether this very object is the one that a lookup from its own file gives for its identity.
    pub(crate) fn holds(&self, object: &Object) -> bool {
        let copies = self.alternatives(object.id());
        let nearest = copies.get(nearest_range(copies, object.path()).start);
        nearest.is_some_and(|nearest| std::ptr::eq(&**nearest, object))
    }

    /// Whether `other` is meant for this copy of the workload. A budget in `prod/` is not meant for
    /// the Deployment in `dev/` when `prod/` has its own copy of that Deployment.
    pub(crate) fn is_meant_for(&self, other: &Object, workload: &Object) -> bool {
        other.path == workload.path
            || nearest_depth(self.alternatives(workload.id()), other.path())
                <= shared_depth(workload.path(), other.path())
    }

    pub(crate) fn add_unread(&mut self, unread: Unread) {
        self.unread.add(unread);
    }

    pub(crate) fn unread(&self) -> &UnreadInput {
        &self.unread
    }

    /// The groups that may match one key, lazily, for callers that stop early.
    pub(crate) fn sample(
        &self,
        key: IndexKey<'_>,
    ) -> impl Iterator<Item = &Alternatives> + use<'_> {
        self.groups_under(key).iter().map(|number| &self.groups[*number as usize])
    }

    pub(crate) fn frequency(&self, keys: &[IndexKey<'_>]) -> usize {
        keys.iter().map(|key| self.groups_under(*key).len()).sum()
    }

    fn groups_under(&self, key: IndexKey<'_>) -> &[u32] {
        self.groups_by_key.get(&self.hasher.hash_one(key)).map_or(&[], SmallVec::as_slice)
    }

    fn hashes<'t>(&self, keys: impl IntoIterator<Item = IndexKey<'t>>) -> Vec<u64> {
        keys.into_iter().map(|key| self.hasher.hash_one(key)).collect()
    }

    /// A selector is filed under only one of its requirements, the one that the fewest others use.
    /// Otherwise a label that every selector has, such as a team's, would put them all in one list,
    /// and each workload would be compared with every budget.
    fn rarest_selector_keys(&self, object: &Object, number: u32) -> Vec<u64> {
        let choices = keys::selector_choices(object);
        let is_alternative = !self.groups[number as usize].is_empty();
        let is_filed = |choice: &keys::Choice<'_>| {
            choice.iter().all(|key| self.groups_under(*key).binary_search(&number).is_ok())
        };
        if is_alternative && choices.iter().any(is_filed) {
            return Vec::new();
        }
        self.hashes(
            choices.into_iter().min_by_key(|choice| self.frequency(choice)).unwrap_or_default(),
        )
    }

    fn group_of(&self, id: &ObjectId) -> Option<u32> {
        let mut numbers =
            self.groups_under(IndexKey::Name(id.namespace(), id.name())).iter().copied();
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
        for object in objects {
            index.insert(object);
        }
        index
    }
}
