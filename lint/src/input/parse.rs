//! Parses one text into model objects, keeping no tree, and says what is wrong with the rest of it.

use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_document::Node;
use seaworthy_document::yaml::{self, Place};
use seaworthy_policies::{Config, Object};

use super::file::refused;
use super::render::kustomization::{API_GROUP, is_kustomization};
use super::text::{Form, Role, Text};
use crate::report::Remark;

#[derive(Debug, Default)]
pub(super) struct Parsed {
    /// Not yet shared, so they can still be changed.
    pub(super) objects: Vec<Arc<Object>>,
    /// One for each object.
    pub(super) places: Vec<Place>,
    pub(super) errors: Vec<Remark>,
    /// Syntax errors in text that does not look like a manifest.
    pub(super) doubts: Vec<Remark>,
    /// Documents that hold something else.
    pub(super) others: Vec<Place>,
}

impl Parsed {
    fn join(mut self, mut later: Self) -> Self {
        self.objects.append(&mut later.objects);
        self.places.append(&mut later.places);
        self.errors.append(&mut later.errors);
        self.doubts.append(&mut later.doubts);
        self.others.append(&mut later.others);
        self
    }
}

impl Text {
    pub(super) fn parse(&self, config: &Config) -> Parsed {
        let parts = self.file.source.parts().into_par_iter();
        let add = |mut parsed, part| {
            self.parse_part(part, config, &mut parsed);
            parsed
        };
        parts.fold(Parsed::default, add).reduce_with(Parsed::join).unwrap_or_default()
    }

    fn parse_part(&self, part: u32, config: &Config, parsed: &mut Parsed) {
        let mut problems = Vec::new();
        for (place, document) in self.file.source.parse(part) {
            let root = match &document {
                Ok(document) => document.root(),
                Err(error) => {
                    self.refuse(part, error.clone(), parsed);
                    continue;
                }
            };
            let reading = Object::read(root, config);
            problems.extend(
                reading.problems.into_iter().map(|found| (place, found.pointer, found.message)),
            );
            match (reading.object, missing_identity(root)) {
                (Some(object), _) if !object.id().api_version().starts_with(API_GROUP) => {
                    parsed.objects.push(Arc::new(object));
                    parsed.places.push(place);
                }
                (None, Some(key)) => {
                    problems.push((place, String::new(), format!("this object has no {key}")))
                }
                _ => parsed.others.push(place),
            }
        }
        parsed.errors.extend(self.remarks(part, problems));
    }

    /// Remarks on fields of one part's documents.
    pub(super) fn remarks(&self, part: u32, fields: Vec<(Place, String, String)>) -> Vec<Remark> {
        let located = if fields.is_empty() { Vec::new() } else { self.file.source.locate(part) };
        let remark = |(place, pointer, message): (Place, String, String)| match located
            .get(place.item as usize)
        {
            Some(Ok(located)) => {
                Remark { place: self.spot(located, place, &pointer).place(), message }
            }
            _ => Remark::about(self.file.name.clone(), message),
        };
        fields.into_iter().map(remark).collect()
    }

    fn refuse(&self, part: u32, error: yaml::Error, parsed: &mut Parsed) {
        let range = self.file.source.part_range(part);
        let is_meant = matches!(self.role, Role::Named | Role::Nodes)
            || is_limit(&error)
            || self.file.resembles_manifest(range.clone())
            || self.file.path.as_deref().is_some_and(is_kustomization);
        let remark = match &self.form {
            Form::Plain => refused(&self.file.name, error),
            Form::Chart { templates, .. } => {
                Remark::about(templates.at(range.end - 1).name.clone(), error.message)
            }
            Form::Overlay(_) => Remark::about(self.file.name.clone(), error.message),
        };
        if is_meant { &mut parsed.errors } else { &mut parsed.doubts }.push(remark);
    }
}

/// Text past a limit was not read far enough to tell what it is.
fn is_limit(error: &yaml::Error) -> bool {
    error.message.contains("limit")
}

/// The key that keeps an evident manifest from being applied.
fn missing_identity(root: Node<'_>) -> Option<&'static str> {
    let has = |key| root.get(key).and_then(Node::as_str).is_some_and(|text| !text.is_empty());
    let is_evident = root.at("/metadata/name").is_some() && has("apiVersion") != has("kind");
    is_evident.then(|| if has("kind") { "apiVersion" } else { "kind" })
}
