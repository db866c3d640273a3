//! Whether a server has the `apiVersion` and `kind` at all.

use seaworthy_document::Node;

use super::table::{BuiltInKind, Table};
use super::values::{is_unknown, quoted};
use crate::fix::Edit;
use crate::model::{FieldErrors, api_group};

/// A version that has been removed is left to `api-version-removed`.
pub(super) fn check_served(root: Node<'_>, kind: &BuiltInKind, errors: &mut FieldErrors<'_>) {
    let Some((since, field)) = kind.releases.since.zip(root.get("apiVersion")) else { return };
    let message =
        format!("is {}, in which only a later Kubernetes serves {}", kind.api_version, kind.name);
    errors.invalid(field, message).before(since).help(
        "use the version that `kubectl api-resources` lists, or set --kube-version if the cluster is newer",
    );
}

/// Reports a built-in kind that is misspelt or under the wrong `apiVersion`.
pub(super) fn check_unlisted(
    root: Node<'_>,
    api_version: &str,
    kind: &str,
    errors: &mut FieldErrors<'_>,
) {
    let (table, group) = (Table::get(), api_group(api_version));
    // The table lacks the alpha and beta versions that went before its oldest release.
    let is_prerelease = api_version.contains("alpha") || api_version.contains("beta");
    let is_custom = group.contains('.') && table.kinds.iter().all(|known| known.group() != group);
    if is_prerelease || is_custom || is_unknown(api_version) || is_unknown(kind) {
        return;
    }
    let written = kind.to_ascii_lowercase();
    let is_meant = |known: &&BuiltInKind| {
        let most_edits = usize::from(known.name.len() > 4 && known.api_version == api_version);
        known.releases.until.is_none()
            && known.name.len().abs_diff(written.len()) <= most_edits
            && strsim::osa_distance(&known.name.to_ascii_lowercase(), &written) <= most_edits
    };
    // Of several versions, the one that is stable, in the same group and latest is suggested.
    let rank = |known: &&BuiltInKind| {
        let is_stable = !known.api_version.contains("alpha") && !known.api_version.contains("beta");
        (is_stable, known.group() == group, known.api_version)
    };
    let Some(meant) = table.kinds.iter().filter(is_meant).max_by_key(rank) else { return };
    // A kind that is still in beta in the table is about to get a stable version.
    if !rank(&meant).0 && meant.group() == group && meant.name == kind {
        return;
    }
    let key = if meant.api_version == api_version { "kind" } else { "apiVersion" };
    let Some(field) = root.get(key) else { return };
    let written = quoted(field.as_str().unwrap_or_default());
    let error = errors
        .invalid(field, format!("is {written}, and no API server has {kind} in {api_version}"));
    error.help(format!("write {} in {}", meant.name, meant.api_version));
    if meant.api_version == api_version {
        error.fix([Edit::replace("/kind", meant.name)]);
    } else if meant.name == kind {
        error.fix([Edit::replace("/apiVersion", meant.api_version)]);
    }
    // A release that is newer than the table may have given the kind a further version.
    if meant.group() == group && meant.name == kind && api_version.contains('/') {
        error.before(table.newest + 1);
    }
}
