//! Requests and limits as written.

use std::sync::Arc;

use seaworthy_document::Value;

use super::misspelling::list_meant;
use super::pool::Pool;
use super::{CompactString, Field, Quantity, Setting, is_placeholder};

pub(crate) const CPU: &str = "cpu";
pub(crate) const MEMORY: &str = "memory";

/// A resource's name and how much of it. `None` is a placeholder.
pub(super) type Amount = (CompactString, Option<Quantity>);

/// Amounts sorted by resource name. An empty list is `None`, which needs no allocation.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ResourceList(Option<Arc<[Amount]>>);

impl ResourceList {
    pub(crate) fn read(field: Field<'_>) -> Self {
        if holds_placeholder(field) {
            return Self::sorted(vec![(CPU.into(), None), (MEMORY.into(), None)]);
        }
        let amounts = field
            .entries()
            // `requests` indented under `limits` is for `resources-misspelt` to report, so it must
            // not be refused here as a bad quantity.
            .filter(|(name, amount)| {
                !matches!(amount.value(), Value::Map) || list_meant(name).is_none()
            })
            .map(|(name, amount)| (name.into(), amount.quantity().or(Quantity::ZERO)))
            .collect();
        Self::sorted(amounts)
    }

    fn sorted(mut amounts: Vec<Amount>) -> Self {
        amounts.sort_by(|left, right| left.0.cmp(&right.0));
        Self((!amounts.is_empty()).then(|| amounts.into()))
    }

    fn amounts(&self) -> &[Amount] {
        self.0.as_deref().unwrap_or_default()
    }

    pub(super) fn share(&mut self, pool: &mut Pool<[Amount]>) {
        if let Some(amounts) = &mut self.0 {
            pool.share(amounts);
        }
    }

    pub(crate) fn get(&self, resource: &str) -> Setting<Quantity> {
        match self.amounts().iter().find(|(name, _)| name == resource) {
            Some((_, amount)) => amount.map_or(Setting::Unknown, Setting::Is),
            None => Setting::Unset,
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.amounts().iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

impl<K: Into<CompactString>> FromIterator<(K, Quantity)> for ResourceList {
    fn from_iter<I: IntoIterator<Item = (K, Quantity)>>(amounts: I) -> Self {
        Self::sorted(
            amounts.into_iter().map(|(name, amount)| (name.into(), Some(amount))).collect(),
        )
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

    /// A limit counts too, because Kubernetes fills in a missing request from it.
    pub(crate) fn has_request(&self, resource: &str) -> bool {
        !self.requests.get(resource).or_else(self.limits.get(resource)).is_unset()
    }
}

fn holds_placeholder(field: Field<'_>) -> bool {
    matches!(field.value(), Value::Str(text) if is_placeholder(text))
}
