//! What an API server does with a whole object, in the order that it does it: decode it by its
//! schema, fill in defaults, validate it, and evaluate the cluster's policies.

pub(crate) mod canonical_quantity;
pub(crate) mod cel;
pub(crate) mod custom_resource;
pub(crate) mod policy;
pub(crate) mod schema;
pub(crate) mod stored;
pub(crate) mod update;
pub(crate) mod validation;
