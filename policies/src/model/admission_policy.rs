//! A ValidatingAdmissionPolicy and its binding.

use super::Field;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AdmissionPolicy;

impl AdmissionPolicy {
    pub(crate) fn read(_root: Field<'_>) -> Self {
        Self
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PolicyBinding;

impl PolicyBinding {
    pub(crate) fn read(_root: Field<'_>) -> Self {
        Self
    }
}
