//! The simulator, through its public interface.

mod admission;
mod agreement;
mod all;
mod availability;
mod controllers;
mod field_refs;
mod live;
mod node_fit;
mod preemption;
mod properties;
mod recorded;
mod refusals;
mod remedies;
mod scale_down;
mod scheduling;
mod support;
mod volumes;
