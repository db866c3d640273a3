//! The program's memory stays bounded. It is read from Linux's /proc.
#![cfg(target_os = "linux")]

use seaworthy_tests::control_plane::wait_until;
use seaworthy_tests::webhook::{Connection, Replica, SelfSigned, review_of};
use serde_json::json;

use crate::manifests::blocking_budget;
use crate::standalone::without_cluster;

/// Together these clients send 360 MiB and never finish.
#[test]
fn a_flood_of_large_slow_bodies_leaves_it_bounded_and_answering() {
    let certificate = SelfSigned::default();
    let replica = Replica::start(&mut without_cluster(&certificate));
    let peer = certificate.peer(&replica);
    let before = replica.memory_mib("VmRSS");
    let request = Connection::request(&vec![b' '; 6 << 20]);
    let stall = |_| {
        let mut connection = peer.connect().unwrap();
        connection.send(&request[..request.len() - 1]).ok().map(|()| connection)
    };
    let stalled: Vec<_> = (0..60).map(stall).collect();

    assert_eq!(peer.validate(&review_of(&blocking_budget("shop"))).unwrap()["allowed"], false);
    assert!(replica.metric(r#"refusals_total{reason="overloaded"}"#) > 0.0);
    let grown = replica.memory_mib("VmHWM") - before;
    assert!(grown < 128.0, "it grew by {grown} MiB");

    drop(stalled);
    let mut large = blocking_budget("shop");
    large["padding"] = json!("x".repeat(6 << 20));
    wait_until("room for a large review", || {
        peer.validate(&review_of(&large)).is_ok_and(|answer| answer["allowed"] == false)
    });
}
