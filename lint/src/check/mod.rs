//! Runs the rules over each environment, and decides what becomes of each finding.

mod baseline;
mod capabilities;
mod classify;
mod deployed;
mod excluded;
mod merge;
mod overlaps;
mod since;
mod tally;
mod unused;
mod unused_exclusions;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use seaworthy_policies::unstable::{
    Memo, RuleFilter, TemplateOwner, is_workload, select_rules, share_lookups, template_owner,
};
use seaworthy_policies::{Context, Index, Kind, Object};

pub(crate) use baseline::{Baselines, Record, write as write_baseline};
pub(crate) use since::EarlierFindings;

use self::classify::Classifier;
use self::tally::{Status, Tally};
use crate::files::Files;
use crate::inputs::{EffectiveSettings, Environment, Inputs};
use crate::locate::FixTarget;
use crate::options::Options;
use crate::report::{Diagnostic, EnvironmentSummary, Remark, Report};
use crate::settings::Settings;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Checker<'a> {
    pub(crate) files: &'a Files,
    pub(crate) options: &'a Options,
    pub(crate) inputs: &'a Inputs,
    pub(crate) baselines: &'a Baselines<'a>,
    pub(crate) purpose: Purpose<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose<'a> {
    /// To report what is found, or what is worse than these findings.
    Report(Option<&'a EarlierFindings>),
    /// To learn what an earlier revision had.
    Record,
}

/// The report, and what the commands need beside it.
#[derive(Debug)]
pub(crate) struct Checked {
    pub(crate) report: Report,
    /// Whether a finding reaches its `failOn`.
    pub(crate) fails: bool,
    /// For a new baseline.
    pub(crate) accepted: Vec<Record>,
    /// For each finding in the report that has a fix: where to write it, or why not.
    pub(crate) targets: Vec<Option<Result<FixTarget, &'static str>>>,
}

impl Checker<'_> {
    /// The findings of an earlier revision.
    pub(crate) fn record(files: &Files, options: &Options, inputs: &Inputs) -> EarlierFindings {
        let (baselines, purpose) = (&Baselines::default(), Purpose::Record);
        let checker = Checker { files, options, inputs, baselines, purpose };
        let environments = inputs.environments.par_iter();
        let recorded = environments.flat_map(|it| checker.check_environment(it, &[]).recorded);
        EarlierFindings::new(recorded.collect())
    }

    pub(crate) fn check(&self) -> Checked {
        let inputs = self.inputs;
        let wholly_checked = unused_exclusions::wholly_checked(self.options, inputs);
        let check = |environment| self.check_environment(environment, &wholly_checked);
        let tallies = inputs.environments.par_iter().map(check);
        let mut tally = tallies.reduce_with(Tally::join).unwrap_or_default();

        let passed_over = inputs.passed_over(self.files);
        let mut notices = [&inputs.notices[..], &passed_over.notices].concat();
        notices.extend(self.rules_not_run());
        // After an input error, a finding may be absent only because an object could not be read.
        // With `--environment`, it may be in another one.
        if inputs.errors.is_empty() && self.options.environment.is_none() {
            notices.extend(unused::suppressions(self, &tally));
            notices.extend(self.baselines.stale(self.options, &tally.matched));
        }
        for settings in &wholly_checked {
            notices.extend(unused_exclusions::notices(self.options, inputs, settings));
        }
        Remark::sort_and_dedup(&mut notices);

        let mut shown = merge::across_environments(std::mem::take(&mut tally.placed), inputs);
        for placed in &shown {
            tally.count(placed.status, placed.diagnostic.severity);
        }
        shown.retain(|placed| placed.status == Status::Shown);
        overlaps::fold(&mut shown);
        shown.par_sort_by(|a, b| order(&a.diagnostic).cmp(&order(&b.diagnostic)));
        let (findings, targets) =
            shown.into_iter().map(|placed| (placed.diagnostic, placed.target)).unzip();

        let mut summary = tally.summary;
        for object in inputs.linted_objects() {
            summary.objects += 1;
            // A cluster also has each workload's ReplicaSets and pods, which are not checked again.
            let is_copy = inputs.manifests.origin(object).is_none()
                && template_owner(object) == Some(TemplateOwner::Workload);
            summary.workloads += usize::from(is_workload(object.kind()) && !is_copy);
        }
        summary.files = inputs.count_files();
        summary.left_out = inputs.left_out;
        summary.unchecked = inputs.unchecked.len() + passed_over.unchecked.len();
        summary.without_definition = passed_over.without_definition;
        summary.skipped = inputs.skipped;
        summary.since = self.options.since.clone();
        // What could not be read may still have its findings.
        if let Purpose::Report(Some(earlier)) = self.purpose
            && inputs.errors.is_empty()
        {
            summary.mended = earlier.count_mended(&tally.remaining);
        }
        if summary.objects == 0 && inputs.errors.is_empty() {
            notices.push(Remark::general("found no Kubernetes objects to check"));
        }
        let report = Report {
            findings,
            errors: [&inputs.errors[..], &passed_over.errors].concat(),
            notices,
            unchecked: [&inputs.unchecked[..], &passed_over.unchecked].concat(),
            environments: self.count_workloads(),
            summary,
            folds: self.options.select.is_empty(),
        };
        let accepted = self.baselines.merge(tally.accepted);
        Checked { report, fails: tally.fails, accepted, targets }
    }

    fn check_environment(
        &self,
        environment: &Environment,
        wholly_checked: &[Arc<Settings>],
    ) -> Tally {
        let index = self.inputs.index(environment);
        // Sibling pods are compared under every rule, so that `--select` does not change which of
        // them stands for the rest.
        let subjects = subjects(environment, &index);
        let memo = Memo::default();
        let mut unfiltered = self.inputs.context(environment, &index);
        share_lookups(&mut unfiltered, &memo);
        let subjects = crate::cluster::without_repeats(&unfiltered, subjects);
        let mut context = self.context(environment, &index);
        share_lookups(&mut context, &memo);
        for settings in wholly_checked {
            unused_exclusions::try_entries_without_paths(self.inputs, settings, context, &subjects);
        }
        let in_use = OnceLock::new();
        let start = || Classifier::new(*self, environment);
        subjects
            .into_par_iter()
            .fold(start, |mut classifier, object| {
                if let Some(settings) = self.inputs.settings_of(object) {
                    for finding in settings.apply_to(context).check(object) {
                        classifier.add(finding, settings);
                    }
                } else {
                    let in_use = in_use.get_or_init(|| self.settings_in_use(environment));
                    self.check_shared(object, context, in_use, &mut classifier);
                }
                classifier
            })
            .map(Classifier::finish)
            .reduce_with(Tally::join)
            .unwrap_or_default()
    }

    /// Those of the environment's linted objects. It is never empty.
    fn settings_in_use(&self, environment: &Environment) -> Vec<&EffectiveSettings> {
        let linted = environment.subjects().filter(|object| self.inputs.is_linted(object));
        let mut in_use: Vec<_> = linted.filter_map(|it| self.inputs.settings_of(it)).collect();
        let mut seen = HashSet::new();
        in_use.retain(|settings| seen.insert(std::ptr::from_ref(*settings)));
        if in_use.is_empty() {
            in_use.push(self.inputs.settings_for(environment));
        }
        in_use
    }

    /// A node or a live object has no config. Each of its findings takes that of the first linted
    /// object that it involves.
    fn check_shared(
        &self,
        object: &Object,
        context: Context<'_>,
        in_use: &[&EffectiveSettings],
        classifier: &mut Classifier<'_>,
    ) {
        for settings in in_use {
            for finding in settings.apply_to(context).check(object) {
                let related = finding.related.iter().map(|related| related.object);
                let mut linted = related.filter(|object| self.inputs.is_linted(object));
                let own = linted.find_map(|object| self.inputs.settings_of(object));
                if std::ptr::eq(own.unwrap_or(in_use[0]), *settings) {
                    classifier.add(finding, settings);
                }
            }
        }
    }

    /// A context in which only the selected rules run.
    fn context<'c>(&'c self, environment: &'c Environment, index: &'c Index) -> Context<'c> {
        let mut context = self.inputs.context(environment, index);
        select_rules(&mut context, RuleFilter::matching(|rule| self.options.runs(rule)));
        context
    }

    fn count_workloads(&self) -> Vec<EnvironmentSummary> {
        let mut counts = Vec::new();
        for environment in &self.inputs.environments {
            let Some(name) = &environment.name else { continue };
            let workloads = environment
                .subjects()
                .filter(|it| is_workload(it.kind()) && self.inputs.is_linted(it));
            counts
                .push(EnvironmentSummary { name: name.full.clone(), workloads: workloads.count() });
        }
        counts.sort_by(|a, b| a.name.cmp(&b.name));
        counts
    }

    fn rules_not_run(&self) -> Vec<Remark> {
        let mut notices = Vec::new();
        for (rule, kind) in self.context(&Environment::default(), &Index::default()).rules_not_run()
        {
            let message = format!("{} did not run: it needs {kind:?} objects", rule.id());
            notices.push(Remark::general(message));
        }
        notices
    }
}

/// The environment's objects in their order, then the nodes and live objects whose findings may
/// involve them.
fn subjects<'a>(environment: &'a Environment, index: &'a Index) -> Vec<&'a Object> {
    let mut subjects: Vec<_> = environment.subjects().map(Arc::as_ref).collect();
    let own = environment.objects.iter().chain(&environment.lookups);
    if index.objects().count() == own.clone().count() {
        return subjects;
    }
    let own: HashSet<_> = own.map(Arc::as_ptr).collect();
    let namespaces: HashSet<_> = subjects.iter().map(|object| object.id().namespace()).collect();
    let has_nodes = subjects.iter().any(|object| object.kind() == Kind::Node);
    for object in index.objects().filter(|object| !own.contains(&Arc::as_ptr(object))) {
        // A finding reaches into another namespace only from an object that is in none, to a node,
        // or from a selector that was probably meant for pods there.
        let namespace = object.id().namespace();
        let has_selector = matches!(object.kind(), Kind::PodDisruptionBudget | Kind::Service);
        if namespace.is_empty() || namespaces.contains(namespace) || has_nodes || has_selector {
            subjects.push(object);
        }
    }
    subjects
}

fn order(diagnostic: &Diagnostic) -> impl Ord {
    (diagnostic.field.location.order(), &diagnostic.field.object.0, diagnostic.rule.id())
}
