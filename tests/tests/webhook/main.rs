//! The webhook and its chart, end to end.

#![allow(clippy::unwrap_used)]

mod audit;
mod availability;
mod chart;
mod gating;
mod manifests;
mod memory;
mod parity;
mod pod_admission;
mod reapply;
mod recovery;
mod standalone;
mod under_stress;
