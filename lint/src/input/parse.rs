//! Parses one text into model objects, keeping no tree, and says what is wrong with the rest of it.

use std::sync::Arc;

use rayon::prelude::*;
use seaworthy_document::yaml::{self, Place};
use seaworthy_policies::{Config, Object};

use super::file::refused;
use super::identity;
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
            let slip =
                reading.object.as_ref().map_or_else(|| identity::missing(root), identity::mistaken);
            match (reading.object, slip) {
                (_, Some(message)) => problems.push((place, String::new(), message)),
                (Some(object), _) if !object.id().api_version().starts_with(API_GROUP) => {
                    parsed.objects.push(Arc::new(object));
                    parsed.places.push(place);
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
        let is_meant = self.role == Role::Nodes
            || (self.role == Role::Named && !is_other_dialect(&self.file.text()[range.clone()]))
            || error.is_past_limit
            || self.file.resembles_manifest(range.clone())
            || self.file.path.as_deref().is_some_and(is_kustomization);
        let remark = match &self.form {
            Form::Plain => refused(&self.file.name, error),
            Form::Chart { templates, .. } => {
                Remark::about(templates.at(range.end - 1).name.clone(), error.message)
            }
            Form::Overlay(_) => Remark::about(self.file.name.clone(), error.message),
        };
        let is_template = self.file.name.ends_with(".tpl");
        if is_meant && !is_template { &mut parsed.errors } else { &mut parsed.doubts }.push(remark);
    }
}

/// Whether this may be sound for another program: a template, JSON with comments, or YAML with
/// directives or tags. A pre-commit hook is handed such files too.
fn is_other_dialect(text: &str) -> bool {
    let is_foreign = |line: &str| {
        ["//", "/*", "%", "--- "].iter().any(|start| line.trim_start().starts_with(start))
    };
    ["{{", "{%", "<%"].iter().any(|mark| text.contains(mark)) || text.lines().any(is_foreign)
}
