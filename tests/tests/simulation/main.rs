//! `seaworthy simulate` against a real control plane, a browser and a terminal.

mod agreement;
mod display;
mod harness;
