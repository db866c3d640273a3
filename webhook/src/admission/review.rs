//! One request with the settings and the cache that it is judged by, and the requests that always
//! pass.

use std::sync::LazyLock;

use seaworthy_document::Node;
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::unstable::stop_on;
use seaworthy_policies::{Context, Finding, Index, Object, Problem, Severity};

use super::wire::{AdmissionRequest, Verdict};
use super::{Decide, Reviewer};
use crate::budget::Budget;
use crate::cache::CacheContents;
use crate::self_check;
use crate::settings::Settings;

pub(super) struct Review<'a> {
    pub(super) reviewer: &'a Reviewer,
    pub(super) request: &'a AdmissionRequest<'a>,
    pub(super) document: Node<'a>,
    pub(super) settings: &'a Settings,
    /// `None` with no cluster, and with a cold or stale cache.
    pub(super) cluster: Option<&'a CacheContents>,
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

    /// A context that reports errors and warnings. It sees the rest of the cluster if the cache is
    /// fresh.
    pub(super) fn context(&self) -> Context<'a> {
        let mut context = self.cluster.map_or_else(|| self.alone(), |it| it.context(self.settings));
        context.min_severity = Severity::Warning;
        stop_on(&mut context, self.budget.across());
        context
    }

    /// A context that reports every severity, and sees no other object.
    pub(super) fn alone(&self) -> Context<'a> {
        static NOTHING: LazyLock<Index> = LazyLock::new(Index::default);
        self.settings.context(&NOTHING)
    }

    /// Reads an object into the model. The error is the first unreadable field, or `None` if the
    /// document is not an object at all.
    pub(super) fn read(&self, document: Node<'_>) -> Result<Object, Option<Problem>> {
        let reading = Object::read(document, &self.settings.config);
        if !reading.problems.is_empty() {
            return Err(reading.problems.into_iter().next());
        }
        let mut object = reading.object.ok_or(None)?;
        object.default_namespace(&self.request.namespace);
        object.mark_stored();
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
