//! The change that a finding offers.

use json_patch::{
    AddOperation, CopyOperation, MoveOperation, Patch, PatchOperation as Operation,
    RemoveOperation, ReplaceOperation,
};
use serde::Serialize;
use serde_json::Value;

use crate::pointer::AsPointer;

/// An RFC 6902 patch to the finding's object.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fix {
    /// It cannot change how a working object behaves.
    pub safe: bool,
    pub patch: Patch,
}

impl Fix {
    /// With no edits there is no fix.
    pub(crate) fn new(safe: bool, edits: impl IntoIterator<Item = Edit>) -> Option<Self> {
        let operations: Vec<_> = edits.into_iter().map(|edit| edit.0).collect();
        (!operations.is_empty()).then_some(Self { safe, patch: Patch(operations) })
    }
}

/// One operation of a fix.
pub(crate) struct Edit(Operation);

impl Edit {
    /// Sets a key, or inserts into a list. The parent must exist; where it may not, use
    /// `rules::parents`.
    pub(crate) fn add(pointer: impl AsPointer, value: impl Into<Value>) -> Self {
        let path = pointer.as_pointer().to_buf();
        Self(Operation::Add(AddOperation { path, value: value.into() }))
    }

    pub(crate) fn replace(pointer: impl AsPointer, value: impl Into<Value>) -> Self {
        let path = pointer.as_pointer().to_buf();
        Self(Operation::Replace(ReplaceOperation { path, value: value.into() }))
    }

    pub(crate) fn remove(pointer: impl AsPointer) -> Self {
        Self(Operation::Remove(RemoveOperation { path: pointer.as_pointer().to_buf() }))
    }

    pub(crate) fn copy(from: impl AsPointer, to: impl AsPointer) -> Self {
        let (from, path) = (from.as_pointer().to_buf(), to.as_pointer().to_buf());
        Self(Operation::Copy(CopyOperation { from, path }))
    }

    pub(crate) fn rename(from: impl AsPointer, to: impl AsPointer) -> Self {
        let (from, path) = (from.as_pointer().to_buf(), to.as_pointer().to_buf());
        Self(Operation::Move(MoveOperation { from, path }))
    }
}
