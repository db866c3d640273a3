//! How Flux or Argo CD came to deploy a render: which object asked for it, and where that object's
//! patches, values and variables are written.

use std::collections::HashMap;
use std::sync::Arc;

use seaworthy_document::yaml::{Located, Place};
use seaworthy_policies::ObjectId;

use crate::files::SourceFile;
use crate::render::Render;

/// One document of a render.
#[derive(Clone, Debug)]
pub(crate) struct DocumentRef {
    pub(crate) render: Arc<Render>,
    pub(crate) provenance: Option<Arc<Provenance>>,
    pub(crate) place: Place,
}

impl DocumentRef {
    pub(crate) fn located(&self) -> Option<&Located> {
        let all = &self.render.file.documents().all;
        let index = all.binary_search_by_key(&self.place, |(place, _)| *place).ok()?;
        Some(&all[index].1)
    }

    pub(crate) fn field(&self, pointer: impl Into<String>) -> FieldRef {
        FieldRef { document: self.clone(), pointer: pointer.into() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct FieldRef {
    pub(crate) document: DocumentRef,
    pub(crate) pointer: String,
}

/// A Flux Kustomization or HelmRelease, or an Argo CD Application or ApplicationSet.
#[derive(Debug)]
pub(crate) struct Deployer {
    pub(crate) id: ObjectId,
    /// Its whole document, or for a generated Application the template of its ApplicationSet.
    pub(crate) written: FieldRef,
    /// What deployed or generated it.
    pub(crate) parent: Option<Arc<Deployer>>,
}

impl Deployer {
    /// This one, then its parent, and so on.
    pub(crate) fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |deployer| deployer.parent.as_deref())
    }

    pub(crate) fn field(&self, pointer: &str) -> FieldRef {
        self.written.document.field(format!("{}{pointer}", self.written.pointer))
    }
}

#[derive(Debug)]
pub(crate) struct Provenance {
    pub(crate) deployer: Arc<Deployer>,
    pub(crate) inputs: DeployerInputs,
}

/// What a deployer adds to its source.
#[derive(Debug, Default)]
pub(crate) struct DeployerInputs {
    /// Whether the source's files are copies, which the user can neither open nor edit.
    pub(crate) is_copy: bool,
    /// The maps that hold `patches`, `images` or `replicas` as a kustomization does, in order.
    pub(crate) kustomize_edits: Vec<FieldRef>,
    /// A chart's values, from the weakest.
    pub(crate) values: Vec<ValuesLayer>,
    /// If some values are not in view, the index of the first layer that they cannot override.
    pub(crate) first_sure_layer: Option<usize>,
    /// The kind and name of each workload whose live replica count a sync leaves alone. A kind may
    /// be `*`, and an empty name is any.
    pub(crate) kept_replicas: Vec<(String, String)>,
    /// Where each variable is set, if Flux substitutes any.
    pub(crate) variables: Option<HashMap<String, FieldRef>>,
}

impl DeployerInputs {
    pub(crate) fn keeps_replicas_of(&self, id: &ObjectId) -> bool {
        self.kept_replicas.iter().any(|(kind, name)| {
            (kind == "*" || kind == id.kind()) && (name.is_empty() || name == id.name())
        })
    }
}

#[derive(Debug)]
pub(crate) struct ValuesLayer {
    pub(crate) values: Arc<SourceFile>,
    pub(crate) written: ValuesWritten,
}

#[derive(Debug)]
pub(crate) enum ValuesWritten {
    /// The layer is a file of the user's.
    File,
    /// As YAML in a string.
    Text(FieldRef),
    /// As a map in the deployer.
    Map(FieldRef),
    /// The layer has one value, which is this field's.
    Scalar(FieldRef),
    /// In a Secret, whose lines are never shown.
    Secret,
}
