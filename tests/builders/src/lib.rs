//! Small Kubernetes objects for the tests of every crate.
//!
//! Each builder gives a minimal valid object, and [`With`] sets the fields that a test is about.
//! A workload named `web` labels its pods `app: web`, and a budget named `web` selects them.
//!
//! ```
//! use seaworthy_builders::{With, deployment};
//!
//! let web = deployment("web", 3).container("resources/limits", "{memory: 1Gi}");
//! let container = &web["spec"]["template"]["spec"]["containers"][0];
//! assert_eq!(container["resources"]["limits"]["memory"], "1Gi");
//! ```

pub mod crowds;
mod edit;
mod objects;
pub mod yaml;

pub use edit::{With, parse};
pub use objects::{bound_policy, budget, deployment, hpa, namespace, node, object, workload};
