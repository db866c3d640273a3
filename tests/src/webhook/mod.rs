//! Runs the webhook on loopback and talks to it. Like the control plane, it panics on failure.

mod connection;
pub mod crowd;
mod installed;
mod replica;

pub use connection::{Connection, Peer, Response};
pub use installed::{Installed, NAMESPACE, add_endpoint, chart_dir};
pub use replica::{Replica, SelfSigned};
use serde_json::{Value, json};

/// The review that the API server sends when `object` is created.
pub fn review_of(object: &Value) -> Value {
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "one", "operation": "CREATE", "namespace": object["metadata"]["namespace"],
        "name": object["metadata"]["name"], "object": object,
    }})
}
