//! The groups that are filed under any of several keys.

use smallvec::SmallVec;

/// Up to this many lists are merged as they are read. Each step looks at every one of them.
const MOST_MERGED: usize = 8;

/// Group numbers in rising order, each once. They are found one at a time, so a caller that stops
/// early does not pay for a long list.
pub(crate) struct Candidates<'a> {
    /// What is left of each sorted list.
    lists: SmallVec<[&'a [u32]; MOST_MERGED]>,
    /// All the numbers, if there were too many lists to merge.
    collected: std::vec::IntoIter<u32>,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(lists: impl Iterator<Item = &'a [u32]>) -> Self {
        let lists = lists.filter(|list| !list.is_empty()).collect();
        Self { lists, collected: Default::default() }
    }

    /// An upper bound on their number, before any has been read.
    pub(crate) fn at_most(&self) -> usize {
        self.lists.iter().map(|list| list.len()).sum()
    }
}

impl Iterator for Candidates<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        if self.lists.len() > MOST_MERGED {
            let mut numbers = std::mem::take(&mut self.lists).concat();
            numbers.sort_unstable();
            numbers.dedup();
            self.collected = numbers.into_iter();
        }
        let Some(&lowest) = self.lists.iter().filter_map(|list| list.first()).min() else {
            return self.collected.next();
        };
        for list in &mut self.lists {
            *list = list.strip_prefix(&[lowest]).unwrap_or(list);
        }
        Some(lowest)
    }
}
