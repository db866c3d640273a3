//! Offline, Helm lists API groups that no cluster of the target version serves, and it cannot be
//! told to drop one. A finding that may come of this says so.

use seaworthy_policies::Finding;

use crate::files::Files;
use crate::load::Origin;
use crate::locate::SourceRange;
use crate::render::Producer;

/// Adds to the help of a removed or deprecated API that a chart may have chosen for that reason.
pub(super) fn explain(
    finding: &mut Finding<'_>,
    origin: Option<Origin<'_>>,
    range: Option<&SourceRange>,
    files: &Files,
) {
    let is_from_helm = origin.is_some_and(|it| matches!(it.render.producer, Producer::Helm { .. }));
    if finding.rule.id() != "api-version-removed" || !is_from_helm {
        return;
    }
    let id = finding.object.id();
    let (api_version, kind) = (id.api_version(), id.kind());
    // Helm's list is that of client-go, which lacks this group.
    if api_version.starts_with("apiregistration.k8s.io/") {
        return;
    }
    // A template that writes the version out, and does not ask which APIs are served, would render it
    // for a cluster too.
    let template = range.and_then(SourceRange::path).and_then(|path| files.content(path));
    let template = String::from_utf8_lossy(template.as_deref().unwrap_or_default());
    if template.contains(api_version) && !template.contains("APIVersions") {
        return;
    }
    finding.help.push_str(&format!(
        "; offline, Helm lists {api_version} even where it is not served, so a chart that tests \
         .Capabilities for it may not render this for a cluster: test for {api_version}/{kind}"
    ));
}
