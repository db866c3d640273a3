//! Finds where a field went that an object lacks, and where a chart's user would set it.

use seaworthy_document::Value;

use super::field::Rendered;
use super::range::SourceRange;
use super::removal::{AbsentField, Effect};
use super::trace::{History, Tracer};
use super::values_key::{in_parent, values_key};
use crate::load::Provenance;
use crate::render::Producer;

impl Rendered<'_> {
    /// The patch or the value that took the field away, if the user wrote it.
    pub(super) fn removed_at(self, pointer: &str) -> Option<SourceRange> {
        if self.render.is_plain() {
            return None;
        }
        let absent = AbsentField::meant_by(self.located.document().root(), pointer);
        let range = absent.iter().find_map(|absent| self.removal(absent))?;
        // That document is not the object, so no fix may be written to it.
        Some(SourceRange { document: None, is_removal: true, ..range })
    }

    fn removal(self, absent: &AbsentField<'_>) -> Option<SourceRange> {
        let mut history = History::Set;
        if let Producer::Kustomize(overlay) = &self.render.producer {
            history =
                Tracer::new(self.files, overlay, self.located.document().root()).history(absent);
        }
        let range = match (history, self.provenance) {
            (History::Removed(range), None) => range,
            (History::Removed(range), Some(it)) if !it.inputs.is_copy => range,
            (History::Set, Some(provenance)) => self.removed_by_deployer(provenance, absent)?,
            _ => return None,
        };
        range.rendered_from.is_none().then_some(range)
    }

    fn removed_by_deployer(
        self,
        provenance: &Provenance,
        absent: &AbsentField<'_>,
    ) -> Option<SourceRange> {
        for edits in provenance.inputs.kustomize_edits.iter().rev() {
            let field = self.built_field(&absent.steps);
            let found = self.in_patches(edits, &field, &|patch, is_targeted| {
                let effect = absent.effect_of(patch, is_targeted, &field);
                effect.filter(|(_, effect)| *effect == Effect::Removes)
            });
            if found.is_some() {
                return found;
            }
        }
        // Helm drops a value that a stronger layer sets to null.
        let key = self.key_of(absent)?;
        for layer in provenance.inputs.values.iter().rev() {
            let Some((_, located)) = layer.values.documents().all.first() else { continue };
            let mut node = Some(located.document().root());
            for token in &key {
                node = node.and_then(|map| map.get(token));
                if let Some(null) = node.filter(|node| node.value() == Value::Null) {
                    return self.in_layer(layer, &null.pointer());
                }
            }
        }
        None
    }

    /// The key in the chart's values of a field that the object lacks.
    pub(super) fn values_key(self, pointer: &str) -> Option<Vec<String>> {
        self.key_of(AbsentField::meant_by(self.located.document().root(), pointer).first()?)
    }

    fn key_of(self, absent: &AbsentField<'_>) -> Option<Vec<String>> {
        let root = self.located.document().root();
        let key = values_key(&self.template()?, root, absent)?;
        let before = &self.render.file.text()[..self.located.span(root).value.start];
        let (_, source) = before.rsplit_once("# Source: ")?;
        Some(in_parent(source.lines().next()?, key))
    }
}
