//! Runs the rules over an object, under the user's settings.

use crate::behavior::autoscaling::overlaps;
use crate::behavior::replicas::runs_pods;
use crate::finding::Findings;
use crate::memo::Memo;
use crate::model::{Autoscaler, Budget, Of, Workload};
use crate::rules::definition::Check;
use crate::rules::immutable;
use crate::rules::registry::Registry;
use crate::scope::{FEW, Scope, rank};
use crate::{Context, Finding, Kind, Object, Rule, Severity, View};

impl<'a> Context<'a> {
    /// The findings on `object`, which stands in for any indexed object of its identity. There are
    /// none for an object whose controller is in the index: that is reported on instead.
    pub fn check(&self, object: &'a Object) -> Vec<Finding<'a>> {
        run_rules(Registry::built_in(), &Scope::new(*self, object, None))
    }

    /// The findings on `object` and on the budgets, autoscalers and workloads that it bears on,
    /// were it stored. Those that a review of its old version lacks are what the change introduces.
    pub fn review(&self, object: &'a Object) -> Vec<Finding<'a>> {
        let memo = Memo::default();
        let scope = Scope::in_review(*self, object, object, &memo);
        let mut findings = run_rules(Registry::built_in(), &scope);
        for affected in affected_objects(&scope) {
            if self.should_stop() {
                break;
            }
            let scope = Scope::in_review(*self, affected, object, &memo);
            for mut finding in run_rules(Registry::built_in(), &scope) {
                let involves_object =
                    finding.related.iter().any(|related| std::ptr::eq(related.object, object));
                if finding.rests_on_another_object && involves_object {
                    // Rule set 1 never refuses a budget for what it does to another.
                    if object.kind == Kind::PodDisruptionBudget && !self.config.opts_into(2) {
                        finding.severity = finding.severity.min(Severity::Warning);
                    }
                    findings.push(finding);
                }
            }
        }
        findings
    }

    /// The enabled rules that cannot run, each with a kind that it needs and that is absent.
    pub fn rules_not_run(&self) -> Vec<(&'static Rule, Kind)> {
        let selected = Registry::built_in().selected(self.rules).map(|(rule, _)| rule);
        let enabled = selected.filter(|rule| !self.config.is_off(rule));
        enabled.filter_map(|rule| Some((rule, self.missing_kind(rule)?))).collect()
    }

    fn missing_kind(&self, rule: &Rule) -> Option<Kind> {
        rule.requirements.kinds.iter().copied().find(|kind| self.views.of(*kind) == View::Absent)
    }

    fn should_run(&self, rule: &Rule, object: &Object) -> bool {
        !(rule.is_for_files_only() && object.stored)
            && self.config.severity(rule, rule.severities[0]) >= Some(self.min_severity)
            && (rule.requirements.runs_without_kinds || self.missing_kind(rule).is_none())
            && !self.config.excludes(rule, object)
            && !self.should_stop()
    }

    /// Gives each finding its final severity, and marks those that an annotation suppresses.
    fn apply_settings(&self, object: &Object, found: &mut Vec<Finding<'a>>) {
        if found.is_empty() {
            return;
        }
        let ignored = object.ignore_annotations();
        for finding in found.iter_mut() {
            let rule = finding.rule;
            finding.suppressed = ignored.iter().any(|(_, name)| rule.is_named_by(name));
            if rests_on_inferred_namespace(finding) {
                finding.since_ruleset(finding.ruleset.max(2));
            }
            finding.severity =
                self.config.level(rule, finding.severity).unwrap_or(finding.severity);
            // A setting for the rule was written without a later case in mind, so it cannot opt in
            // to that.
            let is_named = finding.ruleset <= rule.ruleset && self.config.names(rule);
            if !is_named && !self.config.opts_into(finding.ruleset) {
                finding.once_opted_in = Some(finding.severity);
                finding.severity = Severity::Note;
            }
        }
        found.retain(|finding| finding.severity >= self.min_severity);
    }
}

pub(super) fn run_rules<'a>(registry: &'static Registry, scope: &Scope<'a>) -> Vec<Finding<'a>> {
    let (context, object) = (&scope.context, scope.subject);
    if object.has_problems || object.terminating || scope.is_derived(object) {
        return Vec::new();
    }
    let workload = object.downcast::<Workload>();
    let running = workload.filter(|workload| runs_pods(scope, *workload));
    let mut found = Vec::new();
    for (rule, check) in registry.selected(context.rules) {
        let finished = found.len();
        let mut out = Findings { rule, object, found };
        match check {
            Check::Pods(check) => run_on(running, check, scope, &mut out),
            Check::Workload(check) => run_on(workload, check, scope, &mut out),
            Check::Budget(check) => run_on(object.downcast(), check, scope, &mut out),
            Check::Autoscaler(check) => run_on(object.downcast(), check, scope, &mut out),
            Check::Service(check) => run_on(object.downcast(), check, scope, &mut out),
            Check::Any(check) => {
                if context.should_run(rule, object) {
                    check(scope, &mut out);
                }
            }
            Check::Document(_) => {
                for kept in object.document_findings() {
                    if kept.rule_id == rule.id && context.should_run(rule, object) {
                        out.found.push(Finding::attach(kept, rule, object));
                    }
                }
            }
        }
        found = out.found;
        // A lookup that was cut short gave too few objects, so this rule's verdict may be wrong.
        if context.is_cut_short() {
            found.truncate(finished);
            break;
        }
    }
    immutable::warn_in_help(object, &mut found);
    context.apply_settings(object, &mut found);
    found
}

/// Whether the finding joins objects that rule set 1 takes to be in different namespaces.
fn rests_on_inferred_namespace(finding: &Finding<'_>) -> bool {
    let is_inferred = |object: &Object| object.fingerprint_namespace.is_some();
    let differs = |other: &Object| is_inferred(other) != is_inferred(finding.object);
    finding.rests_on_another_object && finding.related.iter().any(|related| differs(related.object))
}

/// Runs a rule for one type of object. `subject` is `None` when the object is of another type.
fn run_on<'a, T>(
    subject: Option<Of<'a, T>>,
    check: fn(&Scope<'a>, Of<'a, T>, &mut Findings<'a>),
    scope: &Scope<'a>,
    out: &mut Findings<'a>,
) {
    if let Some(subject) = subject
        && scope.context.should_run(out.rule, subject.object)
    {
        check(scope, subject, out);
    }
}

/// The other objects whose findings can change with the subject.
fn affected_objects<'a>(scope: &Scope<'a>) -> Vec<&'a Object> {
    let subject = scope.subject;
    if let Some(budget) = subject.downcast() {
        return broader_budgets(scope, budget);
    }
    let target =
        subject.downcast::<Autoscaler>().and_then(|autoscaler| scope.target_of(autoscaler));
    let referenced =
        subject.downcast::<Workload>().and_then(|rollout| scope.referenced_workload(rollout));
    let overlaps = subject.downcast().map(|it| overlaps(scope, it)).unwrap_or_default();
    let overlapping = overlaps.into_iter().map(|overlap| overlap.other.object);
    let Some(workload) = target.or(referenced).or_else(|| subject.downcast()) else {
        return overlapping.collect();
    };
    // Pods under more budgets than this cannot be evicted, whatever the rest of those say.
    let budgets = scope.budgets_of(workload).into_iter().take(FEW).map(|(budget, _)| budget.object);
    let autoscaler = scope.autoscaler_of(workload).map(|autoscaler| autoscaler.object);
    let mut affected: Vec<&Object> = Vec::new();
    for object in budgets.chain(autoscaler).chain(overlapping).chain([workload.object]) {
        if !std::ptr::eq(object, subject) && !affected.iter().any(|it| std::ptr::eq(*it, object)) {
            affected.push(object);
        }
    }
    affected
}

/// A few of the budgets on the same pods that are broader, and so hold the finding on the overlap.
fn broader_budgets<'a>(scope: &Scope<'a>, budget: Of<'a, Budget>) -> Vec<&'a Object> {
    let Some(selector) = &budget.spec.selector else { return Vec::new() };
    let mut broader = Vec::new();
    for (workload, _) in scope.matching(scope.namespace(), selector).take(FEW) {
        let others =
            scope.budgets_of(workload).into_iter().take(FEW).map(|(other, _)| other.object);
        broader.extend(others.filter(|other| rank(other) > rank(budget.object)));
    }
    broader.sort_by_key(|other| rank(other));
    broader.dedup_by(|one, other| std::ptr::eq(*one, *other));
    broader.truncate(FEW);
    broader
}
