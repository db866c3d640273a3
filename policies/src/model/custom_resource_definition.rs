//! A CustomResourceDefinition.

use super::Field;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CustomResourceDefinition;

impl CustomResourceDefinition {
    pub(crate) fn read(_root: Field<'_>) -> Self {
        Self
    }
}
