//! The `seaworthy-webhook` program. Its interface is its command line and its routes; nothing in
//! this library is meant for other crates.

mod admission;
mod app;
mod args;
mod audit;
mod cache;
mod certs;
mod cluster;
#[doc(hidden)]
pub mod internals;
mod live;
mod logging;
mod metrics;
mod probes;
mod reload;
mod self_check;
mod serve;
mod settings;
mod text;

// A review makes hundreds of small allocations. It is set here so that the benchmark's baseline has it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[doc(hidden)]
pub fn main() -> std::process::ExitCode {
    app::main(admission::router)
}
