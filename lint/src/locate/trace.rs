//! Finds the line of a base, patch or kustomization that set a field of a built object.

use std::sync::Arc;

use seaworthy_document::unstable::text_at;
use seaworthy_document::yaml::{Located, Place, Source};
use seaworthy_document::{Node, Value};

use super::patches::{BuiltField, set_by_field, set_by_patch};
use super::range::{SourceRange, highlight};
use super::removal::{AbsentField, Effect};
use super::steps::{follow, steps};
use crate::discover::{Layer, Overlay};
use crate::files::{Files, SourceFile};
use crate::render::origin_path;

/// Picks a node of a patch, and says something about it. It is told whether a `target` aims the
/// patch at the object.
pub(super) type Pick<'f, T> = &'f dyn for<'p> Fn(Node<'p>, bool) -> Option<(Node<'p>, T)>;

/// What became of a field that the build lacks.
pub(super) enum History {
    NeverSet,
    /// The overlay leaves it in, so something took it away later.
    Set,
    Removed(SourceRange),
}

/// One object of an overlay's output.
pub(super) struct Tracer<'a> {
    pub(super) overlay: &'a Overlay,
    rendered: Node<'a>,
    /// The resource file that it came from.
    pub(super) origin: Option<&'a Arc<SourceFile>>,
    /// Whether Flux substituted variables after the build.
    pub(super) is_substituted: bool,
}

/// A place that sets the field.
struct Candidate {
    range: SourceRange,
    /// Whether what is written there is what was built.
    agrees: bool,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(files: &Files, overlay: &'a Overlay, rendered: Node<'a>) -> Self {
        let origin = origin_path(overlay, rendered).and_then(|path| {
            overlay.files.get(&path).or_else(|| overlay.files.get(&files.real(&path)))
        });
        Self { overlay, rendered, origin, is_substituted: false }
    }

    /// The object's name in its resource file.
    pub(super) fn written_name(&self) -> Option<&'a str> {
        let (_, located) = original(self.origin?, self.rendered)?;
        Some(text_at(located.document().root(), "/metadata/name"))
    }

    /// Where the field at `pointer` was last set, if the files show it.
    pub(super) fn trace(&self, pointer: &str) -> Option<SourceRange> {
        let (origin, rendered) = (self.origin?, self.rendered);
        let original = original(origin, rendered);
        let steps = steps(rendered, pointer);
        let built = steps.last().map_or(rendered, |step| step.rendered);
        let written_name =
            original.map_or("", |(_, found)| text_at(found.document().root(), "/metadata/name"));
        let field = BuiltField { rendered, written_name, steps: &steps };

        let mut candidates = Vec::new();
        if let Some((place, located)) = original
            && let Some(node) = follow(located.document().root(), &steps)
        {
            let range = SourceRange::written(origin, highlight(located, node), Some(*place));
            candidates.push(Candidate { range, agrees: agree(node, built) });
        }
        for layer in self.layers() {
            self.add_candidates(layer, &field, built, &mut candidates);
        }

        if let Some(last) = candidates.iter().rposition(|candidate| candidate.agrees) {
            return Some(candidates.swap_remove(last).range);
        }
        if self.is_substituted {
            let has_variable =
                |it: &Candidate| it.range.file.text()[it.range.range.clone()].contains("${");
            if let Some(last) = candidates.iter().rposition(has_variable) {
                return Some(candidates.swap_remove(last).range);
            }
        }
        // Several files can each add to a map, a list or a name, so that none of them shows the
        // built value. The first of them is then the best place to point at.
        if matches!(built.value(), Value::Map | Value::Seq) || pointer == "/metadata/name" {
            return candidates.into_iter().next().map(|candidate| candidate.range);
        }
        None
    }

    /// The kustomizations whose patches reach the object, in the order in which they apply.
    fn layers(&self) -> impl Iterator<Item = &'a Layer> {
        let (overlay, path) = (self.overlay, self.origin.and_then(|file| file.path.as_ref()));
        overlay.layers.iter().filter(move |layer| {
            path.is_some_and(|path| overlay.resources[layer.reach.clone()].contains(path))
        })
    }

    pub(super) fn history(&self, absent: &AbsentField<'_>) -> History {
        let rendered = self.rendered;
        let original = self.origin.and_then(|origin| original(origin, rendered));
        let Some((_, located)) = original else { return History::NeverSet };
        let base = located.document().root();
        let written_name = text_at(base, "/metadata/name");
        let field = BuiltField { rendered, written_name, steps: &absent.steps };
        let mut history = if absent.is_in(base, 0) { History::Set } else { History::NeverSet };
        for layer in self.layers() {
            let found = self.in_patches(layer, &field, &|patch, is_targeted| {
                absent.effect_of(patch, is_targeted, &field)
            });
            for (range, effect) in found {
                match effect {
                    Effect::Sets => history = History::Set,
                    Effect::Removes if matches!(history, History::Set) => {
                        history = History::Removed(range);
                    }
                    Effect::Removes => {}
                }
            }
        }
        history
    }

    /// Adds the places in one kustomization and its patches that set the field.
    fn add_candidates(
        &self,
        layer: &Layer,
        field: &BuiltField<'_>,
        built: Node<'_>,
        candidates: &mut Vec<Candidate>,
    ) {
        let found = self.in_patches(layer, field, &|patch, is_targeted| {
            set_by_patch(patch, is_targeted, field).map(|node| (node, agree(node, built)))
        });
        candidates.extend(found.into_iter().map(|(range, agrees)| Candidate { range, agrees }));
        let own = &layer.kustomization.file;
        if let Some((_, outer)) = own.documents().all.first()
            && let Some(node) = set_by_field(outer.document().root(), field)
        {
            let range = SourceRange::written(own, highlight(outer, node), None);
            candidates.push(Candidate { range, agrees: true });
        }
    }

    /// What `pick` finds in one kustomization's patches, in the order in which Kustomize applies them.
    fn in_patches<T>(
        &self,
        layer: &Layer,
        field: &BuiltField<'_>,
        pick: Pick<'_, T>,
    ) -> Vec<(SourceRange, T)> {
        let own = &layer.kustomization.file;
        let mut found = Vec::new();
        let Some((_, outer)) = own.documents().all.first() else { return found };
        for patch in &layer.kustomization.patches {
            let Some(entry) = outer.document().root().at(&patch.entry) else { continue };
            let is_targeted = match entry.get("target") {
                Some(target) if !field.is_selected_by(target) => continue,
                target => target.is_some(),
            };
            let Some(path) = &patch.path else {
                let scalar = entry.get("patch").unwrap_or(entry);
                found.extend(inline(own, outer, scalar, is_targeted, pick));
                continue;
            };
            let Some(file) = self.overlay.files.get(path) else { continue };
            for (place, located) in &file.documents().all {
                if let Some((node, said)) = pick(located.document().root(), is_targeted) {
                    let range = SourceRange::written(file, highlight(located, node), Some(*place));
                    found.push((range, said));
                }
            }
        }
        found
    }

    /// The pointer that the built object's field has in the document at `range`. For a field that
    /// the object lacks, it is where that document would get it.
    pub(super) fn written_pointer(&self, pointer: &str, range: &SourceRange) -> Option<String> {
        let rendered = self.rendered;
        let all = &self.overlay.files.get(range.file.path.as_ref()?)?.documents().all;
        let index = all.binary_search_by_key(&range.document?, |(place, _)| *place).ok()?;
        let root = all[index].1.document().root();
        if let Some(built) = rendered.at(pointer) {
            let source = self.trace(pointer)?;
            let node = follow(root, &steps(rendered, pointer))?;
            let is_here = source.file.path == range.file.path && source.document == range.document;
            return (is_here && agree(node, built)).then(|| node.pointer());
        }
        let (parent, key) = pointer.rsplit_once('/')?;
        rendered.at(parent)?;
        let added = format!("{}/{key}", follow(root, &steps(rendered, parent))?.pointer());
        root.at(&added).is_none().then_some(added)
    }
}

/// The document that `rendered` was built from. Overlays may add to both ends of a name, so this
/// looks for the longest part of the built name that a document of the same kind has.
fn original<'f>(file: &'f SourceFile, rendered: Node<'_>) -> Option<&'f (Place, Located)> {
    const LONGEST_NAME: usize = 253;
    let documents = file.documents();
    let agrees = |index: usize, pointer| {
        text_at(documents.all[index].1.document().root(), pointer) == text_at(rendered, pointer)
    };
    let name = text_at(rendered, "/metadata/name");
    for length in (1..=name.len().min(LONGEST_NAME)).rev() {
        for start in 0..=name.len() - length {
            let Some(part) = name.get(start..start + length) else { continue };
            let Some(named) = documents.by_name.get(part) else { continue };
            let of_kind = named.iter().copied().filter(|index| agrees(*index, "/kind"));
            if let Some(index) = of_kind.max_by_key(|index| agrees(*index, "/metadata/namespace")) {
                return documents.all.get(index);
            }
        }
    }
    None
}

/// What `pick` finds in a patch that is written as a string in the kustomization.
fn inline<T>(
    own: &Arc<SourceFile>,
    outer: &Located,
    scalar: Node<'_>,
    is_targeted: bool,
    pick: Pick<'_, T>,
) -> Option<(SourceRange, T)> {
    let patch = SourceFile::decode(scalar.as_str()?.into(), own.name.clone(), None).ok()?;
    for (_, located) in patch.documents().all.iter().rev() {
        let Some((node, said)) = pick(located.document().root(), is_targeted) else {
            continue;
        };
        let inner = highlight(located, node);
        let header = outer.span(scalar).value.start;
        let range = match offset_in_file(own.text(), header, &patch.source, inner.start) {
            Some(start) => start..start + inner.len(),
            None => highlight(outer, scalar),
        };
        return Some((SourceRange::written(own, range, None), said));
    }
    None
}

/// Turns an offset in the value of the `|` block at `header` into an offset in the file. Each line
/// of the value stands in the file unchanged but for indentation, so it is found from its end.
pub(super) fn offset_in_file(
    file: &str,
    header: usize,
    value: &Source,
    offset: usize,
) -> Option<usize> {
    let rest = value.text()[offset..].lines().next()?;
    let lines = file[header..].strip_prefix('|')?.split_inclusive('\n');
    let end = header + 1 + lines.take(value.position(offset).line + 1).map(str::len).sum::<usize>();
    file[..end].trim_end_matches(['\r', '\n']).strip_suffix(rest).map(str::len)
}

pub(super) fn is_written_or_substituted(written: Node<'_>, built: Node<'_>) -> bool {
    agree(written, built) || written.as_str().is_some_and(|text| text.contains("${"))
}

pub(super) fn agree(written: Node<'_>, built: Node<'_>) -> bool {
    written.to_json() == built.to_json()
}
