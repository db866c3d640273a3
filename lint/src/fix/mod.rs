//! Applies JSON patches to the text of a file, changing only the bytes that must change.
//!
//! Each edit is a guess about how the text is laid out. It is kept only if the new text parses to
//! exactly the patched object.

mod block;
mod diff;
mod draft;
mod flow;
mod layout;
mod plan;
mod render;
mod replace;
#[cfg(test)]
mod tests;
mod text;
mod write;

use std::collections::BTreeMap;

use json_patch::Patch;
use seaworthy_document::Document;
use seaworthy_document::yaml::{Place, Source};

pub(crate) use self::diff::diff;
use self::draft::Draft;
pub(crate) use self::write::write;

/// One finding's patch, made for the object as the file holds it now.
pub struct ObjectPatch<'a> {
    pub place: Place,
    pub patch: &'a Patch,
}

/// What became of one patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Applied,
    /// An earlier patch changed the same fields. Check the new text again, and retry.
    Deferred,
    LeftAlone(SkipReason),
}

/// Why a patch was not applied.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum SkipReason {
    #[error("the value is shared through an anchor")]
    Shared,
    #[error("the value is a template or holds a placeholder")]
    Template,
    #[error("the file has bytes that are not valid in its encoding")]
    Encoding,
    #[error("the document is too large for this many edits in one run")]
    TooLarge,
    #[error("the fix does not fit the object as it is written")]
    DoesNotFit,
    #[error("no edit of this text gives exactly the fixed object")]
    Layout,
}

/// The result of applying patches to one file.
pub struct Fixed {
    /// The new file in its own encoding, if anything changed.
    pub bytes: Option<Vec<u8>>,
    /// One for each request.
    pub outcomes: Vec<Outcome>,
}

/// Applies each patch whole or not at all. Where two overlap, the earlier request goes first.
pub fn apply(source: &Source, requests: &[ObjectPatch]) -> Fixed {
    let refuse_all =
        |reason| Fixed { bytes: None, outcomes: vec![Outcome::LeftAlone(reason); requests.len()] };
    if source.encode("").is_none() {
        return refuse_all(SkipReason::Encoding);
    }
    let mut by_part = BTreeMap::<u32, Vec<usize>>::new();
    for (index, request) in requests.iter().enumerate() {
        by_part.entry(request.place.part).or_default().push(index);
    }
    let mut outcomes = vec![Outcome::Deferred; requests.len()];
    let mut patches = BTreeMap::<Place, Vec<&Patch>>::new();
    let (mut text, mut copied) = (String::new(), 0);
    for (part, indexes) in by_part {
        let mut draft = Draft::new(source, part);
        for index in indexes {
            let ObjectPatch { place, patch } = requests[index];
            outcomes[index] = draft.patch(place.item as usize, patch);
            if outcomes[index] == Outcome::Applied {
                patches.entry(place).or_default().push(patch);
            }
        }
        let range = source.part_range(part);
        text.push_str(&source.text()[copied..range.start]);
        text.push_str(draft.text());
        copied = range.end;
    }
    text.push_str(&source.text()[copied..]);
    if patches.is_empty() {
        return Fixed { bytes: None, outcomes };
    }
    match source.encode(&text).filter(|bytes| reads_as_patched(source, bytes, &patches)) {
        Some(bytes) => Fixed { bytes: Some(bytes), outcomes },
        None => refuse_all(SkipReason::Layout),
    }
}

/// Checks that the whole new file reads as the old one with the patches applied. It shares no code
/// with the editing, so that a mistake there cannot pass here too.
fn reads_as_patched(old: &Source, new: &[u8], patches: &BTreeMap<Place, Vec<&Patch>>) -> bool {
    let Ok(new) = Source::decode(new.to_vec()) else { return false };
    let expected = old.documents().map(|(place, document)| {
        let mut object = document.ok()?.root().to_json();
        for patch in patches.get(&place).into_iter().flatten() {
            json_patch::patch(&mut object, patch).ok()?;
        }
        Some(as_read(&object))
    });
    expected.eq(new.documents().map(|(_, document)| Some(document.ok()?.root().to_json())))
}

/// A value as it would be read back from a file, where `2.0` is `2`.
fn as_read(value: &serde_json::Value) -> serde_json::Value {
    Document::from_json(value).root().to_json()
}
