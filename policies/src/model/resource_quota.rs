//! A ResourceQuota.

use super::Field;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ResourceQuota;

impl ResourceQuota {
    pub(crate) fn read(_root: Field<'_>) -> Self {
        Self
    }
}
