//! Finds what like lookups have in common, so that they can share one list.
//!
//! `app notin (a)` and `app notin (b)` differ only for the workloads labelled `a` or `b`. So a label
//! that few objects have is left out of the question, and those few are the lookup's exceptions,
//! which it tests one by one. In the same way, two workloads have the same budgets if they differ
//! only in labels that few selectors mention.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use super::matches::{List, Match, Matches, Objects, SharedPart, rank};
use super::{FEW, Scope};
use crate::index::{Candidates, IndexKey, Position};
use crate::model::pod_labels::{is_injected, meets};
use crate::model::{CompactString, Of, Operator, Requirement, Selector, Variant, Workload};
use crate::{Kind, Object};

/// What the first of several like lookups found, and the groups that were its exceptions.
struct First {
    list: Arc<List>,
    exceptions: Vec<u32>,
}

impl<'a> Scope<'a> {
    /// The candidates that pass `test`. All lookups with one `question` must agree on every object
    /// that is not among their `exceptions`, which are group numbers.
    pub(super) fn share<T: Variant>(
        &self,
        question: impl Hash,
        mut exceptions: Vec<u32>,
        candidates: Candidates<'a>,
        test: impl Fn(&'a Object) -> Option<Match<'a, T>>,
    ) -> Matches<'a, T> {
        let (index, unindexed) = (self.context.index, self.sharing().unindexed);
        let objects = Objects { index, unindexed, meant_for: None };
        let order = |position: Position| (rank(objects.at(position)), position);
        // Each lookup also tests the exceptions of the first, which must not be many more.
        let size = exceptions.len().max(FEW).next_power_of_two();
        let first = self.shared((question, size), || {
            let tested = |position| Some((position, test(objects.at(position))?.1));
            let mut entries: Vec<_> = self.positions(candidates).filter_map(tested).collect();
            entries.sort_by_cached_key(|(position, _)| order(*position));
            let count = entries.len();
            (First { list: List::new(entries), exceptions: exceptions.clone() }, count)
        });

        exceptions.extend(&first.exceptions);
        exceptions.sort_unstable();
        exceptions.dedup();
        let (entries, mut own, mut removed) = (&first.list.entries, Vec::new(), Vec::new());
        for position in self.positions(exceptions.into_iter()) {
            let at = entries.binary_search_by_key(&order(position), |(other, _)| order(*other));
            let (listed, found) = (at.ok().map(|at| entries[at]), test(objects.at(position)));
            if listed.map(|(_, coverage)| coverage) != found.map(|(_, coverage)| coverage) {
                removed.extend(listed);
                own.extend(found);
            }
        }
        removed.sort_unstable();
        Matches::new(own, Some(SharedPart { list: Arc::clone(&first.list), removed, objects }))
    }

    /// The selector without its rare keys and values, and the workloads that have those.
    pub(super) fn common_part_of_selector<'t>(
        &self,
        namespace: &'t str,
        selector: &'t Selector,
    ) -> (impl Hash + use<'t>, Vec<u32>) {
        let index = self.context.index;
        let (mut common, mut rare) = (Vec::new(), Vec::new());
        let mut is_common = |key| {
            let is_rare = index.frequency(&[key]) <= FEW;
            if is_rare {
                rare.push(key);
            }
            !is_rare
        };
        for requirement in &selector.0 {
            let (mut key, operator) = (requirement.key.as_str(), requirement.operator);
            let mut values: Vec<_> = requirement.values.iter().map(CompactString::as_str).collect();
            if !is_computed(requirement) && !is_injected(key) {
                if !is_common(IndexKey::HasPodLabel(namespace, key)) {
                    if requirement.accepts(None) {
                        continue;
                    }
                    // Only exceptions can match, whatever the key is.
                    (key, values) = ("", Vec::new());
                }
                values.retain(|value| is_common(IndexKey::PodLabel(namespace, key, value)));
                values.sort_unstable();
                if operator == Operator::NotIn && values.is_empty() {
                    continue;
                }
            }
            common.push((key, operator as u8, values));
        }
        common.sort_unstable();
        common.dedup();
        (common, index.candidates(rare).collect())
    }

    /// The pod labels without the keys and values that few selectors of this kind mention, and the
    /// objects with those selectors.
    pub(super) fn common_part_of_labels(
        &self,
        workload: Of<'a, Workload>,
        kind: Kind,
    ) -> (impl Hash + use<'a>, Vec<u32>) {
        let mentions = self.mentions(workload.object.id().namespace(), kind);
        let (mut common, mut exceptions) = (Vec::new(), Vec::new());
        for (key, value) in workload.spec.pod.labels.iter() {
            let Some(of_key) = mentions.by_key.get(key) else { continue };
            let of_value = of_key.by_value.get(value).map_or(&[][..], Vec::as_slice);
            if of_key.groups.len() <= FEW {
                exceptions.extend(&of_key.groups);
            } else if of_value.len() <= FEW {
                exceptions.extend(of_value);
                common.push((key, None));
            } else {
                common.push((key, Some(value)));
            }
        }
        for (has_key, groups) in &mentions.computed {
            if meets(has_key, workload).is_some() {
                exceptions.extend(groups);
            }
        }
        (common, exceptions)
    }

    fn mentions(&self, namespace: &str, kind: Kind) -> Arc<Mentions> {
        self.shared((namespace, kind), || {
            let (index, mut mentions) = (self.context.index, Mentions::default());
            let groups = index.candidates([IndexKey::Kind(namespace, kind)]);
            let count = groups.at_most();
            for group in self.until_stopped(groups) {
                let selectors = index.group(group).iter().filter_map(|copy| copy.pod_selector());
                for requirement in selectors.flat_map(|selector| &selector.0) {
                    mentions.add(requirement, group);
                }
            }
            (mentions, count)
        })
    }
}

/// The groups whose selectors mention each key and value.
#[derive(Default)]
struct Mentions {
    by_key: HashMap<CompactString, MentionsOfKey>,
    /// Those with a requirement that [`is_computed`], by the requirement that its key exists.
    computed: HashMap<Requirement, Vec<u32>>,
}

#[derive(Default)]
struct MentionsOfKey {
    groups: Vec<u32>,
    by_value: HashMap<CompactString, Vec<u32>>,
}

impl Mentions {
    fn add(&mut self, requirement: &Requirement, group: u32) {
        let add_to = |groups: &mut Vec<u32>| {
            if groups.last() != Some(&group) {
                groups.push(group);
            }
        };
        let key = requirement.key.clone();
        if is_computed(requirement) {
            let has_key = Requirement { key, operator: Operator::Exists, values: Box::default() };
            return add_to(self.computed.entry(has_key).or_default());
        }
        let of_key = self.by_key.entry(key).or_default();
        add_to(&mut of_key.groups);
        for value in &requirement.values {
            add_to(of_key.by_value.entry(value.clone()).or_default());
        }
    }
}

/// Whether it takes more than comparing written labels to tell which values pass. A controller may
/// make the value from the workload's name, and `Gt` and `Lt` compare numbers.
fn is_computed(requirement: &Requirement) -> bool {
    match requirement.operator {
        Operator::In | Operator::NotIn => is_injected(&requirement.key),
        Operator::Gt | Operator::Lt => true,
        Operator::Exists | Operator::DoesNotExist => false,
    }
}
