//! Runs the rules over objects, under the user's settings.

use crate::finding::Findings;
use crate::model::{Autoscaler, Workload};
use crate::rule::Check;
use crate::scope::Scope;
use crate::{Config, Finding, Index, Kind, KubeVersion, Object, Profiles, Rule, Severity};

/// How much of a kind the index holds.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum View {
    /// Every such object, as in a live cluster: a missing one is really missing.
    Complete,
    /// Some, as in a repository: others may be applied from elsewhere.
    Partial,
    /// None could be seen. Rules that need the kind do not run.
    Absent,
}

/// A [`View`] for each kind.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Views([View; Kind::COUNT]);

impl Views {
    pub const fn all(view: View) -> Self {
        Self([view; Kind::COUNT])
    }

    pub fn set(&mut self, kind: Kind, view: View) {
        self.0[kind as usize] = view;
    }

    pub fn of(&self, kind: Kind) -> View {
        self.0[kind as usize]
    }
}

/// Everything that a verdict depends on, besides the object itself.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Context<'a> {
    pub index: &'a Index,
    pub config: &'a Config,
    pub profiles: Option<&'a Profiles>,
    pub views: Views,
    pub version: KubeVersion,
    /// Findings below this are dropped, and rules that can give nothing higher are not run.
    pub min_severity: Severity,
}

impl<'a> Context<'a> {
    /// A context for files: partial views, the config's version, no profiles, every severity.
    pub fn new(index: &'a Index, config: &'a Config) -> Self {
        let version = config.kube_version.unwrap_or_default();
        Self {
            index,
            config,
            profiles: None,
            views: Views::all(View::Partial),
            version,
            min_severity: Severity::Note,
        }
    }

    /// The findings on `object`, which stands in for any indexed object of its identity. There are
    /// none for an object whose controller is in the index: that is reported on instead.
    pub fn check(&self, object: &'a Object) -> Vec<Finding<'a>> {
        self.run(&Scope::new(*self, object, None))
    }

    /// The findings on `object` and on the budgets, autoscalers and workloads that it bears on, were
    /// it stored. Those that a review of its old version lacks are what the change introduces.
    pub fn review(&self, object: &'a Object) -> Vec<Finding<'a>> {
        let scope = Scope::new(*self, object, None);
        let mut findings = self.run(&scope);
        for neighbour in neighbours(&scope) {
            let involves_object = |finding: &Finding<'a>| {
                finding.related.iter().any(|related| std::ptr::eq(related.object, object))
            };
            let theirs = self.run(&Scope::new(*self, neighbour, Some(object))).into_iter();
            findings.extend(
                theirs
                    .filter(|finding| finding.rests_on_another_object && involves_object(finding)),
            );
        }
        findings
    }

    /// The enabled rules that cannot run, each with a kind that it needs and that is absent.
    pub fn rules_not_run(&self) -> Vec<(&'static Rule, Kind)> {
        let enabled =
            Rule::all().iter().filter(|rule| self.config.severity(rule, Severity::Note).is_some());
        enabled.filter_map(|rule| Some((rule, self.missing_kind(rule)?))).collect()
    }

    fn missing_kind(&self, rule: &Rule) -> Option<Kind> {
        rule.needs.iter().copied().find(|kind| self.views.of(*kind) == View::Absent)
    }

    fn should_run(&self, rule: &Rule, object: &Object) -> bool {
        !(rule.files_only && object.stored)
            && self.config.severity(rule, rule.severities[0]) >= Some(self.min_severity)
            && (rule.runs_in_part || self.missing_kind(rule).is_none())
            && !self.config.excludes(rule, object)
    }

    fn run(&self, scope: &Scope<'a>) -> Vec<Finding<'a>> {
        let object = scope.subject;
        if object.damaged || object.terminating || scope.is_derived(object) {
            return Vec::new();
        }
        let running = object.view::<Workload>().filter(|workload| scope.runs_pods(*workload));
        let mut found = Vec::new();
        for rule in Rule::all() {
            let mut out = Findings { rule, object, found };
            let wanted = || self.should_run(rule, object);
            match rule.check {
                Check::Pods(check) => {
                    running.filter(|_| wanted()).map(|it| check(scope, it, &mut out))
                }
                Check::Workload(check) => {
                    object.view().filter(|_| wanted()).map(|it| check(scope, it, &mut out))
                }
                Check::Budget(check) => {
                    object.view().filter(|_| wanted()).map(|it| check(scope, it, &mut out))
                }
                Check::Autoscaler(check) => {
                    object.view().filter(|_| wanted()).map(|it| check(scope, it, &mut out))
                }
                Check::Service(check) => {
                    object.view().filter(|_| wanted()).map(|it| check(scope, it, &mut out))
                }
                Check::Any(check) => wanted().then(|| check(scope, &mut out)),
            };
            found = out.found;
        }
        self.apply_settings(object, found)
    }

    fn apply_settings(&self, object: &Object, mut found: Vec<Finding<'a>>) -> Vec<Finding<'a>> {
        let ignored = if found.is_empty() { Vec::new() } else { object.ignore_annotations() };
        found.retain_mut(|finding| {
            let rule = finding.rule;
            finding.suppressed =
                ignored.iter().any(|(_, name)| *name == rule.id || *name == rule.family);
            finding.severity =
                self.config.severity(rule, finding.severity).unwrap_or(finding.severity);
            finding.severity >= self.min_severity
        });
        found
    }
}

/// The objects whose findings can change with the subject.
fn neighbours<'a>(scope: &Scope<'a>) -> Vec<&'a Object> {
    let subject = scope.subject;
    let target = subject.view::<Autoscaler>().and_then(|autoscaler| scope.target_of(autoscaler));
    let lender = subject.view::<Workload>().and_then(|rollout| scope.lender_of(rollout));
    let Some(workload) = target.or(lender).or_else(|| subject.view()) else { return Vec::new() };
    let budgets = scope.budgets_of(workload).into_iter().map(|(budget, _)| budget.object);
    let autoscaler = scope.autoscaler_of(workload).map(|autoscaler| autoscaler.object);
    budgets
        .chain(autoscaler)
        .chain([workload.object])
        .filter(|object| !std::ptr::eq(*object, subject))
        .collect()
}
