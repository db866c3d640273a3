//! A text that objects are read from, and how it came to be.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::SourceFile;
use super::render::helm::Templates;
use super::render::overlay::Overlay;

#[derive(Debug)]
pub(crate) struct Text {
    /// For rendered text, the name is that of its scope.
    pub(crate) file: Arc<SourceFile>,
    pub(super) role: Role,
    pub(super) form: Form,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Role {
    /// Named on the command line, or rendered: never passed over without a word.
    Named,
    /// Met while walking a folder.
    Found,
    /// Given by `--with`.
    Lookup,
    /// Given by `--nodes`.
    Nodes,
}

#[derive(Debug)]
pub(super) enum Form {
    Plain,
    Chart { templates: Templates, namespace: Option<String> },
    Overlay(Box<Overlay>),
}

impl Text {
    pub(crate) fn is_linted(&self) -> bool {
        matches!(self.role, Role::Named | Role::Found)
    }

    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.form, Form::Plain)
    }

    /// The files that this text is, or is built from line by line. A chart has none.
    pub(crate) fn written_files(&self) -> Vec<&Arc<SourceFile>> {
        match &self.form {
            Form::Plain => vec![&self.file],
            Form::Chart { .. } => Vec::new(),
            Form::Overlay(overlay) => overlay.files().collect(),
        }
    }

    pub(super) fn file_names(&self) -> BTreeSet<&Arc<str>> {
        match &self.form {
            Form::Chart { templates, .. } => templates.files().map(|file| &file.name).collect(),
            _ => self.written_files().into_iter().map(|file| &file.name).collect(),
        }
    }
}
