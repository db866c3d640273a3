//! What is known of the input that gave no objects. A rule that reasons from an object's absence
//! asks here first, since the object may well be there.

use foldhash::{HashMap, HashSet};

use super::nearness::{folder, folders};
use crate::{Kind, Object};

/// A piece of input that could not be read. Paths are as in [`Object::set_origin`].
#[derive(Clone, Debug)]
pub enum Unread {
    Document(Box<UnreadDocument>),
    /// A file of which nothing is known. It may hold what others in its folder lack.
    File(String),
    /// A chart or overlay that gave no output, which may hold what anything under this folder
    /// lacks. The folder ends in a slash, or is empty for everywhere.
    Folder(String),
}

/// What can be told from the text of a document that cannot be parsed or decoded.
#[derive(Clone, Debug, Default)]
pub struct UnreadDocument {
    pub path: String,
    /// `None` if it could be any.
    pub kind: Option<Kind>,
    /// `None` if it could be in any.
    pub namespace: Option<String>,
    /// Each key that is followed by a plain value, at any depth, with that value.
    pub fields: std::collections::HashSet<(String, String)>,
    /// The keys whose values a template fills in.
    pub templated_keys: Vec<String>,
    /// A template fills in whole fields, so it may have any.
    pub has_templated_fields: bool,
}

/// A key, and the values of which it must have one.
pub(crate) type WantedField<'a> = (&'a str, Vec<&'a str>);

#[derive(Clone, Debug, Default)]
pub(crate) struct UnreadInput {
    documents: Vec<UnreadDocument>,
    /// Indexes into `documents`, by each value that they hold.
    by_value: HashMap<String, Vec<usize>>,
    /// Indexes of the documents that are templates, by their folder.
    templates: HashMap<String, Vec<usize>>,
    folders_of_files: HashSet<String>,
    folders: HashSet<String>,
}

impl UnreadInput {
    pub(crate) fn add(&mut self, unread: Unread) {
        match unread {
            Unread::Document(document) => {
                let at = self.documents.len();
                for (_, value) in &document.fields {
                    self.by_value.entry(value.clone()).or_default().push(at);
                }
                if document.has_templated_fields || !document.templated_keys.is_empty() {
                    self.templates.entry(folder(&document.path).to_owned()).or_default().push(at);
                }
                self.documents.push(*document);
            }
            Unread::File(path) => {
                self.folders_of_files.insert(folder(&path).to_owned());
            }
            Unread::Folder(folder) => {
                self.folders.insert(folder);
            }
        }
    }

    pub(crate) fn has_documents(&self) -> bool {
        !self.documents.is_empty()
    }

    /// Whether something near `object` gave no text at all, and so may hold anything.
    pub(crate) fn has_source_near(&self, object: &Object) -> bool {
        self.folders_of_files.contains(folder(object.path()))
            || folders(object.path()).any(|folder| self.folders.contains(folder))
    }

    /// Whether a document may be of a wanted kind, in the namespace of `object`, and have all the
    /// `fields`. What a template fills in could be anything, so it counts only for its own folder.
    pub(crate) fn has_document(
        &self,
        object: &Object,
        is_wanted: impl Fn(Kind) -> bool,
        fields: &[WantedField<'_>],
    ) -> bool {
        let (here, namespace) = (folder(object.path()), object.id().namespace());
        let fits = |document: &UnreadDocument| {
            let is_beside = folder(&document.path) == here;
            let has = |(key, values): &WantedField<'_>| {
                let is_templated = document.has_templated_fields
                    || document.templated_keys.iter().any(|templated| templated == key);
                let is_written = |value: &&str| {
                    document.fields.contains(&((*key).to_owned(), (*value).to_owned()))
                };
                (is_beside && is_templated) || values.iter().any(is_written)
            };
            document.kind.is_none_or(&is_wanted)
                && (object.namespace_assumed
                    || document.namespace.as_ref().is_none_or(|named| named == namespace))
                && fields.iter().all(has)
        };
        let holding = |value: &&str| self.by_value.get(*value).map_or(&[][..], Vec::as_slice);
        let count = |values: &&Vec<&str>| values.iter().map(|it| holding(it).len()).sum::<usize>();
        let Some(rarest) = fields.iter().map(|(_, values)| values).min_by_key(count) else {
            return self.documents.iter().any(fits);
        };
        let templates = self.templates.get(here).into_iter().flatten();
        rarest.iter().flat_map(holding).chain(templates).any(|at| fits(&self.documents[*at]))
    }
}
