//! What a rule reports.

use std::fmt;

use json_patch::jsonptr::PointerBuf;
use json_patch::{
    AddOperation, CopyOperation, MoveOperation, Patch, PatchOperation as Operation,
    RemoveOperation, ReplaceOperation,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Object, Rule};

#[derive(
    Clone,
    Copy,
    Debug,
    Deserialize,
    Eq,
    Hash,
    Ord,
    PartialEq,
    PartialOrd,
    Serialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing; many good manifests have it.
    Note,
    /// It misbehaves under a named, ordinary event.
    Warning,
    /// Kubernetes will misbehave or refuse.
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding<'a> {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub object: &'a Object,
    /// A JSON Pointer into `object`. For something left out, it names where that would be.
    pub pointer: String,
    /// The name of the container, topology key or other part; empty for the whole object.
    pub part: String,
    /// The object's own numbers and the consequence. It quotes users' text unescaped.
    pub message: String,
    /// The smallest change that works.
    pub help: String,
    pub related: Vec<Related<'a>>,
    pub fix: Option<Fix>,
    /// The verdict depends on another object, which may be about to change.
    pub rests_on_another_object: bool,
    /// A `seaworthy/ignore` annotation on the object covers it.
    pub suppressed: bool,
}

/// Another field that explains a finding, in the same object or another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Related<'a> {
    pub object: &'a Object,
    pub pointer: String,
    pub message: String,
}

/// An RFC 6902 patch to the finding's object.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Fix {
    /// It cannot change how a working object behaves.
    pub safe: bool,
    pub patch: Patch,
}

impl<'a> Finding<'a> {
    /// The finding's identity: a digest of its rule, its object's name and its part. It is the same
    /// in every release, and does not change with lines, indexes, wording or severity.
    pub fn fingerprint(&self) -> String {
        let id = self.object.id();
        let parts =
            [self.rule.id(), id.lineage(), id.kind(), id.namespace(), id.name(), &self.part];
        let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
        // 128-bit FNV-1a.
        let digest = bytes.fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d_u128, |digest, byte| {
            (digest ^ u128::from(byte)).wrapping_mul(0x0100_0000_0000_0000_0000_013b)
        });
        format!("{digest:032x}")
    }

    /// Whether both have one identity.
    pub fn is_same(&self, other: &Finding<'_>) -> bool {
        self.rule == other.rule
            && self.part == other.part
            && self.object.id().is_same(other.object.id())
    }

    pub(crate) fn part(&mut self, name: impl Into<String>) -> &mut Self {
        self.part = name.into();
        self
    }

    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = help.into();
        self
    }

    /// Names a field that the verdict depends on.
    pub(crate) fn because(
        &mut self,
        object: &'a Object,
        pointer: impl Into<String>,
        message: impl Into<String>,
    ) -> &mut Self {
        self.rests_on_another_object |= !std::ptr::eq(object, self.object);
        self.see(object, pointer, message)
    }

    /// Names a field that helps to explain, though the verdict would stand without it.
    pub(crate) fn see(
        &mut self,
        object: &'a Object,
        pointer: impl Into<String>,
        message: impl Into<String>,
    ) -> &mut Self {
        self.related.push(Related { object, pointer: pointer.into(), message: message.into() });
        self
    }

    /// Says that the verdict depends on other objects that it does not name, or on their absence.
    pub(crate) fn resting_on_others(&mut self) -> &mut Self {
        self.rests_on_another_object = true;
        self
    }

    pub(crate) fn safe_fix(&mut self, edits: impl IntoIterator<Item = Edit>) -> &mut Self {
        self.fix = Fix::new(true, edits);
        self
    }

    /// With no edits there is no fix.
    pub(crate) fn unsafe_fix(&mut self, edits: impl IntoIterator<Item = Edit>) -> &mut Self {
        self.fix = Fix::new(false, edits);
        self
    }
}

impl Fix {
    fn new(safe: bool, edits: impl IntoIterator<Item = Edit>) -> Option<Self> {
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

/// Where one rule puts its findings on one object.
pub(crate) struct Findings<'a> {
    pub(crate) rule: &'static Rule,
    pub(crate) object: &'a Object,
    pub(crate) found: Vec<Finding<'a>>,
}

impl<'a> Findings<'a> {
    pub(crate) fn raise(
        &mut self,
        severity: Severity,
        pointer: impl Into<String>,
        message: impl Into<String>,
    ) -> &mut Finding<'a> {
        self.found.push_mut(Finding {
            rule: self.rule,
            severity,
            object: self.object,
            pointer: pointer.into(),
            part: String::new(),
            message: message.into(),
            help: String::new(),
            related: Vec::new(),
            fix: None,
            rests_on_another_object: false,
            suppressed: false,
        })
    }
}
