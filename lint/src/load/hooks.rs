//! Helm's and Argo CD's hooks, which exist only while a release is installed or synced.

use seaworthy_document::Node;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Hook {
    /// It is applied at some step of a sync, an install or an upgrade.
    Runs,
    /// Argo CD never applies it.
    Skipped,
}

pub(super) fn hook_of(root: Node<'_>) -> Option<Hook> {
    let annotations = root.get("metadata")?.get("annotations")?;
    let events = annotations.get("argocd.argoproj.io/hook").or(annotations.get("helm.sh/hook"))?;
    Some(if events.as_str()? == "Skip" { Hook::Skipped } else { Hook::Runs })
}
