//! What the `seaworthy` program and the fuzzer need. Any release may change or remove it.

use std::path::Path;

use serde_json::Value;

pub use crate::cluster::Connection;
pub use crate::commands::Cli;
pub use crate::exit::Exit;
pub use crate::fix::{Fixed, ObjectPatch, Outcome, SkipReason, apply as apply_patches};
use crate::gitops::{Surroundings, expand_application_set};
pub use crate::gitops::{Variable, substitute};
use crate::inputs::Inputs;
pub use crate::render::{decode_cache_entry, encode_cache_entry};
pub use crate::server::replay as replay_editor;
pub use crate::triage::{LogSummary, read_log};
use crate::{Files, Options};

/// Every object that Flux or Argo CD deploys from `folder`, for comparing with their own tools.
pub fn rendered_objects(folder: &Path) -> anyhow::Result<Vec<Value>> {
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

/// The Applications of a set whose every repository is `files`, or why it gives none.
pub fn applications(set: &Value, files: &Files, clusters: &[Value]) -> Result<Vec<Value>, String> {
    let repository = &|_: &str, _: &str| Ok(files.current().to_owned());
    match expand_application_set(set, &Surroundings { files, repository, clusters }) {
        Ok(all) => Ok(all.into_iter().map(|generated| generated.application).collect()),
        Err(refusal) => Err(refusal.message),
    }
}
