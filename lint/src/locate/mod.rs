//! Turns an object and a JSON Pointer into a range of a file, by parsing its document again.

mod fix_target;
mod patches;
mod range;
mod steps;
mod trace;

use std::collections::HashMap;

use seaworthy_document::Node;
use seaworthy_document::yaml::{self, Located, Place};
use seaworthy_policies::Object;

pub(crate) use fix_target::{FixTarget, fix_target};
pub(crate) use range::SourceRange;

use self::range::highlight;
use self::steps::steps;
use self::trace::Tracer;
use crate::files::Files;
use crate::load::{Fault, Manifests};
use crate::render::{FileName, Producer, Render};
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

    fn located(&mut self, object: &Object) -> Option<(&'a Render, &Located, Place)> {
        let origin = self.manifests.origin(object)?;
        let key = (origin.number, origin.place.part);
        if self.parts.len() >= Self::KEPT_PARTS && !self.parts.contains_key(&key) {
            self.parts.clear();
        }
        let source = &origin.render.file.source;
        let items = self.parts.entry(key).or_insert_with(|| source.locate(origin.place.part));
        Some((origin.render, items.get(origin.place.item as usize)?.as_ref().ok()?, origin.place))
    }

    /// The whole document that the object was read from. `None` for a live object.
    pub(crate) fn document(&mut self, object: &Object) -> Option<Node<'_>> {
        Some(self.located(object)?.1.document().root())
    }

    /// `None` for a live object.
    pub(crate) fn range(&mut self, object: &Object, pointer: &str) -> Option<SourceRange> {
        let files = self.files;
        let (render, located, place) = self.located(object)?;
        Some(range_in(files, render, located, place, pointer))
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
                    location: range_in(files, render, located, *place, pointer).location(),
                    message: message.clone(),
                },
                _ => Remark::about(render.file.name.clone(), message),
            });
        }
    }
    remarks
}

fn range_in(
    files: &Files,
    render: &Render,
    located: &Located,
    place: Place,
    pointer: &str,
) -> SourceRange {
    let root = located.document().root();
    let node = steps(root, pointer).last().map_or(root, |step| step.rendered);
    let own = SourceRange::written(&render.file, highlight(located, node), Some(place));
    let produced_by = match &render.producer {
        Producer::File => return own,
        Producer::Helm { templates, .. } => templates.at(own.range.start).clone(),
        Producer::Kustomize(overlay) => {
            let tracer = Tracer::new(files, overlay, root);
            if let Some(range) = tracer.trace(pointer) {
                return range;
            }
            let file = tracer.origin.or(overlay.root()).unwrap_or(&render.file);
            FileName { name: file.name.clone(), path: file.path.clone() }
        }
    };
    SourceRange { rendered_from: Some(Box::new(produced_by)), ..own }
}
