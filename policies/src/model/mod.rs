//! Small typed views of Kubernetes objects: only the fields that rules and the simulator read.

mod autoscaler;
mod budget;
mod container;
mod document_finding;
mod field;
mod flow;
mod health;
mod identity;
mod int_or_percent;
mod kind;
mod labels;
mod limit_range;
mod misspelling;
mod network;
mod node;
mod object;
mod optional_mappings;
mod ownership;
mod placement;
mod pod;
pub(crate) mod pod_labels;
mod quantity;
mod referenced;
mod resources;
mod scalar;
mod selector;
mod setting;
mod sparse;
mod startup;
mod version;
mod workload;

pub use health::Health;
pub use identity::ObjectId;
pub use kind::{KINDS, Kind, KindInfo, api_group, kind_info};
pub use object::{Object, Problem, Reading};
pub use ownership::{TemplateOwner, template_owner};
pub use quantity::{Quantity, QuantityError};
pub use startup::{Resource, Startup};
pub use version::{KubeVersion, KubeVersionError};

pub(crate) use autoscaler::*;
pub(crate) use budget::*;
pub(crate) use container::*;
pub(crate) use document_finding::DocumentFinding;
pub(crate) use field::Field;
pub(crate) use flow::*;
pub(crate) use int_or_percent::IntOrPercent;
pub(crate) use labels::Labels;
pub(crate) use limit_range::*;
pub(crate) use misspelling::Misspelling;
pub(crate) use network::*;
pub(crate) use node::*;
pub(crate) use object::{Of, Spec, Variant};
pub(crate) use placement::*;
pub(crate) use pod::*;
pub(crate) use referenced::*;
pub(crate) use resources::*;
pub(crate) use scalar::{scalar_text, version_one};
pub(crate) use selector::*;
pub(crate) use setting::{Setting, is_placeholder};
pub(crate) use workload::*;

/// Most names and labels are short enough for this string to hold them with no allocation.
pub(crate) use compact_str::CompactString;
