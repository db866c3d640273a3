//! Finds the line of a base, patch or kustomization that set a field of a built object.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use seaworthy_document::yaml::{Located, Place, Source};
use seaworthy_document::{Node, Value};

use super::overlay::{Layer, Overlay};
use super::patches::{Subject, set_by_field, set_by_patch};
use super::steps::{follow, steps};
use crate::input::file::SourceFile;
use crate::input::spot::{Spot, highlight};

/// A file that is parsed with spans when a finding first points into it.
#[derive(Debug)]
pub(in crate::input) struct Parsed {
    pub(super) file: Arc<SourceFile>,
    documents: OnceLock<Documents>,
}

#[derive(Debug)]
struct Documents {
    all: Vec<(Place, Located)>,
    by_name: HashMap<String, Vec<usize>>,
}

impl Parsed {
    pub(super) fn new(file: Arc<SourceFile>) -> Self {
        Self { file, documents: OnceLock::new() }
    }

    fn documents(&self) -> &Documents {
        self.documents.get_or_init(|| {
            let all = locate_all(&self.file.source);
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for (index, (_, located)) in all.iter().enumerate() {
                let name = text(located.document().root(), "/metadata/name");
                by_name.entry(name.to_owned()).or_default().push(index);
            }
            Documents { all, by_name }
        })
    }

    /// The document that `rendered` was built from. Overlays may add to both ends of its name.
    fn original(&self, rendered: Node<'_>) -> Option<&(Place, Located)> {
        const LONGEST_NAME: usize = 253;
        let Documents { all, by_name } = self.documents();
        let agrees = |index: &&usize, path| {
            text(all[**index].1.document().root(), path) == text(rendered, path)
        };
        let name = text(rendered, "/metadata/name");
        let parts = (1..=name.len().min(LONGEST_NAME)).rev().flat_map(|length| {
            (0..=name.len() - length).filter_map(move |start| name.get(start..start + length))
        });
        let index = parts.filter_map(|part| by_name.get(part)).find_map(|named| {
            let of_kind = named.iter().filter(|index| agrees(index, "/kind"));
            of_kind.max_by_key(|index| agrees(index, "/metadata/namespace"))
        })?;
        all.get(*index)
    }

    fn spot(&self, located: &Located, node: Node<'_>, place: Option<Place>) -> Spot {
        Spot::written(self.file.clone(), highlight(located, node), place)
    }
}

fn locate_all(source: &Source) -> Vec<(Place, Located)> {
    let of_part = |part| {
        let items = source.locate(part).into_iter().zip(0..);
        items.filter_map(move |(located, item)| Some((Place { part, item }, located.ok()?)))
    };
    source.parts().flat_map(of_part).collect()
}

pub(super) fn text<'a>(root: Node<'a>, path: &str) -> &'a str {
    root.at(path).and_then(Node::as_str).unwrap_or_default()
}

/// A place that sets the field.
struct Candidate {
    spot: Spot,
    /// Whether what is written there is what was built.
    agrees: bool,
}

impl Overlay {
    /// The resource file that a built object came from.
    pub(in crate::input) fn origin(&self, rendered: Node<'_>) -> Option<&Arc<SourceFile>> {
        self.origin_file(rendered).map(|parsed| &parsed.file)
    }

    fn origin_file(&self, rendered: Node<'_>) -> Option<&Arc<Parsed>> {
        let annotation = text(rendered, "/metadata/annotations/config.kubernetes.io~1origin");
        let origin = seaworthy_document::yaml::read_documents(annotation.as_bytes()).ok()?.pop()?;
        let root = origin.root();
        let way =
            root.get("path").or(root.get("configuredIn")).filter(|_| root.get("repo").is_none());
        // The way starts at the wrapper, which was a folder in the temporary one.
        let mut path: PathBuf = crate::input::paths::real(&std::env::temp_dir()).join("wrapper");
        for component in Path::new(way?.as_str()?).components() {
            match component {
                Component::ParentDir => drop(path.pop()),
                other => path.push(other),
            }
        }
        self.files.get(&path).or_else(|| self.files.get(&crate::input::paths::real(&path)))
    }

    /// Where the field at `pointer` was last set, if the files show it.
    pub(in crate::input) fn trace(&self, rendered: Node<'_>, pointer: &str) -> Option<Spot> {
        let origin = self.origin_file(rendered)?;
        let original = origin.original(rendered);
        let steps = steps(rendered, pointer);
        let built = steps.last().map_or(rendered, |step| step.rendered);
        let written_name =
            original.map(|(_, located)| text(located.document().root(), "/metadata/name"));
        let subject =
            Subject { rendered, written_name: written_name.unwrap_or_default(), steps: &steps };

        let path = origin.file.path.as_ref()?;
        let layers =
            self.layers.iter().filter(|layer| self.resources[layer.reach.clone()].contains(path));
        let patched: Vec<_> =
            layers.flat_map(|layer| self.candidates(layer, &subject, built)).collect();
        let base = original.and_then(|(place, located)| {
            let node = follow(located.document().root(), &steps)?;
            Some(Candidate {
                spot: origin.spot(located, node, Some(*place)),
                agrees: agree(node, built),
            })
        });

        // Several files may each add to a map or a list, and the first of them is its home.
        let is_shared =
            matches!(built.value(), Value::Map | Value::Seq) || pointer == "/metadata/name";
        let mut candidates: Vec<_> = base.into_iter().chain(patched).collect();
        let last_agreeing = candidates.iter().rposition(|candidate| candidate.agrees);
        let chosen = last_agreeing.or((is_shared && !candidates.is_empty()).then_some(0))?;
        Some(candidates.swap_remove(chosen).spot)
    }

    /// The places in one kustomization and its patches that set the field, in the order of applying.
    fn candidates(&self, layer: &Layer, subject: &Subject<'_>, built: Node<'_>) -> Vec<Candidate> {
        let own = layer.kustomization.file.path.as_ref().and_then(|path| self.files.get(path));
        let Some((own, (_, outer))) = own.and_then(|own| Some((own, own.documents().all.first()?)))
        else {
            return Vec::new();
        };
        let root = outer.document().root();
        let mut found = Vec::new();
        for patch in &layer.kustomization.patches {
            let Some(entry) = root.at(&patch.entry) else { continue };
            let is_targeted = match entry.get("target") {
                Some(target) if !subject.is_selected_by(target) => continue,
                target => target.is_some(),
            };
            if let Some(parsed) = patch.path.as_ref().and_then(|path| self.files.get(path)) {
                found.extend(parsed.documents().all.iter().filter_map(|(place, located)| {
                    let node = set_by_patch(located.document().root(), is_targeted, subject)?;
                    Some(Candidate {
                        spot: parsed.spot(located, node, Some(*place)),
                        agrees: agree(node, built),
                    })
                }));
            } else if patch.path.is_none() {
                let scalar = entry.get("patch").unwrap_or(entry);
                found.extend(inline(own, outer, scalar, is_targeted, subject, built));
            }
        }
        found.extend(
            set_by_field(root, subject)
                .map(|node| Candidate { spot: own.spot(outer, node, None), agrees: true }),
        );
        found
    }
}

/// The same for a patch that is a string in the kustomization.
fn inline(
    own: &Parsed,
    outer: &Located,
    scalar: Node<'_>,
    is_targeted: bool,
    subject: &Subject<'_>,
    built: Node<'_>,
) -> Option<Candidate> {
    let inner = Source::decode(scalar.as_str()?.into()).ok()?;
    locate_all(&inner).iter().rev().find_map(|(_, located)| {
        let node = set_by_patch(located.document().root(), is_targeted, subject)?;
        let range = highlight(located, node);
        let start = embedded(own.file.text(), outer.span(scalar).value.start, &inner, range.start);
        let spot = match start {
            Some(start) => Spot::written(own.file.clone(), start..start + range.len(), None),
            None => own.spot(outer, scalar, None),
        };
        Some(Candidate { spot, agrees: agree(node, built) })
    })
}

/// Maps an offset in a literal block scalar's value to the file, whose lines only add indentation.
fn embedded(file: &str, header: usize, inner: &Source, offset: usize) -> Option<usize> {
    let rest = inner.text()[offset..].lines().next()?;
    let lines = file[header..].strip_prefix('|')?.split_inclusive('\n');
    let end = header + 1 + lines.take(inner.position(offset).line + 1).map(str::len).sum::<usize>();
    file[..end].trim_end_matches(['\r', '\n']).strip_suffix(rest).map(str::len)
}

fn agree(written: Node<'_>, built: Node<'_>) -> bool {
    written.to_json() == built.to_json()
}

impl Overlay {
    /// The pointer, in the document at `spot`, of the built object's field or of where it would be added.
    pub(in crate::input) fn written_pointer(
        &self,
        rendered: Node<'_>,
        pointer: &str,
        spot: &Spot,
    ) -> Option<String> {
        let parsed = self.files.get(spot.file.path.as_ref()?)?;
        let all = &parsed.documents().all;
        let index = all.binary_search_by_key(&spot.object?, |(place, _)| *place).ok()?;
        let root = all[index].1.document().root();
        if let Some(built) = rendered.at(pointer) {
            let source = self.trace(rendered, pointer)?;
            let node = follow(root, &steps(rendered, pointer))?;
            let is_here = Arc::ptr_eq(&source.file, &spot.file) && source.object == spot.object;
            return (is_here && agree(node, built)).then(|| node.pointer());
        }
        let (parent, key) = pointer.rsplit_once('/')?;
        rendered.at(parent)?;
        let added = format!("{}/{key}", follow(root, &steps(rendered, parent))?.pointer());
        root.at(&added).is_none().then_some(added)
    }
}
