//! The mappings that a manifest may leave out, and that a fix may therefore have to create.
//!
//! The document is gone by the time that a rule writes its fix, so the model notes which of these
//! the document had. A fix that adds under a further optional mapping needs a row here.

use seaworthy_document::Value;

use super::Field;
use crate::pointer::{Pointer, PointerBuf};

/// A mapping's keys from some base, and whether what is there can be added to. When it cannot, a
/// fix writes the whole mapping anew.
type Row = (&'static [&'static str], fn(Field<'_>) -> bool);

/// In each table a mapping comes before those inside it.
pub(super) const IN_WORKLOAD: &[Row] =
    &[(&["spec", "strategy"], is_set), (&["spec", "strategy", "rollingUpdate"], has_a_bound)];
pub(super) const IN_POD: &[Row] = &[(&["metadata", "annotations"], is_set)];
pub(super) const IN_CONTAINER: &[Row] = &[
    (&["resources"], is_set),
    (&["resources", "requests"], is_set),
    (&["resources", "limits"], has_an_amount),
];

fn is_set(field: Field<'_>) -> bool {
    field.is_set()
}

fn has_a_bound(rolling_update: Field<'_>) -> bool {
    ["maxSurge", "maxUnavailable"].iter().any(|key| rolling_update.peek(key).is_set())
}

fn has_an_amount(list: Field<'_>) -> bool {
    list.value() == Value::Map && list.entries().any(|(_, amount)| amount.value() != Value::Map)
}

/// Which rows of one table a document has, as one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PresentMappings(u8);

impl PresentMappings {
    pub(super) fn read(table: &[Row], base: Field<'_>) -> Self {
        let mut bits = 0;
        for (at, (keys, is_present)) in table.iter().enumerate() {
            if is_present(keys.iter().fold(base, |field, key| field.peek(key))) {
                bits |= 1 << at;
            }
        }
        Self(bits)
    }

    /// The table's absent mappings that `field` is or lies in, outermost first.
    pub(super) fn absent_above(
        self,
        table: &[Row],
        base: &Pointer,
        field: &Pointer,
    ) -> Vec<PointerBuf> {
        let mut absent = Vec::new();
        for (at, (keys, _)) in table.iter().enumerate() {
            if self.0 & (1 << at) == 0 {
                let mapping = base.concat(&PointerBuf::from_tokens(keys.iter().copied()));
                if field.starts_with(&mapping) {
                    absent.push(mapping);
                }
            }
        }
        absent
    }
}
