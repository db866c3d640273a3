//! Follows a field back through whatever rendered it and whatever deployed that, to a line that the
//! user wrote.

use seaworthy_document::unstable::text_at;
use seaworthy_document::yaml::{Located, Place};
use seaworthy_document::{Node, Value};

use super::patches::{BuiltField, set_by_field, set_by_patch};
use super::range::{SourceRange, highlight};
use super::steps::{Step, steps};
use super::trace::{Pick, Tracer, agree, is_written_or_substituted, offset_in_file};
use super::values::{SetBy, set_by};
use crate::files::{Files, SourceFile};
use crate::load::{Deployer, FieldRef, Provenance, ValuesLayer, ValuesWritten};
use crate::render::{FileName, Producer, Render};
use crate::report::Location;

/// One object of a render.
#[derive(Clone, Copy)]
pub(super) struct Rendered<'a> {
    pub(super) files: &'a Files,
    pub(super) render: &'a Render,
    pub(super) provenance: Option<&'a Provenance>,
    pub(super) located: &'a Located,
    pub(super) place: Place,
}

pub(crate) fn locate_field(files: &Files, field: &FieldRef) -> Option<SourceRange> {
    let document = &field.document;
    let (render, provenance) = (&*document.render, document.provenance.as_deref());
    let rendered =
        Rendered { files, render, provenance, located: document.located()?, place: document.place };
    Some(rendered.range(&field.pointer))
}

pub(crate) fn locate_deployer(files: &Files, deployer: &Deployer) -> Location {
    locate_field(files, &deployer.written).map(|range| range.location()).unwrap_or_default()
}

fn node_at(field: &FieldRef) -> Option<Node<'_>> {
    field.document.located()?.document().root().at(&field.pointer)
}

impl Rendered<'_> {
    pub(super) fn range(self, pointer: &str) -> SourceRange {
        let own = self.range_in_source(pointer);
        let Some(provenance) = self.provenance else { return own };
        let steps = steps(self.located.document().root(), pointer);
        let set = self
            .in_deployer_patch(provenance, &steps)
            .or_else(|| self.in_values(provenance, &steps));
        let mut range = match set.filter(|range| range.rendered_from.is_none()) {
            Some(range) => range,
            None if provenance.inputs.is_copy => {
                locate_field(self.files, &provenance.deployer.written).unwrap_or(own)
            }
            None => return self.in_variable(provenance, &own).unwrap_or(own),
        };
        // That document is not the object, so no fix may be written to it.
        range.document = None;
        self.in_variable(provenance, &range).unwrap_or(range)
    }

    /// The text of the template that gave the object. It is empty if that cannot be read.
    pub(super) fn template(self) -> Option<String> {
        let Producer::Helm { templates, .. } = &self.render.producer else { return None };
        let start = self.located.span(self.located.document().root()).value.start;
        let template = templates.at(start).path.as_ref().and_then(|path| self.files.content(path));
        Some(String::from_utf8_lossy(&template.unwrap_or_default()).into_owned())
    }

    /// Whether a field has this value whatever the release's unknown values are.
    pub(super) fn is_sure(self, pointer: &str) -> bool {
        let Some((provenance, first_sure)) =
            self.provenance.and_then(|it| Some((it, it.inputs.first_sure_layer?)))
        else {
            return true;
        };
        let root = self.located.document().root();
        if root.at(pointer).is_none() {
            return false;
        }
        let steps = steps(root, pointer);
        self.in_deployer_patch(provenance, &steps).is_some()
            || match self.set_by(provenance, &steps) {
                SetBy::Template => true,
                SetBy::Layer(index, _) => index >= first_sure,
                SetBy::Unknown => false,
            }
    }

    /// The field in its base or template, whatever its deployer did to it.
    pub(super) fn range_in_source(self, pointer: &str) -> SourceRange {
        let Self { files, render, located, place, .. } = self;
        let root = located.document().root();
        let node = steps(root, pointer).last().map_or(root, |step| step.rendered);
        let mut own = SourceRange::written(&render.file, highlight(located, node), Some(place));
        let produced_by = match &render.producer {
            Producer::File => return own,
            Producer::Helm { templates, .. } => {
                // `toYaml` puts an empty value on a line of its own, which says nothing by itself.
                let is_empty =
                    matches!(&render.file.text()[own.range.clone()], "{}" | "[]" | "null");
                if is_empty && let Some(key) = located.span(node).key {
                    own.range = key;
                }
                templates.at(own.range.start).clone()
            }
            Producer::Kustomize(overlay) => {
                let mut tracer = Tracer::new(files, overlay, root);
                tracer.is_substituted = self.is_substituted();
                if let Some(range) = tracer.trace(pointer) {
                    return range;
                }
                let file = tracer.origin.or(overlay.root()).unwrap_or(&render.file);
                FileName { name: file.name.clone(), path: file.path.clone() }
            }
        };
        SourceRange { rendered_from: Some(Box::new(produced_by)), ..own }
    }

    fn is_substituted(self) -> bool {
        self.provenance.is_some_and(|it| it.inputs.variables.is_some())
    }

    pub(super) fn built_field<'f>(&'f self, steps: &'f [Step<'f>]) -> BuiltField<'f> {
        let rendered = self.located.document().root();
        let mut written_name = text_at(rendered, "/metadata/name");
        if let Producer::Kustomize(overlay) = &self.render.producer {
            written_name =
                Tracer::new(self.files, overlay, rendered).written_name().unwrap_or(written_name);
        }
        BuiltField { rendered, written_name, steps }
    }

    /// The last of the deployer's own patches, images and replica counts that gave the field its value.
    fn in_deployer_patch(self, provenance: &Provenance, steps: &[Step<'_>]) -> Option<SourceRange> {
        let built = steps.last()?.rendered;
        let field = self.built_field(steps);
        let gives_value = if self.is_substituted() { is_written_or_substituted } else { agree };
        for edits in provenance.inputs.kustomize_edits.iter().rev() {
            if let Some(node) = node_at(edits).and_then(|root| set_by_field(root, &field)) {
                return locate_field(self.files, &edits.document.field(node.pointer()));
            }
            let found = self.in_patches(edits, &field, &|patch, is_targeted| {
                let node = set_by_patch(patch, is_targeted, &field)?;
                gives_value(node, built).then_some((node, ()))
            });
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// The last node that `pick` finds in the `patches` of a deployer's map.
    pub(super) fn in_patches<T>(
        self,
        edits: &FieldRef,
        field: &BuiltField<'_>,
        pick: Pick<'_, T>,
    ) -> Option<SourceRange> {
        let entries: Vec<_> = node_at(edits)?.get("patches")?.items().collect();
        for entry in entries.into_iter().rev() {
            let target = entry.get("target");
            let Some(scalar) = entry.get("patch") else { continue };
            if target.is_some_and(|target| !field.is_selected_by(target)) {
                continue;
            }
            let Ok(patch) = SourceFile::decode(text_at(scalar, "").into(), "".into(), None) else {
                continue;
            };
            for (_, located) in patch.documents().all.iter().rev() {
                if let Some((node, _)) = pick(located.document().root(), target.is_some()) {
                    let string = edits.document.field(scalar.pointer());
                    return self.in_string(&string, &patch, highlight(located, node));
                }
            }
        }
        None
    }

    fn set_by(self, provenance: &Provenance, steps: &[Step<'_>]) -> SetBy {
        let Some(template) = self.template() else { return SetBy::Unknown };
        set_by(&template, steps, &provenance.inputs.values)
    }

    fn in_values(self, provenance: &Provenance, steps: &[Step<'_>]) -> Option<SourceRange> {
        if matches!(steps.last()?.rendered.value(), Value::Map | Value::Seq) {
            return None;
        }
        let SetBy::Layer(index, pointer) = self.set_by(provenance, steps) else { return None };
        self.in_layer(&provenance.inputs.values[index], &pointer)
    }

    pub(super) fn in_layer(self, layer: &ValuesLayer, pointer: &str) -> Option<SourceRange> {
        let (_, located) = layer.values.documents().all.first()?;
        let range = highlight(located, located.document().root().at(pointer)?);
        match &layer.written {
            ValuesWritten::Secret => None,
            ValuesWritten::File => Some(SourceRange::written(&layer.values, range, None)),
            ValuesWritten::Text(field) => self.in_string(field, &layer.values, range),
            ValuesWritten::Map(field) => locate_field(
                self.files,
                &field.document.field(format!("{}{pointer}", field.pointer)),
            ),
            ValuesWritten::Scalar(field) => locate_field(self.files, field),
        }
    }

    /// The place of `inner` in YAML that is the string at `field`, or else that of the whole string.
    fn in_string(
        self,
        field: &FieldRef,
        string: &SourceFile,
        inner: std::ops::Range<usize>,
    ) -> Option<SourceRange> {
        let mut outer = locate_field(self.files, field)?;
        let text = outer.file.text();
        // A block of text is shown by its key, and its `|` follows that.
        let header = text.len() - text[outer.range.end..].trim_start_matches([':', ' ']).len();
        if let Some(start) = offset_in_file(text, header, &string.source, inner.start) {
            outer.range = start..start + inner.len();
        }
        Some(outer)
    }

    /// Where the variable is set, if the text at `range` is one variable and nothing else.
    fn in_variable(self, provenance: &Provenance, range: &SourceRange) -> Option<SourceRange> {
        let written = range.file.text()[range.range.clone()].trim_matches(['"', '\'']);
        let inner =
            written.strip_prefix("${")?.strip_suffix('}').filter(|inner| !inner.contains('}'))?;
        let name = inner.split([':', '=']).next()?;
        let found = locate_field(self.files, provenance.inputs.variables.as_ref()?.get(name)?)?;
        found.rendered_from.is_none().then_some(SourceRange { document: None, ..found })
    }
}
