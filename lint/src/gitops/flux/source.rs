//! Finds the files of a GitRepository, an OCIRepository or a Bucket.

use serde_json::Value;

use crate::fetch::{Reference, Remote};
use crate::gitops::json::{scalar, some_text, text};
use crate::gitops::plan::{NoPlan, Patience, Planner};
use crate::gitops::repository::SourceRoot;
use crate::report::Reason;

/// A `sourceRef` or `chartRef`.
#[derive(Clone, Copy)]
pub(super) struct SourceRef<'a> {
    pub(super) kind: &'a str,
    pub(super) namespace: &'a str,
    pub(super) name: &'a str,
}

impl<'a> SourceRef<'a> {
    /// `namespace` is that of the object that holds the reference.
    pub(super) fn new(reference: &'a Value, namespace: &'a str) -> Self {
        Self {
            kind: text(reference, "/kind"),
            namespace: some_text(reference, "/namespace").unwrap_or(namespace),
            name: text(reference, "/name"),
        }
    }

    pub(super) fn object(self, planner: &Planner<'_>) -> Result<Value, NoPlan> {
        let found = planner.find(self.kind, self.namespace, self.name)?;
        found.map(|listed| listed.json()).ok_or_else(|| self.not_in_view())
    }

    pub(super) fn not_in_view(self) -> NoPlan {
        let message = format!("its source, {} {}, is not in view", self.kind, self.name);
        NoPlan::because(Reason::Remote, message)
    }
}

pub(super) struct Source {
    pub(super) root: SourceRoot,
    /// The source's `spec.ignore`.
    pub(super) ignore: String,
}

/// The files of a source, of which `path` is wanted.
pub(super) fn find(
    planner: &Planner<'_>,
    reference: SourceRef<'_>,
    path: &str,
) -> Result<Source, NoPlan> {
    let SourceRef { kind, namespace, name } = reference;
    // The bootstrap's own GitRepository is often made outside the repository.
    if kind == "GitRepository"
        && planner.patience != Patience::Waits
        && planner.catalog.find(kind, namespace, name).is_none()
        && (name == "flux-system"
            || planner.undeployed().find_only(kind, namespace, name).is_none())
        && let Some(root) = planner.repository.having(planner.files, path)
    {
        return Ok(Source { root, ignore: String::new() });
    }
    let Some(listed) = planner.find(kind, namespace, name)? else {
        if kind == "GitRepository" && name == "flux-system" {
            let message = format!("its path `{path}` is not in this repository");
            return Err(NoPlan::because(Reason::MissingFile, message));
        }
        return Err(reference.not_in_view());
    };
    let object = listed.json();
    let url = text(&object, "/spec/url");
    let root = if kind == "GitRepository" {
        planner.git_source(url, self::reference(&object), path)?
    } else {
        mapped(planner, url).ok_or_else(|| {
            let shown = Remote::Git { url: url.to_owned(), reference: Reference::Default };
            let place = if url.is_empty() { String::new() } else { format!(" ({shown})") };
            let message = format!("its files are in {kind} {name}{place}, which is never fetched");
            NoPlan::because(Reason::Remote, message)
        })?
    };
    Ok(Source { root, ignore: text(&object, "/spec/ignore").to_owned() })
}

/// The folder that `render.sources` gives for a URL.
fn mapped(planner: &Planner<'_>, url: &str) -> Option<SourceRoot> {
    let mut sources = planner.settings.config.render.sources.iter();
    let (_, folder) =
        sources.find(|(key, _)| key.trim_end_matches('/') == url.trim_end_matches('/'))?;
    let folder = planner.files.real(&planner.settings.folder.join(folder));
    Some(SourceRoot { folder, is_copy: false })
}

/// The `spec.ref` of a GitRepository or an OCIRepository, in Flux's order of precedence.
pub(super) fn reference(object: &Value) -> Reference {
    let field = |key| Some(scalar(&object["spec"]["ref"][key])).filter(|text| !text.is_empty());
    if let Some(hash) = field("commit").or_else(|| field("digest")) {
        Reference::Hash(hash)
    } else if let Some(name) = field("name") {
        Reference::Revision(name)
    } else if let Some(range) = field("semver") {
        Reference::Semver(range)
    } else if let Some(tag) = field("tag") {
        Reference::Tag(tag)
    } else {
        field("branch").map_or(Reference::Default, Reference::Branch)
    }
}
