//! What makes a Kubernetes manifest fragile, and why. No I/O, no async, no YAML and no clock.
//!
//! Read each document into an [`Object`], put the objects in an [`Index`], and ask a [`Context`]
//! for the [`Finding`]s on each.
//!
//! ```
//! use std::sync::Arc;
//!
//! use seaworthy_document::Document;
//! use seaworthy_policies::{Config, Context, Index, Object};
//!
//! let document: Document = serde_json::from_str(
//!     r#"{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "cart"},
//!         "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "cart"}}}}"#,
//! )?;
//! let config = Config::default();
//! let budget = Arc::new(Object::read(document.root(), &config).object.ok_or("no manifest")?);
//! let mut index = Index::default();
//! index.insert(Arc::clone(&budget));
//!
//! let findings = Context::new(&index, &config).check(&budget);
//! assert_eq!(findings[0].rule.id(), "pdb-blocks-eviction");
//! assert_eq!(findings[0].pointer, "/spec/maxUnavailable");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod admission;
mod behavior;
pub mod config;
mod context;
#[doc(hidden)]
pub mod diagnose;
mod engine;
mod finding;
mod fix;
mod host;
mod index;
mod memo;
mod model;
mod pointer;
pub mod profiles;
mod rule;
mod rules;
mod scope;
mod severity;
pub mod simulate;
mod stop;
mod terminal;
#[doc(hidden)]
pub mod unstable;
mod wording;

pub use config::Config;
pub use context::{Context, View, Views};
pub use finding::{Finding, Related};
pub use fix::Fix;
pub use index::Index;
#[doc(hidden)]
pub use model::Health;
pub use model::{
    Kind, KubeVersion, KubeVersionError, Object, ObjectId, Problem, Quantity, QuantityError,
    Reading,
};
#[doc(hidden)]
pub use pointer::dotted;
pub use profiles::Profiles;
pub use rule::{Rule, RuleSelector, UnknownRule};
pub use severity::Severity;
#[doc(hidden)]
pub use terminal::inert;
