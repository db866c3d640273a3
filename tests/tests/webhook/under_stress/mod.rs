//! An enforcing webhook beside a crowded namespace, and after damage to what it relies on.

mod crowding;
mod damage;

use seaworthy_tests::control_plane::{ControlPlane, Options, one_at_a_time, wait_until};
use seaworthy_tests::programs::webhook;
use seaworthy_tests::webhook::{Installed, Replica, crowd};

use crate::manifests::*;

struct Gated {
    replica: Replica,
    installed: Installed,
    cluster: ControlPlane,
}

impl Gated {
    #[track_caller]
    fn assert_a_fresh_error_is_denied(&self) {
        let outcome = try_out(&self.cluster, &blocking_budget("default"));
        assert_that!(outcome, is_denied_by("pdb-blocks-eviction"));
    }
}

#[test]
#[ignore = "needs a control plane and helm"]
fn fresh_errors_are_denied_through_damage_and_crowding() {
    let _lock = one_at_a_time();
    let program = webhook();
    let cluster = ControlPlane::start_with(Options { api_server_only: true, ..Options::default() });
    cluster.apply(&custom_kind("openreports.io", "v1alpha1", "Report").to_string());
    // The timeout is long so that a slow answer on a busy machine does not count as a failure.
    let values = "--set=mode=enforce,admission.timeoutSeconds=30,\
                  config.webhook.modes.quantity-suspicious=warn";
    let installed = Installed::new(&cluster, &[values]);
    let replica = installed.spawn(program);
    installed.route_to(&replica);
    wait_until("the webhook", || crowd::denies_zero_budget(cluster.api(), "default"));
    let gated = Gated { replica, installed, cluster };

    damage::an_emptied_file_keeps_the_last_good_one(&gated);
    damage::a_deleted_or_edited_report_is_restored(&gated);
    damage::another_authority_in_the_secret_is_repaired(&gated);
    crowding::a_crowded_namespace_lets_no_error_in(&gated);
    crowding::very_many_containers_are_judged_or_said_not_to_be(&gated);
    crowding::a_caller_that_hangs_up_is_noticed(&gated);
}
