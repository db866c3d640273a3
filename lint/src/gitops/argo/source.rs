//! One source of an Application.

use std::path::PathBuf;

use serde_json::Value;

use crate::fetch::Reference;
use crate::gitops::json::{scalar, text};
use crate::gitops::plan::Planner;
use crate::gitops::repository::SourceRoot;
use crate::load::FieldRef;

pub(super) struct Source {
    /// With the overrides of `.argocd-source.yaml` applied.
    pub(super) fields: Value,
    /// Where it stands in the Application.
    pub(super) pointer: String,
    pub(super) root: SourceRoot,
    /// The canonical folder, or the chart's archive.
    pub(super) path: PathBuf,
}

impl Source {
    pub(super) fn field(&self, planner: &Planner<'_>, pointer: &str) -> FieldRef {
        planner.deployer.field(&format!("{}{pointer}", self.pointer))
    }

    /// Expands Argo CD's build variables. Any other is empty, as it is in Argo CD, and `$$` is `$`.
    pub(super) fn expand(&self, planner: &Planner<'_>, written: &str) -> String {
        static VARIABLE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(r"\$(?:\$|\{(\w+)\}|(\w+))").expect("the pattern is valid")
        });
        let value_of = |found: &regex::Captures<'_>| {
            let Some(name) = found.get(1).or(found.get(2)) else { return "$".to_owned() };
            match name.as_str() {
                "ARGOCD_APP_NAME" => planner.deployer.id.name(),
                "ARGOCD_APP_NAMESPACE" => text(planner.object, "/spec/destination/namespace"),
                "ARGOCD_APP_PROJECT_NAME" => text(planner.object, "/spec/project"),
                "ARGOCD_APP_SOURCE_PATH" => text(&self.fields, "/path"),
                "ARGOCD_APP_SOURCE_REPO_URL" => text(&self.fields, "/repoURL"),
                "ARGOCD_APP_SOURCE_TARGET_REVISION" => text(&self.fields, "/targetRevision"),
                // The commit and the cluster's version are known only at the time of a sync.
                name if name.starts_with("ARGOCD_") || name.starts_with("KUBE_") => {
                    return format!("${{{name}}}");
                }
                _ => "",
            }
            .to_owned()
        };
        VARIABLE.replace_all(written, value_of).into_owned()
    }
}

pub(super) fn revision(written: &Value) -> Reference {
    match scalar(written) {
        revision if revision.is_empty() || revision == "HEAD" => Reference::Default,
        revision => Reference::Revision(revision),
    }
}
