//! Objects that deployers refer to and that a script or a person applies, outside any tree.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use seaworthy_document::unstable::text_at;
use seaworthy_policies::ObjectId;

use super::candidates::Candidate;
use super::catalog::{Catalog, Listed, SECRET_TYPE};
use super::job::Follower;
use crate::discover::{Role, Target};
use crate::load::DocumentRef;
use crate::render::{Producer, Render};

const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

pub(super) struct Undeployed<'a> {
    follower: Follower<'a>,
    /// The plain files and the overlays' resources, which are read as they are written.
    paths: BTreeSet<&'a Path>,
    /// Flux sources and Argo CD's cluster Secrets, which can serve any cluster.
    shared: OnceLock<Vec<(ObjectId, Listed)>>,
}

impl<'a> Undeployed<'a> {
    pub(super) fn new(follower: Follower<'a>, candidates: &'a [Candidate]) -> Self {
        let mut paths = BTreeSet::new();
        for candidate in candidates {
            match &candidate.target {
                Target::File(file) => drop(paths.insert(file.path.as_path())),
                Target::Overlay(overlay) => {
                    paths.extend(overlay.resources.iter().map(|it| it.as_path()))
                }
                _ => {}
            }
        }
        paths.retain(|path| path.extension().is_some_and(|extension| extension != "json"));
        Self { follower, paths, shared: OnceLock::new() }
    }

    /// Other ConfigMaps and Secrets than the shared ones differ from cluster to cluster, so only those
    /// under the roots' own folder count.
    pub(super) fn catalog_for(&self, folder: Option<&Path>) -> Catalog {
        let shared = self.shared.get_or_init(|| {
            let marks = [SOURCE_GROUP, "argocd.argoproj.io/secret-type"];
            self.paths.iter().flat_map(|path| self.objects_in(path, marks, true)).collect()
        });
        let mut catalog = Catalog::default();
        for (id, listed) in shared {
            catalog.add(id, listed.clone());
        }
        let Some(folder) = folder else { return catalog };
        for path in self.paths.range(folder..).take_while(|path| path.starts_with(folder)) {
            for (id, listed) in self.objects_in(path, ["ConfigMap", "Secret"], false) {
                catalog.add(&id, listed);
            }
        }
        catalog
    }

    /// A file's shared objects, or its others. Only the documents that have one of `marks` are parsed.
    fn objects_in(&self, path: &Path, marks: [&str; 2], shared: bool) -> Vec<(ObjectId, Listed)> {
        let Ok(file) = self.follower.files.open_as_named(path, self.follower.names) else {
            return Vec::new();
        };
        let has_mark = |text: &str| {
            marks
                .iter()
                .any(|mark| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some())
        };
        if !has_mark(file.text()) {
            return Vec::new();
        }
        let render = Arc::new(Render { file, role: Role::Lookup, producer: Producer::File });
        let source = &render.file.source;
        let mut found = Vec::new();
        let parts =
            source.parts().filter(|part| has_mark(&source.text()[source.part_range(*part)]));
        for (place, document) in parts.flat_map(|part| source.parse(part)) {
            let Ok(document) = document else { continue };
            let text = |pointer| text_at(document.root(), pointer);
            let namespace = text("/metadata/namespace");
            let id = ObjectId::new(
                text("/apiVersion"),
                text("/kind"),
                namespace,
                text("/metadata/name"),
            );
            let is_shared =
                id.api_version().starts_with(SOURCE_GROUP) || text(SECRET_TYPE) == "cluster";
            if Catalog::takes(&id) && is_shared == shared {
                let document = DocumentRef { render: render.clone(), provenance: None, place };
                let is_linted = self.follower.is_named(path);
                found.push((id, Listed { namespace: namespace.to_owned(), document, is_linted }));
            }
        }
        found
    }
}
