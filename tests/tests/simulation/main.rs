//! `seaworthy simulate` against a real control plane, and the harness that runs one.

mod harness;
