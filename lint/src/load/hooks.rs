//! Helm's and Argo CD's hooks, which exist only while a release is installed or synced.

use seaworthy_document::Node;
use seaworthy_policies::unstable::{ARGO_CD_HOOK, HELM_HOOK};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Hook {
    /// It is applied at some step of a sync, an install or an upgrade.
    Runs,
    /// Argo CD never applies it.
    Skipped,
}

pub(super) fn hook_of(root: Node<'_>) -> Option<Hook> {
    let annotations = root.get("metadata")?.get("annotations")?;
    let events = annotations.get(ARGO_CD_HOOK).or(annotations.get(HELM_HOOK))?;
    Some(if events.as_str()? == "Skip" { Hook::Skipped } else { Hook::Runs })
}
