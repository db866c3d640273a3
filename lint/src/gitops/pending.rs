//! Deployers that have not been followed yet, and the order in which they stop waiting.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::catalog::DeployerKind;
use super::json::{items, text};
use super::plan::Patience;
use crate::load::Deployer;
use crate::settings::Settings;

pub(super) struct Pending {
    pub(super) deployer: Arc<Deployer>,
    pub(super) kind: DeployerKind,
    pub(super) object: Value,
    pub(super) cluster: Option<String>,
    /// The config of the render that holds it.
    pub(super) settings: Arc<Settings>,
    /// Whether a file that it comes from is being linted, and so all that it deploys is.
    pub(super) is_linted: bool,
}

/// The patience of each deployer, after this many rounds in which all of them waited. In the end some
/// must go on without what they wait for. Those that may bring other objects go first, in the order
/// that `dependsOn` gives.
pub(super) fn patience_after(stalls: u32, round: &[Pending]) -> Vec<Patience> {
    match stalls {
        0 => return vec![Patience::Waits; round.len()],
        1 => return vec![Patience::AssumesSource; round.len()],
        _ => {}
    }
    let is_parent = |pending: &Pending| pending.kind != DeployerKind::HelmRelease;
    let parents = round.iter().filter(|pending| is_parent(pending));
    let parents: HashSet<_> = parents.map(|pending| pending.deployer.id.name()).collect();
    let is_ready = |pending: &Pending| {
        let mut needs = items(&pending.object, "/spec/dependsOn").iter();
        is_parent(pending) && !needs.any(|needed| parents.contains(text(needed, "/name")))
    };
    let has_ready = round.iter().any(is_ready);
    let mut patience = Vec::new();
    for pending in round {
        let goes_on =
            if has_ready { is_ready(pending) } else { is_parent(pending) || parents.is_empty() };
        patience.push(if goes_on { Patience::GoesOn } else { Patience::AssumesSource });
    }
    patience
}
