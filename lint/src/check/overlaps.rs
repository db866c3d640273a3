//! Treats budgets that overlap one another as a group.
//!
//! `pdb-overlap` finds pairs, each of which can be suppressed on its own budget. What is left of a
//! group is reported once.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use super::tally::Placed;
use crate::report::{Diagnostic, Related, counted};

pub(super) const RULE: &str = "pdb-overlap";

/// How many further budgets a message names, and how many it points at.
const MOST_NAMED: usize = 3;
const MOST_CITED: usize = 8;

/// For each pair, a number that it shares with every pair that it is linked to through its members.
pub(super) fn group_numbers<K: Eq + Hash>(pairs: &[[K; 2]]) -> Vec<usize> {
    let mut by_member: HashMap<&K, Vec<usize>> = HashMap::new();
    for (index, pair) in pairs.iter().enumerate() {
        for member in pair {
            by_member.entry(member).or_default().push(index);
        }
    }
    let mut numbers: Vec<_> = (0..pairs.len()).collect();
    for (number, first) in pairs.iter().enumerate() {
        let mut members = Vec::from_iter(first);
        while let Some(member) = members.pop() {
            for index in by_member.remove(member).unwrap_or_default() {
                numbers[index] = number;
                members.extend(&pairs[index]);
            }
        }
    }
    numbers
}

/// Leaves one finding for each group.
pub(super) fn fold(shown: &mut Vec<Placed>) {
    let is_pair = |it: &mut Placed| it.diagnostic.rule.id() == RULE;
    let found: Vec<_> = shown.extract_if(.., is_pair).collect();
    let pairs: Vec<_> = found.iter().map(|placed| budgets(&placed.diagnostic)).collect();
    let numbers = group_numbers(&pairs);
    drop(pairs);

    let mut numbered: Vec<_> = numbers.into_iter().zip(found).collect();
    numbered.sort_by_key(|(number, _)| *number);
    let mut numbered = numbered.into_iter().peekable();
    while let Some((number, first)) = numbered.next() {
        let rest = std::iter::from_fn(|| numbered.next_if(|(other, _)| *other == number));
        shown.push(fold_group([first].into_iter().chain(rest.map(|(_, it)| it)).collect()));
    }
}

/// The finding's own budget and the narrower one. Copies in other files or environments differ.
fn budgets(diagnostic: &Diagnostic) -> [impl Eq + Hash + use<'_>; 2] {
    let other = diagnostic.related.first().map_or(&diagnostic.field, |related| &related.field);
    [&diagnostic.field, other].map(|field| {
        (&field.object.0, &field.location.file, &diagnostic.environments, diagnostic.severity)
    })
}

/// Keeps the first finding on the broadest budget, and adds the other budgets to it.
fn fold_group(mut group: Vec<Placed>) -> Placed {
    fn names(placed: &Placed) -> [&str; 2] {
        let other = placed.diagnostic.related.first().map(|related| related.field.object.0.name());
        [placed.diagnostic.field.object.0.name(), other.unwrap_or_default()]
    }
    group.sort_by(|a, b| names(a).cmp(&names(b)));
    // A finding is on the broader of its two budgets, so the broadest is never the other one.
    let narrower: BTreeSet<_> = group.iter().map(|placed| names(placed)[1]).collect();
    let own = || group.iter().map(|placed| names(placed)[0]);
    let broadest = own().rfind(|name| !narrower.contains(name));
    let at = own().position(|name| Some(name) == broadest).unwrap_or(0);

    let mut kept = group.remove(at);
    let mut seen: BTreeSet<String> = names(&kept).map(str::to_owned).into();
    let (mut further, mut count) = (Vec::new(), 0);
    for placed in group {
        let Diagnostic { field, related, .. } = *placed.diagnostic;
        for field in related.into_iter().take(1).map(|related| related.field).chain([field]) {
            if seen.insert(field.object.0.name().to_owned()) {
                count += 1;
                if further.len() < MOST_CITED {
                    further.push(field);
                }
            }
        }
    }
    if count == 0 {
        return kept;
    }
    let named: Vec<_> = further.iter().take(MOST_NAMED).map(|it| it.object.0.name()).collect();
    let diagnostic = &mut kept.diagnostic;
    diagnostic.message = format!(
        "{}; the overlap takes in {} ({}{})",
        diagnostic.message,
        counted(count, "more budget"),
        named.join(", "),
        if count > named.len() { ", ..." } else { "" },
    )
    .into();
    diagnostic.help = "narrow the selectors or remove budgets, until each pod has only one".into();
    let related = |field| Related { message: "also overlaps".into(), field };
    diagnostic.related.extend(further.into_iter().map(related));
    kept
}
