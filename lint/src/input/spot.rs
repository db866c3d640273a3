//! Turns an object and a JSON Pointer into a place in a file, by parsing its document again.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use json_patch::{Patch, PatchOperation};
use seaworthy_document::Node;
use seaworthy_document::yaml::{self, Located, Style};
use seaworthy_policies::Object;

use super::render::overlay::Overlay;
use super::render::steps::steps;
use super::text::{Form, Text};
use super::{Inputs, Loaded, SourceFile};
use crate::report::{Excerpt, Place};

#[derive(Clone, Debug)]
pub(super) struct FileName {
    pub(super) name: Arc<str>,
    pub(super) path: Option<PathBuf>,
}

/// A range of a text.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) range: Range<usize>,
    /// The document that it is in, unless that is no Kubernetes object or patch.
    pub(super) object: Option<yaml::Place>,
    /// For rendered text, the file to blame. No line of that file is known.
    rendered_from: Option<Box<FileName>>,
}

impl Spot {
    pub(super) fn written(
        file: Arc<SourceFile>,
        range: Range<usize>,
        object: Option<yaml::Place>,
    ) -> Self {
        Self { file, range, object, rendered_from: None }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.rendered_from.as_ref().map_or(&self.file.path, |file| &file.path).as_deref()
    }

    pub(crate) fn place(&self) -> Place {
        let source = self.file.source.clone();
        let (file, position) = match &self.rendered_from {
            Some(file) => (&file.name, None),
            None => (&self.file.name, Some(source.position(self.range.start))),
        };
        let excerpt = Excerpt { source, range: self.range.clone() };
        Place { file: Some(file.clone()), position, excerpt: Some(excerpt) }
    }
}

/// What to underline: a scalar, the key of a map or list, or the kind of a whole object.
pub(super) fn highlight(located: &Located, node: Node<'_>) -> Range<usize> {
    let span = located.span(node);
    let is_root = span == located.span(located.document().root());
    match (span.key, span.style) {
        (Some(key), Style::Block | Style::BlockScalar) => key,
        (Some(key), _) if span.value.is_empty() => key,
        (None, _) if is_root => {
            node.get("kind").map_or(span.value, |kind| located.span(kind).value)
        }
        _ => span.value,
    }
}

impl Text {
    pub(super) fn spot(&self, located: &Located, place: yaml::Place, pointer: &str) -> Spot {
        let root = located.document().root();
        let node = steps(root, pointer).last().map_or(root, |step| step.rendered);
        let own = Spot::written(self.file.clone(), highlight(located, node), Some(place));
        let blamed = match &self.form {
            Form::Plain => return own,
            Form::Chart { templates, .. } => templates.at(own.range.start).clone(),
            Form::Overlay(overlay) => {
                if let Some(spot) = overlay.trace(root, pointer) {
                    return spot;
                }
                let file = overlay.origin(root).or(overlay.root()).unwrap_or(&self.file);
                FileName { name: file.name.clone(), path: file.path.clone() }
            }
        };
        Spot { rendered_from: Some(Box::new(blamed)), ..own }
    }
}

/// The document that a fix is written to.
#[derive(Debug)]
pub(crate) struct Target {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) object: yaml::Place,
    /// For a base or patch, the fix with its pointers made true of that document.
    pub(crate) translated: Option<Patch>,
}

/// Keeps the last few documents, since findings on one object come together.
#[derive(Debug)]
pub(crate) struct Locator<'a> {
    inputs: &'a Inputs,
    loaded: &'a Loaded,
    parts: HashMap<(usize, u32), Vec<Result<Located, yaml::Error>>>,
}

impl<'a> Locator<'a> {
    const KEPT_PARTS: usize = 32;

    pub(crate) fn new(inputs: &'a Inputs, loaded: &'a Loaded) -> Self {
        Self { inputs, loaded, parts: HashMap::new() }
    }

    fn document(&mut self, object: &Object) -> Option<(&'a Text, &Located, yaml::Place)> {
        let origin = self.loaded.origin(object)?;
        let text = &self.inputs.texts[origin.text];
        let key = (origin.text, origin.place.part);
        if self.parts.len() >= Self::KEPT_PARTS && !self.parts.contains_key(&key) {
            self.parts.clear();
        }
        let items = self.parts.entry(key).or_insert_with(|| text.file.source.locate(key.1));
        Some((text, items.get(origin.place.item as usize)?.as_ref().ok()?, origin.place))
    }

    /// `None` for a live object.
    pub(crate) fn spot(&mut self, object: &Object, pointer: &str) -> Option<Spot> {
        let (text, located, place) = self.document(object)?;
        Some(text.spot(located, place, pointer))
    }

    /// Where a fix to the field at `spot` can be written, or why it cannot.
    pub(crate) fn target(
        &mut self,
        object: &Object,
        spot: Option<&Spot>,
        patch: &Patch,
    ) -> Result<Target, &'static str> {
        const BUILT: &str = "Kustomize puts this field together from several places";
        let inputs = self.inputs;
        let ((text, located, _), spot) =
            self.document(object).zip(spot).ok_or("it is a live object")?;
        let translated = match &text.form {
            Form::Plain if text.is_linted() => None,
            Form::Chart { .. } => return Err("it comes from a Helm template"),
            Form::Overlay(overlay) if spot.path().is_some_and(|path| inputs.was_named(path)) => {
                Some(translate(overlay, located.document().root(), spot, patch).ok_or(BUILT)?)
            }
            _ => return Err("its file is not among the paths given"),
        };
        Ok(Target { file: spot.file.clone(), object: spot.object.ok_or(BUILT)?, translated })
    }
}

fn translate(overlay: &Overlay, rendered: Node<'_>, spot: &Spot, patch: &Patch) -> Option<Patch> {
    // Taking a field out of a patch would only uncover the base's.
    let is_resource = overlay.resources.iter().any(|path| Some(&**path) == spot.path());
    let only_replaces =
        patch.iter().all(|operation| matches!(operation, PatchOperation::Replace(_)));
    if !is_resource && !only_replaces {
        return None;
    }
    let mut operations = serde_json::to_value(patch).ok()?;
    for operation in operations.as_array_mut()? {
        for key in ["path", "from"] {
            if let Some(pointer) = operation.get_mut(key) {
                *pointer = overlay.written_pointer(rendered, pointer.as_str()?, spot)?.into();
            }
        }
    }
    serde_json::from_value(operations).ok()
}
