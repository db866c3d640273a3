//! Small typed views of Kubernetes objects: only the fields that rules and the simulator read.

mod autoscaler;
mod budget;
mod container;
mod field;
mod flow;
mod health;
mod kind;
mod labels;
mod node;
mod object;
mod placement;
mod pod;
mod quantity;
mod resources;
mod selector;
mod sparse;
mod supporting;
mod version;
mod workload;

pub use health::Health;
pub use kind::Kind;
pub use object::{Object, ObjectId, Problem, Reading};
pub use quantity::{Quantity, QuantityError};
pub use version::{KubeVersion, KubeVersionError};

pub(crate) use autoscaler::*;
pub(crate) use budget::*;
pub(crate) use container::*;
pub(crate) use field::{Field, IntOrPercent, Setting, is_placeholder, scalar_text};
pub(crate) use flow::*;
pub(crate) use labels::Labels;
pub(crate) use node::*;
pub(crate) use object::{Of, Spec, Variant};
pub(crate) use placement::*;
pub(crate) use pod::*;
pub(crate) use resources::*;
pub(crate) use selector::*;
pub(crate) use supporting::*;
pub(crate) use workload::*;

/// Most names and labels fit inline, with no allocation.
pub(crate) type Text = compact_str::CompactString;
