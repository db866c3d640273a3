//! Does it stop cleanly?

mod job_sidecar_never_exits;
mod prestop_exceeds_grace;
mod prestop_missing;

use super::definition::Definition;

pub(super) const RULES: &[Definition] =
    &[prestop_missing::RULE, prestop_exceeds_grace::RULE, job_sidecar_never_exits::RULE];
