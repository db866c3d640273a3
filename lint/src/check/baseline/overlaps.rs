//! Accepts overlapping budgets by the group.
//!
//! Which pairs of a large group are reported may differ from those that a baseline lists. So a pair
//! is covered if the baseline links its two budgets, and a budget that it does not name is not.

use std::collections::{HashMap, HashSet};

use seaworthy_policies::Finding;

use super::{Match, Record};
use crate::check::overlaps::{RULE, group_numbers};

/// A budget's namespace and name.
type Budget = (String, String);

#[derive(Debug)]
pub(super) struct AcceptedOverlaps {
    group_of: HashMap<Budget, usize>,
    /// The number of a record on each budget that has one.
    record_of: HashMap<Budget, usize>,
}

fn budgets(record: &Record) -> [Budget; 2] {
    [&record.name, &record.part].map(|name| (record.namespace.clone(), name.clone()))
}

impl AcceptedOverlaps {
    pub(super) fn new(records: &[Record]) -> Self {
        let (numbers, pairs): (Vec<_>, Vec<_>) = overlaps(records).unzip();
        let (mut group_of, mut record_of) = (HashMap::new(), HashMap::new());
        for ((group, number), [own, other]) in
            group_numbers(&pairs).into_iter().zip(numbers).zip(pairs)
        {
            record_of.entry(own.clone()).or_insert(number);
            group_of.extend([(own, group), (other, group)]);
        }
        Self { group_of, record_of }
    }

    /// The number of the record that stands for a pair which has none of its own.
    pub(super) fn stand_in(&self, finding: &Finding<'_>) -> Option<usize> {
        if finding.rule.id() != RULE {
            return None;
        }
        let id = finding.object.id();
        let [own, other] =
            [id.name(), &finding.part].map(|name| (id.namespace().to_owned(), name.to_owned()));
        let is_linked = self.group_of.get(&own)? == self.group_of.get(&other)?;
        if is_linked { self.record_of.get(&own).copied() } else { None }
    }
}

/// The numbers of the records that were not found, though both of their budgets still overlap.
pub(super) fn still_overlapping(records: &[Record], matched: &[Match]) -> HashSet<usize> {
    let matched: HashSet<_> = matched.iter().map(|(number, _)| *number).collect();
    let (found, missed): (Vec<_>, Vec<_>) =
        overlaps(records).partition(|(number, _)| matched.contains(number));
    let overlapping: HashSet<_> = found.into_iter().flat_map(|(_, pair)| pair).collect();
    let kept =
        missed.into_iter().filter(|(_, pair)| pair.iter().all(|it| overlapping.contains(it)));
    kept.map(|(number, _)| number).collect()
}

fn overlaps(records: &[Record]) -> impl Iterator<Item = (usize, [Budget; 2])> {
    let of_rule = records.iter().enumerate().filter(|(_, record)| record.rule == RULE);
    of_rule.map(|(number, record)| (number, budgets(record)))
}
