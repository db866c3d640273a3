//! Holds each finding against exclusions, suppressions, the baseline and the lowest severity shown,
//! and finds the lines of those that need them.

use std::path::Path;

use seaworthy_policies::unstable::{opts_into, severity_once_opted_in};
use seaworthy_policies::{Finding, Object, Severity};
use thin_vec::ThinVec;

use super::since::EarlierFinding;
use super::tally::{Placed, Status, Tally};
use super::{Checker, Purpose, capabilities, deployed, excluded, merge};
use crate::inputs::{EffectiveSettings, Environment};
use crate::load::Origin;
use crate::locate::{FixTarget, Locator, SourceRange, fix_target};
use crate::render::Producer;
use crate::report::{Diagnostic, Field, ObjectName, Related};
use crate::settings::Settings;

pub(super) struct Classifier<'a> {
    checker: Checker<'a>,
    environment: &'a Environment,
    locator: Locator<'a>,
    tally: Tally,
}

impl<'a> Classifier<'a> {
    pub(super) fn new(checker: Checker<'a>, environment: &'a Environment) -> Self {
        let locator = Locator::new(checker.files, &checker.inputs.manifests);
        Self { checker, environment, locator, tally: Tally::default() }
    }

    pub(super) fn finish(self) -> Tally {
        self.tally
    }

    pub(super) fn add(&mut self, mut finding: Finding<'_>, effective: &EffectiveSettings) {
        let Checker { files, options, inputs, purpose, .. } = self.checker;
        let is_unchanged = match purpose {
            Purpose::Report(Some(earlier)) => {
                earlier.had(inputs, &finding, &mut self.tally.remaining)
            }
            _ => false,
        };
        let mut related = finding.related.iter().map(|related| related.object);
        if !inputs.is_linted(finding.object) && !related.any(|object| inputs.is_linted(object)) {
            return;
        }
        let is_named = self.environment.name.is_some();
        if is_named && !deployed::holds(&finding, &inputs.manifests, &mut self.locator) {
            return;
        }
        // Finding a line means parsing again, so it is put off unless a comment could suppress the
        // finding, or it has to be compared with those of other environments.
        let origin = inputs.manifests.origin(finding.object);
        let file = origin.map(|origin| &origin.render.file);
        let mut range = None;
        if is_named || file.is_some_and(|file| !file.comments.is_empty()) {
            range = self.locator.range(finding.object, &finding.pointer);
        }
        let path = range.as_ref().map_or_else(|| file?.path.as_deref(), SourceRange::path);
        // A comment or an exclusion that covers the base or template still counts when the finding
        // points at a deployer's patch or value, or at a patch that removes the field.
        let mut in_source = None;
        if origin.is_some_and(|it| it.provenance.is_some())
            || range.as_ref().is_some_and(|range| range.is_removal)
        {
            in_source = self.locator.range_in_source(finding.object, &finding.pointer);
        }
        let settings = &effective.settings;
        if !settings.config.exclude.is_empty() {
            let own = Vec::from_iter(
                path.into_iter().chain(in_source.as_ref().and_then(SourceRange::path)),
            );
            if excluded::is_excluded(files, inputs, settings, &finding, &own, &mut self.locator) {
                return;
            }
        }
        let shown_from = options.shown_from(effective.config());
        let related = self.related_ranges(&finding);
        let ranges = range.iter().chain(&in_source).chain(related.iter().flatten());
        let is_suppressed = self.is_suppressed(&finding, ranges);
        if let Purpose::Record = purpose {
            if !is_suppressed {
                let is_shown = finding.severity >= shown_from && self.is_asked_for();
                self.tally.recorded.push(EarlierFinding::new(inputs, &finding, is_shown));
            }
            return;
        }
        let mut once_opted_in = severity_once_opted_in(&finding);
        if origin.is_some_and(|origin| is_in_ruleset_2(origin, path))
            && !opts_into(effective.config(), 2)
        {
            once_opted_in = once_opted_in.or(Some(finding.severity));
            finding.severity = Severity::Note;
        }
        let limit = options.fails_from(effective.config());
        let can_fail = once_opted_in.is_none() && limit.is_some_and(|it| finding.severity >= it);
        let is_shown = finding.severity >= shown_from;
        let is_previewed = options.previews && once_opted_in >= Some(shown_from);
        let mut status = if is_suppressed {
            Status::Suppressed
        } else if self.is_baselined(&finding, settings, is_shown || can_fail, path) {
            Status::Baselined
        } else if is_shown || is_previewed {
            Status::Shown
        } else {
            Status::Hidden
        };
        match status {
            Status::Shown if is_unchanged => status = Status::Unchanged,
            Status::Hidden if is_unchanged => return,
            Status::Shown | Status::Hidden => self.tally.fails |= can_fail,
            _ => {}
        }
        if status == Status::Shown || is_named {
            let range = range.or_else(|| self.locator.range(finding.object, &finding.pointer));
            // Fixes follow what every format shows, so that `--fix` changes no more in `pretty`.
            if !is_shown {
                finding.fix = None;
            }
            let mut placed = self.place(finding, status, range.as_ref(), related);
            placed.diagnostic.once_opted_in = once_opted_in.filter(|it| *it > Severity::Note);
            self.tally.placed.push(placed);
        } else {
            self.tally.count(status, finding.severity);
        }
    }

    /// An earlier revision is loaded whole if it lacks the environment that was asked for.
    fn is_asked_for(&self) -> bool {
        let (only, name) = (self.checker.options.environment.as_deref(), &self.environment.name);
        only.is_none_or(|only| name.as_ref().is_some_and(|name| name.is(only)))
    }

    /// The lines that a finding quotes, where a comment could be on them or they are needed anyway.
    fn related_ranges(&mut self, finding: &Finding<'_>) -> Vec<Option<SourceRange>> {
        let manifests = &self.checker.inputs.manifests;
        let has_comments =
            |object| manifests.origin(object).is_some_and(|it| !it.render.file.comments.is_empty());
        let mut ranges = Vec::new();
        if self.environment.name.is_some()
            || finding.related.iter().any(|it| has_comments(it.object))
        {
            ranges.extend(
                finding.related.iter().map(|it| self.locator.range(it.object, &it.pointer)),
            );
        }
        ranges
    }

    /// A baseline that is being written takes the finding if `is_worth_recording`. `file` is the one
    /// that the finding points at.
    fn is_baselined(
        &mut self,
        finding: &Finding<'_>,
        settings: &Settings,
        is_worth_recording: bool,
        file: Option<&Path>,
    ) -> bool {
        let Checker { options, baselines, .. } = self.checker;
        let Some((number, baseline)) = baselines.of(settings) else { return false };
        if options.writes_baseline && is_worth_recording {
            self.tally.accepted.push(baseline.record_of(finding));
            return true;
        }
        let mut matched = Vec::new();
        let accepted = baseline.find(finding, file, &mut matched);
        self.tally.matched.extend(matched.into_iter().map(|it| (number, it)));
        accepted >= Some(finding.severity)
    }

    /// Also records each suppression that applies, so that the unused ones can be named.
    fn is_suppressed<'r>(
        &mut self,
        finding: &Finding<'_>,
        ranges: impl Iterator<Item = &'r SourceRange>,
    ) -> bool {
        let mut is_suppressed = finding.suppressed;
        if finding.suppressed {
            self.tally.used_annotations.push((finding.object.tag(), finding.rule));
        }
        for SourceRange { file, range, .. } in ranges {
            for (number, comment) in file.comments.covering(range.start) {
                if comment.name == finding.rule.id() || comment.name == finding.rule.family() {
                    self.tally.used_comments.push((file.name.clone(), number));
                    is_suppressed = true;
                }
            }
        }
        is_suppressed
    }

    fn place(
        &mut self,
        mut finding: Finding<'_>,
        status: Status,
        range: Option<&SourceRange>,
        related_ranges: Vec<Option<SourceRange>>,
    ) -> Placed {
        let target = self.fix_target(&finding, range);
        let facts =
            self.environment.name.as_ref().map(|_| merge::facts(&finding, &mut self.locator));
        let fingerprint = finding.fingerprint();
        // A live object's finding is put down to the rendered object that it involves.
        let manifests = &self.checker.inputs.manifests;
        let mut involved =
            [finding.object].into_iter().chain(finding.related.iter().map(|it| it.object));
        let origin = involved.find_map(|object| manifests.origin(object));
        capabilities::explain(&mut finding, origin, range, self.checker.files);
        if status == Status::Shown
            && range.is_some_and(|range| !range.is_removal)
            && let Some(key) = self.locator.values_key(finding.object, &finding.pointer)
        {
            finding.help += &format!("; in the chart's values, the key is {key}");
        }
        let scope = origin.filter(|it| !it.render.is_plain()).map(|it| it.render.file.name.clone());
        let provenance = origin.and_then(|origin| origin.provenance);
        let deployed_by = match provenance {
            Some(provenance) if status == Status::Shown => {
                deployed::chain(self.checker.files, provenance)
            }
            _ => Vec::new(),
        };
        let is_of_release = provenance.is_some()
            && origin.is_some_and(|it| matches!(it.render.producer, Producer::Helm { .. }));
        let mut known = related_ranges.into_iter();
        let related = finding.related.into_iter().map(|related| {
            let find = || self.locator.range(related.object, &related.pointer);
            let range = known.next().unwrap_or_else(find);
            let field = field(related.object, related.pointer, range.as_ref());
            Related { message: related.message.as_str().into(), field }
        });
        // A large run keeps many of these, so each text and list gets memory of its exact size.
        let mut kept = ThinVec::with_capacity(related.len());
        kept.extend(related);
        let diagnostic = Diagnostic {
            rule: finding.rule,
            severity: finding.severity,
            message: finding.message.as_str().into(),
            help: finding.help.as_str().into(),
            field: field(finding.object, finding.pointer, range),
            fingerprint: fingerprint.as_str().into(),
            scopes: scope.into_iter().collect(),
            environments: self.environment.name.iter().map(|name| name.full.clone()).collect(),
            deployed_by: deployed_by.into(),
            related: kept,
            fix: finding.fix.clone(),
            once_opted_in: None,
            is_fixable: matches!(target, Some(Ok(_))),
        };
        Placed { diagnostic: Box::new(diagnostic), status, target, facts, is_of_release, copies: 1 }
    }

    /// `None` if the finding has no fix.
    fn fix_target(
        &mut self,
        finding: &Finding<'_>,
        range: Option<&SourceRange>,
    ) -> Option<Result<FixTarget, &'static str>> {
        let Checker { files, inputs, .. } = self.checker;
        let patch = &finding.fix.as_ref()?.patch;
        let origin = inputs.manifests.origin(finding.object);
        let (Some(origin), Some(rendered), Some(range)) =
            (origin, self.locator.document(finding.object), range)
        else {
            return Some(Err("it is a live object"));
        };
        let may_change = |path: &_| inputs.configs.is_named(path);
        Some(fix_target(files, origin.render, rendered, range, patch, may_change))
    }
}

/// Rule set 1 passes over a chart's `crds/`, and over a packed chart that a walk meets. What is found
/// there must not fail a pipeline that has not opted in. `template` is the file that gave the object.
fn is_in_ruleset_2(origin: Origin<'_>, template: Option<&Path>) -> bool {
    let Producer::Helm { release, .. } = &origin.render.producer else { return false };
    let in_chart = template.and_then(|path| path.strip_prefix(&release.chart).ok());
    let mut folders = in_chart.into_iter().flatten();
    let is_crd = folders
        .find(|name| *name == "crds" || *name == "templates")
        .is_some_and(|name| name == "crds");
    origin.provenance.is_none() && (release.is_found_archive || is_crd)
}

fn field(object: &Object, pointer: String, range: Option<&SourceRange>) -> Field {
    Field {
        object: ObjectName(object.id().clone()),
        pointer: pointer.as_str().into(),
        location: range.map(SourceRange::location).unwrap_or_default(),
    }
}
