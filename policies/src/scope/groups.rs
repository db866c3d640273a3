//! Matches sorted into groups by key, so that a rule can go straight to the few that concern it.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use super::Scope;
use super::matches::{Entry, List, Match, Matches, Objects, SharedPart, rank};
use crate::model::Variant;

pub(crate) struct Groups<'a, T, K> {
    own: Vec<(K, Match<'a, T>)>,
    /// The entries that are passed over in every shared list, sorted.
    removed: Vec<Entry>,
    shared: Option<(Arc<Lists<K>>, Objects<'a>)>,
}

struct Lists<K> {
    /// In the order of their first entries.
    all: Vec<(K, Arc<List>)>,
    by_key: HashMap<K, usize>,
}

impl<'a, T: Variant> Matches<'a, T> {
    /// Puts each match in the group of each of its keys. The keys are shared with other subjects
    /// that ask the same `question`, as the test of [`Self::filter`] is.
    pub(crate) fn grouped<K: Clone + Eq + Hash + Send + Sync + 'static>(
        &self,
        scope: &Scope<'a>,
        question: impl Hash,
        keys: impl Fn(Match<'a, T>) -> Vec<K>,
    ) -> Groups<'a, T, K> {
        let mut groups = Groups { own: Vec::new(), removed: Vec::new(), shared: None };
        for found in scope.until_stopped(&self.own) {
            groups.own.extend(keys(*found).into_iter().map(|key| (key, *found)));
        }
        let Some(SharedPart { list, removed, objects }) = &self.shared else { return groups };
        let lists = scope.shared((question, list.serial), || {
            let (mut all, mut by_key) = (Vec::<(K, Vec<Entry>)>::new(), HashMap::default());
            for entry in scope.until_stopped(&list.entries) {
                for key in keys(objects.resolve(*entry)) {
                    let at = *by_key.entry(key).or_insert_with_key(|key: &K| {
                        all.push((key.clone(), Vec::new()));
                        all.len() - 1
                    });
                    if all[at].1.last() != Some(entry) {
                        all[at].1.push(*entry);
                    }
                }
            }
            let count = all.iter().map(|(_, entries)| entries.len()).sum();
            let all = all.into_iter().map(|(key, entries)| (key, List::new(entries))).collect();
            (Lists { all, by_key }, count)
        });
        groups.removed.clone_from(removed);
        groups.shared = Some((lists, *objects));
        groups
    }
}

impl<'a, T: Variant, K: Eq + Hash> Groups<'a, T, K> {
    /// The matches that have this key, in order.
    pub(crate) fn get(&self, key: &K) -> impl Iterator<Item = Match<'a, T>> + use<'a, T, K> {
        let own = self.own.iter().filter(|(other, _)| other == key).map(|(_, found)| *found);
        let shared = self.shared.as_ref().and_then(|(lists, objects)| {
            Some(self.part(&lists.all[*lists.by_key.get(key)?].1, *objects))
        });
        Matches { own: own.collect(), shared }.into_iter()
    }

    /// The first match, in the groups whose keys are wanted, for which `test` gives something. Only
    /// one match of each group is tried, so all of a group must fare alike.
    pub(crate) fn find_in_any<R>(
        &self,
        scope: &Scope<'a>,
        is_wanted: impl Fn(&K) -> bool,
        test: impl Fn(Match<'a, T>) -> Option<R>,
    ) -> Option<R> {
        let tried = |found: Match<'a, T>| Some((rank(found.0.object), test(found)?));
        let mut own = self.own.iter().filter(|(key, _)| is_wanted(key));
        let mut best = own.find_map(|(_, found)| tried(*found));
        if let Some((lists, objects)) = &self.shared {
            for (_, list) in scope.until_stopped(&lists.all).filter(|(key, _)| is_wanted(key)) {
                let beats_best =
                    |object| best.as_ref().is_none_or(|(best, _)| rank(object) < *best);
                if !beats_best(objects.at(list.entries[0].0)) {
                    break;
                }
                let group =
                    Matches { own: Default::default(), shared: Some(self.part(list, *objects)) };
                let first = group.into_iter().next().filter(|(first, _)| beats_best(first.object));
                if let Some(better) = first.and_then(tried) {
                    best = Some(better);
                }
            }
        }
        best.map(|(_, result)| result)
    }

    fn part(&self, list: &Arc<List>, objects: Objects<'a>) -> SharedPart<'a> {
        SharedPart { list: Arc::clone(list), removed: self.removed.clone(), objects }
    }
}
