//! The limits of the two ports.

use std::time::Duration;

const MIB: usize = 1024 * 1024;

/// What one client, and all clients together, may ask of the server.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    /// A review holds two objects of up to 3 MiB each.
    pub(crate) body_bytes: usize,
    /// The bodies of all requests in progress.
    pub(crate) buffered_bytes: usize,
    pub(crate) header_bytes: usize,
    pub(crate) connections: usize,
    pub(crate) requests: usize,
    pub(crate) handshake_time: Duration,
    pub(crate) header_time: Duration,
    pub(crate) body_time: Duration,
    /// Longer than the 90 s of Go's client, so that we never close a connection as it is reused.
    pub(crate) idle_time: Duration,
}

impl Limits {
    pub(crate) const REVIEWS: Self = Self {
        body_bytes: 7 * MIB,
        buffered_bytes: 32 * MIB,
        header_bytes: 32 * 1024,
        connections: 1024,
        requests: 512,
        handshake_time: Duration::from_secs(5),
        header_time: Duration::from_secs(10),
        body_time: Duration::from_secs(10),
        idle_time: Duration::from_secs(120),
    };

    pub(crate) const PROBES: Self = Self { connections: 128, ..Self::REVIEWS };
}
