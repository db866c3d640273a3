//! Parses every text in parallel and sorts the objects into scopes.

use std::collections::BTreeSet;
use std::mem::take;
use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_document::yaml::Place;
use seaworthy_policies::{Kind, Object};

use super::parse::Parsed;
use super::text::{Role, Text};
use super::{Inputs, Remarks, namespaces};
use crate::report::{Remark, counted};

#[derive(Debug, Default)]
pub(crate) struct Loaded {
    pub(crate) scopes: Vec<Scope>,
    pub(crate) errors: Vec<Remark>,
    pub(crate) notices: Vec<Remark>,
    /// Files being linted that gave objects, directly or through a renderer.
    pub(crate) files: usize,
    pub(crate) skipped: usize,
    /// What `--nodes` gave.
    pub(super) nodes: Vec<Arc<Object>>,
    /// By an object's tag less one. A live object's tag is 0.
    origins: Vec<Origin>,
}

/// Objects that are deployed together.
#[derive(Debug)]
pub(crate) struct Scope {
    /// An overlay or chart. The plain files, or a cluster alone, have no name.
    pub(crate) name: Option<Arc<str>>,
    pub(crate) objects: Vec<Arc<Object>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    /// An index into `Inputs::texts`.
    pub(crate) text: usize,
    pub(super) place: Place,
}

impl Loaded {
    pub(crate) fn origin(&self, object: &Object) -> Option<Origin> {
        self.origins.get(usize::try_from(object.tag()).ok()?.checked_sub(1)?).copied()
    }

    fn register(
        &mut self,
        number: usize,
        text: &Text,
        objects: &mut [Arc<Object>],
        places: &[Place],
    ) {
        // Nearness is judged on real paths, so that it does not depend on how they were spelt.
        let path =
            text.file.path.as_ref().map(|path| path.to_string_lossy().replace('\\', "/").into());
        let path = path.unwrap_or_else(|| text.file.name.clone());
        for (object, &place) in objects.iter_mut().zip(places) {
            self.origins.push(Origin { text: number, place });
            Arc::make_mut(object).set_origin(path.clone(), self.origins.len() as u64);
        }
    }
}

impl Inputs {
    pub(crate) fn read(&self) -> Loaded {
        let mut parsed: Vec<_> =
            self.texts.par_iter().map(|text| text.parse(&self.config)).collect();
        let mut remarks = self.remarks.clone();
        let mut files = BTreeSet::new();
        for (text, parsed) in self.texts.iter().zip(&mut parsed) {
            remark_on(text, parsed, &mut remarks);
            if text.is_linted() && !parsed.objects.is_empty() {
                files.extend(text.file_names());
            }
        }
        let mut objects: Vec<_> =
            parsed.iter_mut().map(|parsed| take(&mut parsed.objects)).collect();
        let fallback = self.live.as_ref().map_or("default", |live| &live.default_namespace);
        namespaces::fill(&self.texts, &mut objects, self.namespace.as_deref(), fallback);

        let mut loaded =
            Loaded { files: files.len(), skipped: remarks.skipped, ..Loaded::default() };
        let mut plain =
            if self.is_cluster_alone { self.live_objects().to_vec() } else { Vec::new() };
        for (number, (text, mut objects)) in self.texts.iter().zip(objects).enumerate() {
            loaded.register(number, text, &mut objects, &parsed[number].places);
            match text.role {
                Role::Nodes => loaded.nodes = objects,
                _ if text.is_plain() => plain.extend(objects),
                _ => loaded.scopes.push(Scope { name: Some(text.file.name.clone()), objects }),
            }
        }
        loaded.scopes.insert(0, Scope { name: None, objects: plain });
        loaded.scopes.retain(|scope| !scope.objects.is_empty());

        remarks.notices.extend(unread_lookups(&remarks.lookup_errors));
        remarks.notices.extend(self.unchecked_sources(&loaded));
        Remark::tidy(&mut remarks.errors);
        Remark::tidy(&mut remarks.notices);
        Loaded { errors: remarks.errors, notices: remarks.notices, ..loaded }
    }

    /// Counts the GitOps objects that deploy something else, which a clean result says nothing about.
    fn unchecked_sources(&self, loaded: &Loaded) -> impl Iterator<Item = Remark> {
        let pointers = [
            ("Flux", "helm.toolkit.fluxcd.io/", "HelmRelease"),
            ("Argo CD", "argoproj.io/", "Application"),
            ("Argo CD", "argoproj.io/", "ApplicationSet"),
        ];
        pointers.into_iter().filter_map(move |(tool, group, kind)| {
            let objects = loaded.scopes.iter().flat_map(|scope| &scope.objects);
            let linted = objects
                .filter(|object| object.id().kind() == kind && self.is_linted(loaded, object));
            let ids =
                linted.map(|object| object.id()).filter(|id| id.api_version().starts_with(group));
            let message = match ids.collect::<BTreeSet<_>>().len() {
                0 => return None,
                1 => format!("1 {tool} {kind} object points at a source that was not checked"),
                count => {
                    format!("{count} {tool} {kind} objects point at sources that were not checked")
                }
            };
            Some(Remark::general(message))
        })
    }
}

fn remark_on(text: &Text, parsed: &mut Parsed, remarks: &mut Remarks) {
    let name = || text.file.name.clone();
    if text.role == Role::Nodes && !parsed.objects.iter().any(|object| object.kind() == Kind::Node)
    {
        remarks
            .errors
            .push(Remark::about(name(), "--nodes needs Node objects, and this file has none"));
    }
    if !parsed.objects.is_empty() || !parsed.errors.is_empty() {
        // Beside a manifest, what cannot be parsed would stop kubectl too.
        parsed.errors.append(&mut parsed.doubts);
        parsed.errors.drain(..).for_each(|error| remarks.fail(text.role, error));
        if let Some(&place) = parsed.others.first().filter(|_| text.is_linted()) {
            let message =
                "this document is not a manifest: it has no apiVersion and kind".to_owned();
            remarks.notices.extend(text.remarks(place.part, vec![(place, String::new(), message)]));
        }
    } else if text.is_plain() {
        remarks.skip(text.role, name(), "not a manifest");
        let doubt = parsed.doubts.drain(..).next().filter(|_| text.is_linted());
        remarks.notices.extend(doubt.map(|Remark { place, message }| Remark {
            place,
            message: format!("skipped, as it is neither a manifest nor valid YAML: {message}"),
        }));
    } else {
        remarks.notices.push(Remark::about(name(), "renders no objects"));
    }
}

fn unread_lookups(errors: &[Remark]) -> Option<Remark> {
    let (first, count) = (errors.first()?, counted(errors.len(), "input error"));
    Some(Remark::general(format!("lookups may be incomplete: --with met {count}, such as {first}")))
}
