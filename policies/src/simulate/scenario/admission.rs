//! What admission will do with each kind of pod, worked out once.

use foldhash::HashMap;

use crate::behavior::quota::{Charge, Counted, charges};
use crate::model::{Claim, Of, Workload};
use crate::scope::Scope;
use crate::{Context, Kind, Object, Quantity, View};

pub(crate) type QuotaEntryId = usize;

/// The entries of the quotas' `hard` that some pod or claim counts towards.
#[derive(Default)]
pub(crate) struct Quotas<'a> {
    pub(crate) entries: Vec<QuotaEntry<'a>>,
    ids: HashMap<(*const Object, &'a str), QuotaEntryId>,
}

pub(crate) struct QuotaEntry<'a> {
    /// Only its quota, name and what it counts are the same for every pod.
    pub(crate) charge: Charge<'a>,
    pub(crate) hard: Quantity,
    /// What the claims in the input take.
    pub(crate) used: Quantity,
}

impl<'a> Quotas<'a> {
    /// What one of these pods takes of each entry. A placeholder takes nothing and limits nothing.
    pub(super) fn charged(
        &mut self,
        scope: &Scope<'a>,
        workload: Of<'a, Workload>,
    ) -> Vec<(QuotaEntryId, Quantity)> {
        let mut charged = Vec::new();
        for charge in charges(scope, workload) {
            let amounts = charge.hard.zip(charge.per_pod.filter(|it| *it > Quantity::ZERO));
            let Some((hard, amount)) = amounts else { continue };
            let id = self.ids.entry((charge.quota.object, charge.name)).or_insert_with(|| {
                self.entries.push(QuotaEntry { charge, hard, used: used_by_claims(scope, charge) });
                self.entries.len() - 1
            });
            charged.push((*id, amount));
        }
        charged
    }
}

fn used_by_claims(scope: &Scope<'_>, charge: Charge<'_>) -> Quantity {
    if charge.counted.is_of_pod() {
        return Quantity::ZERO;
    }
    let claims =
        scope.all::<Claim>(Kind::PersistentVolumeClaim, charge.quota.object.id().namespace());
    match charge.counted {
        Counted::Storage => claims.iter().filter_map(|claim| claim.size).sum(),
        _ => Quantity::from_units(claims.len() as i64),
    }
}

/// Whether the cluster is known to run no scheduler of this name. A scheduler's name is in its own
/// config, so any workload that may be one counts, as does a pod that it has placed.
pub(super) fn lacks_scheduler(context: Context<'_>, name: &str) -> bool {
    let may_serve = |workload: Of<'_, Workload>| {
        let pod = &workload.pod;
        let is_scheduler = |text: &str| text.contains("scheduler") && !text.contains("descheduler");
        let is_placed = workload.object.stored && !pod.placement.node_name.is_empty();
        if pod.placement.scheduler == name {
            return is_placed;
        }
        is_scheduler(workload.object.id().name())
            || pod.containers.iter().any(|it| is_scheduler(&it.name) || is_scheduler(&it.image))
    };
    // GKE's own scheduler has further profiles, and runs out of sight.
    context.views.of(Kind::ServiceAccount) == View::Complete
        && !name.starts_with("gke.io/")
        && !crate::model::is_placeholder(name)
        && !context.index.objects().filter_map(|object| object.downcast()).any(may_serve)
}
