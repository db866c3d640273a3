//! What nearly every rule needs.

pub(super) use super::definition::{Check, Definition};
pub(super) use crate::Severity::{Error, Note, Warning};
pub(super) use crate::View;
pub(super) use crate::behavior::replicas::{Replicas, runs_pods};
pub(super) use crate::behavior::resources::Defaults;
pub(super) use crate::finding::Findings;
pub(super) use crate::fix::Edit;
pub(super) use crate::model::*;
pub(super) use crate::pointer::{AsPointer, Pointer, PointerBuf, pointer};
pub(super) use crate::scope::Scope;
pub(super) use crate::wording::{count, list};
