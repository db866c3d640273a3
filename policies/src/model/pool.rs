//! Keeps one copy of each value, for everything that holds an equal one to share.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashSet;

const FIRST_SWEEP: usize = 1024;

#[derive(Debug)]
pub(super) struct Pool<T: ?Sized> {
    values: HashSet<Arc<T>>,
    /// At this size, the values that nothing else holds any more are dropped.
    next_sweep: usize,
}

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self { values: HashSet::default(), next_sweep: FIRST_SWEEP }
    }
}

impl<T: ?Sized + Eq + Hash> Pool<T> {
    pub(super) fn share(&mut self, value: &mut Arc<T>) {
        if let Some(known) = self.values.get(&**value) {
            *value = Arc::clone(known);
            return;
        }
        if self.values.len() >= self.next_sweep {
            self.values.retain(|known| Arc::strong_count(known) > 1);
            self.next_sweep = FIRST_SWEEP.max(self.values.len() * 3 / 2);
        }
        self.values.insert(Arc::clone(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_become_one_and_unused_ones_are_forgotten() {
        let mut pool = Pool::default();
        let (mut first, mut second) = (Arc::new(0), Arc::new(0));
        pool.share(&mut first);
        for number in 1..10 * FIRST_SWEEP {
            pool.share(&mut Arc::new(number));
        }
        pool.share(&mut second);
        assert!(Arc::ptr_eq(&first, &second));
        assert!(pool.values.len() <= FIRST_SWEEP);
    }
}
