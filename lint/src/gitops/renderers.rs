//! What has been fetched and rendered under each config.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use crate::fetch::Fetcher;
use crate::files::Files;
use crate::render::Outputs;
use crate::settings::Settings;

/// Nothing is shared between configs, since each permits and maps other things.
#[derive(Debug, Default)]
pub(crate) struct Renderers(RwLock<HashMap<PathBuf, Arc<RendererState>>>);

#[derive(Debug)]
pub(super) struct RendererState {
    pub(super) fetcher: Fetcher,
    pub(super) outputs: Outputs,
}

impl Renderers {
    pub(super) fn under(
        &self,
        files: &Files,
        settings: &Settings,
        cache: Option<&Path>,
    ) -> Arc<RendererState> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(state) = known.get(&settings.path) {
            return state.clone();
        }
        drop(known);
        let new = || {
            let fetcher = Fetcher::new(files, settings, cache);
            Arc::new(RendererState { fetcher, outputs: Outputs::default() })
        };
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        known.entry(settings.path.clone()).or_insert_with(new).clone()
    }

    /// Drops whatever was rendered from the canonical `path`.
    pub(crate) fn forget(&self, path: &Path) {
        for state in self.0.read().unwrap_or_else(PoisonError::into_inner).values() {
            state.outputs.forget(path);
        }
    }
}
