//! Rules see the labels that a kubelet sets, although a hand-written node leaves them out.

use seaworthy_policies::Severity::Error;

use crate::support::*;

#[test]
fn every_node_has_a_hostname_to_spread_over() {
    let spread_over = |key: &str| {
        let constraint =
            format!("[{{maxSkew: 1, topologyKey: {key}, whenUnsatisfiable: DoNotSchedule}}]");
        world([
            deployment("web", 2).pod("spec/topologySpreadConstraints", &constraint),
            object("v1", "Node", "unlabelled").with("/status/allocatable", "{cpu: 4}"),
        ])
    };
    spread_over("kubernetes.io/hostname").is_silent("spread-key-unknown");
    spread_over("rack").says("spread-key-unknown", Error, "no node has the label rack");
}
