//! Which pairs of budgets on the same pods are reported.
//!
//! A pair is reported on its broader budget, which is the likelier mistake. On a workload with few
//! budgets, each is paired with the first by name of those narrower than itself. A workload with many
//! could give a pair for every two of them. There each budget gets one pair in all, and the narrowest
//! is named by the next narrowest, so that every budget is still in some pair.

use super::covered::{Member, is_job};
use crate::index::{folder, folders};
use crate::memo::Question;
use crate::model::pod_labels::Coverage;
use crate::rules::prelude::*;
use crate::scope::{Groups, Match, Matches, rank};
use crate::{Object, ObjectId};

/// A narrower budget, and a workload that both select.
pub(super) type Pair<'a> = (Of<'a, Budget>, Of<'a, Workload>);

/// Why a budget that selects many workloads has to look at one of them.
#[derive(Clone, Eq, Hash, PartialEq)]
enum Reason {
    FewBudgets,
    /// Among its many budgets, this one names the narrowest.
    NamesNarrowest(ObjectId),
    /// It has many budgets, and this folder holds it.
    Under(String),
    /// It has many budgets, and stands for all workloads that have the same ones in the same way.
    Like {
        is_job: bool,
        budgets: Question,
    },
}

/// Where a budget is kept.
#[derive(Clone, Eq, Hash, PartialEq)]
enum Place {
    In(String),
    Under(String),
}

/// The pairs to report on `budget`. One other budget may be in several.
pub(super) fn pairs<'a>(
    scope: &Scope<'a>,
    budget: Of<'a, Budget>,
    selected: &Matches<'a, Workload>,
) -> Vec<Pair<'a>> {
    let pair_on = |found: Match<'a, Workload>| {
        let (workload, coverage) = found;
        let other = narrower(scope, (budget, coverage), workload)?;
        is_drained(scope, found).then_some((other, workload))
    };
    if !selected.is_crowded() {
        return scope.until_stopped(selected.iter()).filter_map(pair_on).collect();
    }
    let groups = selected.grouped(scope, "overlap", |found| reasons(scope, found));
    let reasons = [Reason::FewBudgets, Reason::NamesNarrowest(budget.object.id().clone())];
    let each = reasons.iter().flat_map(|reason| groups.get(reason));
    let mut pairs: Vec<_> = scope.until_stopped(each).filter_map(pair_on).collect();

    // Every budget of a workload in the budget's own folder is applied with it, so that is the
    // likeliest place for a pair.
    let nearby = groups.get(&Reason::Under(folder(budget.object.path()).to_owned())).next();
    let anywhere = |of_jobs| {
        let is_wanted =
            |it: &Reason| matches!(it, Reason::Like { is_job, .. } if *is_job == of_jobs);
        groups.find_in_any(scope, is_wanted, pair_on)
    };
    pairs.extend(nearby.and_then(pair_on).or_else(|| anywhere(false)).or_else(|| anywhere(true)));
    pairs
}

fn is_drained<'a>(scope: &Scope<'a>, found: Match<'a, Workload>) -> bool {
    Member::of(scope, found).is_some_and(|member| member.is_evicted_by_drain())
}

fn reasons<'a>(scope: &Scope<'a>, found: Match<'a, Workload>) -> Vec<Reason> {
    if !is_drained(scope, found) {
        return Vec::new();
    }
    let (workload, coverage) = found;
    let budgets = scope.budgets_of(workload);
    if !budgets.is_crowded() {
        return vec![Reason::FewBudgets];
    }
    let (path, is_job) = (workload.object.path(), is_job(workload));
    // Folders below the last one that has a budget make no difference to which budgets meet.
    let places = by_place(scope, &budgets);
    let has_budget =
        |folder: &&str| places.get(&Place::Under((*folder).to_owned())).next().is_some();
    let folders: Vec<_> = folders(path).take_while(has_budget).collect();
    let like = Question::of((budgets.identity(), folders.last(), coverage));

    let mut reasons = vec![Reason::Like { is_job, budgets: like }];
    let narrowest = budgets.iter().next();
    let next = narrowest.and_then(|first| narrowest_with(scope, &budgets, first, workload));
    reasons.extend(next.map(|next| Reason::NamesNarrowest(next.object.id().clone())));
    if !is_job {
        reasons.extend(folders.into_iter().map(|folder| Reason::Under(folder.to_owned())));
    }
    reasons
}

/// The budget that `own` is paired with on this workload.
fn narrower<'a>(
    scope: &Scope<'a>,
    own: Match<'a, Budget>,
    workload: Of<'a, Workload>,
) -> Option<Of<'a, Budget>> {
    let budgets = scope.budgets_of(workload);
    let is_narrower = |other: &Of<'a, Budget>| rank(other.object) < rank(own.0.object);
    if budgets.is_crowded() {
        return narrowest_with(scope, &budgets, own, workload).filter(is_narrower);
    }
    let met = budgets.into_iter().filter(|other| overlap(scope, own, *other, workload.object));
    met.map(|(other, _)| other).filter(is_narrower).min_by_key(|other| other.object.id())
}

/// The narrowest of a workload's many `budgets` that overlaps `own` on it.
fn narrowest_with<'a>(
    scope: &Scope<'a>,
    budgets: &Matches<'a, Budget>,
    own: Match<'a, Budget>,
    workload: Of<'a, Workload>,
) -> Option<Of<'a, Budget>> {
    let overlaps = |other: &Match<'a, Budget>| overlap(scope, own, *other, workload.object);
    if scope.is_applied_with(own.0.object, workload.object) {
        return scope.until_stopped(budgets.iter()).find(overlaps).map(|(other, _)| other);
    }
    // Only budgets whose folder holds this one or the workload, or that are under this one's, meet it.
    let (places, path) = (by_place(scope, budgets), own.0.object.path());
    let above = folders(path).chain(folders(workload.object.path()));
    let above = above.map(|folder| Place::In(folder.to_owned()));
    let near = above.chain([Place::Under(folder(path).to_owned())]);
    let firsts = near.filter_map(|place| scope.until_stopped(places.get(&place)).find(overlaps));
    firsts.map(|(other, _)| other).min_by_key(|other| rank(other.object))
}

fn by_place<'a>(scope: &Scope<'a>, budgets: &Matches<'a, Budget>) -> Groups<'a, Budget, Place> {
    budgets.grouped(scope, "by place", |(budget, _)| {
        let path = budget.object.path();
        let under = folders(path).map(|folder| Place::Under(folder.to_owned()));
        under.chain([Place::In(folder(path).to_owned())]).collect()
    })
}

fn overlap(
    scope: &Scope<'_>,
    (one, of_one): Match<'_, Budget>,
    (other, of_other): Match<'_, Budget>,
    workload: &Object,
) -> bool {
    // If each budget selects only some of the pods, they may have none in common.
    !std::ptr::eq(one.object, other.object)
        && of_one.max(of_other) == Coverage::All
        && scope.are_applied_together([one.object, other.object], workload)
}
