//! Whether an object that seems to be missing may be in input that could not be read.

use super::Scope;
use crate::Kind;
use crate::index::WantedField;
use crate::model::pod_labels::is_injected;
use crate::model::{Of, Operator, Selector, Workload};

impl Scope<'_> {
    /// Whether a file, chart or overlay near the subject gave no text, and so may hold anything.
    /// That rules out a finding with no evidence but an absence. It does not rule out a near miss.
    pub(crate) fn has_unread_source(&self) -> bool {
        self.context.index.unread().has_source_near(self.subject)
    }

    /// Whether any object of this kind may be unread.
    pub(crate) fn has_unread_kind(&self, kind: Kind) -> bool {
        self.has_unread(|other| other == kind, || vec![("kind", vec![kind.name()])])
    }

    /// Whether the object of this kind and name may be unread.
    pub(crate) fn has_unread_named(&self, kind: Kind, name: &str) -> bool {
        // A custom resource may make a Secret, and gives its name under one of these keys.
        let may_make = |other| other == kind || (kind == Kind::Secret && other == Kind::Other);
        let mut keys =
            ["name", "secretName"].into_iter().take(1 + usize::from(kind == Kind::Secret));
        keys.any(|key| self.has_unread(may_make, || vec![(key, vec![name])]))
    }

    /// Whether the selector may match a workload that is unread.
    pub(crate) fn has_unread_workload(&self, selector: &Selector) -> bool {
        self.has_unread(Kind::is_workload, || {
            let required =
                selector.0.iter().filter(|it| it.operator == Operator::In && !is_injected(&it.key));
            required
                .map(|it| (&*it.key, it.values.iter().map(|value| &**value).collect()))
                .collect()
        })
    }

    /// Whether a budget that is unread may select this workload.
    pub(crate) fn has_unread_budget(&self, workload: Of<'_, Workload>) -> bool {
        let is_budget = |kind| kind == Kind::PodDisruptionBudget;
        // The values of `matchExpressions` are not written next to their label's key.
        workload.pod.labels.iter().any(|(key, value)| {
            [key, "values"]
                .into_iter()
                .any(|key| self.has_unread(is_budget, || vec![(key, vec![value])]))
        })
    }

    /// Whether an autoscaler that is unread may scale this workload.
    pub(crate) fn has_unread_autoscaler(&self, workload: Of<'_, Workload>) -> bool {
        let unread = self.context.index.unread();
        let scales = |kind| matches!(kind, Kind::HorizontalPodAutoscaler | Kind::ScaledObject);
        let fields = || [("name", vec![workload.object.id().name()])];
        unread.has_documents() && unread.has_document(workload.object, scales, &fields())
    }

    fn has_unread<'t>(
        &self,
        is_wanted: impl Fn(Kind) -> bool,
        fields: impl FnOnce() -> Vec<WantedField<'t>>,
    ) -> bool {
        let unread = self.context.index.unread();
        unread.has_documents() && unread.has_document(self.subject, is_wanted, &fields())
    }
}
