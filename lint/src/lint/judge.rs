//! Weighs findings against suppressions, the baseline and the severity, and places those that need it.

use std::sync::Arc;

use seaworthy_policies::{Finding, Object, Rule, Severity};

use super::baseline::Record;
use super::check::Checker;
use crate::input::{Inputs, Loaded, Locator, Spot, Target};
use crate::report::{Entry, Field, ObjectName, Related, Summary};

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) enum Status {
    Shown,
    Hidden,
    Suppressed,
    Baselined,
}

/// A placed finding that may yet be merged with the same one from another scope.
#[derive(Debug)]
pub(super) struct Pending {
    pub(super) entry: Box<Entry>,
    pub(super) status: Status,
    pub(super) target: Option<Result<Target, &'static str>>,
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    pub(super) pending: Vec<Pending>,
    pub(super) summary: Summary,
    pub(super) worst: Option<Severity>,
    pub(super) accepted: Vec<Record>,
    /// The baseline's records that are still found.
    pub(super) matched: Vec<usize>,
    /// The tag of each object whose annotation silenced a rule.
    pub(super) annotated: Vec<(u64, &'static Rule)>,
}

impl Tally {
    pub(super) fn count(&mut self, status: Status, severity: Severity) {
        let summary = &mut self.summary;
        summary.suppressed += usize::from(status == Status::Suppressed);
        summary.baselined += usize::from(status == Status::Baselined);
        summary.hidden += usize::from(status == Status::Hidden);
        summary.hidden_notes += usize::from(status == Status::Hidden && severity == Severity::Note);
    }

    pub(super) fn join(mut self, mut later: Self) -> Self {
        self.pending.append(&mut later.pending);
        self.accepted.append(&mut later.accepted);
        self.matched.append(&mut later.matched);
        self.annotated.append(&mut later.annotated);
        self.worst = self.worst.max(later.worst);
        self.summary.suppressed += later.summary.suppressed;
        self.summary.baselined += later.summary.baselined;
        self.summary.hidden += later.summary.hidden;
        self.summary.hidden_notes += later.summary.hidden_notes;
        self
    }
}

pub(super) struct Judge<'a> {
    checker: Checker<'a>,
    inputs: &'a Inputs,
    loaded: &'a Loaded,
    scope: Option<&'a Arc<str>>,
    locator: Locator<'a>,
    tally: Tally,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        checker: Checker<'a>,
        inputs: &'a Inputs,
        loaded: &'a Loaded,
        scope: Option<&'a Arc<str>>,
    ) -> Self {
        Self {
            checker,
            inputs,
            loaded,
            scope,
            locator: Locator::new(inputs, loaded),
            tally: Tally::default(),
        }
    }

    pub(super) fn finish(self) -> Tally {
        self.tally
    }

    pub(super) fn weigh(&mut self, finding: Finding<'_>) {
        let involved = finding.related.iter().map(|related| related.object).chain([finding.object]);
        if !involved.into_iter().any(|object| self.inputs.is_linted(self.loaded, object)) {
            return;
        }
        // Parsing again is the costly part, so most findings that are only counted never get a place.
        let text = self.loaded.origin(finding.object).map(|origin| &self.inputs.texts[origin.text]);
        let is_needed =
            self.scope.is_some() || text.is_some_and(|text| !text.file.comments.is_empty());
        let spot = is_needed.then(|| self.locator.spot(finding.object, &finding.pointer)).flatten();
        let path = spot.as_ref().map_or_else(|| text?.file.path.as_deref(), Spot::path);
        if path.is_some_and(|path| self.inputs.exclusions.cover_finding(&finding, path)) {
            return;
        }
        let status = self.status(&finding, spot.as_ref());
        if matches!(status, Status::Shown | Status::Hidden) {
            self.tally.worst = self.tally.worst.max(Some(finding.severity));
        }
        if status == Status::Shown || self.scope.is_some() {
            let spot = spot.or_else(|| self.locator.spot(finding.object, &finding.pointer));
            let pending = self.place(finding, status, spot.as_ref());
            self.tally.pending.push(pending);
        } else {
            self.tally.count(status, finding.severity);
        }
    }

    fn status(&mut self, finding: &Finding<'_>, spot: Option<&Spot>) -> Status {
        let Checker { args, baseline } = self.checker;
        let Finding { rule, severity, .. } = *finding;
        if finding.suppressed {
            self.tally.annotated.push((finding.object.tag(), rule));
        }
        let names_rule = |name: &str| name == rule.id() || name == rule.family();
        if spot.is_some_and(|spot| spot.file.comments.suppress(spot.range.start, names_rule))
            || finding.suppressed
        {
            return Status::Suppressed;
        }
        let is_shown = severity >= args.shown_from();
        let can_fail = args.fail_on.severity().is_some_and(|limit| severity >= limit);
        if args.write_baseline.is_some() && (is_shown || can_fail) {
            self.tally.accepted.push(Record::of(finding));
            return Status::Baselined;
        }
        if let Some((number, accepted)) = baseline.and_then(|baseline| baseline.find(finding)) {
            self.tally.matched.push(number);
            if severity <= accepted {
                return Status::Baselined;
            }
        }
        if is_shown { Status::Shown } else { Status::Hidden }
    }

    fn place(&mut self, finding: Finding<'_>, status: Status, spot: Option<&Spot>) -> Pending {
        let target =
            finding.fix.as_ref().map(|fix| self.locator.target(finding.object, spot, &fix.patch));
        let fingerprint = finding.fingerprint();
        let related = finding.related.into_iter().map(|related| {
            let spot = self.locator.spot(related.object, &related.pointer);
            Related {
                message: related.message,
                field: field(related.object, related.pointer, spot.as_ref()),
            }
        });
        // Entries are kept to the end, and a copy has none of the spare capacity that building left.
        let entry = Entry {
            rule: finding.rule,
            severity: finding.severity,
            message: finding.message.as_str().into(),
            help: finding.help.as_str().into(),
            field: field(finding.object, finding.pointer, spot),
            fingerprint: fingerprint.as_str().into(),
            scopes: self.scope.cloned().into_iter().collect(),
            related: related.collect(),
            fix: finding.fix.clone(),
            is_fixable: matches!(target, Some(Ok(_))),
        };
        Pending { entry: Box::new(entry), status, target }
    }
}

fn field(object: &Object, pointer: String, spot: Option<&Spot>) -> Field {
    Field {
        object: ObjectName(object.id().clone()),
        pointer,
        place: spot.map(Spot::place).unwrap_or_default(),
    }
}
