//! Runs the rules over every scope, and decides what becomes of each finding.

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_policies::{Context, Finding, Index, Object, Severity};

use super::Args;
use super::baseline::{self, Baseline};
use super::judge::{Judge, Status, Tally};
use super::{merge, unused};
use crate::input::{Inputs, Loaded, Scope, Target};
use crate::report::{Entry, Remark, Report};

#[derive(Clone, Copy, Debug)]
pub(super) struct Checker<'a> {
    pub(super) args: &'a Args,
    pub(super) baseline: Option<&'a Baseline>,
}

#[derive(Debug)]
pub(super) struct Checked {
    pub(super) report: Report,
    /// The highest severity that is neither suppressed nor in the baseline.
    pub(super) worst: Option<Severity>,
    /// For `--write-baseline`.
    pub(super) accepted: Vec<baseline::Record>,
    /// For each finding in the report that has a fix: where to write it, or why not.
    pub(super) targets: Vec<Option<Result<Target, &'static str>>>,
}

impl Checker<'_> {
    pub(super) fn check(&self, inputs: &Inputs) -> Checked {
        let loaded = inputs.read();
        let tallies =
            loaded.scopes.par_iter().map(|scope| self.check_scope(inputs, &loaded, scope));
        let mut tally = tallies.reduce_with(Tally::join).unwrap_or_default();

        let mut notices = loaded.notices.clone();
        notices.extend(self.rules_not_run(inputs));
        // A finding may be absent only because its neighbour could not be read.
        if loaded.errors.is_empty() {
            notices.extend(unused::suppressions(self.args, inputs, &loaded, &tally.annotated));
            if let Some(baseline) = self.baseline {
                notices.extend(baseline.stale(self.args, &tally.matched));
            }
        }
        Remark::tidy(&mut notices);

        let mut shown = Vec::new();
        for pending in merge::across_scopes(std::mem::take(&mut tally.pending), inputs) {
            match pending.status {
                Status::Shown => shown.push(pending),
                other => tally.count(other, pending.entry.severity),
            }
        }
        shown.par_sort_by(|a, b| order(&a.entry).cmp(&order(&b.entry)));
        let (findings, targets) =
            shown.into_iter().map(|pending| (pending.entry, pending.target)).unzip();

        let mut summary = tally.summary;
        let objects = loaded.scopes.iter().flat_map(|scope| &scope.objects);
        summary.objects = objects.filter(|object| inputs.is_linted(&loaded, object)).count();
        (summary.files, summary.skipped) = (loaded.files, loaded.skipped);
        if summary.objects == 0 && loaded.errors.is_empty() {
            notices.push(Remark::general("found no Kubernetes objects to check"));
        }
        let report = Report { findings, errors: loaded.errors, notices, summary };
        Checked { report, worst: tally.worst, accepted: tally.accepted, targets }
    }

    fn check_scope(&self, inputs: &Inputs, loaded: &Loaded, scope: &Scope) -> Tally {
        let index = inputs.index(loaded, scope);
        let context = inputs.context(&index);
        let judge = || Judge::new(*self, inputs, loaded, scope.name.as_ref());
        crate::cluster::without_repeats(&context, subjects(scope, &index))
            .into_par_iter()
            .fold(judge, |mut judge, object| {
                self.findings(&context, object).for_each(|finding| judge.weigh(finding));
                judge
            })
            .map(Judge::finish)
            .reduce_with(Tally::join)
            .unwrap_or_default()
    }

    fn findings<'a>(
        &self,
        context: &Context<'a>,
        object: &'a Object,
    ) -> impl Iterator<Item = Finding<'a>> {
        context.check(object).into_iter().filter(|finding| self.args.wants(finding.rule))
    }

    fn rules_not_run(&self, inputs: &Inputs) -> Vec<Remark> {
        let index = Index::default();
        let rules = inputs.context(&index).rules_not_run().into_iter();
        let wanted = rules.filter(|(rule, _)| self.args.wants(rule));
        wanted
            .map(|(rule, kind)| {
                Remark::general(format!("{} did not run: it needs {kind:?} objects", rule.id()))
            })
            .collect()
    }
}

/// The scope's objects in their order, then the nodes and live objects whose findings may touch them.
fn subjects<'a>(scope: &'a Scope, index: &'a Index) -> Vec<&'a Object> {
    let mut others = Vec::new();
    if index.objects().count() > scope.objects.len() {
        let own: HashSet<_> = scope.objects.iter().map(Arc::as_ptr).collect();
        others.extend(index.objects().filter(|object| !own.contains(&Arc::as_ptr(object))));
    }
    scope.objects.iter().chain(others).map(Arc::as_ref).collect()
}

fn order(entry: &Entry) -> impl Ord {
    (entry.field.place.order(), &entry.field.object.0, entry.rule.id())
}
