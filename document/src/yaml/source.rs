//! One file's text, and the documents in it.

use std::ops::Range;
use std::sync::OnceLock;

use super::encoding::{self, Encoding};
use super::error::ErrorAt;
use super::events::PartText;
use super::list::{self, ListType};
use super::position::PositionIndex;
use super::split::{self, Part, Syntax};
use super::{
    Error, Located, MAX_DOCUMENT_BYTES, Position, check_size, compose, descriptions, json,
};
use crate::{Document, Node, Value};

/// Up to this offset a position is found by counting lines from the start, so that a small file
/// never needs an index.
const UNINDEXED_BYTES: usize = 4096;

/// A decoded file, split into parts: its documents, or the items of a large List.
pub struct Source {
    text: String,
    encoding: Encoding,
    parts: Box<[Part]>,
    positions: OnceLock<PositionIndex>,
}

/// Names one object of a [`Source`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub part: u32,
    /// Its index among the objects of that part, which is 0 unless the part is a List.
    pub item: u32,
}

impl Source {
    /// Decodes UTF-8, or UTF-16 with a byte order mark. Refuses a file that is oversized or binary,
    /// or has a merge conflict. Any other error belongs to one part, and leaves the rest readable.
    pub fn decode(bytes: Vec<u8>) -> Result<Self, Error> {
        check_size(bytes.len() as u64)?;
        let (text, encoding) = encoding::decode(bytes);
        match split::check_is_text(&text).and_then(|()| split::split(&text)) {
            Ok(parts) => {
                Ok(Self { text, encoding, parts: parts.into(), positions: OnceLock::new() })
            }
            Err(error) => {
                let position = Position::of(&text, error.offset);
                Err(error.at(position))
            }
        }
    }

    /// The text without its byte order mark. All offsets index this.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Text in this file's encoding, or `None` if the file had bytes that decoding lost.
    #[doc(hidden)]
    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        self.encoding.encode(text)
    }

    pub fn position(&self, offset: usize) -> Position {
        if offset < UNINDEXED_BYTES {
            return Position::of(&self.text, offset);
        }
        self.positions.get_or_init(|| PositionIndex::new(&self.text)).position(&self.text, offset)
    }

    /// The numbers of the parts. The methods that take one panic on any other number.
    pub fn parts(&self) -> Range<u32> {
        0..self.parts.len() as u32
    }

    pub fn part_range(&self, part: u32) -> Range<usize> {
        self.parts[part as usize].range.clone()
    }

    /// The objects of one part: none if it is empty, and each item if it is a List.
    pub fn parse(&self, part: u32) -> Vec<(Place, Result<Document, Error>)> {
        let objects = self.objects(part, &self.text[self.part_range(part)], false);
        let places = (0..).map(|item| Place { part, item });
        places.zip(objects.into_iter().map(|object| Ok(object?.document))).collect()
    }

    /// The part, if it is a CRD that can be parsed without its long descriptions.
    pub(crate) fn parse_definition(&self, part: u32) -> Option<Document> {
        let Part { range, syntax: Syntax::Yaml { indent: 0 }, list: None } =
            &self.parts[part as usize]
        else {
            return None;
        };
        if range.len() > MAX_DOCUMENT_BYTES {
            return None;
        }
        // kubectl takes any object that has `items` for a List.
        descriptions::parse_without(&self.text[range.clone()])
            .filter(|document| ListType::of(document.root()).is_none())
    }

    /// The objects of all parts, parsed as they are asked for.
    pub fn documents(&self) -> impl Iterator<Item = (Place, Result<Document, Error>)> {
        self.parts().flat_map(|part| self.parse(part))
    }

    /// The objects that [`parse`](Self::parse) gives, in the same order, with their spans.
    pub fn locate(&self, part: u32) -> Vec<Result<Located, Error>> {
        self.locate_edited(part, &self.text[self.part_range(part)])
    }

    /// What [`locate`](Self::locate) would give if the part's text were `edited`.
    #[doc(hidden)]
    pub fn locate_edited(&self, part: u32, edited: &str) -> Vec<Result<Located, Error>> {
        self.objects(part, edited, true)
    }

    fn objects(&self, number: u32, text: &str, with_spans: bool) -> Vec<Result<Located, Error>> {
        let part = &self.parts[number as usize];
        let whole = match self.read(number, text, with_spans) {
            Ok(whole) => whole,
            Err(error) => return vec![Err(error)],
        };
        let as_item = |list: &ListType, mut item: Located| {
            if ListType::of(item.document.root()).is_some() {
                let start = part.range.end - self.text[part.range.clone()].trim_start().len();
                return Err(self.error(ErrorAt::new(start, "kubectl cannot read a List in a List")));
            }
            list.fill_in_type(&mut item);
            Ok(item)
        };
        let root = whole.document.root();
        match (&part.list, ListType::of(root)) {
            (Some(list), _) => vec![as_item(list, whole)],
            (None, Some(list)) => {
                let items = root.get("items").into_iter().flat_map(Node::items);
                items.map(|item| as_item(&list, list::extract(&whole, item))).collect()
            }
            (None, None) if root.value() == Value::Null => Vec::new(),
            (None, None) => vec![Ok(whole)],
        }
    }

    /// Parses a part as it stands, without looking for a List.
    pub(super) fn read(&self, part: u32, text: &str, with_spans: bool) -> Result<Located, Error> {
        let Part { range, syntax, .. } = &self.parts[part as usize];
        let input = PartText { text, offset: range.start, indent: 0 };
        let result = match syntax {
            Syntax::Broken(error) => Err(ErrorAt::clone(error)),
            _ if text.len() > MAX_DOCUMENT_BYTES => {
                let limit = MAX_DOCUMENT_BYTES >> 20;
                let message = format!("the document is larger than the limit of {limit} MiB");
                Err(ErrorAt::past_limit(range.start, message))
            }
            Syntax::Json => json::read(input, with_spans),
            &Syntax::Yaml { indent } => {
                compose::compose(PartText { indent: indent as usize, ..input }, with_spans)
            }
        };
        result.map_err(|error| self.error(error))
    }

    pub(super) fn error(&self, error: ErrorAt) -> Error {
        let position = self.position(error.offset);
        error.at(position)
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Source").field("bytes", &self.text.len()).finish_non_exhaustive()
    }
}
