//! The simulator, through its public interface.

mod controllers;
mod live;
mod properties;
mod recorded;
mod remedies;
mod scale_down;
mod scheduling;
mod support;
