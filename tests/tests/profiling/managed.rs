//! Managed servers, which offer only a part of the query API.

use seaworthy_tests::prometheus::{Prometheus, profile};

use crate::Profiled;
use crate::history::{CART, cart};
use crate::server::Gateway;

/// Google's takes a metric only by its exact name, and Azure's lists the values of no other label.
fn refuse_as_managed_servers_do(_: usize, request: &str) -> Option<u16> {
    let request = request.replace("/label/__name__/values", "");
    (request.contains("__name__") || request.contains("/label/")).then_some(400)
}

#[test]
#[ignore = "needs prometheus"]
fn a_run_needs_no_pattern_for_a_name_and_no_other_labels_values() {
    // Azure's may also answer in lower case.
    let history = cart(11.0).rewritten(|series| Some(series.to_lowercase()));
    let server = Prometheus::start(&history, &[]).unwrap();
    let (url, _) = Gateway::start(server.port, refuse_as_managed_servers_do);
    assert_eq!(Profiled::by(&mut profile(&url, 3600)).file, CART);
    assert_eq!(Profiled::by(profile(&url, 3600).arg("--match=namespace=shop")).file, CART);

    // A large server may refuse a query over every namespace.
    let (url, _) = Gateway::start(server.port, |_, request| {
        (request.contains("query=") && !request.contains("shop")).then_some(422)
    });
    assert_eq!(Profiled::by(&mut profile(&url, 3600)).file, CART);
}
