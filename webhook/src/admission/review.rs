//! One request with its surroundings, and the requests that always pass.

use std::sync::LazyLock;

use seaworthy_document::Node;
use seaworthy_policies::config::webhook::Mode;
use seaworthy_policies::{Context, Finding, Index, Kind, Object, Problem, Severity};

use super::review::{Request, Verdict};
use super::{Decide, Gate};
use crate::cache::Snapshot;
use crate::self_check;
use crate::settings::Settings;

pub(super) struct Case<'a> {
    pub(super) gate: &'a Gate,
    pub(super) request: &'a Request<'a>,
    pub(super) document: Node<'a>,
    pub(super) settings: &'a Settings,
    /// `None` with no cluster, and with a cold or stale cache.
    pub(super) cluster: Option<&'a Snapshot>,
    namespace_mode: Option<Mode>,
}

impl<'a> Case<'a> {
    pub(super) fn judge(gate: &Gate, request: &Request<'_>, decide: Decide) -> Verdict {
        let Some(document) = request.object().filter(|_| request.writes()) else {
            return Verdict::default();
        };
        if is_self_check(request, document) {
            return Verdict::warning(self_check::ANSWER.to_owned());
        }
        let settings = gate.settings.borrow().clone();
        let snapshot = gate.cache.as_ref().map(|cache| cache.read());
        let namespace_mode = snapshot.as_ref().and_then(|it| it.mode_of(&request.namespace));
        let mut exempt =
            gate.own_namespace.iter().chain(&settings.config.webhook.exempt_namespaces);
        if namespace_mode == Some(Mode::Off)
            || exempt.any(|namespace| *namespace == request.namespace)
            || !matches!(&*request.sub_resource, "" | "scale")
            || is_terminating(document)
        {
            return Verdict::default();
        }
        let cluster = snapshot.as_deref().filter(|snapshot| snapshot.is_fresh());
        decide(&Case { gate, request, document, settings: &settings, cluster, namespace_mode })
    }

    /// Where a namespace and a rule each have a mode, the more lenient holds.
    pub(super) fn mode_for(&self, finding: &Finding<'_>) -> Mode {
        if self.settings.ignores(finding) {
            return Mode::Off;
        }
        let by_rule = self.settings.config.webhook.mode_of(finding.rule);
        by_rule.into_iter().chain(self.namespace_mode).min().unwrap_or(self.gate.mode)
    }

    /// Errors and warnings, with the cluster in view if it can be.
    pub(super) fn context(&self) -> Context<'a> {
        let mut context = self.cluster.map_or_else(|| self.alone(), |it| it.context(self.settings));
        context.min_severity = Severity::Warning;
        context
    }

    /// Every severity, with nothing else in view.
    pub(super) fn alone(&self) -> Context<'a> {
        static NOTHING: LazyLock<Index> = LazyLock::new(Index::default);
        self.settings.context(&NOTHING)
    }

    /// `Err` has the first field that cannot be read, if that is the cause.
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

/// Made from a template, which was judged when it was admitted.
pub(super) fn is_stamped_out(object: &Object) -> bool {
    let kinds = [Kind::Pod, Kind::ReplicaSet, Kind::ReplicationController, Kind::Job];
    object.controller().is_some() && kinds.contains(&object.kind())
}

fn is_terminating(document: Node<'_>) -> bool {
    document.at("/metadata/deletionTimestamp").and_then(|time| time.as_str()).is_some()
}

fn is_self_check(request: &Request<'_>, document: Node<'_>) -> bool {
    request.resource.resource == "leases"
        && document.at("/metadata/labels").and_then(|it| it.get(self_check::LABEL)).is_some()
}
