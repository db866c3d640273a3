//! Holds each finding against exclusions, suppressions, the baseline and the lowest severity shown,
//! and finds the lines of those that need them.

use std::path::Path;

use seaworthy_policies::unstable::opts_into;
use seaworthy_policies::{Finding, Object, Severity};

use super::baseline::Record;
use super::tally::{Placed, Status, Tally};
use super::{Checker, capabilities, deployed, merge};
use crate::inputs::Environment;
use crate::load::Origin;
use crate::locate::{FixTarget, Locator, SourceRange, fix_target};
use crate::render::Producer;
use crate::report::{Diagnostic, Field, ObjectName, Related};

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

    pub(super) fn add(&mut self, mut finding: Finding<'_>) {
        let inputs = self.checker.inputs;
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
        // points at a deployer's patch or value.
        let mut in_source = None;
        if is_named {
            in_source = self.locator.range_in_source(finding.object, &finding.pointer);
        }
        let mut paths = path.into_iter().chain(in_source.as_ref().and_then(SourceRange::path));
        if paths.any(|path| inputs.settings.exclusions.cover_finding(&finding, path)) {
            return;
        }
        if origin.is_some_and(|origin| is_in_ruleset_2(origin, path))
            && !opts_into(&inputs.settings.config, 2)
        {
            finding.severity = Severity::Note;
        }
        let status = self.status(&finding, [range.as_ref(), in_source.as_ref()]);
        if matches!(status, Status::Shown | Status::Hidden) {
            self.tally.worst = self.tally.worst.max(Some(finding.severity));
        }
        if status == Status::Shown || is_named {
            let range = range.or_else(|| self.locator.range(finding.object, &finding.pointer));
            let placed = self.place(finding, status, range.as_ref());
            self.tally.placed.push(placed);
        } else {
            self.tally.count(status, finding.severity);
        }
    }

    fn status(&mut self, finding: &Finding<'_>, ranges: [Option<&SourceRange>; 2]) -> Status {
        let Checker { options, baseline, .. } = self.checker;
        if self.is_suppressed(finding, ranges) {
            return Status::Suppressed;
        }
        let is_shown = finding.severity >= options.shown_from();
        let can_fail = options.fail_on.is_some_and(|limit| finding.severity >= limit);
        if options.writes_baseline && (is_shown || can_fail) {
            self.tally.accepted.push(Record::of(finding));
            return Status::Baselined;
        }
        if let Some((number, accepted)) = baseline.and_then(|baseline| baseline.find(finding)) {
            self.tally.matched.push(number);
            if finding.severity <= accepted {
                return Status::Baselined;
            }
        }
        if is_shown { Status::Shown } else { Status::Hidden }
    }

    /// Also records each suppression that applies, so that the unused ones can be named.
    fn is_suppressed(&mut self, finding: &Finding<'_>, ranges: [Option<&SourceRange>; 2]) -> bool {
        let mut is_suppressed = finding.suppressed;
        if finding.suppressed {
            self.tally.used_annotations.push((finding.object.tag(), finding.rule));
        }
        for SourceRange { file, range, .. } in ranges.into_iter().flatten() {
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
        let related = finding.related.into_iter().map(|related| {
            let range = self.locator.range(related.object, &related.pointer);
            let field = field(related.object, related.pointer, range.as_ref());
            Related { message: related.message, field }
        });
        // A large run keeps many of these, so each text is copied into memory of its exact size.
        let diagnostic = Diagnostic {
            rule: finding.rule,
            severity: finding.severity,
            message: finding.message.as_str().into(),
            help: finding.help.as_str().into(),
            field: field(finding.object, finding.pointer, range),
            fingerprint: fingerprint.as_str().into(),
            scopes: scope.into_iter().collect(),
            environments: self.environment.name.iter().map(|name| name.full.clone()).collect(),
            deployed_by,
            related: related.collect(),
            fix: finding.fix.clone(),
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
        let may_change = |path: &_| inputs.was_named(path);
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
        pointer,
        location: range.map(SourceRange::location).unwrap_or_default(),
    }
}
