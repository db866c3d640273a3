//! Turns an object and a JSON Pointer into a range of a file, by parsing its document again.

mod absent;
mod field;
mod fix_target;
mod patches;
mod range;
mod removal;
mod steps;
mod trace;
mod values;
mod values_key;

use std::collections::HashMap;

use seaworthy_document::Node;
use seaworthy_document::yaml::{self, Located};
use seaworthy_policies::Object;

pub(crate) use field::{locate_deployer, locate_field};
pub(crate) use fix_target::{FixTarget, fix_target};
pub(crate) use range::SourceRange;

use self::field::Rendered;
use crate::files::Files;
use crate::load::{Fault, Manifests};
use crate::render::{Producer, Render};
use crate::report::Remark;

/// It keeps the last few documents that it parsed, since findings on one object come together.
#[derive(Debug)]
pub(crate) struct Locator<'a> {
    files: &'a Files,
    manifests: &'a Manifests,
    /// By the number of the render and that of the part.
    parts: HashMap<(usize, u32), Vec<Result<Located, yaml::Error>>>,
}

impl<'a> Locator<'a> {
    const KEPT_PARTS: usize = 32;

    pub(crate) fn new(files: &'a Files, manifests: &'a Manifests) -> Self {
        Self { files, manifests, parts: HashMap::new() }
    }

    fn rendered(&mut self, object: &Object) -> Option<Rendered<'_>> {
        let origin = self.manifests.origin(object)?;
        let key = (origin.number, origin.place.part);
        if self.parts.len() >= Self::KEPT_PARTS && !self.parts.contains_key(&key) {
            self.parts.clear();
        }
        let source = &origin.render.file.source;
        let items = self.parts.entry(key).or_insert_with(|| source.locate(origin.place.part));
        Some(Rendered {
            files: self.files,
            render: origin.render,
            provenance: origin.provenance,
            located: items.get(origin.place.item as usize)?.as_ref().ok()?,
            place: origin.place,
        })
    }

    /// The whole document that the object was read from. `None` for a live object.
    pub(crate) fn document(&mut self, object: &Object) -> Option<Node<'_>> {
        Some(self.rendered(object)?.located.document().root())
    }

    /// `None` for a live object.
    pub(crate) fn range(&mut self, object: &Object, pointer: &str) -> Option<SourceRange> {
        let rendered = self.rendered(object)?;
        Some(rendered.removed_at(pointer).unwrap_or_else(|| rendered.range(pointer)))
    }

    /// The field in its base or template, whatever its deployer did to it and whatever removed it.
    pub(crate) fn range_in_source(
        &mut self,
        object: &Object,
        pointer: &str,
    ) -> Option<SourceRange> {
        Some(self.rendered(object)?.range_in_source(pointer))
    }

    /// For a field that a chart's object lacks, its key in the values, if the template shows that.
    pub(crate) fn values_key(&mut self, object: &Object, pointer: &str) -> Option<String> {
        // The others would be parsed again for nothing.
        if !matches!(self.manifests.origin(object)?.render.producer, Producer::Helm { .. }) {
            return None;
        }
        Some(self.rendered(object)?.values_key(pointer)?.join("."))
    }

    /// Whether a field has its value whatever the values that are not in view say.
    pub(crate) fn is_sure(&mut self, object: &Object, pointer: &str) -> bool {
        self.rendered(object).is_none_or(|rendered| rendered.is_sure(pointer))
    }
}

/// Gives each fault of a render its file and line.
pub(crate) fn locate_faults(files: &Files, render: &Render, faults: &[Fault]) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for in_part in faults.chunk_by(|a, b| a.place.part == b.place.part) {
        let documents = render.file.source.locate(in_part[0].place.part);
        for Fault { place, pointer, message } in in_part {
            remarks.push(match documents.get(place.item as usize) {
                Some(Ok(located)) => Remark {
                    location: Rendered { files, render, provenance: None, located, place: *place }
                        .range(pointer)
                        .location(),
                    message: message.clone(),
                },
                _ => Remark::about(render.file.name.clone(), message),
            });
        }
    }
    remarks
}
