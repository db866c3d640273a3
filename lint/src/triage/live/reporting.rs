//! What the checks share to find a culprit's owner and describe it.

use seaworthy_policies::diagnose::{self, Culprit};
use seaworthy_policies::{Context, Kind, Object, ObjectId};

use crate::cluster::Session;
use crate::triage::causes;
use crate::triage::log::Recogniser;

/// The cluster as it was read, and the connection for any further request.
pub(super) struct LiveCluster<'a> {
    pub(super) session: &'a Session,
    pub(super) context: Context<'a>,
    /// The one namespace whose culprits are named, if not all are.
    pub(super) namespace: Option<&'a str>,
}

impl<'a> LiveCluster<'a> {
    pub(super) fn owner_of(&self, pod: &ObjectId) -> Option<&'a Object> {
        Some(diagnose::owner_of(self.context, self.context.index.get(pod)?))
    }
}

/// The name to report a workload under. For a pod that an operator made, that is the operator's own
/// object.
pub(super) fn name_to_report(workload: &Object) -> &ObjectId {
    let operator = workload
        .controller()
        .filter(|owner| workload.kind() == Kind::Pod && owner.kind() != "Node");
    operator.unwrap_or(workload.id())
}

/// The id of the cause that a message shows.
pub(super) fn cause_of(message: &str, otherwise: &'static str) -> &'static str {
    Recogniser::shared().cause(message).map_or(otherwise, |cause| cause.id)
}

pub(super) fn with_usual_fixes(mut culprit: Culprit) -> Culprit {
    let fixes = causes::named(culprit.cause).map_or(&[][..], |cause| cause.fix);
    culprit.help.extend(fixes.iter().map(ToString::to_string));
    culprit
}

/// A short list of names, such as `a, b, c and 4 more`.
pub(super) fn some_of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 3;
    let rest = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).collect::<Vec<_>>().join(", ");
    if rest == 0 { shown } else { format!("{shown} and {rest} more") }
}
