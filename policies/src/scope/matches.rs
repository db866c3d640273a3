//! The objects that a lookup by label found.
//!
//! A thousand budgets may each select the same thousand workloads, or all but one of them. So a long
//! result is held as a list that like lookups share, with the few differences of this one. A count
//! or a filter is then worked out once for the list, and corrected for the differences.

use std::cmp::Reverse;
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

use super::{FEW, Scope};
use crate::index::Position;
use crate::model::pod_labels::Coverage;
use crate::model::{Of, Spec, Variant, Workload};
use crate::{Index, Object, ObjectId};

/// An object, and how many of the workload's pods the selector matches.
pub(crate) type Match<'a, T> = (Of<'a, T>, Coverage);

/// A [`Match`] that borrows nothing.
pub(super) type Entry = (Position, Coverage);

/// The order of matches: by name, so that a message does not depend on the order of files. Budgets
/// go from the narrowest selector to the broadest, which is the one with the fewest requirements.
pub(crate) fn rank(object: &Object) -> (Reverse<usize>, &ObjectId) {
    let requirements = match &object.spec {
        Spec::Budget(budget) => budget.selector.as_ref().map_or(0, |selector| selector.0.len()),
        _ => 0,
    };
    (Reverse(requirements), object.id())
}

/// Entries in the order of [`rank`].
pub(super) struct List {
    /// Stands for the list in questions about it.
    pub(super) serial: u64,
    pub(super) entries: Vec<Entry>,
}

impl List {
    pub(super) fn new(entries: Vec<Entry>) -> Arc<Self> {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed), entries })
    }
}

/// What the entries of a list refer to.
#[derive(Clone, Copy)]
pub(super) struct Objects<'a> {
    pub(super) index: &'a Index,
    pub(super) unindexed: Option<&'a Object>,
    /// If set, entries that are not meant for this copy of a workload are passed over.
    pub(super) meant_for: Option<&'a Object>,
}

impl<'a> Objects<'a> {
    pub(super) fn at(&self, position: Position) -> &'a Object {
        match self.unindexed {
            Some(unindexed) if position == Position::UNINDEXED => unindexed,
            _ => self.index.at(position),
        }
    }

    pub(super) fn resolve<T: Variant>(&self, (position, coverage): Entry) -> Match<'a, T> {
        (self.at(position).downcast().expect("a list holds objects of one type"), coverage)
    }

    fn is_meant(&self, object: &Object) -> bool {
        self.meant_for.is_none_or(|workload| self.index.is_meant_for(object, workload))
    }
}

#[derive(Clone)]
pub(super) struct SharedPart<'a> {
    pub(super) list: Arc<List>,
    /// The entries of the list that this lookup did not find, sorted.
    pub(super) removed: Vec<Entry>,
    pub(super) objects: Objects<'a>,
}

impl<'a> SharedPart<'a> {
    /// The entry as a match, unless this lookup did not find it.
    fn found<T: Variant>(&self, entry: Entry) -> Option<Match<'a, T>> {
        let found = self.objects.resolve(entry);
        let is_removed = self.removed.binary_search(&entry).is_ok();
        (!is_removed && self.objects.is_meant(found.0.object)).then_some(found)
    }
}

pub(crate) struct Matches<'a, T> {
    /// Those that are not in the shared part, in order.
    pub(super) own: SmallVec<[Match<'a, T>; 2]>,
    pub(super) shared: Option<SharedPart<'a>>,
}

impl<T> Default for Matches<'_, T> {
    fn default() -> Self {
        Self { own: SmallVec::new(), shared: None }
    }
}

impl<'a, T: Variant> Matches<'a, T> {
    pub(super) fn new(
        own: impl IntoIterator<Item = Match<'a, T>>,
        mut shared: Option<SharedPart<'a>>,
    ) -> Self {
        let mut own: SmallVec<[_; 2]> = own.into_iter().collect();
        if let Some(short) = shared.take_if(|shared| shared.list.entries.len() <= FEW) {
            own.extend(short.list.entries.iter().filter_map(|entry| short.found(*entry)));
        }
        own.sort_by_key(|(found, _)| rank(found.object));
        Self { own, shared }
    }

    pub(crate) fn iter(&self) -> Iter<'a, T> {
        Self { own: self.own.clone(), shared: self.shared.clone() }.into_iter()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.own.is_empty() && self.iter().next().is_none()
    }

    /// Whether there are more than a rule should look at one by one.
    pub(crate) fn is_crowded(&self) -> bool {
        match &self.shared {
            None => self.own.len() > FEW,
            Some(shared) if shared.objects.meant_for.is_some() => self.iter().nth(FEW).is_some(),
            Some(shared) => self.own.len() + shared.list.entries.len() - shared.removed.len() > FEW,
        }
    }

    /// Equal only for lookups that found the same objects.
    pub(crate) fn identity(&self) -> impl Hash {
        let address = std::ptr::from_ref::<Object>;
        let own = self.own.iter().map(|(found, coverage)| (address(found.object), *coverage));
        let shared = self.shared.as_ref().map(|shared| {
            (shared.list.serial, &shared.removed, shared.objects.meant_for.map(address))
        });
        (own.collect::<Vec<_>>(), shared)
    }

    /// Those that pass a test. Its results are shared with other subjects under the name
    /// `question`, so it must depend on nothing but the match and the objects in view.
    pub(crate) fn filter(
        &self,
        scope: &Scope<'a>,
        question: &'static str,
        test: impl Fn(Match<'a, T>) -> bool,
    ) -> Self {
        let shared = self.shared.as_ref().map(|SharedPart { list, removed, objects }| {
            let passes = |entry: &Entry| test(objects.resolve(*entry));
            let passed = scope.shared((question, list.serial), || {
                let all = scope.until_stopped(list.entries.iter().copied());
                let entries: Vec<_> = all.filter(passes).collect();
                let count = entries.len();
                (List::new(entries), count)
            });
            let removed = removed.iter().copied().filter(passes).collect();
            SharedPart { list: Arc::clone(&passed), removed, objects: *objects }
        });
        // A list that was cut short may lack entries that are to be removed from it.
        let shared = shared.filter(|_| !scope.context.is_cut_short());
        Self::new(self.own.iter().copied().filter(|found| test(*found)), shared)
    }
}

/// Several counts that are added up together.
pub(crate) trait Sum: Copy + Default + Send + Sync + 'static {
    /// Joins each count with the same one of `other`.
    fn combine(self, other: Self, with: impl Fn(u64, u64) -> u64) -> Self;
}

impl<'a> Matches<'a, Workload> {
    /// Adds up counts for each workload. They are shared as the test of [`Self::filter`] is.
    pub(crate) fn sum<S: Sum>(
        &self,
        scope: &Scope<'a>,
        question: &'static str,
        counts: impl Fn(Match<'a, Workload>) -> S,
    ) -> S {
        let add = |sum: S, more: S| sum.combine(more, u64::saturating_add);
        let own = self.own.iter().copied().map(&counts).fold(S::default(), add);
        let Some(SharedPart { list, removed, objects }) = &self.shared else { return own };
        let sum_of = |entries: &[Entry]| {
            let each = scope.until_stopped(entries).map(|entry| counts(objects.resolve(*entry)));
            each.fold(S::default(), add)
        };
        let listed = scope.shared((question, list.serial), || (sum_of(&list.entries), 0));
        add(own, *listed).combine(sum_of(removed), u64::saturating_sub)
    }
}

impl<'a, T: Variant> IntoIterator for Matches<'a, T> {
    type Item = Match<'a, T>;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        Iter { matches: self, own_at: 0, listed_at: 0 }
    }
}

/// Merges the two parts of [`Matches`] as they are read.
pub(crate) struct Iter<'a, T> {
    matches: Matches<'a, T>,
    own_at: usize,
    listed_at: usize,
}

impl<'a, T: Variant> Iter<'a, T> {
    fn peek_listed(&mut self) -> Option<Match<'a, T>> {
        let shared = self.matches.shared.as_ref()?;
        loop {
            if let Some(found) = shared.found(*shared.list.entries.get(self.listed_at)?) {
                return Some(found);
            }
            self.listed_at += 1;
        }
    }
}

impl<'a, T: Variant> Iterator for Iter<'a, T> {
    type Item = Match<'a, T>;

    fn next(&mut self) -> Option<Self::Item> {
        let own = self.matches.own.get(self.own_at).copied();
        match self.peek_listed() {
            Some(listed) if own.is_none_or(|own| rank(listed.0.object) < rank(own.0.object)) => {
                self.listed_at += 1;
                Some(listed)
            }
            _ => {
                self.own_at += 1;
                own
            }
        }
    }
}
