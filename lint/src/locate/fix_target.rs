//! Finds the document that a fix can be written to.

use std::path::Path;
use std::sync::Arc;

use json_patch::{Patch, PatchOperation};
use seaworthy_document::Node;
use seaworthy_document::yaml::Place;

use super::range::SourceRange;
use super::trace::Tracer;
use crate::files::{Files, SourceFile};
use crate::render::{Producer, Render};

#[derive(Debug)]
pub(crate) struct FixTarget {
    pub(crate) file: Arc<SourceFile>,
    pub(crate) document: Place,
    /// For a base or patch, the fix with its pointers changed to fit that document.
    pub(crate) translated: Option<Box<Patch>>,
}

/// Where a fix to the field at `range` of the `rendered` object can be written, or why it cannot.
/// A base or patch is changed only if `may_change` says so of its path.
pub(crate) fn fix_target(
    files: &Files,
    render: &Render,
    rendered: Node<'_>,
    range: &SourceRange,
    patch: &Patch,
    may_change: impl Fn(&Path) -> bool,
) -> Result<FixTarget, &'static str> {
    const BUILT: &str = "Kustomize puts this field together from several places";
    let translated = match &render.producer {
        Producer::File if render.role.is_linted() => None,
        Producer::Helm { .. } => return Err("it comes from a Helm template"),
        Producer::Kustomize(overlay) if range.path().is_some_and(may_change) => {
            Some(translate(&Tracer::new(files, overlay, rendered), range, patch).ok_or(BUILT)?)
        }
        _ => return Err("its file is not among the paths given"),
    };
    let translated = translated.map(Box::new);
    Ok(FixTarget { file: range.file.clone(), document: range.document.ok_or(BUILT)?, translated })
}

fn translate(tracer: &Tracer<'_>, range: &SourceRange, patch: &Patch) -> Option<Patch> {
    // Removing a field from a patch would not remove it from the object, if the base has it too.
    let is_resource = tracer.overlay.resources.iter().any(|path| Some(&**path) == range.path());
    let only_replaces =
        patch.iter().all(|operation| matches!(operation, PatchOperation::Replace(_)));
    if !is_resource && !only_replaces {
        return None;
    }
    let mut operations = serde_json::to_value(patch).ok()?;
    for operation in operations.as_array_mut()? {
        for key in ["path", "from"] {
            if let Some(pointer) = operation.get_mut(key) {
                *pointer = tracer.written_pointer(pointer.as_str()?, range)?.into();
            }
        }
    }
    serde_json::from_value(operations).ok()
}
