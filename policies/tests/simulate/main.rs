//! The simulator, through its public interface.

mod admission;
mod agreement;
mod controllers;
mod field_refs;
mod live;
mod node_fit;
mod properties;
mod recorded;
mod remedies;
mod scale_down;
mod scheduling;
mod support;
