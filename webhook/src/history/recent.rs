//! What objects had in the last day, before they were changed or deleted.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::errors::Errors;

const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);
/// This holds about 18,000 versions with one error each.
const MOST_BYTES: usize = 3 << 20;
const MOST_BYTES_IN_A_NAMESPACE: usize = MOST_BYTES / 8;
/// What a namespace's entry in the map costs, besides its versions.
const NAMESPACE_BYTES: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fact {
    Errors(Arc<Errors>),
    /// A hash of the spec of a budget or an autoscaler.
    Spec(u64),
}

struct Entry {
    /// A hash of the object's identity.
    object: u64,
    fact: Fact,
    /// When it stopped being true.
    until: Instant,
}

impl Entry {
    fn bytes(&self) -> usize {
        // A queue may have twice the room that it uses.
        let own = 2 * size_of::<Self>();
        if let Fact::Errors(errors) = &self.fact { own + errors.bytes() } else { own }
    }

    fn has_expired(&self, now: Instant) -> bool {
        now.duration_since(self.until) > KEPT_FOR
    }
}

#[derive(Default)]
struct Namespace {
    /// The oldest is first.
    entries: VecDeque<Entry>,
    bytes: usize,
}

/// Each namespace has a limit of its own. If many fill theirs, the one that holds the most gives
/// way, so that none is ever pushed below an equal share.
#[derive(Default)]
pub(super) struct Recent {
    namespaces: HashMap<String, Namespace>,
    bytes: usize,
}

impl Recent {
    pub(super) fn add(&mut self, namespace: &str, object: u64, fact: Fact, now: Instant) {
        let entry = Entry { object, fact, until: now };
        if entry.bytes() > MOST_BYTES_IN_A_NAMESPACE {
            return;
        }
        let held = self.namespaces.entry(namespace.to_owned()).or_default();
        // An object that changes often but keeps its errors takes one entry.
        match held.entries.iter().position(|it| it.object == object && it.fact == entry.fact) {
            Some(position) => _ = held.entries.remove(position),
            None => {
                held.bytes += entry.bytes();
                self.bytes += entry.bytes();
            }
        }
        held.entries.push_back(entry);
        while self.namespaces.get(namespace).is_some_and(|held| {
            held.bytes > MOST_BYTES_IN_A_NAMESPACE
                || held.entries.front().is_some_and(|oldest| oldest.has_expired(now))
        }) {
            self.drop_oldest(namespace);
        }
        while self.bytes + self.namespaces.len() * NAMESPACE_BYTES > MOST_BYTES {
            let Some(namespace) = self.next_to_give_way(now) else { break };
            self.drop_oldest(&namespace);
        }
    }

    pub(super) fn of(
        &self,
        namespace: &str,
        object: u64,
        now: Instant,
    ) -> impl Iterator<Item = &Fact> {
        let entries = self.namespaces.get(namespace).into_iter().flat_map(|held| &held.entries);
        entries.filter(move |it| it.object == object && !it.has_expired(now)).map(|it| &it.fact)
    }

    /// A namespace with an expired entry, or else the largest, or else that with the oldest entry.
    fn next_to_give_way(&self, now: Instant) -> Option<String> {
        let chosen = self.namespaces.iter().max_by_key(|(_, held)| {
            let oldest = held.entries.front();
            let age = oldest.map(|oldest| now.duration_since(oldest.until));
            (oldest.is_some_and(|oldest| oldest.has_expired(now)), held.bytes, age)
        });
        chosen.map(|(name, _)| name.clone())
    }

    fn drop_oldest(&mut self, namespace: &str) {
        let Some(held) = self.namespaces.get_mut(namespace) else { return };
        let freed = held.entries.pop_front().map_or(0, |entry| entry.bytes());
        held.bytes -= freed;
        self.bytes -= freed;
        if held.entries.is_empty() {
            self.namespaces.remove(namespace);
        } else if held.entries.capacity() > 2 * held.entries.len() {
            held.entries.shrink_to_fit();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FACT: Fact = Fact::Spec(7);

    fn has(recent: &Recent, namespace: &str, object: u64, now: Instant) -> bool {
        recent.of(namespace, object, now).next().is_some()
    }

    #[test]
    fn a_fact_is_kept_for_a_day_after_it_was_last_true() {
        let (mut recent, start) = (Recent::default(), Instant::now());
        let hours = |count: u64| start + Duration::from_secs(count * 3600);
        recent.add("shop", 1, FACT, start);
        recent.add("shop", 2, FACT, start);
        recent.add("shop", 2, FACT, hours(20));
        assert_eq!(recent.namespaces["shop"].entries.len(), 2);
        assert!(has(&recent, "shop", 1, hours(24)) && !has(&recent, "other", 1, hours(24)));
        assert!(!has(&recent, "shop", 1, hours(25)) && has(&recent, "shop", 2, hours(25)));
        recent.add("shop", 3, FACT, hours(45));
        assert_eq!(recent.namespaces["shop"].entries.len(), 1);
    }

    #[test]
    fn busy_namespaces_push_out_only_their_own_oldest() {
        let (mut recent, now) = (Recent::default(), Instant::now());
        recent.add("quiet", 1, FACT, now);
        for namespace in (0..10).map(|number| format!("busy-{number}")) {
            for object in 0..5_000 {
                recent.add(&namespace, object, FACT, now);
            }
            assert!(!has(&recent, &namespace, 0, now) && has(&recent, &namespace, 4_999, now));
        }
        assert!(has(&recent, "quiet", 1, now) && has(&recent, "busy-0", 4_000, now));
        let entries = recent.namespaces.values().flat_map(|held| &held.entries);
        assert_eq!(entries.map(Entry::bytes).sum::<usize>(), recent.bytes);
        assert!((MOST_BYTES * 9 / 10..=MOST_BYTES).contains(&recent.bytes));
    }
}
