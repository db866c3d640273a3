//! A container's requests and limits.

use super::field::Field;
use super::names::Format;
use crate::Quantity;
use crate::behavior::apiserver::schema::values::is_unknown;
use crate::model::{CPU, MEMORY};

const HUGE_PAGES: &str = "hugepages-";

pub(super) fn validate(resources: Field<'_>) {
    let (limits, requests) = (resources.get("limits"), resources.get("requests"));
    let all = || limits.entries().chain(requests.entries());
    for (name, amount) in all() {
        validate_container_name(name, amount);
        validate_amount(name, amount);
    }
    for (name, request) in requests.entries().filter(|(name, _)| !can_overcommit(name)) {
        match limits.entries().find(|(other, _)| *other == name) {
            None if limits.is_absent() || limits.is_mapping() => {
                request.refuse("has no limit", "set an equal limit");
            }
            Some((_, limit))
                if request.quantity().is_some_and(|it| Some(it) < limit.quantity()) =>
            {
                request.refuse("differs from its limit", "make the two equal");
            }
            _ => {}
        }
    }
    if let Some((_, pages)) = all().find(|(name, _)| name.starts_with(HUGE_PAGES))
        && !all().any(|(name, _)| name == CPU || name == MEMORY)
    {
        pages.refuse("is set without cpu or memory", "add a memory request");
    }
}

pub(super) fn validate_container_name(name: &str, amount: Field<'_>) {
    if name.contains('/') {
        amount.key_matches(name, Format::QualifiedName);
    } else if !is_standard(name) && !is_unknown(name) && !name.starts_with('{') {
        amount.refuse(
            "is no resource of a container",
            "use cpu, memory, ephemeral-storage, or a full name such as nvidia.com/gpu",
        );
    }
}

pub(super) fn validate_amount(name: &str, amount: Field<'_>) {
    let Some(quantity) = amount.quantity() else { return };
    if quantity < Quantity::ZERO {
        amount.refuse("is negative", "use zero or more");
    } else if is_extended(name) && quantity.millis() % 1000 != 0 {
        amount.refuse("is not a whole number", "use a whole number");
    }
}

pub(super) fn is_standard(name: &str) -> bool {
    matches!(name, CPU | MEMORY | "ephemeral-storage") || name.starts_with(HUGE_PAGES)
}

fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/") && !name.starts_with("requests.")
}

fn can_overcommit(name: &str) -> bool {
    !is_extended(name) && !name.starts_with(HUGE_PAGES)
}
