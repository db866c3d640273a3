//! One request with the settings and the cache that it is judged by, and the requests that always
//! pass.

use seaworthy_document::Node;
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::unstable::read_stored;
use seaworthy_policies::unstable::{exempts_user, stop_on};
use seaworthy_policies::{Context, Finding, Object, Problem, Severity};

use super::wire::{AdmissionRequest, Operation, Verdict};
use super::{Decide, Reviewer};
use crate::budget::Budget;
use crate::cache::CacheContents;
use crate::settings::Settings;
use crate::{history, self_check};

/// Velero sets this label, to the name of the restore, on every object that it restores.
const VELERO_RESTORE: &str = "/metadata/labels/velero.io~1restore-name";

pub(super) struct Review<'a> {
    pub(super) reviewer: &'a Reviewer,
    pub(super) request: &'a AdmissionRequest<'a>,
    pub(super) document: Node<'a>,
    pub(super) settings: &'a Settings,
    /// `None` with no cluster, and with a cold or stale cache.
    pub(super) cluster: Option<&'a CacheContents>,
    /// The cache, however far behind it is.
    pub(super) last_seen: Option<&'a CacheContents>,
    pub(super) budget: &'a Budget,
    namespace_mode: Option<Mode>,
}

impl<'a> Review<'a> {
    pub(super) fn judge(
        reviewer: &Reviewer,
        request: &AdmissionRequest<'_>,
        decide: Decide,
        budget: &Budget,
    ) -> Verdict {
        if !request.writes() {
            return Verdict::default();
        }
        let Some(document) = request.object() else {
            return Verdict::default();
        };
        if is_self_check(request, document) {
            return Verdict::warning(self_check::ANSWER.to_owned());
        }
        let settings = reviewer.settings.borrow().clone();
        let contents = reviewer.cache.as_ref().map(|cache| cache.read_for(budget));
        let namespace_mode = contents.as_ref().and_then(|it| it.mode_of(&request.namespace));
        let mut exempt =
            reviewer.own_namespace.iter().chain(&settings.config.webhook.exempt_namespaces);
        if namespace_mode == Some(Mode::Off)
            || exempt.any(|namespace| *namespace == request.namespace)
            || !matches!(&*request.sub_resource, "" | "scale")
            || is_terminating(document)
        {
            return Verdict::default();
        }
        let cluster = contents.as_deref().filter(|contents| contents.is_fresh());
        decide(&Review {
            reviewer,
            request,
            document,
            settings: &settings,
            cluster,
            last_seen: contents.as_deref(),
            budget,
            namespace_mode,
        })
    }

    /// Where both the namespace and the rule have a mode, the more lenient one applies.
    pub(super) fn mode_for(&self, finding: &Finding<'_>) -> Mode {
        if self.settings.ignores(finding) {
            return Mode::Off;
        }
        let by_rule = self.settings.config.webhook.mode_of(finding.rule);
        by_rule.into_iter().chain(self.namespace_mode).min().unwrap_or(self.reviewer.mode)
    }

    /// Whether the request must be admitted as it is: it is an exempt user's, or a restore.
    pub(super) fn is_exempt(&self) -> bool {
        let user = &self.request.user_info;
        let groups = user.groups.as_deref().unwrap_or_default();
        exempts_user(&self.settings.config, &user.username, groups) || self.is_restore()
    }

    /// The label stays on a restored object, so an update is a restore only if it changes that.
    fn is_restore(&self) -> bool {
        let Some(restore) = self.document.at(VELERO_RESTORE).and_then(Node::as_str) else {
            return false;
        };
        let had_it = |old: Node<'_>| old.at(VELERO_RESTORE).and_then(Node::as_str) == Some(restore);
        self.request.operation == Operation::Create
            || !self.request.old_object().is_some_and(|old| had_it(old.root()))
    }

    /// A context that sees the rest of the cluster, if the cache is fresh. It reports errors and
    /// warnings.
    pub(super) fn across_objects(&self) -> Option<Context<'a>> {
        let mut context = self.cluster?.context(self.settings);
        context.min_severity = Severity::Warning;
        stop_on(&mut context, self.budget.across());
        Some(context)
    }

    /// A context that sees no other object. It reports errors and warnings.
    pub(super) fn alone(&self) -> Context<'a> {
        let mut context = history::alone(self.settings, self.last_seen);
        context.min_severity = Severity::Warning;
        stop_on(&mut context, self.budget.alone());
        context
    }

    /// Reads an object into the model. The error is the first unreadable field, or `None` if the
    /// document is not an object at all.
    pub(super) fn read(&self, document: Node<'_>) -> Result<Object, Option<Problem>> {
        let text = |key| document.get(key).and_then(Node::as_str).filter(|text| !text.is_empty());
        let (api_version, kind) = text("apiVersion").zip(text("kind")).ok_or(None)?;
        let reading = read_stored(document, api_version, kind, &self.settings.config);
        if !reading.problems.is_empty() {
            return Err(reading.problems.into_iter().next());
        }
        let mut object = reading.object.ok_or(None)?;
        object.default_namespace(&self.request.namespace);
        Ok(object)
    }
}

fn is_terminating(document: Node<'_>) -> bool {
    document.at("/metadata/deletionTimestamp").and_then(|time| time.as_str()).is_some()
}

fn is_self_check(request: &AdmissionRequest<'_>, document: Node<'_>) -> bool {
    request.resource.resource == "leases"
        && document.at("/metadata/labels").and_then(|it| it.get(self_check::LABEL)).is_some()
}
