//! What an API server refuses in one object, kept once the document is gone.

use std::ops::Range;

use seaworthy_document::Node;

use super::KubeVersion;
use crate::Fix;
use crate::fix::Edit;
use crate::pointer::{PointerBuf, dotted};

/// The most that are kept for one object. Each needs a search for its pointer, which is slow.
const MOST_ERRORS: usize = 100;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum FieldErrorType {
    /// The schema has no such field.
    Unknown,
    /// The field is known, and its value or its absence is refused.
    Invalid,
    /// The value is refused for what it was before.
    Immutable,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldError {
    pub(crate) error_type: FieldErrorType,
    pub(crate) pointer: PointerBuf,
    /// The field's path, with names in place of indexes. It goes into the fingerprint.
    pub(crate) part: String,
    /// It starts with the field's path.
    pub(crate) message: String,
    pub(crate) help: String,
    pub(crate) fix: Option<Fix>,
    /// The field that an unknown one is a misspelling of.
    pub(crate) meant: Option<PointerBuf>,
    /// The minor versions that refuse it. A document is read once, and may be judged under several.
    versions: Range<u16>,
}

impl FieldError {
    pub(crate) fn holds_in(&self, version: KubeVersion) -> bool {
        self.versions.contains(&version.number())
    }

    /// Says that only Kubernetes 1.`minor` and later refuse it.
    pub(crate) fn since(&mut self, minor: u16) -> &mut Self {
        self.versions.start = self.versions.start.max(minor);
        self
    }

    /// Says that Kubernetes 1.`minor` and later accept it.
    pub(crate) fn before(&mut self, minor: u16) -> &mut Self {
        self.versions.end = self.versions.end.min(minor);
        self
    }

    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = help.into();
        self
    }

    /// No such fix is safe: the object was never accepted, so nobody has seen what the value does.
    pub(crate) fn fix(&mut self, edits: impl IntoIterator<Item = Edit>) -> &mut Self {
        self.fix = Fix::new(false, edits);
        self
    }
}

/// Collects the errors of one document. A message continues a sentence that the field's path
/// starts, such as "is 200, and must be from 1 to 100".
pub(crate) struct FieldErrors<'a> {
    root: Node<'a>,
    found: Vec<FieldError>,
}

impl<'a> FieldErrors<'a> {
    pub(crate) fn new(root: Node<'a>) -> Self {
        Self { root, found: Vec::new() }
    }

    pub(crate) fn unknown(&mut self, field: Node<'_>, message: impl AsRef<str>) -> &mut FieldError {
        let pointer = self.pointer_of(field);
        self.add(FieldErrorType::Unknown, pointer, message.as_ref())
    }

    pub(crate) fn invalid(&mut self, field: Node<'_>, message: impl AsRef<str>) -> &mut FieldError {
        let pointer = self.pointer_of(field);
        self.add(FieldErrorType::Invalid, pointer, message.as_ref())
    }

    /// For a field that is absent. `keys` lead to it from `parent`, which is there.
    pub(crate) fn missing(
        &mut self,
        parent: Node<'_>,
        keys: &[&str],
        message: impl AsRef<str>,
    ) -> &mut FieldError {
        let mut pointer = self.pointer_of(parent);
        for key in keys {
            pointer.push_back(*key);
        }
        self.add(FieldErrorType::Invalid, pointer, message.as_ref())
    }

    pub(crate) fn add(
        &mut self,
        error_type: FieldErrorType,
        pointer: PointerBuf,
        message: &str,
    ) -> &mut FieldError {
        // Past the limit, one further slot is written over and over, and dropped at the end.
        self.found.truncate(MOST_ERRORS);
        let path = dotted(pointer.as_str());
        let subject = if path.is_empty() { "the object" } else { &path };
        let part = self.part_of(&pointer);
        self.found.push_mut(FieldError {
            error_type,
            part,
            message: format!("{subject} {message}"),
            pointer,
            help: String::new(),
            fix: None,
            meant: None,
            versions: 0..u16::MAX,
        })
    }

    /// Whether further errors are dropped, so that there is no use in wording them.
    pub(crate) fn is_full(&self) -> bool {
        self.found.len() >= MOST_ERRORS
    }

    pub(crate) fn finish(&mut self) -> Vec<FieldError> {
        self.found.truncate(MOST_ERRORS);
        // A required field that is only misspelt is not also missing.
        let meant: Vec<_> = self.found.iter().filter_map(|error| error.meant.clone()).collect();
        self.found.retain(|error| !meant.iter().any(|field| error.pointer.starts_with(field)));
        // A value that the schema refuses is not judged a second time.
        let mut kept: Vec<FieldError> = Vec::new();
        for error in self.found.drain(..) {
            let covers = |earlier: &FieldError| {
                earlier.pointer == error.pointer
                    && earlier.versions.start <= error.versions.start
                    && earlier.versions.end >= error.versions.end
            };
            if !kept.iter().any(covers) {
                kept.push(error);
            }
        }
        kept
    }

    pub(crate) fn pointer_of(&self, field: Node<'_>) -> PointerBuf {
        if self.is_full() {
            return PointerBuf::new();
        }
        PointerBuf::parse(field.pointer()).unwrap_or_default()
    }

    /// `/spec/containers/0/image` is `spec.containers[app].image`. An item with no name adds nothing.
    fn part_of(&self, pointer: &PointerBuf) -> String {
        let mut part = String::new();
        let mut node = Some(self.root);
        for token in pointer.tokens() {
            let key = token.decoded();
            let item = node.zip(key.parse().ok()).and_then(|(list, index)| list.items().nth(index));
            node = item.or_else(|| node?.get(&key));
            if item.is_none() {
                part.extend([if part.is_empty() { "" } else { "." }, &key]);
            } else if let Some(name) = item.and_then(|item| item.get("name")?.as_str()) {
                part.extend(["[", name, "]"]);
            }
        }
        part
    }
}
