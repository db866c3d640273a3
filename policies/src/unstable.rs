//! Plumbing that Seaworthy's own linter and webhook share.
//!
//! **Unstable.** Nothing here is part of the public API, and any release may change or remove it.

use crate::Context;
pub use crate::engine::read::read_object;
pub use crate::model::{KINDS, KindInfo, TemplateOwner, api_group, kind_info, template_owner};
pub use crate::profiles::write::write_profiles;
pub use crate::rule::RuleFilter;
pub use crate::simulate::field_ref::FieldRef;
pub use crate::simulate::report::{change_fields, detail_fields};

/// Makes the context run only these rules. Their findings are the same as with every rule running.
pub fn select_rules(context: &mut Context<'_>, rules: RuleFilter) {
    context.rules = rules;
}
