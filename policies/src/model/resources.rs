//! Requests and limits as written.

use seaworthy_document::Value;

use super::misspelling::list_meant;
use super::{CompactString, Field, Quantity, Setting, is_placeholder};

pub(crate) const CPU: &str = "cpu";
pub(crate) const MEMORY: &str = "memory";

/// Amounts by resource name, sorted. `None` is a placeholder.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ResourceList(Box<[(CompactString, Option<Quantity>)]>);

impl ResourceList {
    pub(crate) fn read(field: Field<'_>) -> Self {
        if holds_placeholder(field) {
            return Self(Box::new([(CPU.into(), None), (MEMORY.into(), None)]));
        }
        let mut amounts: Box<[(CompactString, _)]> = field
            .entries()
            // `requests` indented under `limits` is for `resources-misspelt` to report, so it must
            // not be refused here as a bad quantity.
            .filter(|(name, amount)| {
                !matches!(amount.value(), Value::Map) || list_meant(name).is_none()
            })
            .map(|(name, amount)| (name.into(), amount.quantity().or(Quantity::ZERO)))
            .collect();
        amounts.sort_by(|left, right| left.0.cmp(&right.0));
        Self(amounts)
    }

    pub(crate) fn get(&self, resource: &str) -> Setting<Quantity> {
        match self.0.iter().find(|(name, _)| name == resource) {
            Some((_, amount)) => amount.map_or(Setting::Unknown, Setting::Is),
            None => Setting::Unset,
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<K: Into<CompactString>> FromIterator<(K, Quantity)> for ResourceList {
    fn from_iter<I: IntoIterator<Item = (K, Quantity)>>(amounts: I) -> Self {
        let mut amounts: Box<[(CompactString, _)]> =
            amounts.into_iter().map(|(name, amount)| (name.into(), Some(amount))).collect();
        amounts.sort_by(|left, right| left.0.cmp(&right.0));
        Self(amounts)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Resources {
    pub(crate) requests: ResourceList,
    pub(crate) limits: ResourceList,
}

impl Resources {
    pub(crate) fn read(field: Field<'_>) -> Self {
        let list =
            |key| ResourceList::read(if holds_placeholder(field) { field } else { field.get(key) });
        Self { requests: list("requests"), limits: list("limits") }
    }
}

fn holds_placeholder(field: Field<'_>) -> bool {
    matches!(field.value(), Value::Str(text) if is_placeholder(text))
}
