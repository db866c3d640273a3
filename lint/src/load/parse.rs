//! Parses one text into model objects, keeping no tree, and lists what is wrong with the rest of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;
use seaworthy_document::unstable::parse_for_checks;
use seaworthy_document::yaml::{self, Place};
use seaworthy_policies::Object;
use seaworthy_policies::unstable::{is_workload, read_object};
use thin_vec::ThinVec;

use super::hooks::{Hook, hook_of};
use super::identity;
use super::namespaces::Named;
use crate::discover::KUSTOMIZE_GROUP;
use crate::files::{SourceFile, with_slashes};
use crate::settings::Settings;

/// It depends only on the text and the settings, so it can be kept from one check to the next.
/// A run can have a hundred thousand, so the lists that are usually empty take one word each.
#[derive(Debug, Default)]
pub(crate) struct Parsed {
    pub(crate) objects: Vec<Arc<Object>>,
    /// One for each object.
    pub(crate) places: Vec<Place>,
    /// In order of place.
    hooks: ThinVec<(Place, Hook)>,
    /// What is not valid YAML or JSON, by the number of its part.
    pub(crate) syntax_errors: ThinVec<(u32, yaml::Error)>,
    pub(crate) faults: ThinVec<Fault>,
    /// Documents that hold something other than a manifest.
    pub(crate) others: ThinVec<Place>,
    /// Tells this parse from all others. It is the upper half of each object's tag.
    pub(super) serial: u32,
    pub(super) namespaces: Named,
    /// The namespace that was given to the objects that name none.
    assumed_namespace: Option<Box<str>>,
    /// Some of those objects were then moved to the namespace of what they select.
    pub(super) has_inferred_namespace: bool,
}

/// A field that the API server could not decode.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) place: Place,
    pub(crate) pointer: String,
    pub(crate) message: String,
}

/// The serial number of an object's parse, and its index there. A live object's tag is 0.
pub(super) fn split_tag(tag: u64) -> (u32, usize) {
    ((tag >> 32) as u32, tag as u32 as usize)
}

/// Rules choose the nearest of several like objects by this path. It is the canonical one, so that
/// the choice does not depend on how the user spelt it.
pub(super) fn origin_path(file: &SourceFile) -> Arc<str> {
    match &file.path {
        Some(path) => with_slashes(path).into(),
        None => file.name.clone(),
    }
}

impl Parsed {
    pub(crate) fn new(file: &SourceFile, settings: &Settings) -> Self {
        static NEXT_SERIAL: AtomicU32 = AtomicU32::new(1);
        let add = |mut parsed: Self, part| {
            parsed.add_part(file, part, settings);
            parsed
        };
        let parts = file.source.parts().into_par_iter();
        let mut parsed = parts.fold(Self::default, add).reduce_with(Self::join).unwrap_or_default();
        parsed.objects.shrink_to_fit();
        parsed.places.shrink_to_fit();
        parsed.serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);

        let path = origin_path(file);
        for (object, index) in parsed.objects.iter_mut().zip(0..) {
            parsed.namespaces.add(object.id().namespace());
            Arc::make_mut(object).set_origin(path.clone(), u64::from(parsed.serial) << 32 | index);
        }
        parsed
    }

    /// What kind of hook the object at this index is, if it is one.
    pub(crate) fn hook(&self, index: usize) -> Option<Hook> {
        let found = self.hooks.binary_search_by_key(&self.places[index], |(place, _)| *place);
        Some(self.hooks[found.ok()?].1)
    }

    pub(crate) fn has_workloads(&self) -> bool {
        self.objects.iter().any(|object| is_workload(object.kind()))
    }

    /// Puts the objects that name no namespace in this one.
    pub(super) fn default_namespace(
        &mut self,
        namespace: String,
        file: &SourceFile,
        settings: &Settings,
    ) {
        match &self.assumed_namespace {
            Some(earlier) if **earlier == namespace && !self.has_inferred_namespace => return,
            // An edit to a neighbour changed the namespace, and objects cannot give theirs back.
            Some(_) => *self = Self::new(file, settings),
            None => {}
        }
        for object in &mut self.objects {
            Arc::make_mut(object).default_namespace(&namespace);
        }
        self.assumed_namespace = Some(namespace.into());
    }

    fn add_part(&mut self, file: &SourceFile, part: u32, settings: &Settings) {
        for (place, document) in parse_for_checks(&file.source, part) {
            let document = match document {
                Ok(document) => document,
                Err(error) => {
                    self.syntax_errors.push((part, error));
                    continue;
                }
            };
            let reading = read_object(document.root(), &settings.config, settings.rules);
            for problem in reading.problems {
                self.faults.push(Fault {
                    place,
                    pointer: problem.pointer,
                    message: problem.message,
                });
            }
            let wrong_identity = match &reading.object {
                Some(object) => identity::mistaken(object),
                None => identity::missing(document.root()),
            };
            match (reading.object, wrong_identity) {
                (_, Some(message)) => {
                    self.faults.push(Fault { place, pointer: String::new(), message });
                }
                (Some(object), _) if !object.id().api_version().starts_with(KUSTOMIZE_GROUP) => {
                    self.objects.push(Arc::new(object));
                    self.places.push(place);
                    self.hooks.extend(hook_of(document.root()).map(|hook| (place, hook)));
                }
                _ => self.others.push(place),
            }
        }
    }

    fn join(mut self, mut later: Self) -> Self {
        self.objects.append(&mut later.objects);
        self.places.append(&mut later.places);
        self.syntax_errors.append(&mut later.syntax_errors);
        self.hooks.append(&mut later.hooks);
        self.faults.append(&mut later.faults);
        self.others.append(&mut later.others);
        self
    }
}
