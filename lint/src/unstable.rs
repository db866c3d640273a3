//! What the `seaworthy` program and the fuzzer need. Any release may change or remove it.

use std::path::Path;

pub use crate::cluster::Connection;
pub use crate::commands::Cli;
pub use crate::exit::Exit;
pub use crate::fix::{Fixed, ObjectPatch, Outcome, SkipReason, apply as apply_patches};
use crate::inputs::Inputs;
pub use crate::triage::{LogSummary, read_log};
use crate::{Files, Options};

/// Every object that Flux or Argo CD deploys from `folder`, for comparing with their own tools.
pub fn rendered_objects(folder: &Path) -> anyhow::Result<Vec<serde_json::Value>> {
    let inputs = Inputs::load(&Files::on_disk(folder), &Options::new(["."]), None)?;
    if let Some(error) = inputs.errors.first() {
        return Err(error.clone().into());
    }
    let mut objects = Vec::new();
    for (number, loaded) in inputs.manifests.all().iter().enumerate() {
        if inputs.manifests.destination(number).provenance.is_some() {
            let documents = &loaded.render.file.documents().all;
            objects.extend(documents.iter().map(|(_, it)| it.document().root().to_json()));
        }
    }
    Ok(objects)
}
