//! Objects that deployers refer to and that a script or a person applies, outside any tree.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use seaworthy_policies::ObjectId;

use super::candidates::Candidate;
use super::catalog::{Catalog, Listed, SECRET_TYPE};
use super::job::Follower;
use crate::discover::{Role, Target};
use crate::files::{SourceFile, text_at};
use crate::load::DocumentRef;
use crate::render::{Producer, Render};

/// The files that may hold such an object, each with whether that could serve any cluster.
pub(super) struct Undeployed(Vec<(Arc<Render>, bool)>);

impl Undeployed {
    pub(super) fn find(follower: &Follower<'_>, candidates: &[Candidate]) -> Self {
        let mut paths = BTreeSet::new();
        for candidate in candidates {
            match &candidate.target {
                Target::File(file) => drop(paths.insert(&file.path)),
                Target::Overlay(overlay) => paths.extend(&overlay.resources),
                _ => {}
            }
        }
        let mut found = Vec::new();
        for path in paths.into_iter().filter(|path| path.extension().is_some_and(|it| it != "json"))
        {
            let Ok(file) = follower.renderer.files.open(path, follower.renderer.names.of(path))
            else {
                continue;
            };
            let is_shared = is_shared(&file);
            if is_shared || ["ConfigMap", "Secret"].iter().any(|kind| file.text().contains(kind)) {
                found.push((
                    Arc::new(Render { file, role: Role::Lookup, producer: Producer::File }),
                    is_shared,
                ));
            }
        }
        Self(found)
    }

    /// Flux sources and Argo CD's cluster Secrets from anywhere. Other ConfigMaps and Secrets differ
    /// from cluster to cluster, so only those under the roots' own folder count.
    pub(super) fn catalog_for(&self, follower: &Follower<'_>, folder: Option<&Path>) -> Catalog {
        let mut catalog = Catalog::default();
        for (render, is_shared) in &self.0 {
            let Some(path) = &render.file.path else { continue };
            let is_near = folder.is_some_and(|folder| path.starts_with(folder));
            if !is_near && !is_shared {
                continue;
            }
            for (place, located) in &render.file.documents().all {
                let text = |pointer| text_at(located.document().root(), pointer);
                let id = ObjectId::new(
                    text("/apiVersion"),
                    text("/kind"),
                    text("/metadata/namespace"),
                    text("/metadata/name"),
                );
                let is_for_all =
                    id.api_version().starts_with(SOURCE_GROUP) || text(SECRET_TYPE) == "cluster";
                if Catalog::takes(&id) && (is_near || is_for_all) {
                    let document =
                        DocumentRef { render: render.clone(), provenance: None, place: *place };
                    let namespace = id.namespace().to_owned();
                    catalog.add(
                        &id,
                        Listed { namespace, document, is_linted: follower.is_named(path) },
                    );
                }
            }
        }
        catalog
    }
}

const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

fn is_shared(file: &SourceFile) -> bool {
    file.text().contains(SOURCE_GROUP) || file.text().contains("argocd.argoproj.io/secret-type")
}
