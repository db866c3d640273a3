//! The `seaworthy-webhook` program. Its interface is its command line and its routes; nothing in
//! this library is meant for other crates.
//!
//! `serve/` accepts connections, `admission/` answers reviews, `cache/` watches the cluster,
//! `history/` remembers what objects used to be, `audit/` reports on what the cluster already
//! holds, and `certs/` provides the serving certificate. `app` starts them, and the other modules
//! are shared among them.

mod admission;
mod app;
mod args;
mod audit;
mod budget;
mod cache;
mod certs;
mod cluster;
mod history;
#[doc(hidden)]
pub mod internals;

mod logging;
mod metrics;

mod reload;
mod self_check;
mod serve;
mod server_object;
mod settings;
mod signals;
mod text;
mod turns;

// A review makes hundreds of small allocations, for which the system's allocator is slow. The
// allocator is set here and not in `main.rs`, so that the benchmark's baseline uses it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[doc(hidden)]
pub fn main() -> std::process::ExitCode {
    app::main(admission::router)
}
