//! The change that a finding offers.

use json_patch::jsonptr::PointerBuf;
use json_patch::{
    AddOperation, CopyOperation, MoveOperation, Patch, PatchOperation as Operation,
    RemoveOperation, ReplaceOperation,
};
use serde::Serialize;
use serde_json::Value;

/// An RFC 6902 patch to the finding's object.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fix {
    /// It cannot change how a working object behaves.
    pub safe: bool,
    pub patch: Patch,
}

impl Fix {
    pub(crate) fn new(safe: bool, edits: impl IntoIterator<Item = Edit>) -> Option<Self> {
        let operations: Vec<_> = edits.into_iter().map(|edit| edit.0).collect::<Option<_>>()?;
        (!operations.is_empty()).then_some(Self { safe, patch: Patch(operations) })
    }
}

/// One operation of a fix; `None` if a pointer from the config is malformed.
pub(crate) struct Edit(Option<Operation>);

impl Edit {
    /// Sets a key, whose parent must exist, or inserts into a list.
    pub(crate) fn add(pointer: impl AsRef<str>, value: impl Into<Value>) -> Self {
        Self(path(pointer).map(|path| Operation::Add(AddOperation { path, value: value.into() })))
    }

    pub(crate) fn replace(pointer: impl AsRef<str>, value: impl Into<Value>) -> Self {
        let value = value.into();
        Self(path(pointer).map(|path| Operation::Replace(ReplaceOperation { path, value })))
    }

    pub(crate) fn remove(pointer: impl AsRef<str>) -> Self {
        Self(path(pointer).map(|path| Operation::Remove(RemoveOperation { path })))
    }

    pub(crate) fn copy(from: impl AsRef<str>, to: impl AsRef<str>) -> Self {
        let ends = path(from).zip(path(to));
        Self(ends.map(|(from, path)| Operation::Copy(CopyOperation { from, path })))
    }

    pub(crate) fn rename(from: impl AsRef<str>, to: impl AsRef<str>) -> Self {
        let ends = path(from).zip(path(to));
        Self(ends.map(|(from, path)| Operation::Move(MoveOperation { from, path })))
    }
}

fn path(pointer: impl AsRef<str>) -> Option<PointerBuf> {
    PointerBuf::parse(pointer.as_ref()).ok()
}
